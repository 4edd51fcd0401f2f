"""Which failures of known-bad code count as catching its bug."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable

from pytest_failuremap._model.text import clip

from .base import CaseBase
from .child import accidents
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
    """Whether a check shows the bug of a known-bad stage."""
    if seen.passed or not seen.is_catch or seen.is_script_error or _unexcused(case, seen):
        return False
    fails_with = case.data.get("fails_with")
    return stage != "broken" or not fails_with or is_listed(failure_words(seen), fails_with)


def warning_for(case: CaseBase, stage: str) -> str:
    """Why a stage's failures prove nothing, if that holds for all of them. Otherwise empty."""
    return " ".join(accident_of(case, stage) or ())


def accident_of(case: CaseBase, stage: str) -> tuple[str, str] | None:
    """The problem and the remedy, if a stage fails only because its code could not run."""
    failures = [seen for seen in case.stage_runner.observe(stage) if not seen.passed]
    accident = next(filter(None, (_unexcused(case, seen) for seen in failures)), None)
    if accident is None or any(is_caught_by(case, stage, seen) for seen in failures):
        return None
    what = clip(accident.message.partition("\n")[0], 120)
    return (
        f"{stage} fails only through {_CAUSES.get(accident.kind, 'an accident')}: it {what}.",
        f"Mend that, or if it is the bug, list {accident.types[0]} under `fails_with`.",
    )


def failure_words(seen: Observation) -> list[str]:
    """The words by which `fails_with` may list a failure. The first is the usual one."""
    words = list(seen.error_types) if seen.status == "exception" else []
    if seen.status == "mismatch":
        words.append("AssertionError")  # as a wrong value is spelt for a regression contract
    words += [seen.status, *seen.error_types]
    return [*words, *seen.accident.types] if seen.accident else words


def is_listed(words: Iterable[str], fails_with: Collection[str]) -> bool:
    """Whether `fails_with` has one of these words. A class may be written with its module."""
    return not {name.rpartition(".")[2] for name in fails_with}.isdisjoint(words)


def is_refused_by_sandbox(case: CaseBase, accident: Accident | None) -> bool:
    is_denied = accident is not None and accident.kind == accidents.DENIED
    return is_denied and case.context.isolation.level == "sandbox"


def _unexcused(case: CaseBase, seen: Observation) -> Accident | None:
    """The accident behind a failure, unless the case says that this is its bug."""
    accident = seen.accident
    # A benchmark's bugs are its authors' choice, and it has no `fails_with` to say so in.
    if accident is None or case.is_task or not accident.types:
        return None
    if is_listed(accident.types, case.data.get("fails_with") or ()):
        return None
    if accident.kind == accidents.DENIED and not is_refused_by_sandbox(case, accident):
        return None
    if accident.kind == accidents.MISSING_FILE:
        folders = (case.root, case.path.parent)
        if not any(os.path.exists(folder / accident.file) for folder in folders):
            return None
    return accident
