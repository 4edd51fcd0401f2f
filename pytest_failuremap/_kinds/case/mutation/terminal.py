"""What `failuremap mutate` prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pytest_failuremap._model.text import one_line, plural

from .assessment import Assessment, Survivor


def case_lines(case_id: str, assessment: Assessment) -> Iterator[str]:
    if assessment.obstacle:
        yield one_line(f"{case_id}: not scored, as {assessment.obstacle}")
        return
    notes = []
    if assessment.timed_out:
        notes.append(f"{assessment.timed_out:,} by timeout")
    if assessment.unloadable:
        notes.append(f"{assessment.unloadable:,} more did not load")
    note = f" ({'; '.join(notes)})" if notes else ""
    files = ", ".join(assessment.files)
    yield one_line(f"{case_id}: {_tally([assessment])} in {files}{note}")
    for survivor in assessment.survivors:
        yield ""
        yield from map(one_line, _survivor_lines(survivor))
    if assessment.survivors:
        yield ""


def summary_lines(assessments: Sequence[Assessment]) -> Iterator[str]:
    scored = [assessment for assessment in assessments if assessment.judged]
    if not scored:
        yield "No score: no mutant was judged."
        return
    advice = [survivor.advice for assessment in scored for survivor in assessment.survivors]
    told_apart = sum(bool(one.check or one.refusal) for one in advice)
    if advice:
        yield (
            f"{plural(len(advice), 'survivor')}: {told_apart:,} told apart from the repair, "
            f"{len(advice) - told_apart:,} possibly equivalent."
        )
    if any(one.check for one in advice):
        yield "Suggested checks expect what the repair returns. Hold each against the contract."
    unscored = len(assessments) - len(scored)
    left_out = f", {unscored:,} not scored" if unscored else ""
    killed, judged = sum(a.killed for a in scored), sum(a.judged for a in scored)
    tenths = killed * 1000 // judged  # rounded down, so that only all of them is 100%
    yield f"Score: {tenths / 10:g}% ({_tally(scored)}; {plural(len(scored), 'case')}{left_out})"


def _tally(assessments: Sequence[Assessment]) -> str:
    killed, judged = sum(a.killed for a in assessments), sum(a.judged for a in assessments)
    return f"killed {killed:,} of {plural(judged, 'mutant')}"


def _survivor_lines(survivor: Survivor) -> Iterator[str]:
    edit, advice = survivor.mutant.edit, survivor.advice
    yield f"survivor at {survivor.mutant.source.shown}:{edit.line} ({edit.kind})"
    yield from (f"-{line}" for line in edit.removed)
    yield from (f"+{line}" for line in edit.added)
    if advice.check:
        yield "This check would kill it:"
        yield f"  {advice.check}"
    elif advice.refusal:
        yield f"The repair {advice.refusal}, and the mutant did not. Add a check for that error."
    elif advice.calls_tried:
        tried = plural(advice.calls_tried, "varied call")
        yield f"No check found: its results match the repair's on {tried}. It may be equivalent."
    else:
        yield "No check found: the arguments or results here cannot be varied and written out."
