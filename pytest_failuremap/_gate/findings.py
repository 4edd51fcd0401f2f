"""Turns differences and verdicts into findings, each failing one with its remedy."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.gate_result import Finding
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import clip, command, plural
from pytest_failuremap._model.verdict import ContractInfo, Verdict

from .changed_reads import ChangedReads
from .difference import ABSENT, Compared, Difference
from .reads import ReadsComparison
from .results import with_results
from .waivers import excusing, waivers_of

_RUN_IT_ALL = (
    "Run every check: no -k, -m, --deselect, --lf, -x or skip marker. "
    "To split a run, use --failuremap-shard."
)

HowToWaive = Callable[[Difference], str]
"""Gives the words that follow "if it is meant" in a remedy. See `WaiveAdvice`."""


def findings_of_changes(
    compared: Compared,
    verdicts: Sequence[Verdict],
    reads: ReadsComparison,
    how_to_waive: HowToWaive,
) -> Iterator[Finding]:
    """Yield the findings for each contract's changes, its warnings and its ignored files."""
    differences = {slug(difference.id): difference for difference in compared.differences}
    for verdict in verdicts:
        info = verdict.info
        if not info.kind:  # an input that could not be read
            continue
        unchanged = Difference(info.id, info.kind, info.path, info.line)
        results = {check_id: verdict.results.get(check_id) for check_id in info.check_ids}
        difference = differences.pop(slug(info.id), unchanged)
        difference, changed = with_results(difference, results, reads)
        yield from _findings_of(difference, compared, how_to_waive)
        yield from _warnings(verdict, difference.is_new)
        yield from _uncompared_files(info, changed)
    for difference in differences.values():  # those left have no verdict in this run
        yield from _findings_of(difference, compared, how_to_waive)


def findings_of_run(verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    """Find the contracts whose checks failed, gave no result, or were all skipped."""
    for verdict in verdicts:
        yield from _failed_checks(verdict)
        yield from _unjudged_checks(verdict)


def _failed_checks(verdict: Verdict) -> Iterator[Finding]:
    """Yield one finding if any of a contract's checks failed. It quotes the first."""
    info = verdict.info
    judged = [check_id for check_id in info.check_ids if check_id in verdict.results]
    failed = [check_id for check_id in judged if verdict.results[check_id].outcome == "failed"]
    if not failed:
        return
    first = verdict.results[failed[0]]
    details = dict(first.details)
    if not info.kind:  # an input that could not be read
        remedy = details.get("remedy", "Correct it.")
        yield Finding("fails", "", first.message, remedy, info.path, info.line)
        return
    message = first.message or first.status or "failed"
    text = f"{plural(len(failed), 'check')} failed {_first_of(failed)}: {message}"
    # The check's own remedy comes last, since it may end with a command.
    remedy = f"A failing check cannot be waived. {details.get('remedy', 'Make it pass.')}"
    yield Finding("fails", info.id, text, remedy, info.path, info.line)


def _unjudged_checks(verdict: Verdict) -> Iterator[Finding]:
    """Yield one finding if some of a contract's checks gave no result, or all were skipped."""
    info = verdict.info
    missing = verdict.missing
    if missing:
        text = "no check gave a result"
        if verdict.results:
            share = f"{len(missing):,} of {plural(len(info.check_ids), 'check')}"
            text = f"{share} gave no result {_first_of(missing)}"
        yield Finding("fails", info.id, text, _RUN_IT_ALL, info.path, info.line)
        return
    text = _all_skipped_text(verdict)
    if text:
        remedy = "Run the gate where these checks can run."
        yield Finding("fails", info.id, text, remedy, info.path, info.line)


def _uncompared_files(info: ContractInfo, changed: ChangedReads) -> Iterator[Finding]:
    """Yield a finding for each ignored file that a contract uses. Build output only warns."""
    for name in changed.ignored:
        text = f"it judges by {name}, which git ignores, so that cannot be compared"
        add = command("git", "add", "--force", "--", name)
        remedy = f"Commit it. From the project's root: {add}"
        yield Finding("fails", info.id, text, remedy, info.path, info.line)
    for name in changed.built:
        text = f"it judges by {name}, which is build output, so that was not compared"
        yield Finding("warning", info.id, text, path=info.path, line=info.line)


def _all_skipped_text(verdict: Verdict) -> str:
    """Say that every check of the contract, or of its marked repair, was skipped. Else ""."""
    everything = verdict.info.check_ids
    of_repair = [check_id for check_id in everything if check_id.standing == "expected-pass"]
    for check_ids, whose in ((everything, ""), (of_repair, " of its marked repair")):
        results = [verdict.results[check_id] for check_id in check_ids]
        if results and all(result.outcome == "skipped" for result in results):
            return f"every check{whose} was skipped: {results[0].message or 'no reason is given'}"
    return ""


def _warnings(verdict: Verdict, is_new: bool) -> Iterator[Finding]:
    """Yield a finding for each of a contract's warnings.

    A warning says that a result proves less than it seems to. In a new contract that fails the
    gate, unless the check was skipped.
    """
    info = verdict.info
    ran = [result for result in verdict.results.values() if result.outcome != "skipped"]
    of_checks_that_ran = {result.warning for result in ran}
    for warning in verdict.warnings:
        if is_new and warning in of_checks_that_ran:
            remedy = "A new contract may have no warning, and that cannot be waived."
            yield Finding("fails", info.id, warning, remedy, info.path, info.line)
        else:
            yield Finding("warning", info.id, warning, "", info.path, info.line)


def _findings_of(
    difference: Difference, compared: Compared, how_to_waive: HowToWaive
) -> Iterator[Finding]:
    """Yield a finding for each change. One that weakens fails, unless a waiver excuses it."""
    finding = partial(Finding, id=difference.id, path=difference.path, line=difference.line)
    if difference.weakenings:
        waiver = excusing(difference, compared.waivers)
        if waiver:
            for text in difference.weakenings:
                yield finding("waived", text=text, remedy=waiver.reason)
        else:
            remedy = difference.remedy or _undo_or_waive(difference, compared, how_to_waive)
            for text in difference.weakenings:
                yield finding("fails", text=text, remedy=remedy)
    for change in difference.changes:
        if not change.weakens:
            yield finding("good", text=change.text)


def _undo_or_waive(difference: Difference, compared: Compared, how_to_waive: HowToWaive) -> str:
    """Write the usual remedy for a change that weakens."""
    undo = "Bring it back" if difference.after == ABSENT else "Undo this"
    remedy = f"{undo}, or if it is meant{how_to_waive(difference)}"
    if waivers_of(difference, compared.waivers):
        return f"Its waiver is for another change. {remedy}"
    return remedy


def _first_of(check_ids: Sequence[CheckId]) -> str:
    """Name the first of some checks, in brackets."""
    first = check_ids[0]
    name = f'{first.group} "{clip(first.label, 60) or first.name}"'
    return f"({name})" if len(check_ids) == 1 else f"(the first is {name})"
