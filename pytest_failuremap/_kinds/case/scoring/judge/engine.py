"""Turns samples into scores on this machine."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property

from pytest_failuremap._isolation.companion import Companion
from pytest_failuremap._isolation.levels import Isolation, choose_isolation
from pytest_failuremap._isolation.runners import JobRunnerFactory
from pytest_failuremap._kinds.case.scoring.child.payloads import ForkServerSettings
from pytest_failuremap._kinds.case.scoring.config import ScoringConfig
from pytest_failuremap._kinds.case.scoring.score import Score, unjudged
from pytest_failuremap._kinds.case.scoring.task import ScoringTask
from pytest_failuremap._model.errors import HarnessError
from pytest_failuremap._project.context import Context

from .client import CHILD_PACKAGE
from .judged import Unfit
from .project_use import ProjectUse, preamble_use, project_use
from .read_rules import SealedAccess
from .ready_case import ReadyCase

_CASES_KEPT_READY = 1024


class Engine:
    """Scores samples, from any number of threads. Close it to end the processes that it started."""

    def __init__(self, config: ScoringConfig, jobs: int | None = None) -> None:
        """At most `jobs` samples are judged at once, however many threads call."""
        self._config = config
        self._context = _ScoringContext(config, jobs)
        self.isolation = self._context.isolation
        self._slots: OrderedDict[str, _CaseSlot] = OrderedDict()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._context.close()

    def check_machine(self) -> None:
        """Raises HarnessError if this machine could judge nothing."""
        self._context.runner().probe(self._context.import_roots)

    def project_digest(self, task: ScoringTask) -> str:
        """Digest the project's files that a case uses. Empty if it uses none."""
        slot = self._slot(task)
        try:
            with slot.lock:
                return self._project_use(task, slot).digest
        except HarnessError:  # scoring meets the same, and says what it is
            return ""

    def score_all(self, samples: Sequence[tuple[ScoringTask, str]]) -> list[Score]:
        """Score samples of any cases, in order. Those of one case are judged together."""
        tasks: dict[str, ScoringTask] = {}
        texts_by_case: dict[str, dict[int, str]] = {}
        for index, (task, text) in enumerate(samples):
            tasks.setdefault(task.digest, task)
            texts_by_case.setdefault(task.digest, {})[index] = text
        scores: dict[int, Score] = {}
        for digest, texts in texts_by_case.items():
            case_scores = self.score(tasks[digest], list(texts.values()))
            scores.update(zip(texts, case_scores, strict=True))
        return [scores[index] for index in range(len(samples))]

    def score(self, task: ScoringTask, texts: Sequence[str]) -> list[Score]:
        """Score samples of one case, in order.

        A fault of the case or the machine is not raised: it gives scores with `passed=None`.
        """
        try:
            return self._score_once(task, texts)
        except HarnessError:
            # A server that has died is replaced, so each sample is worth a try of its own.
            return [self._score_alone(task, text) for text in texts]

    def _score_alone(self, task: ScoringTask, text: str) -> Score:
        try:
            return self._score_once(task, [text])[0]
        except HarnessError as error:
            return unjudged("harness-error", str(error))

    def _score_once(self, task: ScoringTask, texts: Sequence[str]) -> list[Score]:
        """Score with no second try, getting the case ready if need be. May raise HarnessError."""
        slot = self._slot(task)
        try:
            with slot.lock:
                if slot.refusal is not None:
                    return [slot.refusal] * len(texts)
                if slot.case is None:
                    files = self._project_use(task, slot).for_samples
                    slot.case = ReadyCase(task, self._context, self._config.options, files)
            return slot.case.score(texts)
        except Unfit as unfit:
            slot.refusal = unjudged(unfit.status, str(unfit))
            return [slot.refusal] * len(texts)

    def _project_use(self, task: ScoringTask, slot: _CaseSlot) -> ProjectUse:
        """Find what a case uses of the project, once. The caller holds the slot's lock."""
        if not task.may_use_project:
            return self._preamble_use
        if slot.use is None:
            preamble = self._config.options.preamble
            slot.use = project_use(task, preamble, self._context, self._context.access)
        return slot.use

    @cached_property
    def _preamble_use(self) -> ProjectUse:
        preamble = self._config.options.preamble
        if not preamble:
            return ProjectUse()
        return preamble_use(preamble, self._context, self._context.access)

    def _slot(self, task: ScoringTask) -> _CaseSlot:
        """Return a case's slot. Only those of the most recently used cases are kept."""
        with self._lock:
            slot = self._slots.setdefault(task.digest, _CaseSlot())
            self._slots.move_to_end(task.digest)
            if len(self._slots) > _CASES_KEPT_READY:
                self._slots.popitem(last=False)
            return slot


class _CaseSlot:
    """Holds a case once it is ready, so that only one thread gets it ready, and only once."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.use: ProjectUse | None = None
        self.case: ReadyCase | None = None
        self.refusal: Score | None = None
        """Set if the case can judge nothing. It says why, and every sample gets it."""


class _ScoringContext(Context):
    """A context for scoring, in which each job server has a repair fork server beside it.

    Its isolation is the sandbox unless the user chose `process`. It never falls back to less.
    """

    def __init__(self, config: ScoringConfig, jobs: int | None) -> None:
        super().__init__(config.settings)
        self._level = config.isolation_level
        self.access = SealedAccess(self.import_roots, (*config.case_files, *config.hidden))
        companion = self._repair_fork_server(is_sealed=config.options.seal)
        self.runners = JobRunnerFactory(
            self.settings.timeout, self.settings.memory, companion, jobs
        )

    @cached_property
    def isolation(self) -> Isolation:
        return choose_isolation(self._level)

    def _repair_fork_server(self, *, is_sealed: bool) -> Companion:
        """Describe the process that runs beside each job server, and forks one for each sample."""
        settings = ForkServerSettings(
            import_roots=self.import_roots,
            is_sealed=is_sealed,
            ordinary=list(self.access.ordinary.readable),
            project_folders=list(self.access.ordinary.listable),
            libraries=sorted(self.access.libraries),
            library_folders=self.access.library_folders,
        )
        return Companion(f"{CHILD_PACKAGE}.starting.repair_forkserver", settings)
