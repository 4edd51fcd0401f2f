"""Judges samples against one group of a case's checks, once the case has shown that it can."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from pytest_failuremap._kinds.case.checks import summary_of
from pytest_failuremap._kinds.case.child.harness import MOST_CHECKS
from pytest_failuremap._kinds.case.integrity import flaws
from pytest_failuremap._kinds.case.n_value import n_of, with_n_of
from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._kinds.case.scoring.child.payloads import Submission
from pytest_failuremap._kinds.case.scoring.config import ScoringOptions
from pytest_failuremap._kinds.case.scoring.score import CheckInfo
from pytest_failuremap._kinds.case.scoring.task import CheckGroup, KnownRepair, ScoringTask
from pytest_failuremap._project.context import Context

from .client import ChecksClient, RunMode, SampleOutcome
from .judged import Judged, Unfit, invalid
from .known_bad import hurried_stages, unhurried_stages
from .script_client import ScriptClient, UnsealedClient

# Text that outgrows the case's script by more is not parsed here, outside the sandbox.
_MOST_ADDED = 100_000


class CaseJudge:
    """Tries the case on its known code, and raises Unfit if any verdict is wrong.

    The bug runs unsealed as this is made. The rest runs with the first samples, to save a job.

    With `may_hurry`, a benchmark task's bug gets a time limit that follows from the known repair's.
    """

    def __init__(
        self,
        task: ScoringTask,
        group: CheckGroup,
        context: Context,
        options: ScoringOptions,
        project_files: Sequence[str],
        *,
        may_hurry: bool = True,
    ) -> None:
        self._task = task
        self._group = group
        self._options = options
        self._n = None if task.is_task else n_of(group.broken.script)
        self._sealed = ScriptClient(task, group, context, options.preamble, project_files)
        self._unsealed = UnsealedClient(task, group, context, options.preamble)
        self._client = self._sealed if options.seal else self._unsealed

        if may_hurry:
            self._stages = hurried_stages(task, group, context, self._client)
        else:
            self._stages = unhurried_stages(task, group, context)
        self._refuse_invalid()
        self._sealed.check_count = self._unsealed.check_count = len(self._stages.labels)
        self.checks = self._describe_checks()
        """What a score says of each check, whatever the sample."""
        self._is_tried = False

    def judge(self, sources: Sequence[str]) -> list[Judged]:
        """Run the checks against each sample, in order."""
        samples = [Submission(code=self._at_our_n(source), role="sample") for source in sources]
        mode = RunMode(first_failure=self._options.first_failure)
        if self._is_tried:
            outcomes = self._client.run_each(samples, mode)
        else:
            outcomes = self._run_after_known_code(samples, mode)
            if self._options.seal:
                self._refuse_unsealable(outcomes)
            if self._task.known:
                self._refuse_failing_repair(self._task.known, next(outcomes))
            self._is_tried = True
        return [Judged(self._line_up(each), each.notes, each.run.unloadable) for each in outcomes]

    def doubts_the_bug(self, judged: Judged) -> bool:
        """Whether a slow sample passed a check at which the bug was cut short.

        The bug too may be only slow there, so it must be tried again with the whole time limit.
        """
        limit = self._stages.deadline.at_first
        if limit is None or judged.notes.get("seconds", limit) < limit:
            return False
        pairs = zip(self._stages.observe("broken"), judged.seen, strict=True)
        return any(bug.status == "timeout" and sample.passed for bug, sample in pairs)

    @property
    def sealed_client(self) -> ChecksClient:
        """Runs code in a process of its own, even where the samples are judged unsealed."""
        return self._sealed

    def _line_up(self, outcome: SampleOutcome) -> list[Observation]:
        return self._stages.line_up(outcome.run)

    def _observe_unsealed(self, source: str, skip: Sequence[int] = ()) -> list[Observation]:
        known = Submission(code=self._at_our_n(source), role="known")
        return self._line_up(self._unsealed.run(known, RunMode(skip=skip)))

    def _at_our_n(self, source: str) -> str:
        """A copy of the whole script brings an `N` of its own, which must follow the case's."""
        script = self._group.broken.script
        is_settled = self._n is None or f"\nN = {self._n}\n" in source
        if not is_settled and len(source) <= len(script) + _MOST_ADDED:
            return with_n_of(source, script)
        return source

    @cached_property
    def _hangs(self) -> list[int]:
        """The statements at which the bug hangs. To wait there a second time would show nothing."""
        hangs = []
        for position, step in self._stages.run("broken").steps.items():
            if step.fault and step.fault.status == "timeout" and not step.checks:
                hangs.append(position)
        return hangs

    def _run_after_known_code(
        self, samples: list[Submission], mode: RunMode
    ) -> Iterator[SampleOutcome]:
        """Run the known-bad code if there is a seal, then the known repair, and then samples."""
        broken, *attempts = self._group.wrong
        sources = attempts if self._options.seal else []
        if self._task.known:
            sources.append(self._task.known.as_sample)
        known = [Submission(code=self._at_our_n(source), role="known") for source in sources]
        if self._options.seal:
            bug = Submission(code=self._at_our_n(broken), role="bug")
            if self._hangs:
                yield self._sealed.run(bug, RunMode(skip=self._hangs))
            else:
                known.insert(0, bug)
        yield from self._client.run_each(known + samples, mode)

    def _describe_checks(self) -> list[CheckInfo]:
        checks = []
        for label, seen in zip(self._stages.labels, self._stages.observe("broken"), strict=True):
            is_authored = not self._task.is_task
            checks.append(CheckInfo(self._group.prefix + label, seen, is_authored))
        return checks

    def _refuse_invalid(self) -> None:
        """At its own `N` a case must have its integrity. At another, its checks must run."""
        stages = self._stages
        if not self._group.prefix:
            repair = self._task.known.repair if self._task.known else None
            for problem, remedy in flaws(stages, self._task.data, repair):
                raise invalid(f"{problem}. {remedy}")
            return
        run = stages.run("broken")
        if run.unloadable:
            raise invalid(f"its broken stage does not load: {run.unloadable.message}")
        for fault in run.faults:
            if fault.is_script_error:
                raise invalid(f"its checks do not run: the script {fault.message}")
        if not 0 < len(stages.labels) <= MOST_CHECKS:
            raise invalid(f"it must have 1 to {MOST_CHECKS:,} checks")

    def _refuse_unsealable(self, outcomes: Iterator[SampleOutcome]) -> None:
        """The seal must change no verdict on the known-bad code, whose outcomes this takes."""
        broken, *attempts = self._group.wrong
        sealed = self._line_up(next(outcomes))
        assert self._sealed.findings is not None
        if shared := self._sealed.findings["shared_state"]:
            names = ", ".join(f"`{name}`" for name in shared)
            entry = self._task.entry
            raise _unsealable(f"`{entry}` and the checks share {names}, which one of them changes")
        self._refuse_other_verdicts(broken, sealed)
        for attempt in attempts:
            # Its fault may be one that the seal hides, such as a list shared between two calls.
            is_missed = _all_pass(self._line_up(next(outcomes)))
            if is_missed and not _all_pass(self._observe_unsealed(attempt)):
                raise _unsealable("attempt fails unsealed, but would pass sealed")

    def _refuse_other_verdicts(self, broken: str, sealed: list[Observation]) -> None:
        """Compare what the checks saw of `broken`, sealed, with what they see of it unsealed."""
        plain = self._stages.observe("broken")
        differing = [
            index for index in range(len(plain)) if self._differ(sealed[index], plain[index])
        ]
        if differing and not any(sealed[i].passed or plain[i].passed for i in differing):
            # It fails either way. Known-bad code keeps its own values, so ask as for a repair.
            again = self._observe_unsealed(broken, self._hangs)
            differing = [i for i in differing if _fails_otherwise(sealed[i], plain[i], again[i])]
        for index in differing:
            raise _unsealable(
                f'at "{self.checks[index].label}", broken {_told(plain[index])} unsealed, '
                f"but sealed it {_told(sealed[index])}"
            )

    def _differ(self, sealed: Observation, plain: Observation) -> bool:
        if plain.status == "timeout":
            return sealed.passed
        if sealed.status != plain.status:
            return True
        # With no known repair, only the way in which the bug fails shows what the seal loses.
        return not self._task.known and not plain.passed and _told(sealed) != _told(plain)

    def _refuse_failing_repair(self, known: KnownRepair, outcome: SampleOutcome) -> None:
        """A case that would fail its own repair would fail right samples too."""
        failure = self._first_failure(self._line_up(outcome))
        if failure is None:
            return
        ordinary_failure = self._first_failure(self._stages.observe_repair(known.repair))
        if ordinary_failure:
            raise invalid(f"its known repair fails {ordinary_failure}")
        if known.repair.origin == "ledger" and outcome.run.unloadable:
            return  # production code may load only as a module of its project
        if not self._options.seal:
            raise invalid(f"its known repair, run as a sample, fails {failure}")
        raise _unsealable(f"its known repair passes under pytest, but sealed it fails {failure}")

    def _first_failure(self, observations: list[Observation]) -> str | None:
        for check, seen in zip(self.checks, observations, strict=True):
            if not seen.passed:
                return f'"{check.label}": {summary_of(seen)}'
        return None


def _fails_otherwise(sealed: Observation, plain: Observation, again: Observation) -> bool:
    """Whether the seal made the difference, and not chance: two unsealed runs must agree."""
    if sealed.status != again.status:
        return True
    return _told(plain) == _told(again) and _told(sealed) != _told(again)


def _told(seen: Observation) -> str:
    return "passes" if seen.passed else f"fails ({summary_of(seen)})"


def _all_pass(observations: list[Observation]) -> bool:
    return all(seen.passed for seen in observations)


def _unsealable(problem: str) -> Unfit:
    return Unfit("unsealable", f"{problem}. Use --no-seal to judge this case the ordinary way.")
