"""Decides which failures of known-bad code count as catching its bug.

An accident, such as a typo or a missing module, would fail any check. So it is no catch, unless
the case lists it under `fails_with`.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable

from pytest_failuremap._model.text import clip

from .base import CaseBase
from .child import accidents
from .flaw import Flaw
from .run.observation import Accident, Observation

_CAUSES = {
    accidents.TYPO: "what looks like a typo",
    accidents.MISSING_MODULE: "a failed import",
    accidents.WRONG_PARAMETERS: "parameters that do not fit the call",
    accidents.DENIED: "a refusal by the sandbox",
    accidents.MISSING_FILE: "a relative path, which starts at an empty folder in isolation",
    accidents.STUB: "code that is not written yet",
    accidents.NO_TERMINAL: "a wait for input that nobody can give",
}


def is_caught_by(case: CaseBase, stage: str, seen: Observation) -> bool:
    """Whether one check's observation, `seen`, is a catch of a known-bad stage's bug.

    It must be a failure, and neither an accident nor the fault of the checks. If the case has
    `fails_with`, a failure of `broken` must also be listed there.
    """
    if seen.passed or not seen.is_catch or seen.is_script_error or _real_accident(case, seen):
        return False
    fails_with = case.data.get("fails_with")
    if stage == "broken" and fails_with:
        return is_listed(failure_words(seen), fails_with)
    return True


def warning_for(case: CaseBase, stage: str) -> str:
    """Return `accident_flaw` as one text. Empty if there is none."""
    flaw = accident_flaw(case, stage)
    return f"{flaw.problem} {flaw.remedy}" if flaw else ""


def accident_flaw(case: CaseBase, stage: str) -> Flaw | None:
    """Return the flaw of a stage that fails only because its code could not run, or else None."""
    failures = [seen for seen in case.stage_runner.observe(stage) if not seen.passed]
    if any(is_caught_by(case, stage, seen) for seen in failures):
        return None
    for seen in failures:
        accident = _real_accident(case, seen)
        if accident:
            cause = _CAUSES.get(accident.kind, "an accident")
            what = clip(accident.message.partition("\n")[0], 120)
            return Flaw(
                f"{stage} fails only through {cause}: it {what}.",
                f"Mend that, or if it is the bug, list {accident.types[0]} under `fails_with`.",
            )
    return None


def failure_words(seen: Observation) -> list[str]:
    """Return the words by which `fails_with` may list a failure.

    For a KeyError they include `KeyError`, `LookupError` and `exception`. The first is the one that
    messages show.
    """
    words: list[str] = []
    if seen.status == "exception":
        words += seen.error_types
    elif seen.status == "mismatch":
        words.append("AssertionError")  # as a wrong value is spelt for a regression contract
    words += [seen.status, *seen.error_types]
    if seen.accident:
        words += seen.accident.types
    return words


def is_listed(words: Iterable[str], fails_with: Collection[str]) -> bool:
    """Whether `fails_with` has one of these words. A class may be written with its module."""
    listed = {name.rpartition(".")[2] for name in fails_with}
    return not listed.isdisjoint(words)


def is_refused_by_sandbox(case: CaseBase, accident: Accident | None) -> bool:
    is_denied = accident is not None and accident.kind == accidents.DENIED
    return is_denied and case.context.isolation.level == "sandbox"


def _real_accident(case: CaseBase, seen: Observation) -> Accident | None:
    """Return the accident behind a failure. None if it has none, or it may be the bug after all.

    It may be the bug if `fails_with` lists it, or if a denial or a missing file is not isolation's
    doing.
    """
    accident = seen.accident
    # A benchmark's bugs are its authors' choice, and it has no `fails_with` to say so in.
    if accident is None or case.is_task or not accident.types:
        return None
    if is_listed(accident.types, case.data.get("fails_with") or ()):
        return None
    if accident.kind == accidents.DENIED and not is_refused_by_sandbox(case, accident):
        return None
    if accident.kind == accidents.MISSING_FILE:
        # An isolated run starts in an empty folder. That is to blame only if the file does exist.
        folders = (case.root, case.path.parent)
        if not any(os.path.exists(folder / accident.file) for folder in folders):
            return None
    return accident
