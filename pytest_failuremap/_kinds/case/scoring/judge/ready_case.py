"""Scores the samples of one case: finds their code, runs each group of checks, and probes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._kinds.case.scoring.config import ScoringOptions
from pytest_failuremap._kinds.case.scoring.score import (
    MOST_TIMEOUTS,
    NOT_REACHED,
    Score,
    blamed_on_loading,
    score_of,
)
from pytest_failuremap._kinds.case.scoring.task import ScoringTask
from pytest_failuremap._project.context import Context

from .case_judge import CaseJudge
from .extraction import as_written, codes_without_exits, extracted_codes, likely_codes
from .inputs_judge import InputsJudge
from .judged import Judged, invalid
from .probe import Probe

_UNLOADED = ("syntax-error", "no-solve")


class ReadyCase:
    """Holds a case's judges. Making one, or scoring, raises Unfit if its known code fails them."""

    def __init__(
        self,
        task: ScoringTask,
        context: Context,
        options: ScoringOptions,
        project_files: Sequence[str],
    ) -> None:
        self._task = task
        self._context = context
        self._options = options
        self._project_files = project_files
        if task.flaw:
            raise invalid(task.flaw)
        self._judges: list[CaseJudge | InputsJudge] = [
            CaseJudge(task, group, context, options, project_files) for group in task.groups
        ]
        if task.inputs:
            self._judges.append(
                InputsJudge(task.entry, task.inputs, context, options, project_files)
            )
        self._probe: Probe | None = None
        if options.probe and task.known:
            client = self._judges[0].sealed_client
            self._probe = Probe(client, context, task.known.as_sample, options.probe)

    def score(self, texts: Sequence[str]) -> list[Score]:
        """Score each text, in order."""
        task, context = self._task, self._context
        if self._options.as_written:
            return list(self._score_codes([as_written(text, task) for text in texts]))
        scores = list(self._score_codes(likely_codes(texts, task, context)))
        # Code that looked plain may have prose after it, or a statement that was cut off.
        doubtful = [index for index, score in enumerate(scores) if score.status in _UNLOADED]
        codes = extracted_codes([texts[index] for index in doubtful], task, context)
        self._score_again(scores, dict(zip(doubtful, codes, strict=True)))

        exited = {}
        for index, score in enumerate(scores):
            if score.status == "exited" and (line := score.checks[0].line):
                exited[index] = (score.code_run, line)
        codes = codes_without_exits(list(exited.values()), task, context)
        self._score_again(scores, dict(zip(exited, codes, strict=True)))
        return scores

    def _score_again(self, scores: list[Score], codes: dict[int, str]) -> None:
        """Replace the scores at these places, where the code is not what ran already."""
        changed = {index: code for index, code in codes.items() if code != scores[index].code_run}
        for index, score in zip(changed, self._score_codes([*changed.values()]), strict=True):
            scores[index] = score

    def _score_codes(self, codes: Sequence[str]) -> Iterator[Score]:
        seen: list[list[Observation]] = [[] for _ in codes]
        missing = {}
        unloadable = {}
        for number, judge in enumerate(self._judges):
            running = [index for index in range(len(codes)) if self._goes_on(seen[index])]
            results = judge.judge([codes[index] for index in running])
            for index, judged in zip(running, results, strict=True):
                self._confirm_bug(number, judged)
                seen[index] += judged.seen
                if number == 0 and judged.unloadable:
                    unloadable[index] = judged.unloadable
                if "missing" in judged.notes:
                    missing[index] = judged.notes["missing"]
        checks = [check for judge in self._judges for check in judge.checks]
        for index, code in enumerate(codes):
            observations = seen[index] + [NOT_REACHED] * (len(checks) - len(seen[index]))
            score = score_of(checks, observations, code, stops_early=self._options.first_failure)
            if index in unloadable:
                score = blamed_on_loading(score, unloadable[index])
            if index in missing and not score.passed:
                score = replace(score, missing=missing[index])
            if self._probe and score.status not in _UNLOADED:
                score = replace(score, agreement=self._probe.agreement(code))
            yield score

    def _goes_on(self, seen: list[Observation]) -> bool:
        """Whether a sample that showed this so far is to meet the next group of checks."""
        if self._options.first_failure:
            return all(each.passed for each in seen)
        return sum(each.status == "timeout" for each in seen) < MOST_TIMEOUTS

    def _confirm_bug(self, number: int, judged: Judged) -> None:
        """Try the case again, unhurried, if this sample puts its bug in doubt. May raise Unfit."""
        judge = self._judges[number]
        if isinstance(judge, CaseJudge) and judge.doubts_the_bug(judged):
            group = self._task.groups[number]
            self._judges[number] = CaseJudge(
                self._task,
                group,
                self._context,
                self._options,
                self._project_files,
                may_hurry=False,
            )
            self._judges[number].judge([])  # which tries the rest of its known code
