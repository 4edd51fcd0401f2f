"""Words what was observed as the results of a regression contract's items."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..._model.errors import InputError
from ..._model.result import Result
from ..._model.text import clip, command
from .catching import Tried
from .child.selectors import path_of
from .describe import stage_column
from .diffs.results import BugIsBack, Stale
from .run.evidence import Evidence, why_not_run
from .run.outcomes import CannotTell, Failure, Outcome
from .spec import KnownBug, RegressionSpec

_TESTS_SHOWN = 8
_HEADLINE_WIDTH = 200
_WORDS_WITH_FIX = {"passed": "passes", "skipped": "skipped", "xfailed": "xfailed"}


def with_fix(outcomes: Mapping[str, Outcome]) -> Result:
    """The verdict on one listed test, from the outcome of each of its parameters."""
    words = {name: _WORDS_WITH_FIX.get(each.status, "fails") for name, each in outcomes.items()}
    exhibits = [stage_column("fixed", words)]
    failing = [node_id for node_id, word in words.items() if word == "fails"]
    if not failing and "passes" in words.values():
        return Result("passed", status="passes", exhibits=exhibits)

    node_id = (failing or list(outcomes))[0]
    outcome = outcomes[node_id]
    details = [("test", node_id)]
    if len(failing) > 1:
        details.append(("also", f"{len(failing) - 1:,} more of its {len(outcomes):,} cases"))
    if outcome.failure is None:
        details.append(("remedy", "Have it run and pass, or list another test in its place."))
        message = f"gave no evidence: {why_not_run(outcome)}"
        return Result("failed", message, details, status="no-evidence", exhibits=exhibits)
    details += _traceback(outcome.failure)
    details.append(("alone", command("pytest", node_id)))
    message = f"fails on the working tree: {_headline(outcome.failure)}"
    return Result("failed", message, details, status="fails-with-fix", exhibits=exhibits)


def without_fix(bug: KnownBug, tried: Tried) -> Result:
    """The verdict on one diff that was applied."""
    words = {node_id: _word(node_id, tried) for node_id in tried.evidence}
    exhibits = [stage_column(bug.name, words)]
    for node_id, failure in tried.catches.items():
        message = f"{_short(node_id)} fails with {_headline(failure)}"
        details = [("test", node_id), *_traceback(failure)]
        return Result("passed", message, details, "caught", exhibits=exhibits, caught=bug.name)

    found = {evidence.word for evidence in tried.evidence.values()}
    message = "no listed test catches it"
    remedy = "Make a listed test fail with this diff applied, or list one that does."
    if "catches" in found:
        message = f"a test fails, but not with {' or '.join(bug.fails_with)}"
        remedy = "Have it fail for the bug's own reason, or add this one to `fails_with`."
    elif not found - {"fails-with-fix"}:
        message = "no listed test passes on the working tree, so none can catch it"
        remedy = "Mend the `fixed` items first."
    details = [("tests", _what_each_did(tried.evidence))] if tried.evidence else []
    details += [("diff", bug.text), ("remedy", remedy)]
    return Result("failed", message, details, "not-caught", exhibits=exhibits)


def stale(bug: KnownBug, misfit: Stale, spec: RegressionSpec) -> Result:
    message = f"stale: {misfit.reason}"
    warning = (
        f"the diff `{bug.name}` is stale: {misfit.reason}. To replace it, put the bug back by "
        f"hand, paste `git diff --relative` over it in {spec.document.shown_path}, "
        "and undo the edit."
    )
    return Result("skipped", message, status="stale", warning=warning)


def bug_is_back(found: BugIsBack) -> Result:
    details = [("remedy", "Restore the fix.")]
    return Result("failed", f"the bug is back: {found.reason}", details, "bug-is-back")


def cannot_tell(error: CannotTell) -> Result:
    details = [("remedy", error.remedy)]
    return Result("failed", f"could not tell: {error.problem}", details, "could-not-tell")


def test_is_gone(spec: RegressionSpec, test: str, new_name: str | None, root: Path) -> InputError:
    remedy = "Restore it, or list the test that took its place."
    if new_name:
        remedy = f"Did you mean `{new_name}`?"
    elif not (root / path_of(test)).exists():
        remedy += f" Paths start at pytest's rootdir, {root}."
    at = ("tests", spec.tests.index(test))
    return spec.document.error(f"there is no test {test}", remedy, at=at)


def _word(node_id: str, tried: Tried) -> str:
    word = tried.evidence[node_id].word
    return "fails another way" if word == "catches" and node_id not in tried.catches else word


def _what_each_did(evidence: Mapping[str, Evidence]) -> str:
    """A line for each test. Those that passed come last, as they say least."""
    lines = []
    for node_id, found in sorted(evidence.items(), key=lambda pair: pair[1].failure is None):
        said: str = "fails" if found.word == "catches" else found.word
        if found.reason:
            said += f", as {found.reason}"
        if found.failure:
            said += f" ({_headline(found.failure)})"
        lines.append(f"{_short(node_id)}: {said}")
    if len(lines) > _TESTS_SHOWN:
        lines[_TESTS_SHOWN:] = [f"... and {len(lines) - _TESTS_SHOWN:,} more"]
    return "\n".join(lines)


def _traceback(failure: Failure) -> list[tuple[str, str]]:
    return [("failure", failure.text)] if failure.text else []


def _headline(failure: Failure) -> str:
    return clip(failure.headline, _HEADLINE_WIDTH)


def _short(node_id: str) -> str:
    return node_id.partition("::")[2] or node_id
