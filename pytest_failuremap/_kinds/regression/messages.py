"""Makes the result of each item of a regression contract, in words, from what was observed.

The parameter `refresh` is always the command line that may mend the contract.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pytest_failuremap._kinds.regression.catching import TriedDiff
from pytest_failuremap._kinds.regression.child.selectors import without_path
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
    """Make the result of a `fixed` item, from the outcome of each parameter of its test.

    `in_the_code` has an entry for each diff whose buggy lines are in today's code already.
    """
    words = {
        node_id: _WORDS_WITH_FIX.get(outcomes[node_id].status, "fails") for node_id in outcomes
    }
    exhibits = [stage_column("fixed", words)]
    failing = [node_id for node_id, word in words.items() if word == "fails"]
    if not failing and "passes" in words.values():
        return Result("passed", status="passes", exhibits=exhibits)

    node_id = failing[0] if failing else next(iter(outcomes))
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
    """Make the result for a diff that a test catches. It shows the first such test."""
    node_id, failure = next(iter(tried.catches.items()))
    message = f"{without_path(node_id)} fails with {_headline(failure)}"
    if tried.way == "old code":
        message = f"in the old code, {message}"
    details = [("test", node_id), ("way", _WAYS[tried.way]), *_traceback(failure)]
    exhibits = _exhibits(bug, tried)
    return Result("passed", message, details, "caught", exhibits=exhibits, caught=bug.name)


def not_caught(bug: KnownBug, tried: TriedDiff, refresh: str) -> Result:
    """Make the result for an uncaught diff that merged, or whose bug is in the code already."""
    answers = list(tried.trial.evidence.values())
    doubted = [answer for answer in answers if answer.word == "no-evidence" and answer.failure]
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
    elif answers and all(answer.word == "fails-with-fix" for answer in answers):
        message = "no listed test passes on the working tree, so none can catch it"
        remedy = "Mend the `fixed` items first."
    details = [*_test_details(tried), ("diff", bug.text), ("remedy", remedy)]
    return Result("failed", message, details, "not-caught", exhibits=_exhibits(bug, tried))


def stale(bug: KnownBug, tried: TriedDiff, fit: Stale, refresh: str, *, is_gated: bool) -> Result:
    """Make the result for a diff that no longer merges, and is not caught in its old code.

    It fails under the gate. Otherwise it is skipped, with a warning.
    """
    message = f"stale: {fit.reason}"
    if is_gated:
        remedy = f"Run `{refresh}`. If that cannot renew it, remove the diff and waive that."
        return Result("failed", message, [*_test_details(tried), ("remedy", remedy)], "stale")
    warning = f"the diff `{bug.name}` is stale: {fit.reason}. To renew it, run `{refresh}`."
    return Result("skipped", message, status="stale", warning=warning)


def bug_is_back(fit: AlreadyBuggy) -> Result:
    """Make the result for a diff whose bug is in today's code, while a listed test fails."""
    details = [("remedy", "Restore the fix.")]
    return Result("failed", f"the bug is back: {fit.reason}", details, "bug-is-back")


def cannot_tell(error: CannotTell) -> Result:
    details = [("remedy", error.remedy)]
    return Result("failed", f"could not tell: {error.problem}", details, "could-not-tell")


def _exhibits(bug: KnownBug, tried: TriedDiff) -> list[Table]:
    """Make this diff's column of the table of tests by stages, if any test was tried."""
    words = {node_id: _word(evidence, tried) for node_id, evidence in tried.trial.evidence.items()}
    return [stage_column(bug.name, words)] if words else []


def _word(evidence: Evidence, tried: TriedDiff) -> str:
    """Return a test's word, and say so if the fix that it fails with is not today's."""
    if evidence.word == "fails-with-fix" and tried.way == "old code":
        return "fails with the old fixed code"
    return evidence.word


def _test_details(tried: TriedDiff) -> list[tuple[str, str]]:
    """Make the details that list each test's answer, and the way in which it was tried."""
    by_test = tried.trial.evidence
    if not by_test:
        return []
    lines = []
    # The tests that did not fail come last, as they say least.
    for node_id in sorted(by_test, key=lambda node_id: by_test[node_id].failure is None):
        evidence = by_test[node_id]
        line = f"{without_path(node_id)}: {_word(evidence, tried)}"
        if evidence.reason:
            line += f", as {evidence.reason}"
        if evidence.failure:
            line += f" ({_headline(evidence.failure)})"
        lines.append(line)
    if len(lines) > _TESTS_SHOWN:
        lines[_TESTS_SHOWN:] = [f"... and {len(lines) - _TESTS_SHOWN:,} more"]
    return [("tests", "\n".join(lines)), ("way", _WAYS[tried.way])]


def _traceback(failure: Failure) -> list[tuple[str, str]]:
    """Make the detail that shows a failure's traceback, if it has one."""
    return [("failure", failure.text)] if failure.text else []


def _headline(failure: Failure) -> str:
    return clip(failure.headline, _HEADLINE_WIDTH)
