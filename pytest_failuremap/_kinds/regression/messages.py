"""Words what was observed as the results of a regression contract's items.

`refresh` is always the command that may mend the contract.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pytest_failuremap._kinds.regression.catching import TriedDiff
from pytest_failuremap._kinds.regression.describe import stage_column
from pytest_failuremap._kinds.regression.diffs.results import AlreadyBuggy, Stale
from pytest_failuremap._kinds.regression.run.evidence import Evidence, why_not_run
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell, Failure, Outcome
from pytest_failuremap._kinds.regression.spec import KnownBug
from pytest_failuremap._model.exhibits import Table
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import clip, command

_TESTS_SHOWN = 8
_HEADLINE_WIDTH = 200
_WORDS_WITH_FIX = {"passed": "passes", "skipped": "skipped", "xfailed": "xfailed"}
_WAYS = {
    "merged": "merged into today's code",
    "old code": "old code, in place of today's",
}


def with_fix(
    outcomes: Mapping[str, Outcome], in_the_code: Sequence[AlreadyBuggy], refresh: str
) -> Result:
    """The verdict on one listed test, from the outcome of each of its parameters.

    `in_the_code` has each of the contract's diffs whose buggy side is in the code.
    """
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
        remedy = f"Have it run and pass. If another test took its place, run `{refresh}`."
        details.append(("remedy", remedy))
        message = f"gave no evidence: {why_not_run(outcome)}"
        return Result("failed", message, details, status="no-evidence", exhibits=exhibits)
    details += _traceback(outcome.failure)
    details.append(("alone", command("pytest", node_id)))
    if in_the_code:
        message = f"the bug is back: {_headline(outcome.failure)}"
        details.append(("remedy", f"Restore the fix: {in_the_code[0].reason}."))
        return Result("failed", message, details, status="bug-is-back", exhibits=exhibits)
    message = f"fails on the working tree: {_headline(outcome.failure)}"
    return Result("failed", message, details, status="fails-with-fix", exhibits=exhibits)


def caught(bug: KnownBug, tried: TriedDiff) -> Result:
    node_id, failure = next(iter(tried.catches.items()))
    message = f"{_short(node_id)} fails with {_headline(failure)}"
    if tried.way == "old code":
        message = f"in the old code, {message}"
    details = [("test", node_id), ("way", _WAYS[tried.way]), *_traceback(failure)]
    exhibits = _exhibits(bug, tried)
    return Result("passed", message, details, "caught", exhibits=exhibits, caught=bug.name)


def not_caught(bug: KnownBug, tried: TriedDiff, refresh: str) -> Result:
    """The verdict on a diff that merged, or whose buggy side is in the code."""
    evidence = list(tried.trial.evidence.values())
    doubted = [each for each in evidence if each.word == "no-evidence" and each.failure]
    message = "no listed test catches it"
    remedy = f"Make a listed test fail with this diff. If another test does, run `{refresh}`."
    if isinstance(tried.fit, AlreadyBuggy):
        message = f"{tried.fit.reason}, and no listed test fails"
        remedy = (
            f"If the fix has moved elsewhere, run `{refresh}`. If not, restore it and its test."
        )
    elif doubted:
        message = f"no listed test catches it for certain: {doubted[0].reason}"
        remedy = f"Run `{refresh}`, which records a new way to fail if it is the bug's own."
    elif evidence and all(each.word == "fails-with-fix" for each in evidence):
        message = "no listed test passes on the working tree, so none can catch it"
        remedy = "Mend the `fixed` items first."
    details = [*_what_each_did(tried), ("diff", bug.text), ("remedy", remedy)]
    return Result("failed", message, details, "not-caught", exhibits=_exhibits(bug, tried))


def stale(bug: KnownBug, tried: TriedDiff, fit: Stale, refresh: str, *, is_gated: bool) -> Result:
    """The verdict on a diff that no longer merges, and is not caught in its old code either."""
    message = f"stale: {fit.reason}"
    if is_gated:
        remedy = f"Run `{refresh}`. If that cannot renew it, remove the diff and waive that."
        return Result("failed", message, [*_what_each_did(tried), ("remedy", remedy)], "stale")
    warning = f"the diff `{bug.name}` is stale: {fit.reason}. To renew it, run `{refresh}`."
    return Result("skipped", message, status="stale", warning=warning)


def bug_is_back(found: AlreadyBuggy) -> Result:
    details = [("remedy", "Restore the fix.")]
    return Result("failed", f"the bug is back: {found.reason}", details, "bug-is-back")


def cannot_tell(error: CannotTell) -> Result:
    details = [("remedy", error.remedy)]
    return Result("failed", f"could not tell: {error.problem}", details, "could-not-tell")


def _exhibits(bug: KnownBug, tried: TriedDiff) -> list[Table]:
    words = {node_id: _word(evidence, tried) for node_id, evidence in tried.trial.evidence.items()}
    return [stage_column(bug.name, words)] if words else []


def _word(evidence: Evidence, tried: TriedDiff) -> str:
    if evidence.word == "fails-with-fix" and tried.way == "old code":
        return "fails with the old fixed code"
    return evidence.word


def _what_each_did(tried: TriedDiff) -> list[tuple[str, str]]:
    """A line for each test. Those that passed come last, as they say least."""
    lines = []
    evidence = tried.trial.evidence
    for node_id, found in sorted(evidence.items(), key=lambda pair: pair[1].failure is None):
        said = _word(found, tried)
        if found.reason:
            said += f", as {found.reason}"
        if found.failure:
            said += f" ({_headline(found.failure)})"
        lines.append(f"{_short(node_id)}: {said}")
    if len(lines) > _TESTS_SHOWN:
        lines[_TESTS_SHOWN:] = [f"... and {len(lines) - _TESTS_SHOWN:,} more"]
    return [("tests", "\n".join(lines)), ("way", _WAYS[tried.way])] if lines else []


def _traceback(failure: Failure) -> list[tuple[str, str]]:
    return [("failure", failure.text)] if failure.text else []


def _headline(failure: Failure) -> str:
    return clip(failure.headline, _HEADLINE_WIDTH)


def _short(node_id: str) -> str:
    return node_id.partition("::")[2] or node_id
