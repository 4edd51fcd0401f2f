"""Scores the samples of one case: finds their code, runs each group of checks, and probes them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._kinds.case.scoring.child.payloads import TextToExtract
from pytest_failuremap._kinds.case.scoring.config import ScoringOptions
from pytest_failuremap._kinds.case.scoring.score import (
    MOST_TIMEOUTS,
    NOT_REACHED,
    UNRUNNABLE,
    CheckInfo,
    Score,
    blamed_on_loading,
    score_of,
)
from pytest_failuremap._kinds.case.scoring.task import ScoringTask
from pytest_failuremap._project.context import Context

from .case_judge import CaseJudge
from .extraction import as_written, extracted_codes, likely_codes
from .inputs_judge import InputsJudge
from .judged import Judged, faulty_case
from .probe import Probe


@dataclass
class _SampleRecord:
    """What the groups of checks have shown of one sample so far."""

    code: str
    seen: list[Observation] = field(default_factory=list)
    unloadable: Observation | None = None
    """Why it did not load for the first group, if it did not."""
    missing: dict[str, str] | None = None
    """What it failed for lack of, as in `Score.missing`."""


class ReadyCase:
    """Scores samples against one case, which has a judge for each group of its checks.

    Making one, or scoring, raises Unfit if the case gives a wrong verdict on its own bug or repair.
    """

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
            raise faulty_case(task.flaw)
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
        """Find the code in each text, and score it. The scores are in the order of the texts.

        Code that cannot be run, or that exits, is extracted again with more care and scored again.
        """
        if self._options.as_written:
            return list(self._score_codes([as_written(text, self._task) for text in texts]))
        scores = list(self._score_codes(likely_codes(texts, self._task, self._context)))

        # Code that looked plain may have prose after it, or a statement that was cut off.
        unrunnable = {}
        for index, score in enumerate(scores):
            if score.status in UNRUNNABLE:
                unrunnable[index] = TextToExtract(text=texts[index], exit_line=None)
        self._extract_and_score_again(scores, unrunnable)

        # Code that exited as it loaded may end in a line such as `unittest.main()`, which can go.
        exited = {}
        for index, score in enumerate(scores):
            if score.status == "exited" and score.checks[0].line:
                exited[index] = TextToExtract(text=score.code_run, exit_line=score.checks[0].line)
        self._extract_and_score_again(scores, exited)
        return scores

    def _extract_and_score_again(
        self, scores: list[Score], samples: dict[int, TextToExtract]
    ) -> None:
        """Find the code of these samples anew. Where it is not what ran, replace their `scores`."""
        codes = extracted_codes(samples, self._task, self._context)
        changed = {index: code for index, code in codes.items() if code != scores[index].code_run}
        new_scores = self._score_codes(list(changed.values()))
        for index, score in zip(changed, new_scores, strict=True):
            scores[index] = score

    def _score_codes(self, codes: Sequence[str]) -> Iterator[Score]:
        """Run each group of checks against the codes, and yield their scores in order."""
        records = [_SampleRecord(code) for code in codes]
        for number, judge in enumerate(self._judges):
            running = [record for record in records if self._goes_on(record.seen)]
            results = judge.judge([record.code for record in running])
            for record, judged in zip(running, results, strict=True):
                self._confirm_bug(number, judged)
                record.seen += judged.seen
                if number == 0:
                    record.unloadable = judged.unloadable
                if "missing" in judged.notes:
                    record.missing = judged.notes["missing"]
        checks: list[CheckInfo] = []
        for judge in self._judges:
            checks += judge.checks
        for record in records:
            yield self._score_of(record, checks)

    def _score_of(self, record: _SampleRecord, checks: list[CheckInfo]) -> Score:
        """Make a sample's score from what the checks saw, and probe it if that was asked for."""
        observations = record.seen + [NOT_REACHED] * (len(checks) - len(record.seen))
        score = score_of(checks, observations, record.code, stops_early=self._options.first_failure)
        if record.unloadable:
            score = blamed_on_loading(score, record.unloadable)
        if record.missing and not score.passed:
            score = replace(score, missing=record.missing)
        if self._probe and score.status not in UNRUNNABLE:
            score = replace(score, agreement=self._probe.agreement(record.code))
        return score

    def _goes_on(self, seen: list[Observation]) -> bool:
        """Whether a sample that showed this so far is to meet the next group of checks."""
        if self._options.first_failure:
            return all(observation.passed for observation in seen)
        return sum(observation.status == "timeout" for observation in seen) < MOST_TIMEOUTS

    def _confirm_bug(self, number: int, judged: Judged) -> None:
        """Replace judge `number` if this sample suggests that the bug was given too little time.

        The new judge runs the bug with the whole time limit, and raises Unfit if it is not caught.
        """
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
            self._judges[number].judge([])  # with no samples, this runs only the case's own code
