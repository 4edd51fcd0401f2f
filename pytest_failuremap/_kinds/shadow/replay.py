"""Writes out a scenario, a game or a trace step by step, for `failuremap replay`."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import labelled_rows, one_line, plural, suggestion

from .messages import Rows, fault_rows, load_formatter
from .play.playout import as_listed
from .play.plays import ShadowPlays
from .play.record import MoveSource, Occurrence, earliest
from .play.step import Step
from .states.snapshot import MISSING

_STATE_LINES = 60


class Replay:
    """Plays moves again, and hands the text of each step to `write`.

    Each public method chooses what to play, and returns whether the contract held.
    """

    def __init__(self, plays: ShadowPlays, write: Callable[[str], None]) -> None:
        self._plays = plays
        self._write = write
        self._formatter = load_formatter(plays.spec, plays.loader)

    def scenario(self, name: str) -> bool:
        return self._show_source(
            MoveSource("scenario", _find_name("scenario", name, self._plays.scenarios))
        )

    def trace(self, name: str) -> bool:
        return self._show_source(MoveSource("trace", _find_name("trace", name, self._plays.traces)))

    def game(self, number: int) -> bool:
        return self._show_source(MoveSource("game", str(number)))

    def moves(self, choices: Sequence[int]) -> bool:
        """Show the game with these moves, each given by its position among the legal ones."""
        title = plural(len(choices), "listed move")
        return self._show_steps(title, self._listed_steps(choices), to_the_end=True)

    def first_failure(self) -> bool:
        """Show the first scenario, trace or game that fails. A game is shrunk, if it can be."""
        for record in self._plays:
            first = earliest([*record.faults.values(), *record.broken.values()])
            if first is None:
                continue
            if record.source.type in ("scenario", "trace"):
                self._show_source(record.source)
            else:
                self._show_failed_game(first)
            return False
        self._write("No scenario or game fails. Choose one to see with --scenario or --game.")
        return True

    def _show_failed_game(self, failure: Occurrence) -> None:
        """Show a short game with the same fault, or else only the move that failed."""
        short = self._plays.shortest(failure)
        if short:
            self._show_steps(f"{failure.source}, shrunk", short.steps, to_the_end=True)
        else:
            title = f"{failure.source}, move {failure.step.trail.length:,} alone"
            self._show_steps(title, [failure.step])

    def _show_source(self, source: MoveSource) -> bool:
        return self._show_steps(str(source), self._plays.steps(source))

    def _listed_steps(self, choices: Sequence[int]) -> Iterator[Step]:
        """Play the listed moves. Raises InputError at one that is not among the legal ones."""
        played = 0
        for step in self._plays.playouts.walk(as_listed(choices)):
            yield step
            if step.ends_game:
                return
            played += 1
        if played < len(choices):
            remedy = "The game has changed since this list was made. Run the checks again."
            raise InputError(f"move {played + 1} is not on offer", remedy, place="--moves")

    def _show_steps(self, title: str, steps: Iterable[Step], *, to_the_end: bool = False) -> bool:
        """Write each step up to the first that fails, and return whether none had a fault.

        A known bug counts as a fault, but does not stop the writing. With `to_the_end` nothing
        does: a shrunk or listed game may meet other faults before the one that it is to show.
        """
        held = True
        self._write(one_line(f"{self._plays.spec.document.data['id']}: {title}"))
        with self._plays.loader.imports():
            for number, step in enumerate(steps, 1):
                if number == 1 and step.before is not MISSING:
                    self._write_rows([("start", self._formatter.state(step.before, _STATE_LINES))])
                self._write("")
                self._show_step(number, step)
                held = held and not step.faults
                has_failed = any(not fault.known_bugs for fault in step.faults)
                if has_failed and not to_the_end:
                    break
        if held:
            self._write("\nThe contract held on every move shown.")
        return held

    def _show_step(self, number: int, step: Step) -> None:
        if step.move is not MISSING:
            self._write(one_line(f"{number}. {self._formatter.move(step.move)}"))
        if step.baseline and not step.baseline.canonical.rejection:
            self._write_rows(
                self._formatter.after_rows(step.baseline.canonical.after, _STATE_LINES)
            )
        agreement = step.agreement
        if agreement:
            hatches = f" by {' and '.join(agreement.hatches)}" if agreement.hatches else ""
            self._write_rows([("shadow", agreement.status + hatches)])
        for fault in step.faults:
            self._write_rows([("FAILED", fault.message), *fault_rows(fault)])

    def _write_rows(self, rows: Rows) -> None:
        self._write("\n".join(labelled_rows(rows)))


def _find_name(noun: str, name: str, names: Collection[str]) -> str:
    """Find a scenario or a trace by its own name, or by the one in its node id."""
    if name in names:
        return name
    for candidate in names:
        if slug(candidate) == name:
            return candidate
    remedy = suggestion(name, names) or f"The {noun}s are: {', '.join(names) or 'none'}."
    raise InputError(f"there is no {noun} `{name}`", remedy, place=f"--{noun}")
