"""Plays each scenario and game once, whichever checks ask for it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from ...._model.errors import InputError
from ...._project.context import Context
from ..sides.faults import Fault
from ..sides.loader import Function, Game, LoadedFunctions, Loader
from ..spec import NO_OP, ShadowSpec
from ..states.snapshot import MISSING
from .history import DO_NOTHING, Occurrence, Recorder, Run
from .playout import at_random, walk
from .scenarios import Scenario, problem_with_scenarios, unmet_expectation
from .shrink import shrink
from .step import Step, take_step


class ShadowRuns:
    """Loads and plays on first need. No result depends on the order of asking."""

    def __init__(self, spec: ShadowSpec, context: Context) -> None:
        self.spec = spec
        self.loader = Loader(spec, context)
        self._played: dict[str | int, Run] = {}
        self._first_catch: dict[str, int] = {}
        self._shrunk: dict[tuple[str | int, tuple[str, str]], list[Step] | None] = {}

    @cached_property
    def subject(self) -> LoadedFunctions:
        return self.loader.subject()

    @cached_property
    def game(self) -> Game:
        if game := self.loader.game():
            return game
        raise self.spec.document.error("this contract plays no games", "Add `playouts`.")

    def known_bad(self, label: str) -> Function:
        if label == NO_OP:
            return DO_NOTHING
        return self.loader.function(self.spec.must_catch[label], "known-bad")

    @cached_property
    def _loadable_known_bad(self) -> dict[str, Function]:
        found = {}
        for label in (NO_OP, *self.spec.must_catch):
            try:
                found[label] = self.known_bad(label)
            except InputError:
                continue  # its own check reports this
        return found

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        if (name := self.spec.scenarios) is None:
            return {}
        function = self.loader.function(name, "scenarios")
        try:
            with self.loader.imports():
                found = function()
        except Fault as fault:
            raise self.spec.document.error(fault.message, "Mend it.", at=name.at) from fault.error
        if problem := problem_with_scenarios(found):
            remedy = "Return {name: (state, move)}. A third item names the hatch that it must need."
            raise self.spec.document.error(f"{function.name} {problem}", remedy, at=name.at)
        return {label: Scenario(*entry) for label, entry in found.items()}

    @cached_property
    def sources(self) -> dict[str | int, int]:
        """Scenarios' names and then games' numbers, each with its position."""
        games = range(1, self.spec.playouts.games + 1) if self.spec.playouts else ()
        sources: list[str | int] = [*self.scenarios, *games]
        return {source: position for position, source in enumerate(sources)}

    def __iter__(self) -> Iterator[Run]:
        return map(self.run, self.sources)

    def run(self, source: str | int) -> Run:
        if source not in self._played:
            with self.loader.imports():
                self._played[source] = self._record(source, self.steps(source))
        return self._played[source]

    def steps(self, source: str | int) -> Iterator[Step]:
        if isinstance(source, str):
            scenario = self.scenarios[source]
            step = take_step(self.subject, scenario.state, scenario.move)
            step.fault = step.fault or unmet_expectation(scenario, step, self.spec.hatches)
            return iter([step])
        game, playouts = self.game, self.spec.playouts
        assert playouts is not None
        return walk(self.subject, game, at_random(f"{playouts.seed}/{source}", playouts.max_moves))

    def shortest(self, sighting: Occurrence) -> list[Step] | None:
        """A short game with the same fault, or None if the fault does not come again.

        One fault often fails every game, so they share the search made for the first of them.
        """
        assert sighting.fault is not None
        if sighting.fault is sighting.step.fault:
            games = (self.run(source) for source in self.sources if isinstance(source, int))
            alike = (run.failure_like(sighting.fault) for run in games)
            first = next(filter(None, alike), sighting)
            if (steps := self._shrink(first)) and len(steps) < len(sighting.choices):
                return steps
        return self._shrink(sighting)

    def _shrink(self, sighting: Occurrence) -> list[Step] | None:
        fault, playouts = sighting.fault, self.spec.playouts
        assert fault is not None
        assert playouts is not None
        if not isinstance(fault.error, Exception | None):  # it was told to stop
            return None
        if (key := (sighting.source, fault.signature)) not in self._shrunk:
            # Invariants may be as slow as the engine, so only the one that failed comes along.
            failed = (label for label, broken in sighting.step.broken.items() if broken is fault)
            invariants = {label: self.subject.invariants[label] for label in failed}
            subject, effort = replace(self.subject, invariants=invariants), playouts.shrink
            with self.loader.imports():
                self._shrunk[key] = shrink(subject, self.game, sighting.choices, fault, effort)
        return self._shrunk[key]

    def _record(self, source: str | int, steps: Iterable[Step]) -> Run:
        run, choices = Run(source), list[int]()
        position = self.sources[source]
        # Only the first catch is reported, so a later run need not look for one.
        at_large = {
            label: shadow
            for label, shadow in self._loadable_known_bad.items()
            if self._first_catch.get(label, position) >= position
        }
        for step in steps:
            if step.move is not MISSING:
                choices.append(step.choice)
            Recorder(run, step, choices).record(at_large)
        self._first_catch |= dict.fromkeys(run.caught, position)
        return run
