"""Has samples run against a case's script, sealed or not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pytest_failuremap._isolation.job import JobOutput
from pytest_failuremap._kinds.case.child.harness import SCRIPT_FILE
from pytest_failuremap._kinds.case.scoring.child.payloads import ScriptPayload, Submission
from pytest_failuremap._kinds.case.scoring.child.study.findings import Findings
from pytest_failuremap._kinds.case.scoring.task import CheckGroup, ScoringTask
from pytest_failuremap._model.errors import HarnessError
from pytest_failuremap._project.context import Context
from pytest_failuremap._values.codec import decode

from .client import ChecksClient, RunMode, SampleOutcome


class ScriptClient(ChecksClient):
    """Runs one group of checks sealed: the script in one process, and each sample in another."""

    def __init__(
        self,
        task: ScoringTask,
        group: CheckGroup,
        context: Context,
        preamble: str,
        project_files: Sequence[str] = (),
    ) -> None:
        super().__init__(task.entry, context, preamble, project_files)
        self.findings: Findings | None = None
        """What `child/study/` found out about the script. None until the first sealed job."""
        self._public = task.public
        self._group = group

    @property
    def prelude(self) -> str:
        assert self.findings is not None
        return self.findings["prelude"]

    def visible_calls(self, known: str) -> list[Any]:
        outcome = self.run(Submission(code=known, role="known"), RunMode(records_calls=True))
        return [decode(call) for call in outcome.notes.get("calls", [])]

    def _may_share_process(self) -> bool:
        """Whether one checks process may take several samples: not if the script keeps state.

        Before there are `findings` this allows it, and the process leaves after one sample if need
        be.
        """
        keeps_state = self.findings is not None and not self.findings["keeps_no_state"]
        return super()._may_share_process() and not keeps_state

    def _run_job(self, samples: Sequence[Submission], mode: RunMode) -> JobOutput:
        job = self.job("checks_process", self._payload(samples, mode))
        output = self._context.runner().run(job)
        match output.events:
            case [{"findings": findings}, *_]:
                self.findings = findings
        if self.findings is None:
            raise HarnessError(f"reading the case's script {output.detail}")
        return output

    def _payload(self, samples: Sequence[Submission], mode: RunMode) -> ScriptPayload:
        broken = self._group.broken
        return {
            **self.samples_payload(samples, mode),
            "script": broken.script,
            "filename": SCRIPT_FILE,
            "code_lines": broken.code_lines(),
            "labels_only": mode.labels_only,
            "records_calls": mode.records_calls,
            "findings": self.findings,
            "public": self._public,
            "attempts": self._group.wrong[1:],
            "prepared": None,
        }


class UnsealedClient(ScriptClient):
    """Runs the checks and a sample in one process."""

    def run_each(self, samples: Sequence[Submission], mode: RunMode) -> Iterator[SampleOutcome]:
        # The sample can end that process at any moment, so no event may wait.
        return super().run_each(samples, replace(mode, careful=True))

    def _may_share_process(self) -> bool:
        return False

    def _run_job(self, samples: Sequence[Submission], mode: RunMode) -> JobOutput:
        job = self.job("sample_run", self._payload(samples, mode))
        return self._context.runner().run(replace(job, uses_companion=False))
