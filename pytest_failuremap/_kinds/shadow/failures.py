"""Tells a fault as a failed result: the move that really failed, and a short way to it."""

from __future__ import annotations

from functools import cached_property

from pytest_failuremap._model.names import slug
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import clip, command, plural

from .messages import MoveFormatter, Rows, diff_exhibits, fault_rows, load_formatter
from .play.plays import ShadowPlays
from .play.record import Occurrence, PlayRecord
from .play.shrink import same_fault
from .play.step import Trail
from .sides.faults import Fault
from .states.snapshot import MISSING

KIND_WIDTH = 40

_OTHER_FAULTS_SHOWN = 4
_MOST_MOVES_IN_A_COMMAND = 60


class FailureWriter:
    """Writes the failures of one contract. A fault that fails many games is told in full once."""

    def __init__(self, plays: ShadowPlays) -> None:
        self._plays = plays

    @cached_property
    def formatter(self) -> MoveFormatter:
        return load_formatter(self._plays.spec, self._plays.loader)

    def of_run(self, record: PlayRecord) -> Result:
        """The result of a scenario, game or trace that met a fault."""
        failure = record.failure
        assert failure is not None
        assert failure.fault is not None
        earlier = self._runs_before(record)
        rows = self._rows_if_told(failure, earlier) or self._full_rows(failure)
        further = self._further_faults(record, earlier)
        told_in_full = self._first_of_each_other_kind(further, record, earlier)
        if lines := self._lines([each for each in further if each not in told_in_full]):
            rows.append(("also", lines))
        for occurrence in told_in_full:
            assert occurrence.fault is not None
            rows += [("and", occurrence.fault.message), *self._full_rows(occurrence)]
        return _failed(failure.fault, rows)

    def of_occurrence(self, occurrence: Occurrence) -> Result:
        """The result of a check, such as an invariant, whose own code met a fault."""
        assert occurrence.fault is not None
        return _failed(occurrence.fault, self._full_rows(occurrence))

    def brief_rows(self, occurrence: Occurrence) -> Rows:
        """The move, where it was played, and the command that plays it again."""
        rows = [*self.move_rows(occurrence), ("where", where(occurrence))]
        return [*rows, self._replay_row(occurrence)]

    def move_rows(self, occurrence: Occurrence) -> Rows:
        move = occurrence.step.move
        return [] if move is MISSING else [("move", self.formatter.move(move))]

    def _runs_before(self, record: PlayRecord) -> list[PlayRecord]:
        """The earlier games of a game, or traces of a trace, that the reader will see too."""
        if record.source.type not in ("game", "trace"):
            return []
        earlier, due = [], self._plays.due
        for source in self._plays.sources:
            if source == record.source:
                break
            if source.type == record.source.type and (due is None or source.check_name in due):
                earlier.append(self._plays.record_of(source))
        return earlier

    def _rows_if_told(self, failure: Occurrence, earlier: list[PlayRecord]) -> Rows:
        """A few rows that point to the earlier run which failed alike. Empty if there is none."""
        assert failure.fault is not None
        for record in earlier:
            told = record.failure and record.failure.fault
            if told and told.signature == failure.fault.signature:
                place = f"{where(failure)}; {record.source} fails alike, and is told in full"
                return [*self.move_rows(failure), ("where", place), self._replay_row(failure)]
        return []

    def _further_faults(self, record: PlayRecord, earlier: list[PlayRecord]) -> list[Occurrence]:
        """A run's faults after its first, less those that an earlier run has met."""
        further, failure = [], record.failure
        for signature, occurrence in record.faults.items():
            is_met_earlier = any(signature in other.faults for other in earlier)
            if occurrence is not failure and not is_met_earlier:
                further.append(occurrence)
        return further

    def _first_of_each_other_kind(
        self, further: list[Occurrence], record: PlayRecord, earlier: list[PlayRecord]
    ) -> list[Occurrence]:
        """Pick the first fault of each kind of move of which no fault has been told yet."""
        assert record.failure is not None
        told = {"", record.failure.step.kind}
        for other in earlier:
            told.update(occurrence.step.kind for occurrence in other.faults.values())
        firsts = []
        for occurrence in further:
            if occurrence.step.kind not in told:
                told.add(occurrence.step.kind)
                firsts.append(occurrence)
        return firsts

    def _lines(self, occurrences: list[Occurrence]) -> str:
        lines = []
        for occurrence in occurrences:
            assert occurrence.fault is not None
            moves = [text for _, text in self.move_rows(occurrence)]
            lines.append(": ".join([where(occurrence), *moves, occurrence.fault.message]))
        if (more := len(lines) - _OTHER_FAULTS_SHOWN) > 0:
            lines[_OTHER_FAULTS_SHOWN:] = [f"and {more:,} more"]
        return "\n".join(lines)

    def _full_rows(self, occurrence: Occurrence) -> Rows:
        step, fault = occurrence.step, occurrence.fault
        assert fault is not None
        rows = [*self.move_rows(occurrence), *fault_rows(fault)]
        if step.before is not MISSING:
            label = "state" if step.move is MISSING else "before"
            rows.append((label, self.formatter.state(step.before)))
        if step.baseline and fault in step.broken.values():
            rows += self.formatter.after_rows(step.baseline.canonical.after)
        if occurrence.source.type == "game":
            return rows + self._shrunk_rows(occurrence, fault)
        rows.append(("where", where(occurrence)))
        if occurrence.source.type == "depth" and step.before is MISSING:
            return rows  # no list of moves leads to it
        if occurrence.source.type == "depth" or step.trail.length > 1:
            rows += self._moves_rows(step.trail)
        return [*rows, self._replay_row(occurrence)]

    def _shrunk_rows(self, occurrence: Occurrence, fault: Fault) -> Rows:
        """Where a game failed, and the shortest game that was found to fail in the same way."""
        place, trail, notes = where(occurrence), occurrence.step.trail, []
        if short := self._plays.shortest(occurrence):
            steps = short.steps
            if steps[-1].trail.length < trail.length:
                trail = steps[-1].trail
                place += f", shrunk to {plural(trail.length, 'move')}"
            ending = same_fault(steps[-1], fault)
            if ending and ending.message != fault.message:
                notes.append(("ends in", ending.message))
            if short.was_cut_short:
                notes.append(("note", self._out_of_budget()))
        elif not fault.stops_the_code:
            note = "The same moves did not fail again, so the game is not deterministic."
            notes.append(("note", note))
        replay = ("replay", self._replay_command(_moves_option(trail)))
        if trail is occurrence.step.trail and trail.length > _MOST_MOVES_IN_A_COMMAND:
            replay = self._replay_row(occurrence)
        return [("where", place), *self._moves_rows(trail), *notes, replay]

    def _out_of_budget(self) -> str:
        playouts = self._plays.spec.playouts
        assert playouts is not None
        return (
            f"Shrinking ran out of its budget of {plural(playouts.shrink, 'move')}, so a shorter "
            "game may fail too. To look further, raise `shrink` under `playouts`."
        )

    def _moves_rows(self, trail: Trail) -> Rows:
        return [("moves", self.formatter.moves(trail.moves()))] if trail.length else []

    def _replay_row(self, occurrence: Occurrence) -> tuple[str, str]:
        source = occurrence.source
        is_first_fault = occurrence is self._plays.record_of(source).failure
        if source.type in ("scenario", "trace") or (source.type == "game" and is_first_fault):
            return "replay", self._replay_command(f"--{source.type}={source.name}")
        return "replay", self._replay_command(_moves_option(occurrence.step.trail))

    def _replay_command(self, option: str) -> str:
        document = self._plays.spec.document
        words = (slug(document.data["id"]), f"--cases={document.shown_path}", option)
        return command("failuremap", "replay", *words)


def where(occurrence: Occurrence) -> str:
    """Such as `game 3, move 12`, with the kind of the move if the contract gives kinds."""
    step = occurrence.step
    place = step.place or str(occurrence.source)
    is_only_move = occurrence.source.type == "scenario" and step.trail.length == 1
    if step.trail.length and not (step.place or is_only_move):
        when = "after move" if step.move is MISSING else "move"
        place += f", {when} {step.trail.length:,}"
    return f"{place} ({clip(step.kind, KIND_WIDTH)})" if step.kind else place


def _moves_option(trail: Trail) -> str:
    return "--moves=" + ",".join(str(choice + 1) for choice in trail.choices())


def _failed(fault: Fault, rows: Rows) -> Result:
    expected, actual = fault.differences[0].values() if fault.differences else ("", "")
    return Result(
        "failed",
        fault.message,
        rows,
        fault.status,
        actual=actual,
        expected=expected,
        exhibits=diff_exhibits(fault),
        cause=fault.error,
    )
