"""Turns a fault into a failed result, which shows the move and a short way to reach it."""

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
"""The most characters shown of the word that `kind_of` gives a move."""

_OTHER_FAULTS_SHOWN = 4
_MOST_MOVES_IN_A_COMMAND = 60


class FailureWriter:
    """Writes the failures of one contract. A fault that fails many games is told in full once.

    To tell it in full is to show the state before the move, and the moves that lead there.
    """

    def __init__(self, plays: ShadowPlays) -> None:
        self._plays = plays

    @cached_property
    def formatter(self) -> MoveFormatter:
        return load_formatter(self._plays.spec, self._plays.loader)

    def of_play(self, record: PlayRecord) -> Result:
        """Write the result of a scenario, game or trace that met a fault.

        Its earliest fault comes first. Others are listed under `also`, or told in full under `and`.
        """
        failure = record.failure
        assert failure is not None
        assert failure.fault is not None
        earlier = self._earlier_records(record)
        rows = self._rows_if_told(failure, earlier) or self._full_rows(failure)
        further = self._further_faults(record, earlier)
        told_in_full = self._first_of_each_other_kind(further, record, earlier)
        only_listed = [occurrence for occurrence in further if occurrence not in told_in_full]
        if only_listed:
            rows.append(("also", self._list_faults(only_listed)))
        for occurrence in told_in_full:
            assert occurrence.fault is not None
            rows += [("and", occurrence.fault.message), *self._full_rows(occurrence)]
        return _failed(failure.fault, rows)

    def of_occurrence(self, occurrence: Occurrence) -> Result:
        """Write a failed result for one fault, such as a broken invariant or a hatch's error."""
        assert occurrence.fault is not None
        return _failed(occurrence.fault, self._full_rows(occurrence))

    def brief_rows(self, occurrence: Occurrence) -> Rows:
        """Return rows for the move, where it was played, and the command that plays it again."""
        rows = [*self.move_rows(occurrence), ("where", describe_place(occurrence))]
        return [*rows, self._replay_row(occurrence)]

    def move_rows(self, occurrence: Occurrence) -> Rows:
        """Return a row that shows the move, or no rows if the fault came between moves."""
        move = occurrence.step.move
        return [] if move is MISSING else [("move", self.formatter.move(move))]

    def _earlier_records(self, record: PlayRecord) -> list[PlayRecord]:
        """Return the games before a game, or the traces before a trace.

        Those whose checks are not selected are left out, since the reader will not see them.
        """
        if record.source.type not in ("game", "trace"):
            return []
        due = self._plays.due
        earlier = []
        for source in self._plays.sources:
            if source == record.source:
                break
            is_selected = due is None or source.check_name in due
            if source.type == record.source.type and is_selected:
                earlier.append(self._plays.record_of(source))
        return earlier

    def _rows_if_told(self, failure: Occurrence, earlier: list[PlayRecord]) -> Rows:
        """Return rows that point to an earlier record which failed alike. Empty if none did."""
        assert failure.fault is not None
        for record in earlier:
            told = record.failure
            if told and told.fault and told.fault.signature == failure.fault.signature:
                place = (
                    f"{describe_place(failure)}; {record.source} fails alike, and is told in full"
                )
                return [*self.move_rows(failure), ("where", place), self._replay_row(failure)]
        return []

    def _further_faults(self, record: PlayRecord, earlier: list[PlayRecord]) -> list[Occurrence]:
        """Return a record's faults after its first, less those that an earlier record has."""
        failure = record.failure
        further = []
        for signature, occurrence in record.faults.items():
            is_met_earlier = any(signature in other.faults for other in earlier)
            if occurrence is not failure and not is_met_earlier:
                further.append(occurrence)
        return further

    def _first_of_each_other_kind(
        self, further: list[Occurrence], record: PlayRecord, earlier: list[PlayRecord]
    ) -> list[Occurrence]:
        """Pick the faults of `further` to tell in full: the first for each new kind of move.

        A move's kind is what `kind_of` calls it. It is new unless the record's first fault, or a
        fault of an earlier record, was on a move of that kind.
        """
        assert record.failure is not None
        told = {"", record.failure.step.kind}  # without `kind_of`, each kind is ""
        for other in earlier:
            told.update(occurrence.step.kind for occurrence in other.faults.values())
        firsts = []
        for occurrence in further:
            if occurrence.step.kind not in told:
                told.add(occurrence.step.kind)
                firsts.append(occurrence)
        return firsts

    def _list_faults(self, occurrences: list[Occurrence]) -> str:
        """Write `place: move: message` for each of the first few faults, and count the rest."""
        lines = []
        for occurrence in occurrences:
            assert occurrence.fault is not None
            moves = [text for _, text in self.move_rows(occurrence)]
            lines.append(": ".join([describe_place(occurrence), *moves, occurrence.fault.message]))
        left_out = len(lines) - _OTHER_FAULTS_SHOWN
        if left_out > 0:
            lines[_OTHER_FAULTS_SHOWN:] = [f"and {left_out:,} more"]
        return "\n".join(lines)

    def _full_rows(self, occurrence: Occurrence) -> Rows:
        """Return all the rows of a fault: the move, the state, and how to get there again."""
        step = occurrence.step
        fault = occurrence.fault
        assert fault is not None
        rows = [*self.move_rows(occurrence), *fault_rows(fault)]
        if step.before is not MISSING:
            label = "state" if step.move is MISSING else "before"
            rows.append((label, self.formatter.state(step.before)))
        is_broken_invariant = fault in step.broken.values()
        if step.baseline and is_broken_invariant:
            rows += self.formatter.after_rows(step.baseline.canonical.after)
        if occurrence.source.type == "game":
            return rows + self._shrunk_rows(occurrence, fault)
        rows.append(("where", describe_place(occurrence)))
        if occurrence.source.type == "depth" and step.before is MISSING:
            return rows  # no list of moves leads to it
        if occurrence.source.type == "depth" or step.trail.length > 1:
            rows += self._trail_rows(step.trail)
        return [*rows, self._replay_row(occurrence)]

    def _shrunk_rows(self, occurrence: Occurrence, fault: Fault) -> Rows:
        """Shrink a failed game, and return rows for its place, its moves and its replay."""
        place = describe_place(occurrence)
        trail = occurrence.step.trail
        notes = []
        short = self._plays.shortest(occurrence)
        if short:
            last_step = short.steps[-1]
            if last_step.trail.length < trail.length:
                trail = last_step.trail
                place += f", shrunk to {plural(trail.length, 'move')}"
            ending = same_fault(last_step, fault)
            if ending and ending.message != fault.message:
                notes.append(("ends in", ending.message))
            if short.was_cut_short:
                notes.append(("note", self._out_of_budget_note()))
        elif not fault.stops_the_code:
            note = "The same moves did not fail again, so the game is not deterministic."
            notes.append(("note", note))

        was_shrunk = trail is not occurrence.step.trail
        if was_shrunk or trail.length <= _MOST_MOVES_IN_A_COMMAND:
            replay = ("replay", self._replay_command(_moves_option(trail)))
        else:
            replay = self._replay_row(occurrence)
        return [("where", place), *self._trail_rows(trail), *notes, replay]

    def _out_of_budget_note(self) -> str:
        playouts = self._plays.spec.playouts
        assert playouts is not None
        return (
            f"Shrinking ran out of its budget of {plural(playouts.shrink, 'move')}, so a shorter "
            "game may fail too. To look further, raise `shrink` under `playouts`."
        )

    def _trail_rows(self, trail: Trail) -> Rows:
        """Return a row that lists a game's moves, or no rows if it has none."""
        return [("moves", self.formatter.moves(trail.moves()))] if trail.length else []

    def _replay_row(self, occurrence: Occurrence) -> tuple[str, str]:
        """Return the row with the `failuremap replay` command that reaches an occurrence."""
        source = occurrence.source
        # The replay of a game stops at its first fault, so a later one needs a list of moves.
        is_first_fault = occurrence is self._plays.record_of(source).failure
        if source.type in ("scenario", "trace") or (source.type == "game" and is_first_fault):
            return "replay", self._replay_command(f"--{source.type}={source.name}")
        return "replay", self._replay_command(_moves_option(occurrence.step.trail))

    def _replay_command(self, option: str) -> str:
        document = self._plays.spec.document
        words = (slug(document.data["id"]), f"--cases={document.shown_path}", option)
        return command("failuremap", "replay", *words)


def describe_place(occurrence: Occurrence) -> str:
    """Say where a step was played, as in `game 3, move 12`, with the move's kind if it has one."""
    step = occurrence.step
    place = step.place or str(occurrence.source)
    is_only_move = occurrence.source.type == "scenario" and step.trail.length == 1
    if step.trail.length and not (step.place or is_only_move):
        when = "after move" if step.move is MISSING else "move"
        place += f", {when} {step.trail.length:,}"
    return f"{place} ({clip(step.kind, KIND_WIDTH)})" if step.kind else place


def _moves_option(trail: Trail) -> str:
    """Spell a game as `--moves=3,1,12`: each move's position among the legal ones, from 1."""
    return "--moves=" + ",".join(str(choice + 1) for choice in trail.choices())


def _failed(fault: Fault, rows: Rows) -> Result:
    """Make the result of a fault. Its first difference gives `expected` and `actual`."""
    expected = actual = ""
    if fault.differences:
        expected, actual = fault.differences[0].values()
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
