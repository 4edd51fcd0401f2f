"""Sends samples to a sealed judge, and reads what comes back as runs of the script."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...._isolation.job import Ending, Job, JobOutput, ending_of
from ...._isolation.processes import LAUNCH
from ...._model.errors import HarnessError
from ...._project.context import Context
from ..run.events import StageRun, run_script
from ..run.stage_runner import StageRunner

_ENDINGS: dict[str, tuple[Ending, str]] = {
    "finished": ("finished", ""),
    "garbled": ("crash", "wrote to the result channel"),
    "memory": ("memory", "ran out of memory"),
}


class SealedClient:
    """Judges samples against the checks of a case's broken stage, which must load."""

    def __init__(
        self, stages: StageRunner, public: Sequence[str], attempts: Sequence[str], context: Context
    ) -> None:
        self._context = context
        study = {**stages.payload("broken"), "public": public, "attempts": attempts}
        trace = context.runner().run(
            Job(f"{__package__}.child.sealability", study, context.import_roots)
        )
        if not trace.events:
            raise HarnessError(f"reading the case's script {trace.detail}")
        prelude, class_names, withheld, keeps_no_state, shared = trace.events[0]
        self.shared_state: list[str] = shared
        """Names that `solve` changes and the checks read, or the other way about."""
        self.withheld = frozenset(withheld)
        """Names above `solve` that a sample does not get."""
        self._shares_judge = context.isolation.fork and keeps_no_state
        self._payload = {
            **stages.payload("broken"),
            "filename": "<script>",
            "prelude": prelude,
            "class_names": class_names,
            "check_count": len(stages.labels),
        }
        if not context.isolation.fork:
            settings = {"memory": context.settings.memory, "import_roots": context.import_roots}
            self._payload["spawn"] = {"launch": LAUNCH, **settings}

    def runs(self, sources: Sequence[str], skip: Sequence[int] = ()) -> Iterator[StageRun]:
        """One for each source, in order. The statements in `skip` are left out."""
        done = 0
        while done < len(sources):
            batch = sources[done:] if self._shares_judge else sources[done : done + 1]
            traces, rest = self._judge(batch, skip, careful=False)
            for trace in traces:
                yield self._finish(sources[done], skip, trace, may_retry=True)
                done += 1
            if rest:
                # The judge was killed with events unsent. After a timeout, this is the one retry.
                yield self._finish(sources[done], skip, None, may_retry=rest.ending != "timeout")
                done += 1

    def _finish(
        self, source: str, skip: Sequence[int], first: JobOutput | None, *, may_retry: bool
    ) -> StageRun:
        """Go on past each statement that ends the sample's process, as an ordinary run does."""

        def execute(payload: Mapping[str, Any]) -> JobOutput:
            nonlocal may_retry
            if first and not payload["skip"]:
                return first
            traces, rest = self._judge([source], [*skip, *payload["skip"]], careful=True)
            if rest and rest.ending == "timeout" and may_retry:
                may_retry = False
                return execute(payload)
            return traces[0] if traces else rest or JobOutput([], b"", "crash")

        return run_script(execute, {})

    def _judge(
        self, sources: Sequence[str], skip: Sequence[int], *, careful: bool
    ) -> tuple[list[JobOutput], JobOutput | None]:
        """The samples that the judge saw to an end, and the one during which it ended, if any."""
        payload = {**self._payload, "samples": sources, "skip": skip, "careful": careful}
        job = Job(
            f"{__package__}.child.checks_process",
            payload,
            self._context.import_roots,
            uses_companion=True,
        )
        whole = self._context.runner().run(job)
        traces: list[JobOutput] = []
        events: list[Any] = []
        has_left = whole.ending == "finished"
        for line in whole.events:
            match line:
                case [*before, ["end", str(how), detail]]:
                    traces.append(JobOutput(events + before, b"", *_ending(how, detail)))
                    events, has_left = [], has_left or how != "finished"
                case list():
                    events += line
        if traces and (has_left or len(traces) >= len(sources)):
            return traces[: len(sources)], None
        if whole.ending == "finished":
            raise HarnessError("the judge gave no verdict")
        return traces, JobOutput(events, b"", whole.ending, whole.detail)


def _ending(how: str, detail: Any) -> tuple[Ending, str]:
    if how == "died":
        return ending_of(detail)
    if how == "stranded":
        return "flood", str(detail)  # which a run reports as `not-plain-data`
    if how not in _ENDINGS:
        raise HarnessError("no process could be started for the sample")
    return _ENDINGS[how]
