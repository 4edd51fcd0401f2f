"""From what was played to the result of each check."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ..._model.exhibits import Exhibit, Table
from ..._model.names import slug
from ..._model.result import Result
from ..._model.text import command, plural
from .messages import Rows, diff_exhibit, fault_rows, move_text, moves_text, step_rows
from .play.history import Occurrence
from .play.runs import ShadowRuns
from .play.shrink import same_fault
from .sides.faults import Fault
from .spec import NO_OP
from .states.snapshot import MISSING

_ALWAYS_COUNTED = ("matched", "excused", "unchecked")
_MEND_FIRST = "Mend the failing scenarios and games first."


class ShadowChecks:
    def __init__(self, runs: ShadowRuns) -> None:
        self._runs = runs
        self._spec = runs.spec

    def run(self, source: str | int) -> Result:
        """A scenario or a game. Only these carry a tally, so each move is counted once."""
        run = self._runs.run(source)
        tally = dict.fromkeys(_ALWAYS_COUNTED, 0) | run.counts
        if run.failure:
            result = self._failure(run.failure)
            rows = [row for row in result.details if row != ("where", _title(source))]
            return replace(result, details=rows, tally=tally)
        if not run.counts:
            return _nothing_compared("the game was over before its first move")
        counts = ", ".join(f"{count:,} {word}" for word, count in tally.items() if count)
        status = next(w for w in ("excused", "matched", "rejected", "unchecked") if run.counts[w])
        if isinstance(source, str):
            counts = f"excused by {' and '.join(run.hatch_uses)}" if run.hatch_uses else status
        return Result("passed", counts, status=status, tally=tally)

    def invariant(self, label: str) -> Result:
        if sighting := _first(run.broken.get(label) for run in self._runs):
            return self._failure(sighting)
        if moves := sum(run.canonical_moves for run in self._runs):
            message = f"held on {plural(moves, 'move')}"
            return Result("passed", message, status="held", measurements={"moves": moves})
        return self._never_reached("it was never tried, as the canonical engine made no move")

    def hatch(self, name: str) -> Result:
        if sighting := _first(run.faulty_hatches.get(name) for run in self._runs):
            return self._failure(sighting)
        uses = {_title(run.source): run.hatch_uses[name] for run in self._runs}
        total, compared = sum(uses.values()), sum(run.compared for run in self._runs)
        rows = [("reason", self._spec.hatches[name].reason)]
        figures = {"excused": total, "compared": compared}
        if not total:
            remedy = "Remove the hatch, or add a scenario that needs it."
            if _first(run.failure for run in self._runs):
                remedy = f"{_MEND_FIRST} They may need it."
            message = f"never needed: it excused none of {plural(compared, 'compared move')}"
            rows.append(("remedy", remedy))
            return Result("failed", message, rows, status="stale", measurements=figures)
        counts = [(title, f"{count:,}") for title, count in uses.items() if count]
        table = Table(f"Moves excused by {name}", ("Where", "Moves"), counts)
        message = f"excused {total:,} of {plural(compared, 'compared move')}"
        return Result("passed", message, rows, "needed", measurements=figures, exhibits=[table])

    def must_catch(self, label: str) -> Result:
        self._runs.known_bad(label)  # code that does not load is an error, never a catch
        if sighting := _first(run.caught.get(label) for run in self._runs):
            assert sighting.fault is not None
            message = f"caught in {_where(sighting)}: {sighting.fault.message}"
            rows = [("move", move_text(sighting.step))]
            return Result("passed", message, rows, "caught", exhibits=_diff(sighting.fault))
        if sighting := _first(run.crashed.get(label) for run in self._runs):
            assert sighting.fault is not None
            message = f"no comparison caught it: {sighting.fault.message}"
            rows = [("move", move_text(sighting.step)), *fault_rows(sighting.fault)]
            rows.append(("note", "An error is no catch. It must run, and give a wrong state."))
            return Result("failed", message, rows, "exception", cause=sighting.fault.error)
        if not (compared := sum(run.compared for run in self._runs)):
            return self._never_reached("the shadow agreed on no move")
        who = "a shadow that does nothing" if label == NO_OP else self._spec.must_catch[label].text
        message = f"not caught: {who} passes on all of {plural(compared, 'compared move')}"
        remedy = "Compare more fields, narrow the hatches, or add a scenario that shows it."
        if _first(run.failure for run in self._runs):
            remedy = f"{_MEND_FIRST} It is tried only on moves where the real shadow agrees."
        return Result("failed", message, [("remedy", remedy)], status="not-caught")

    def no_op(self) -> Result:
        for hatch in self._spec.hatches:
            hidden = _first(run.hatches_that_hide_no_op.get(hatch) for run in self._runs)
            # A move may have no effect of its own, but a hatch may not live on such moves alone.
            if not any(hatch in run.hatches_that_see_no_op for run in self._runs):
                idle = _first(run.hatches_with_idle_shadow.get(hatch) for run in self._runs)
                hidden = hidden or idle
            if hidden:
                message = f"not caught: the hatch {hatch} excuses a shadow that does nothing"
                remedy = "Have the hatch `reconcile` only what it is for, or excuse fewer fields."
                rows = [("move", move_text(hidden.step)), ("where", _where(hidden))]
                rows += [("remedy", remedy), self._replay_row(hidden.source, hidden.choices)]
                return Result("failed", message, rows, status="not-caught")
        result = self.must_catch(NO_OP)
        return (result.outcome == "passed" and self._absent_field()) or result

    def _absent_field(self) -> Result | None:
        """A path into a part that is None or empty may be sound, but not if it always is."""
        for field in self._spec.fields:
            if not any(field in run.fields_found for run in self._runs):
                message = f"the field {field.text} exists on neither side, on any compared move"
                remedy = "Correct it, name its parent, or add a scenario in which it exists."
                return Result("failed", message, [("remedy", remedy)], status="no-such-field")
        return None

    def _failure(self, sighting: Occurrence) -> Result:
        step, fault, choices = sighting.step, sighting.fault, sighting.choices
        assert fault is not None
        rows = [("where", _where(sighting))]
        if isinstance(sighting.source, int) and (steps := self._runs.shortest(sighting)):
            step, fault = steps[-1], same_fault(steps[-1], fault) or fault
            played = [each for each in steps if each.move is not MISSING]
            if len(played) < len(choices):
                rows = [("where", f"{_where(sighting)}, shrunk to {plural(len(played), 'move')}")]
            rows += [("moves", moves_text(played))] if played else []
            choices = tuple(each.choice for each in played)
        elif isinstance(sighting.source, int) and isinstance(fault.error, Exception | None):
            note = "The same moves did not fail again, so the game is not deterministic."
            rows.append(("note", note))
        rows = [*step_rows(step, fault), *rows, self._replay_row(sighting.source, choices)]
        expected, actual = fault.differences[0].values() if fault.differences else ("", "")
        return Result(
            "failed",
            fault.message,
            rows,
            fault.status,
            actual=actual,
            expected=expected,
            exhibits=_diff(fault),
            cause=fault.error,
        )

    def _replay_row(self, source: str | int, choices: Iterable[int]) -> tuple[str, str]:
        document = self._spec.document
        moves = ",".join(str(choice + 1) for choice in choices)
        which = f"--scenario={source}" if isinstance(source, str) else f"--moves={moves}"
        words = (slug(document.data["id"]), f"--cases={document.shown_path}", which)
        return "replay", command("failuremap", "replay", *words)

    def _never_reached(self, why: str) -> Result:
        failure = _first(run.failure for run in self._runs)
        if failure and failure.fault:
            return _nothing_compared(
                why, [("because", f"{_where(failure)}: {failure.fault.message}")]
            )
        remedy = "Add `scenarios` or `playouts`, with moves that `applies` accepts."
        if any(run.counts["rejected"] for run in self._runs):
            remedy = "Both sides refused every move that they were given. Add one that is legal."
        return _nothing_compared(why, [("remedy", remedy)])


def _nothing_compared(why: str, rows: Rows | None = None) -> Result:
    return Result("failed", f"compared nothing: {why}", rows or (), status="nothing-compared")


def _first(sightings: Iterable[Occurrence | None]) -> Occurrence | None:
    """Lazily, so that no game is played after the one that settles it."""
    return next(filter(None, sightings), None)


def _diff(fault: Fault) -> list[Exhibit]:
    return [diff_exhibit(fault)] if fault.differences else []


def _title(source: str | int) -> str:
    return f"scenario {source}" if isinstance(source, str) else f"game {source}"


def _where(sighting: Occurrence) -> str:
    if isinstance(sighting.source, str):
        return _title(sighting.source)
    when = "after move" if sighting.step.move is MISSING else "move"
    return f"{_title(sighting.source)}, {when} {len(sighting.choices):,}"
