"""Runs a case's stages and repairs, each on first need, and remembers what they showed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from pytest_failuremap._isolation.job import Job, JobOutput
from pytest_failuremap._kinds.case.child.harness import SCRIPT_FILE
from pytest_failuremap._kinds.case.child.messages import RepairCode, StagePayload
from pytest_failuremap._kinds.case.formats.stages import Stage
from pytest_failuremap._kinds.case.n_value import with_n, with_n_of
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.origins import OriginCheck
from pytest_failuremap._source.script import Script, parse_script

from .alignment import Place, line_up, observed_layout, written_layout
from .deadlines import FULL_TIME, DeadlinePolicy, HurriedExecutor
from .events import StageTranscript, run_to_the_end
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
        self.deadline = deadline
        self._context = context
        self._adapts_n = adapts_n
        self._folder = folder or context.settings.root
        self._isolated = IsolatedExecutor(context)
        self._queued_repairs: dict[Repair, RepairCode] = {}
        """What `expect` read, kept so that the job which is asked for is the one that it queued."""
        # What has been worked out so far, by the name of the stage or by the repair.
        self._runs: dict[str, StageTranscript] = {}
        self._repair_runs: dict[Repair, StageTranscript] = {}
        self._runs_following_calls: dict[str | Repair, StageTranscript] = {}
        self._scripts: dict[str, Script | None] = {}
        self._layouts: dict[str, list[Place]] = {}
        self._observations: dict[str, list[Observation]] = {}
        self._final_values: dict[str, list[Values]] = {}

    @cached_property
    def labels(self) -> list[str]:
        """The labels of the case's checks. Code runs only if they are not recorded or literal."""
        recorded = self.stages["broken"].recorded
        if recorded:
            return [str(seen["check"]) for seen in recorded]
        return [place.label for place in self.layout("broken")]

    def labels_of(self, name: str) -> list[str]:
        """Return the labels that are recorded for a stage, or else the case's."""
        recorded = self.stages[name].recorded
        if recorded:
            return [str(seen["check"]) for seen in recorded]
        return self.labels

    def with_n(self, n: int) -> StageRunner:
        """Return a new runner for the short form's stages at another `N`."""
        stages = {
            name: replace(stage, script=with_n(stage.script, n) or stage.script)
            for name, stage in self.stages.items()
        }
        return StageRunner(stages, self.entry, self._context, adapts_n=True, folder=self._folder)

    def expect(self, names: Iterable[str], repair: Repair | None) -> None:
        """Queue these stages and this repair, which are about to be asked for. Nothing runs yet."""
        for name in names:
            # With `at_first`, a stage runs as a job with another limit, not as the one queued.
            if name in self.stages and name not in self._runs and self.deadline.at_first is None:
                self._isolated.queue(self._job(self.payload(name)))
        if repair is None or repair in self._repair_runs:
            return
        if self._context.settings.isolation == "none":
            return
        with suppress(InputError):  # reported when the repair is run
            code = repair.payload(self._context)
            if code:
                self._queued_repairs[repair] = code
                roots = repair.import_roots(self._context)
                self._isolated.queue(self._job(self.repair_payload(code), roots))

    def run(self, name: str) -> StageTranscript:
        """Run a stage's whole script once, as `python script.py` would."""
        if name not in self._runs:
            self._runs[name] = self._run_known_bad(self.payload(name))
        return self._runs[name]

    def layout(self, name: str) -> list[Place]:
        """Return which statement of a stage's script makes which check."""
        if name not in self._layouts:
            script = self.script(name)
            layout = written_layout(script, self.entry, is_short=self.stages[name].is_short)
            if layout is None:
                payload = self.payload(name)
                payload["labels_only"] = True
                run_for_labels = partial(self.run_payload, payload, self._isolated)
                layout = observed_layout(self.run(name), script, run_for_labels)
            self._layouts[name] = layout
        return self._layouts[name]

    def observe(self, name: str) -> list[Observation]:
        """Return what a stage's run showed: one observation for each of `labels_of(name)`."""
        if name not in self._observations:
            layout = partial(self.layout, name)
            self._observations[name] = line_up(self.run(name), self.labels_of(name), layout)
        return self._observations[name]

    def final_values(self, name: str) -> list[Values]:
        """Return the checks' values as they are when a stage's script ends.

        That is when a published script prints them, and later checks may have changed them.
        """
        if name not in self._final_values:
            payload = self.payload(name)
            payload["final_values"] = True
            self._final_values[name] = self.run_payload(payload, self._isolated).final
        return self._final_values[name]

    def observe_repair(self, repair: Repair) -> list[Observation]:
        """Run a repair anew, and return one observation for each of `labels`."""
        return self.line_up(self.run_repair(repair))

    def run_repair_once(self, repair: Repair) -> StageTranscript:
        """Like `run_repair`, but all who ask share one run."""
        if repair not in self._repair_runs:
            self._repair_runs[repair] = self.run_repair(repair)
        return self._repair_runs[repair]

    def run_repair(self, repair: Repair) -> StageTranscript:
        """Run the broken stage's checks against a repair, at the chosen level of isolation."""
        try:
            code = self._queued_repairs.pop(repair, None) or repair.payload(self._context)
        except InputError as error:
            return StageTranscript(unloadable=Observation("syntax-error", message=str(error)))
        if code is None:
            assert repair.file is not None
            message = f"there is no file {self._context.show(repair.file)}"
            return StageTranscript(unloadable=Observation("no-solve", message=message))
        roots = repair.import_roots(self._context)
        return self.run_payload(self.repair_payload(code), self._repair_executor(), roots)

    def run_with_wrong_values(self, repair: Repair | None) -> StageTranscript:
        """Run a repair, or else the broken stage, and give `check` wrong values as well.

        This shows whether a case's own `check` can fail at all. See `child/wrong_values.py`.
        """
        code = repair.payload(self._context) if repair else None
        if repair is None or code is None:
            return self._run_known_bad({**self.payload("broken"), "wrong_values": True})
        payload = self.repair_payload(code)
        payload["wrong_values"] = True
        return self.run_payload(payload, self._isolated, repair.import_roots(self._context))

    def runs_following_calls(
        self, names: Iterable[str], repair: Repair | None
    ) -> list[StageTranscript]:
        """Run these stages and a repair again, to see which functions they call.

        That slows them, so these runs give no verdict. A repair that did not load, or ran out of
        time, is left out.
        """
        followed = self._runs_following_calls
        runs = []
        for name in names:
            if name not in followed:
                followed[name] = self._run_known_bad({**self.payload(name), "watch": "calls"})
            runs.append(followed[name])
        if repair is None or not _ran_to_its_end(self.run_repair_once(repair)):
            return runs
        if repair not in followed:
            payload = self.repair_payload(repair.payload(self._context) or {})
            payload["watch"] = "calls"
            roots = repair.import_roots(self._context)
            followed[repair] = self.run_payload(payload, self._isolated, roots)
        return [*runs, followed[repair]]

    def run_payload(
        self, payload: StagePayload, executor: Executor, roots: tuple[str, ...] = ()
    ) -> StageTranscript:
        """Run a script to its end. With no `roots`, it imports from the project's.

        Raises InputError if it imported a copy of the project from elsewhere.
        """

        def run_skipping(positions: list[int]) -> JobOutput:
            output = executor.execute(self._job({**payload, "skip": positions}, roots))
            if output.modules:
                self._require_projects_own(output.modules, payload, roots)
            return output

        return run_to_the_end(run_skipping)

    def line_up(self, run: StageTranscript) -> list[Observation]:
        """Return one observation for each of `labels`, from a repair's run of the checks."""
        return line_up(run, self.labels, partial(self.layout, "broken"))

    def payload(self, name: str) -> StagePayload:
        """Return what a child needs in order to run a stage."""
        stage = self.stages[name]
        return {
            "script": stage.script,
            "filename": SCRIPT_FILE,
            "entry": self.entry,
            "code_lines": stage.code_lines(),
            "skip": [],
        }

    def repair_payload(self, code: RepairCode) -> StagePayload:
        """Return what a child needs in order to run the broken stage's checks against a repair."""
        payload = self.payload("broken")
        if self._adapts_n and "source" in code and not code.get("stands_alone"):
            code = {**code, "source": with_n_of(code["source"], payload["script"])}
        payload["repair"] = code
        return payload

    def script(self, name: str) -> Script | None:
        """Return a stage's script, parsed. None if it is not Python."""
        if name not in self._scripts:
            self._scripts[name] = parse_script(self.stages[name].script)
        return self._scripts[name]

    def _run_known_bad(self, payload: StagePayload) -> StageTranscript:
        """Run a stage's own code. It is always isolated, and may get less time than a repair."""
        return self.run_payload(payload, HurriedExecutor(self._isolated, self.deadline))

    def _repair_executor(self) -> Executor:
        if self._context.settings.isolation != "none":
            return self._isolated
        from .in_process import InProcessExecutor  # loads the child's code, which few runs need

        return InProcessExecutor(is_debugging=self._context.settings.is_debugging)

    def _job(self, payload: StagePayload, roots: tuple[str, ...] = ()) -> Job:
        """Make the job for a payload, which also watches files if the gate needs to know them."""
        settings = self._context.settings
        if settings.reports_reads and "watch" not in payload:
            payload = {**payload, "watch": "files"}
        timeout = None
        if payload.get("watch") == "calls" and "repair" in payload:
            timeout = settings.timeout * _SLOWDOWN_UNDER_WATCH
        return Job(_TASK, payload, roots or self._context.import_roots, timeout)

    def _require_projects_own(
        self, modules: Mapping[str, str], payload: StagePayload, roots: tuple[str, ...]
    ) -> None:
        """Raise InputError if a run imported other code than the project's, under its names."""
        neighbours = [Path(root) for root in roots if root not in self._context.import_roots]
        repair_module = payload.get("repair", {}).get("module", "")
        OriginCheck(self._context, self._folder, neighbours).require_own(modules, repair_module)


def _ran_to_its_end(run: StageTranscript) -> bool:
    return not run.unloadable and all(fault.status != "timeout" for fault in run.faults)
