"""Turns samples into scores on this machine."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...._isolation.companion import Companion
from ...._isolation.job import Job
from ...._isolation.levels import Isolation, choose_isolation
from ...._isolation.runners import Runners
from ...._model.errors import HarnessError, InputError
from ...._project.context import Context
from ...._project.settings import Settings
from .case_judge import CaseJudge, Unfit
from .read_rules import sealed_access
from .score import Score, score_of, unjudged
from .task import ScoringTask

_CASES_KEPT_READY = 1024


@dataclass(frozen=True)
class ScoringConfig:
    """How samples are judged, here or on a cluster's workers."""

    settings: Settings
    seal: bool
    case_files: tuple[str, ...]
    hidden: tuple[str, ...]
    """Other files and folders that hold answers."""


class Engine:
    """Safe to call from several threads. Close it to end the processes that it started."""

    def __init__(self, terms: ScoringConfig, jobs: int | None = None) -> None:
        """At most `jobs` samples are judged at once, however many threads call."""
        self._seal = terms.seal
        self._context = _ScoringContext(terms, jobs)
        self.isolation = self._context.isolation
        self._ready: OrderedDict[str, _Preparation] = OrderedDict()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._context.close()

    def probe(self) -> None:
        """Raises HarnessError if this machine could judge nothing."""
        self._context.runner().probe(self._context.import_roots)

    def score_all(self, samples: Sequence[tuple[ScoringTask, str]]) -> list[Score]:
        """In order. Samples of one case share the costs that do not depend on the sample."""
        places: dict[str, list[int]] = {}
        for place, (subject, _) in enumerate(samples):
            places.setdefault(subject.digest, []).append(place)
        scores: dict[int, Score] = {}
        for group in places.values():
            texts = [samples[place][1] for place in group]
            scores.update(zip(group, self.score(samples[group[0]][0], texts), strict=True))
        return [scores[place] for place in range(len(samples))]

    def score(self, subject: ScoringTask, texts: Sequence[str]) -> list[Score]:
        scores: list[Score] = []
        has_just_failed = False
        while len(scores) < len(texts):
            done = len(scores)
            try:
                self._score_into(scores, subject, texts[done:])
            except Unfit as unfit:
                scores += [unjudged(unfit.status, str(unfit), "") for _ in texts[len(scores) :]]
            except HarnessError as error:
                # A server that has died is replaced, so a second try is worth making.
                has_just_failed = len(scores) > done or not has_just_failed
                if not has_just_failed:
                    scores.append(unjudged("harness-error", str(error), ""))
        return scores

    def _score_into(self, scores: list[Score], subject: ScoringTask, texts: Sequence[str]) -> None:
        examiners = self._examiners(subject)
        labels = [label for examiner in examiners for label in examiner.labels]
        before = [passes for examiner in examiners for passes in examiner.broken_passes]
        codes = self._extract(subject, texts)
        for code, *groups in zip(codes, *(e.observe(codes) for e in examiners), strict=True):
            seen = (observation for group in groups for observation in group)
            scores.append(score_of(zip(labels, seen, before, strict=True), code))

    def _examiners(self, subject: ScoringTask) -> list[CaseJudge]:
        with self._lock:
            preparation = self._ready.setdefault(subject.digest, _Preparation())
            self._ready.move_to_end(subject.digest)
            if len(self._ready) > _CASES_KEPT_READY:
                self._ready.popitem(last=False)
        with preparation.lock:
            if preparation.outcome is None:
                try:
                    preparation.outcome = [
                        CaseJudge(subject, group, self._context, seal=self._seal)
                        for group in subject.groups
                    ]
                except Unfit as unfit:
                    preparation.outcome = unfit
        if isinstance(preparation.outcome, Unfit):
            raise preparation.outcome.with_traceback(None)
        return preparation.outcome

    def _extract(self, subject: ScoringTask, texts: Sequence[str]) -> list[str]:
        codes: list[str] = []
        while len(codes) < len(texts):
            replies = [(text, subject.entry, subject.head) for text in texts[len(codes) :]]
            task = f"{__package__}.child.reply.extract"
            job = Job(task, {"replies": replies}, self._context.import_roots)
            codes += self._context.runner().run(job).events
            codes += texts[len(codes) : len(codes) + 1]  # it ended the process: judge it as it is
        return codes


class _Preparation:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.outcome: list[CaseJudge] | Unfit | None = None


class _ScoringContext(Context):
    """Its runner has a nursery for sealed repairs, and it never falls back from the sandbox."""

    def __init__(self, terms: ScoringConfig, jobs: int | None) -> None:
        super().__init__(terms.settings)
        companion = None
        if terms.seal:
            config = {"import_roots": self.import_roots, "readable": (), "listable": ()}
            if self.isolation.landlock:
                access = sealed_access(self.import_roots, terms.case_files, terms.hidden)
                config.update(readable=access.readable, listable=access.listable)
            companion = Companion(f"{__package__}.child.repair_forkserver", config)
        self.runners = Runners(self.settings.timeout, self.settings.memory, companion, jobs)

    @cached_property
    def isolation(self) -> Isolation:
        return choose_isolation(level_for_scoring(self.settings))


def level_for_scoring(settings: Settings) -> str:
    if settings.isolation == "none":
        remedy = "Use --isolation=sandbox, or --isolation=process for samples that you trust."
        raise InputError("samples are never run without isolation", remedy)
    return "process" if settings.isolation == "process" else "sandbox"
