"""Runs a case's stages and repairs, each on first need, and remembers what they showed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from ...._isolation.job import Job
from ...._model.errors import InputError
from ...._project.context import Context
from ..formats.stages import Stage
from ..repairs import Repair
from .alignment import Place, line_up, observed_layout, written_layout
from .batch import Batch
from .events import StageRun, run_script
from .observation import Observation, Values

_TASK = "pytest_failuremap._kinds.case.child.run_script"


class Bench:
    def __init__(self, stages: Mapping[str, Stage], entry: str, context: Context) -> None:
        self.stages = stages
        self.entry = entry
        self._context = context
        self._batch = Batch(context)
        self._read_early: dict[Repair, dict[str, Any]] = {}
        self._runs: dict[str, StageRun] = {}
        self._layouts: dict[str, list[Place]] = {}
        self._observed: dict[str, list[Observation]] = {}
        self._final: dict[str, list[Values]] = {}

    @cached_property
    def labels(self) -> list[str]:
        """The case's checks. Code runs only if they are neither recorded nor written out."""
        recorded = self.stages["broken"].recorded
        if recorded:
            return [str(seen["check"]) for seen in recorded]
        return [place.label for place in self.layout("broken")]

    def labels_of(self, name: str) -> list[str]:
        recorded = self.stages[name].recorded
        return [str(seen["check"]) for seen in recorded] if recorded else self.labels

    def expect(self, names: Iterable[str], repair: Repair | None) -> None:
        """These stages and this repair are about to be asked for. Runs nothing yet."""
        for name in names:
            if name in self.stages and name not in self._runs:
                self._batch.add(self._job(self.payload(name)))
        with suppress(InputError):  # reported when the repair is observed
            if repair and (code := self._code_of(repair)):
                self._read_early[repair] = code
                payload = {**self.payload("broken"), "repair": code}
                self._batch.add(self._job(payload, repair.import_roots(self._context)))

    def run(self, name: str) -> StageRun:
        """A stage's whole script, as `python script.py` would run it."""
        if name not in self._runs:
            self._runs[name] = self._run(self.payload(name))
        return self._runs[name]

    def layout(self, name: str) -> list[Place]:
        if name not in self._layouts:
            script = self.stages[name].script
            labels_only = partial(self._run, {**self.payload(name), "labels_only": True})
            written = written_layout(script, self.entry)
            self._layouts[name] = written or observed_layout(self.run(name), script, labels_only)
        return self._layouts[name]

    def observe(self, name: str) -> list[Observation]:
        """One observation for each of `labels_of(name)`."""
        if name not in self._observed:
            layout = partial(self.layout, name)
            self._observed[name] = line_up(self.run(name), self.labels_of(name), layout)
        return self._observed[name]

    def final_values(self, name: str) -> list[Values]:
        """A script prints its observations last, after any later check has changed them."""
        if name not in self._final:
            self._final[name] = self._run({**self.payload(name), "final_values": True}).final
        return self._final[name]

    def observe_repair(self, repair: Repair) -> list[Observation]:
        """One observation for each of `labels`, from a new run of the broken stage's checks."""
        try:
            code = self._read_early.pop(repair, None) or self._code_of(repair)
        except InputError as error:
            return [Observation("syntax-error", message=str(error))] * len(self.labels)
        if code is None:
            assert repair.file is not None
            message = f"there is no file {self._context.show(repair.file)}"
            return [Observation("no-solve", message=message)] * len(self.labels)
        payload = {**self.payload("broken"), "repair": code}
        roots = repair.import_roots(self._context)
        if self._context.settings.isolation == "none":
            from .in_process import run_here

            return self.line_up(run_here(payload, roots))
        return self.line_up(self._run(payload, roots))

    def line_up(self, run: StageRun) -> list[Observation]:
        """For a run of the broken stage's checks against other code."""
        return line_up(run, self.labels, partial(self.layout, "broken"))

    def payload(self, name: str) -> dict[str, Any]:
        return {"script": self.stages[name].script, "filename": "<script>", "entry": self.entry}

    def _code_of(self, repair: Repair) -> dict[str, Any] | None:
        return repair.payload(self._context)

    def _job(self, payload: Mapping[str, Any], roots: tuple[str, ...] = ()) -> Job:
        return Job(_TASK, {"skip": [], **payload}, roots or self._context.import_roots)

    def _run(self, payload: Mapping[str, Any], roots: tuple[str, ...] = ()) -> StageRun:
        return run_script(lambda payload: self._batch.run(self._job(payload, roots)), payload)
