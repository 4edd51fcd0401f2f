"""A scenario or a game, told step by step."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from ..._model.errors import InputError
from ..._model.names import slug
from ..._model.text import labelled_rows, one_line, plural, suggestion
from .messages import fault_rows, move_text, state_text
from .play.playout import as_listed, walk
from .play.runs import ShadowRuns
from .play.step import Step
from .states.snapshot import MISSING


class Replay:
    """Each method writes its lines as it plays, and returns whether the contract held."""

    def __init__(self, runs: ShadowRuns, write: Callable[[str], None]) -> None:
        self._runs = runs
        self._write = write

    def scenario(self, name: str) -> bool:
        names = list(self._runs.scenarios)
        for found in (*(n for n in names if n == name), *(n for n in names if slug(n) == name)):
            return self._tell(f"scenario {found}", self._runs.steps(found))
        remedy = suggestion(name, names) or f"The scenarios are: {', '.join(names) or 'none'}."
        raise InputError(f"there is no scenario `{name}`", remedy, place="--scenario")

    def game(self, number: int) -> bool:
        return self._tell(f"game {number}", self._runs.steps(number))

    def moves(self, choices: Sequence[int]) -> bool:
        played: list[Step] = []

        def steps() -> Iterable[Step]:
            for step in walk(self._runs.subject, self._runs.game, as_listed(choices)):
                played.append(step)
                yield step
            if len(played) < len(choices) and not any(step.ends_game for step in played):
                problem = f"move {len(played) + 1} is not on offer"
                remedy = "The game has changed since this list was made. Run the checks again."
                raise InputError(problem, remedy, place="--moves")

        return self._tell(plural(len(choices), "listed move"), steps(), to_the_end=True)

    def first_failure(self) -> bool:
        for run in self._runs:
            if not (sighting := run.first_fault):
                continue
            if isinstance(run.source, str):
                return self.scenario(run.source)
            steps = self._runs.shortest(sighting)
            if steps:
                self._tell(f"game {run.source}, shrunk", steps, to_the_end=True)
            else:
                title = f"game {run.source}, move {len(sighting.choices):,} alone"
                self._tell(title, [sighting.step])
            return False
        self._write("No scenario or game fails. Choose one to see with --scenario or --game.")
        return True

    def _tell(self, title: str, steps: Iterable[Step], *, to_the_end: bool = False) -> bool:
        """A list of moves is told to its end: another fault may come before the one it is for."""
        held = True
        self._write(one_line(f"{self._runs.spec.document.data['id']}: {title}"))
        with self._runs.loader.imports():
            for number, step in enumerate(steps, 1):
                if number == 1 and step.before is not MISSING:
                    self._rows([("start", state_text(step.before))])
                self._write("")
                self._step(number, step)
                held = held and not step.faults
                if not (held or to_the_end):
                    break
        if held:
            self._write("\nThe contract held on every move shown.")
        return held

    def _step(self, number: int, step: Step) -> None:
        if step.move is not MISSING:
            self._write(one_line(f"{number}. {move_text(step)}"))
        if step.baseline and not step.baseline.rejection:
            self._rows([("after", state_text(step.baseline.after))])
        if agreement := step.agreement:
            hatches = f" by {' and '.join(agreement.hatches)}" if agreement.hatches else ""
            self._rows([("shadow", agreement.status + hatches)])
        for fault in step.faults:
            self._rows([("FAILED", fault.message), *fault_rows(fault)])

    def _rows(self, rows: Iterable[tuple[str, str]]) -> None:
        self._write("\n".join(labelled_rows(rows)))
