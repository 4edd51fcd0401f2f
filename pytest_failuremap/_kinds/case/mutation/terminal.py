"""What `failuremap mutate` prints."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pytest_failuremap._model.text import one_line, plural

from .assessment import Assessment, Survivor, total_kills


def case_lines(case_id: str, assessment: Assessment) -> Iterator[str]:
    """Yield the lines for one case: its count of kills, and then each survivor."""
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
    yield one_line(f"{case_id}: {_kills_phrase([assessment])} in {files}{note}")
    for survivor in assessment.survivors:
        yield ""
        for line in _survivor_lines(survivor):
            yield one_line(line)
    if assessment.survivors:
        yield ""


def summary_lines(assessments: Sequence[Assessment]) -> Iterator[str]:
    """Yield the closing lines for all cases, which end with the score."""
    scored = [assessment for assessment in assessments if assessment.judged]
    if not scored:
        yield "No score: no mutant was judged."
        return

    survivors: list[Survivor] = []
    for assessment in scored:
        survivors.extend(assessment.survivors)
    all_advice = [survivor.advice for survivor in survivors]
    told_apart = sum(1 for advice in all_advice if advice.check or advice.refusal)
    if survivors:
        yield (
            f"{plural(len(survivors), 'survivor')}: {told_apart:,} told apart from the repair, "
            f"{len(survivors) - told_apart:,} possibly equivalent."
        )
    if any(advice.check for advice in all_advice):
        yield "Suggested checks expect what the repair returns. Hold each against the contract."

    cases = plural(len(scored), "case")
    unscored = len(assessments) - len(scored)
    if unscored:
        cases += f", {unscored:,} not scored"
    killed, judged = total_kills(scored)
    tenths = killed * 1000 // judged  # rounded down, so that only all of them is 100%
    yield f"Score: {tenths / 10:g}% ({_kills_phrase(scored)}; {cases})"


def _kills_phrase(assessments: Sequence[Assessment]) -> str:
    killed, judged = total_kills(assessments)
    return f"killed {killed:,} of {plural(judged, 'mutant')}"


def _survivor_lines(survivor: Survivor) -> Iterator[str]:
    """Yield a survivor's place, its diff, and what to do about it."""
    edit = survivor.mutant.edit
    advice = survivor.advice
    yield f"survivor at {survivor.mutant.file.shown}:{edit.line} ({edit.kind})"
    for line in edit.removed:
        yield f"-{line}"
    for line in edit.added:
        yield f"+{line}"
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
