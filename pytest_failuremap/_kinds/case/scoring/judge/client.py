"""Sends samples to an isolated process that runs the checks, and reads what comes back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ....._isolation.job import Ending, Job, JobOutput, ending_of
from ....._isolation.processes import LAUNCH
from ....._model.errors import HarnessError
from ....._project.context import Context
from ...child.harness import SCRIPT_FILE
from ...run.events import StageRun, run_script
from ..child.study.findings import Findings
from ..config import ScoringOptions
from ..task import Group, ScoringTask

CHILD_PACKAGE = f"{__name__.rsplit('.', 2)[0]}.child"

_NOTHING_MORE = JobOutput([["loaded"]], b"", "finished")
_ENDINGS: dict[str, tuple[Ending, str]] = {
    "finished": ("finished", ""),
    "garbled": ("crash", "wrote to the result channel"),
    "memory": ("memory", "ran out of memory"),
}


@dataclass(slots=True)
class SampleOutcome:
    """What running the checks showed of one sample."""

    run: StageRun
    notes: Mapping[str, Any] = field(default_factory=dict)
    """`seconds`, and perhaps `missing` and `calls`."""


class _SampleAnswer(NamedTuple):
    """What the checks process said of one sample, in one job."""

    output: JobOutput
    how: str
    notes: Mapping[str, Any]


class ChecksClient:
    """Has samples judged against one group of checks, sealed or not."""

    def __init__(
        self, task: ScoringTask, group: Group, context: Context, options: ScoringOptions
    ) -> None:
        self.findings: Findings | None = None
        """What the script needs of the seal. The first sealed run finds that out."""
        self.labels: Sequence[str] = ()
        """Those of the checks, once they are known."""
        self._context = context
        self._is_sealed = options.seal
        self._payload: dict[str, Any] = {
            "script": group.broken.script,
            "filename": SCRIPT_FILE,
            "entry": task.entry,
            "code_lines": group.broken.code_lines(),
            "public": task.public,
            "attempts": group.wrong[1:],
            "preamble": options.preamble,
            "first_failure": False,
            "records_calls": False,
            "skip": [],
            "spawn": None,
        }
        if not context.isolation.fork:
            self._payload["spawn"] = {
                "launch": LAUNCH,
                "memory": context.settings.memory,
                "import_roots": context.import_roots,
            }

    def run(self, source: str, **changes: Any) -> SampleOutcome:
        """Judge one sample. `changes` go into the payload."""
        return next(self.run_each([source], **changes))

    def run_each(self, sources: Sequence[str], **changes: Any) -> Iterator[SampleOutcome]:
        """Judge samples in order, as many in one job as may share a checks process."""
        done = 0
        while done < len(sources):
            batch = sources[done:] if self._may_share_process() else sources[done : done + 1]
            for report in self._ask(batch, {**changes, "careful": not self._is_sealed}):
                yield self._outcome(sources[done], report, changes)
                done += 1

    def job(self, module: str, sources: Sequence[str], changes: Mapping[str, Any]) -> Job:
        """A job for one of the child modules, with the payload that they all take."""
        known = {"findings": self.findings, "labels": self.labels, "samples": sources}
        return Job(
            f"{CHILD_PACKAGE}.{module}",
            {**self._payload, **known, **changes},
            self._context.import_roots,
            uses_companion=self._is_sealed,
        )

    def _may_share_process(self) -> bool:
        """Until the script has been studied, the checks process itself decides."""
        if not (self._is_sealed and self._context.isolation.fork):
            return False
        return self.findings is None or self.findings["keeps_no_state"]

    def _outcome(
        self, source: str, first: _SampleAnswer, changes: Mapping[str, Any]
    ) -> SampleOutcome:
        # A sealed job that was killed had events unsent, and so does not show where it was.
        was_killed = first.how == "killed" and self._is_sealed
        has_timed_out = first.output.ending == "timeout"
        if was_killed or has_timed_out:
            return self._run_to_the_end(source, None, changes, may_retry=not has_timed_out)
        return self._run_to_the_end(source, first, changes, may_retry=True)

    def _run_to_the_end(
        self,
        source: str,
        first: _SampleAnswer | None,
        changes: Mapping[str, Any],
        *,
        may_retry: bool,
    ) -> SampleOutcome:
        """Go on past each statement that ends the sample's process, as an ordinary run does."""
        notes: dict[str, Any] = {}

        def execute(payload: Mapping[str, Any]) -> JobOutput:
            nonlocal may_retry
            if payload["skip"] and changes.get("first_failure"):
                return _NOTHING_MORE
            if first and not payload["skip"]:
                report = first
            else:
                skip = [*changes.get("skip", ()), *payload["skip"]]
                [report] = self._ask([source], {**changes, "skip": skip, "careful": True})
                if report.output.ending == "timeout" and may_retry:
                    may_retry = False
                    return execute(payload)
            notes.update(report.notes)
            return report.output

        return SampleOutcome(run_script(execute, {}), notes)

    def _ask(self, sources: Sequence[str], changes: Mapping[str, Any]) -> list[_SampleAnswer]:
        """Run one job. It reports on the first one or more of the samples."""
        module = "checks_process" if self._is_sealed else "sample_run"
        whole = self._context.runner().run(self.job(module, sources, changes))
        reports: list[_SampleAnswer] = []
        events: list[Any] = []
        for line in whole.events:
            match line:
                case [*before, ["end", str(how), dict(notes)]]:
                    output = JobOutput(events + before, b"", *_ending(how, notes.get("detail")))
                    reports.append(_SampleAnswer(output, how, notes))
                    events = []
                case list():
                    events += line
                case {"findings": findings} if self._is_sealed:
                    self.findings = findings
        if self._is_sealed and self.findings is None:
            raise HarnessError(f"reading the case's script {whole.detail}")
        if whole.ending == "finished" and not reports:
            raise HarnessError("the checks process gave no verdict")
        has_halted = bool(reports) and reports[-1].how != "finished"
        if whole.ending != "finished" and not has_halted:
            reports.append(_SampleAnswer(replace(whole, events=events, output=b""), "killed", {}))
        return reports[: len(sources)]


def _ending(how: str, detail: Any) -> tuple[Ending, str]:
    if how == "died":
        return ending_of(detail)
    if how == "stranded":
        return "flood", str(detail)  # which a run reports as `not-plain-data`
    if how not in _ENDINGS:
        raise HarnessError("no process could be started for the sample")
    return _ENDINGS[how]
