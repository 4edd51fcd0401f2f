"""Runs a case's stages and repairs, each on first need, and remembers what they showed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pytest_failuremap._isolation.job import Job, JobOutput
from pytest_failuremap._kinds.case.child.harness import SCRIPT_FILE
from pytest_failuremap._kinds.case.formats.stages import Stage
from pytest_failuremap._kinds.case.n_value import with_n, with_n_of
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.origins import OriginCheck
from pytest_failuremap._source.script import Script, parse_script

from .alignment import Place, line_up, observed_layout, written_layout
from .deadlines import FULL_TIME, DeadlinePolicy, HurriedExecutor
from .events import StageTranscript, run_script
from .executors import Executor, IsolatedExecutor
from .observation import Observation, Values

_TASK = "pytest_failuremap._kinds.case.child.run_script"
_SLOWDOWN_UNDER_WATCH = 10


class StageRunner:
    """Runs the stages of one case at one value of `N`, and any repair against its checks.

    With `adapts_n`, a repair that is a copy of a whole script has its `N` set to this script's.
    `folder` is the case's, which tells whose code its imports must get in a monorepo.
    """

    def __init__(
        self,
        stages: Mapping[str, Stage],
        entry: str,
        context: Context,
        *,
        deadline: DeadlinePolicy = FULL_TIME,
        adapts_n: bool = False,
        folder: Path | None = None,
    ) -> None:
        self.stages = stages
        self.entry = entry
        self._context = context
        self.deadline = deadline
        self._adapts_n = adapts_n
        self._folder = folder or context.settings.root
        self._isolated = IsolatedExecutor(context)
        self._read_early: dict[Repair, dict[str, Any]] = {}
        self._runs: dict[str, StageTranscript] = {}
        self._repair_runs: dict[Repair, StageTranscript] = {}
        self._followed: dict[str | Repair, StageTranscript] = {}
        self._scripts: dict[str, Script | None] = {}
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
        """A stage's checks: those recorded for it, or else the case's."""
        recorded = self.stages[name].recorded
        return [str(seen["check"]) for seen in recorded] if recorded else self.labels

    def with_n(self, n: int) -> StageRunner:
        """A new runner for the short form's stages at another `N`."""
        stages = {
            name: replace(stage, script=with_n(stage.script, n) or stage.script)
            for name, stage in self.stages.items()
        }
        return StageRunner(stages, self.entry, self._context, adapts_n=True, folder=self._folder)

    def expect(self, names: Iterable[str], repair: Repair | None) -> None:
        """Queue these stages and this repair, which are about to be asked for. Runs nothing yet."""
        for name in names:
            if name in self.stages and name not in self._runs and self.deadline.at_first is None:
                self._isolated.queue(self._job(self.payload(name)))
        if (
            repair is None
            or repair in self._repair_runs
            or self._context.settings.isolation == "none"
        ):
            return
        with suppress(InputError):  # reported when the repair is run
            if code := repair.payload(self._context):
                self._read_early[repair] = code
                roots = repair.import_roots(self._context)
                self._isolated.queue(self._job(self._repair_payload(code), roots))

    def run(self, name: str) -> StageTranscript:
        """Run a stage's whole script, as `python script.py` would."""
        if name not in self._runs:
            executor = HurriedExecutor(self._isolated, self.deadline)
            self._runs[name] = self._run(executor, self.payload(name))
        return self._runs[name]

    def layout(self, name: str) -> list[Place]:
        """Which statement of a stage's script makes which check."""
        if name not in self._layouts:
            script = self.script(name)
            layout = written_layout(script, self.entry, is_short=self.stages[name].is_short)
            if layout is None:
                payload = {**self.payload(name), "labels_only": True}
                labels_only = partial(self._run, self._isolated, payload)
                layout = observed_layout(self.run(name), script, labels_only)
            self._layouts[name] = layout
        return self._layouts[name]

    def observe(self, name: str) -> list[Observation]:
        """One observation for each of `labels_of(name)`."""
        if name not in self._observed:
            layout = partial(self.layout, name)
            self._observed[name] = line_up(self.run(name), self.labels_of(name), layout)
        return self._observed[name]

    def final_values(self, name: str) -> list[Values]:
        """The checks' values as a script prints them: last, when later checks have changed them."""
        if name not in self._final:
            payload = {**self.payload(name), "final_values": True}
            self._final[name] = self._run(self._isolated, payload).final
        return self._final[name]

    def observe_repair(self, repair: Repair) -> list[Observation]:
        """One observation for each of `labels`, from a new run of the repair."""
        return self.line_up(self.run_repair(repair))

    def run_repair_once(self, repair: Repair) -> StageTranscript:
        """Like `run_repair`, but all who ask share one run."""
        if repair not in self._repair_runs:
            self._repair_runs[repair] = self.run_repair(repair)
        return self._repair_runs[repair]

    def run_repair(self, repair: Repair) -> StageTranscript:
        """Run the broken stage's checks against a repair, at the chosen level of isolation."""
        try:
            code = self._read_early.pop(repair, None) or repair.payload(self._context)
        except InputError as error:
            return StageTranscript(unloadable=Observation("syntax-error", message=str(error)))
        if code is None:
            assert repair.file is not None
            message = f"there is no file {self._context.show(repair.file)}"
            return StageTranscript(unloadable=Observation("no-solve", message=message))
        return self.run_code(code, repair.import_roots(self._context), self._repair_executor())

    def run_with_wrong_values(self, repair: Repair | None) -> StageTranscript:
        """Run a repair, or else the broken stage, and give `check` wrong values as well."""
        if repair and (code := repair.payload(self._context)):
            roots = repair.import_roots(self._context)
            return self.run_code(code, roots, self._isolated, wrong_values=True)
        executor = HurriedExecutor(self._isolated, self.deadline)
        return self._run(executor, {**self.payload("broken"), "wrong_values": True})

    def runs_following_calls(
        self, names: Iterable[str], repair: Repair | None
    ) -> list[StageTranscript]:
        """Run these stages and a repair again, to see which functions they call.

        That slows them, so these runs give no verdict.
        """
        runs = []
        for name in names:
            if name not in self._followed:
                executor = HurriedExecutor(self._isolated, self.deadline)
                self._followed[name] = self._run(executor, {**self.payload(name), "watch": "calls"})
            runs.append(self._followed[name])
        if repair is None or not _ran_to_its_end(self.run_repair_once(repair)):
            return runs
        if repair not in self._followed:
            code, roots = repair.payload(self._context), repair.import_roots(self._context)
            self._followed[repair] = self.run_code(code or {}, roots, self._isolated, watch="calls")
        return [*runs, self._followed[repair]]

    def run_code(
        self, code: Mapping[str, Any], roots: tuple[str, ...], executor: Executor, **changes: Any
    ) -> StageTranscript:
        """Run the checks against what `Repair.payload` gave. `changes` go into the payload."""
        return self._run(executor, {**self._repair_payload(code), **changes}, roots)

    def line_up(self, run: StageTranscript) -> list[Observation]:
        """One observation for each of `labels`, from a run of the checks against other code."""
        return line_up(run, self.labels, partial(self.layout, "broken"))

    def payload(self, name: str) -> dict[str, Any]:
        """What a child needs in order to run a stage."""
        stage = self.stages[name]
        payload = {"script": stage.script, "filename": SCRIPT_FILE, "entry": self.entry}
        return {**payload, "code_lines": stage.code_lines()}

    def script(self, name: str) -> Script | None:
        """A stage's script, parsed. None if it is not Python."""
        if name not in self._scripts:
            self._scripts[name] = parse_script(self.stages[name].script)
        return self._scripts[name]

    def _repair_payload(self, code: Mapping[str, Any]) -> dict[str, Any]:
        payload = self.payload("broken")
        if self._adapts_n and "source" in code and not code.get("stands_alone"):
            code = {**code, "source": with_n_of(code["source"], payload["script"])}
        return {**payload, "repair": code}

    def _repair_executor(self) -> Executor:
        if self._context.settings.isolation != "none":
            return self._isolated
        from .in_process import InProcessExecutor  # loads the child's code, which few runs need

        return InProcessExecutor(is_debugging=self._context.settings.is_debugging)

    def _job(self, payload: Mapping[str, Any], roots: tuple[str, ...] = ()) -> Job:
        settings = self._context.settings
        if settings.reports_reads:
            payload = {"watch": "files", **payload}
        timeout = None
        if payload.get("watch") == "calls" and "repair" in payload:
            timeout = settings.timeout * _SLOWDOWN_UNDER_WATCH
        return Job(_TASK, {"skip": [], **payload}, roots or self._context.import_roots, timeout)

    def _run(
        self, executor: Executor, payload: Mapping[str, Any], roots: tuple[str, ...] = ()
    ) -> StageTranscript:
        return run_script(partial(self._execute, executor, roots), payload)

    def _execute(
        self, executor: Executor, roots: tuple[str, ...], payload: Mapping[str, Any]
    ) -> JobOutput:
        """Raises InputError if the job ran other code than the project's."""
        output = executor.execute(self._job(payload, roots))
        if output.modules:
            neighbours = [Path(root) for root in roots if root not in self._context.import_roots]
            named = payload.get("repair", {}).get("module", "")
            OriginCheck(self._context, self._folder, neighbours).require_own(output.modules, named)
        return output


def _ran_to_its_end(run: StageTranscript) -> bool:
    return not run.unloadable and all(fault.status != "timeout" for fault in run.faults)
