"""Plays each scenario, game and trace once, whichever checks ask for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

from pytest_failuremap._kinds.shadow.sides.functions import UserFunction
from pytest_failuremap._kinds.shadow.sides.loader import CodeLoader
from pytest_failuremap._kinds.shadow.sides.traces import find_traces, read_trace
from pytest_failuremap._kinds.shadow.sides.watch import ContractWatch
from pytest_failuremap._kinds.shadow.spec import NamedCode, ShadowSpec
from pytest_failuremap._kinds.shadow.terms import judge_sites
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.context import Context

from .engine_sides import EngineSides, load_engine_sides, play_moves, play_trace
from .function_sides import FunctionSides, load_function_sides
from .playout import Playouts, Sides, at_random
from .record import MoveSource, Occurrence, PlayRecord
from .recorder import KnownBad, Recorder, record_known_bad
from .scenarios import Scenario, load_scenarios, play_scenario
from .shrink import ShortGame, shrink
from .step import Step


class ShadowPlays:
    """Loads a contract's code and plays its scenarios, traces and games, each on first need.

    Iterating yields the record of each. No result depends on the order of asking.
    """

    def __init__(self, spec: ShadowSpec, context: Context) -> None:
        self.spec = spec
        watch = None
        if context.settings.reports_reads:
            watch = ContractWatch(spec, context, judge_sites(spec, context))
        self.loader = CodeLoader(spec, context, watch)
        self.due: set[tuple[str, str]] | None = None
        """The group and label of each check that is to be judged, if that is known."""
        self._context = context
        self._records: dict[MoveSource, PlayRecord] = {}
        self._first_catch: dict[str, int] = {}
        """For each known-bad function, the position of the first source known to catch it."""
        self._engines_tried: set[tuple[MoveSource, str]] = set()
        """Each source and `must_catch` label that `_try_engine` has played together."""

    @cached_property
    def sides(self) -> Sides:
        if self.spec.engines:
            return load_engine_sides(self.spec, self.loader)
        return load_function_sides(self.spec, self.loader)

    @cached_property
    def playouts(self) -> Playouts:
        """What plays games of legal moves. Raises InputError if the contract has no `playouts`."""
        given = self.spec.playouts
        if given is None:
            raise self.spec.document.error("this contract plays no games", "Add `playouts`.")
        start = self.loader.optional(given.start, "start")
        moves = self.loader.function(given.moves, "moves")
        over = self.loader.optional(given.over, "over")
        return Playouts(self.sides, start, moves, over, may_stick=given.stuck == "stop")

    @cached_property
    def scenarios(self) -> Mapping[str, Any]:
        """What the contract's `scenarios` function returned, by name."""
        # They are loaded during collection, and Node must not linger through other tests.
        with closing(self.loader):
            return load_scenarios(self.spec, self.loader)

    @cached_property
    def traces(self) -> dict[str, Path]:
        """The file of each trace, by name. Raises InputError if the pattern matches none."""
        pattern = self.spec.traces
        document = self.spec.document
        if pattern is None:
            return {}
        files = find_traces(self._context.tree, document.path.parent, pattern)
        if not files:
            remedy = "Record a game, or correct the pattern. It starts at the contract's folder."
            raise document.error(f"`{pattern}` matches no file", remedy, at=("shadow", "traces"))
        return files

    @cached_property
    def sources(self) -> dict[MoveSource, int]:
        """Each scenario, trace and game to play, with its position in that order, from 0."""
        sources = [MoveSource("scenario", name) for name in self.scenarios]
        sources += [MoveSource("trace", name) for name in self.traces]
        playouts = self.spec.playouts
        if playouts:
            sources += [MoveSource("game", str(index + 1)) for index in range(playouts.games)]
            if playouts.depth:
                sources.append(MoveSource("depth", str(playouts.depth)))
        return {source: position for position, source in enumerate(sources)}

    def __iter__(self) -> Iterator[PlayRecord]:
        return (self.record_of(source) for source in self.sources)

    def record_of(self, source: MoveSource) -> PlayRecord:
        """Return the record of a source, playing it if that has not been done."""
        if source not in self._records:
            with self.loader.imports():
                self._records[source] = self._play_and_record(source)
        return self._records[source]

    def steps(self, source: MoveSource, sides: Sides | None = None) -> Iterator[Step]:
        """Play a source afresh, with the contract's own sides or with others."""
        sides = sides or self.sides
        if source.type == "scenario":
            scenario = self.scenarios[source.name]
            if isinstance(sides, FunctionSides):
                return iter([play_scenario(sides, Scenario(*scenario))])
            return play_moves(sides, scenario)
        if source.type == "trace":
            assert isinstance(sides, EngineSides)
            return play_trace(sides, read_trace(self._context, self.traces[source.name]))
        playouts = replace(self.playouts, sides=sides)
        given = self.spec.playouts
        assert given is not None
        if source.type == "depth":
            return playouts.every_sequence(given.depth)
        return playouts.walk(at_random(f"{given.seed}/{source.name}", given.max_moves))

    def with_known_bad(self, label: str) -> Iterator[PlayRecord]:
        """Yield each record, once a `must_catch` entry has been tried on it.

        Raises InputError if the entry cannot be loaded, which is never a catch.
        """
        known_bad = self.loader.function(self.spec.must_catch[label], "known-bad")
        for record in self:
            # A wrong function was tried as the record was made. An engine needs a game of its own.
            if (
                isinstance(self.sides, EngineSides)
                and (record.source, label) not in self._engines_tried
            ):
                with self.loader.imports():
                    self._try_engine(record, label, self.sides.with_known_bad(known_bad))
                self._engines_tried.add((record.source, label))
            yield record

    def shortest(self, occurrence: Occurrence) -> ShortGame | None:
        """Look for a short game that ends in the same fault as a game did.

        None if the fault does not come again, or was a hang or an exit, which is not tried again.
        """
        step = occurrence.step
        fault = occurrence.fault
        given = self.spec.playouts
        assert fault is not None
        assert given is not None
        if fault.stops_the_code:
            return None
        # Invariants may be as slow as the engine, so only the one that failed comes along.
        criteria = self.sides.criteria
        invariants = {
            label: invariant
            for label, invariant in criteria.invariants.items()
            if step.broken.get(label) is fault
        }
        sides = replace(self.sides, criteria=replace(criteria, invariants=invariants))
        with self.loader.imports():
            return shrink(replace(self.playouts, sides=sides), step, fault, given.shrink)

    def _play_and_record(self, source: MoveSource) -> PlayRecord:
        record = PlayRecord(source)
        position = self.sources[source]
        steps = self.steps(source)
        # Only the first catch is reported, so a later source need not look for one.
        uncaught = {
            label: known_bad
            for label, known_bad in self._known_bad_functions.items()
            if self._first_catch.get(label, position) >= position
        }
        recorder = Recorder(record, self._must_cover, uncaught)
        for step in steps:
            recorder.add(step)
        self._first_catch |= dict.fromkeys(record.caught, position)
        return record

    def _try_engine(self, record: PlayRecord, label: str, sides: EngineSides) -> None:
        """Play a source again with a known-bad `apply`, and note in `record` how that fails.

        Only moves on which the real sides agreed count, since a fault elsewhere may not be its
        doing.
        """
        steps = self.steps(record.source, sides)
        if record.source.type != "depth":
            agreed = record.compared + record.counts["rejected"] + record.counts["unchecked"]
            steps = islice(steps, agreed)
        elif record.was_given_up:
            return  # there is no saying where the real one agrees
        for step in steps:
            if step.fault is None:
                continue
            if not record.passes_dead_end(step):
                record_known_bad(record, label, step, step.fault)
            if label in record.caught:
                return

    @cached_property
    def _must_cover(self) -> dict[str, UserFunction]:
        return self._loadable(self.spec.must_cover, "must_cover")

    @cached_property
    def _known_bad_functions(self) -> dict[str, KnownBad]:
        """The `must_catch` entries that can be tried move by move. Empty for engines."""
        sides = self.sides
        if isinstance(sides, EngineSides):
            return {}
        functions = self._loadable(self.spec.must_catch, "known-bad")
        return {label: partial(sides.judge, shadow=bad) for label, bad in functions.items()}

    def _loadable(self, names: Mapping[str, NamedCode], role: str) -> dict[str, UserFunction]:
        """Load the functions that can be loaded. Each of the others fails a check of its own."""
        functions = {}
        for label, name in names.items():
            try:
                functions[label] = self.loader.function(name, role)
            except InputError:
                continue
        return functions
