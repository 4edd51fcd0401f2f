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
from .judged import Judged, Unfit, faulty_case
from .known_bad import hurried_stages, unhurried_stages
from .script_client import ScriptClient, UnsealedClient

# Setting a sample's `N` means parsing it outside the sandbox. That is not done for a sample that is
# longer than the case's script by more than this many characters.
_MOST_ADDED = 100_000


class CaseJudge:
    """Judges samples by one group of checks, after trying those on the case's own code.

    The bug must be caught, the known repair must pass, and the seal must change no verdict. If not,
    the constructor or the first `judge` raises Unfit. The constructor runs the bug unsealed. The
    other trials share a job with the first samples, which saves one job in three where each case
    has one sample.

    With `may_hurry`, a benchmark task's bug gets a short time limit: see `hurried_stages`.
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
        self._has_run_own_code = False

    def judge(self, sources: Sequence[str]) -> list[Judged]:
        """Run the checks against each sample, in order.

        The first call also tries the case's own code, even with no samples, and may raise Unfit.
        """
        samples = [Submission(code=self._at_our_n(source), role="sample") for source in sources]
        mode = RunMode(first_failure=self._options.first_failure)
        if self._has_run_own_code:
            outcomes = self._client.run_each(samples, mode)
        else:
            # The outcomes of the case's own code come first. Each `_refuse_` method consumes
            # those that it examines, which leaves the samples'.
            outcomes = self._run_after_own_code(samples, mode)
            if self._options.seal:
                self._refuse_unsealable(outcomes)
            if self._task.known:
                self._refuse_failing_repair(self._task.known, next(outcomes))
            self._has_run_own_code = True
        return [
            Judged(self._line_up(outcome), outcome.notes, outcome.run.unloadable)
            for outcome in outcomes
        ]

    def doubts_the_bug(self, judged: Judged) -> bool:
        """Whether a sample passed a check at which the hurried bug timed out, and was as slow.

        The bug too may be right but slow there, so it must be tried with the whole time limit.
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
        """Return one observation for each check."""
        return self._stages.line_up(outcome.run)

    def _observe_unsealed(self, source: str, skip: Sequence[int] = ()) -> list[Observation]:
        """Run the case's own code as an unsealed sample, leaving out the statements at `skip`."""
        return self._line_up(self._unsealed.run(self._as_known(source), RunMode(skip=skip)))

    def _at_our_n(self, source: str) -> str:
        """Return the source, with this group's `N` if it is an edited copy of the whole script."""
        script = self._group.broken.script
        is_settled = self._n is None or f"\nN = {self._n}\n" in source
        if not is_settled and len(source) <= len(script) + _MOST_ADDED:
            return with_n_of(source, script)
        return source

    @cached_property
    def _hanging_positions(self) -> list[int]:
        """The positions of the statements at which the bug timed out before any check.

        Later runs of the bug skip them, as to wait there again would show nothing.
        """
        hangs = []
        for position, step in self._stages.run("broken").steps.items():
            if step.fault and step.fault.status == "timeout" and not step.checks:
                hangs.append(position)
        return hangs

    def _run_after_own_code(
        self, samples: list[Submission], mode: RunMode
    ) -> Iterator[SampleOutcome]:
        """Run the case's own code and then the samples, and yield the outcomes in this order.

        First come `broken` and any `attempt`, but only when sealing. Then comes the known repair if
        there is one, and then each sample.
        """
        own_code = []
        if self._options.seal:
            broken, *attempts = self._group.wrong
            bug = Submission(code=self._at_our_n(broken), role="bug")
            if self._hanging_positions:  # it needs a job of its own, to skip those
                yield self._sealed.run(bug, RunMode(skip=self._hanging_positions))
            else:
                own_code.append(bug)
            for attempt in attempts:
                own_code.append(self._as_known(attempt))
        if self._task.known:
            own_code.append(self._as_known(self._task.known.as_sample))
        yield from self._client.run_each(own_code + samples, mode)

    def _as_known(self, source: str) -> Submission:
        return Submission(code=self._at_our_n(source), role="known")

    def _describe_checks(self) -> list[CheckInfo]:
        checks = []
        for label, seen in zip(self._stages.labels, self._stages.observe("broken"), strict=True):
            is_authored = not self._task.is_task
            checks.append(CheckInfo(self._group.prefix + label, seen, is_authored))
        return checks

    def _refuse_invalid(self) -> None:
        """Raise Unfit if the case fails its integrity check.

        For a variant, it is enough that the checks run, and are not too few or too many.
        """
        stages = self._stages
        if not self._group.prefix:
            repair = self._task.known.repair if self._task.known else None
            for problem, remedy in flaws(stages, self._task.data, repair):
                raise faulty_case(f"{problem}. {remedy}")
            return
        run = stages.run("broken")
        if run.unloadable:
            raise faulty_case(f"its broken stage does not load: {run.unloadable.message}")
        for fault in run.faults:
            if fault.is_script_error:
                raise faulty_case(f"its checks do not run: the script {fault.message}")
        if not 0 < len(stages.labels) <= MOST_CHECKS:
            raise faulty_case(f"it must have 1 to {MOST_CHECKS:,} checks")

    def _refuse_unsealable(self, outcomes: Iterator[SampleOutcome]) -> None:
        """Raise Unfit if the seal changes a verdict on `broken` or `attempt`.

        This takes their outcomes from the front of `outcomes`. It also raises Unfit if `solve` and
        the checks share a variable that one of them changes.
        """
        broken, *attempts = self._group.wrong
        sealed = self._line_up(next(outcomes))
        assert self._sealed.findings is not None
        shared = self._sealed.findings["shared_state"]
        if shared:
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
        """Raise Unfit unless the checks saw the same of `broken` sealed as they did unsealed."""
        unsealed = self._stages.observe("broken")
        differing = []
        for index in range(len(unsealed)):
            if self._seal_changes_verdict(sealed[index], unsealed[index]):
                differing.append(index)
        if not differing:
            return
        fails_either_way = not any(sealed[i].passed or unsealed[i].passed for i in differing)
        if fails_either_way:
            # A repair's values are reduced to plain data and known-bad code's are not, which alone
            # may change a failure. So run the bug as a repair, unsealed, and compare with that.
            as_repair = self._observe_unsealed(broken, self._hanging_positions)
            differing = [
                i for i in differing if _fails_otherwise(sealed[i], unsealed[i], as_repair[i])
            ]
        if differing:
            first = differing[0]
            label = self.checks[first].label
            raise _unsealable(
                f'at "{label}", broken {_verdict_text(unsealed[first])} unsealed, '
                f"but sealed it {_verdict_text(sealed[first])}"
            )

    def _seal_changes_verdict(self, sealed: Observation, unsealed: Observation) -> bool:
        """Whether one check's two observations of the bug differ in a way that matters."""
        if unsealed.status == "timeout":
            return sealed.passed
        if sealed.status != unsealed.status:
            return True
        if self._task.known or unsealed.passed:
            return False
        # With no known repair, only the way in which the bug fails shows what the seal loses.
        return _verdict_text(sealed) != _verdict_text(unsealed)

    def _refuse_failing_repair(self, known: KnownRepair, outcome: SampleOutcome) -> None:
        """Raise Unfit if the known repair fails as a sample, since right samples would too.

        The exception is production code that passes under pytest, and does not load as a sample.
        """
        failure = self._first_failure(self._line_up(outcome))
        if failure is None:
            return
        ordinary_failure = self._first_failure(self._stages.observe_repair(known.repair))
        if ordinary_failure:
            raise faulty_case(f"its known repair fails {ordinary_failure}")
        if known.repair.origin == "ledger" and outcome.run.unloadable:
            return  # production code may load only as a module of its project
        if not self._options.seal:
            raise faulty_case(f"its known repair, run as a sample, fails {failure}")
        raise _unsealable(f"its known repair passes under pytest, but sealed it fails {failure}")

    def _first_failure(self, observations: list[Observation]) -> str | None:
        """Word the first check that did not pass, with its label. None if all passed."""
        for check, seen in zip(self.checks, observations, strict=True):
            if not seen.passed:
                return f'"{check.label}": {summary_of(seen)}'
        return None


def _fails_otherwise(sealed: Observation, unsealed: Observation, as_repair: Observation) -> bool:
    """Whether it was the seal that changed how the bug fails one check.

    `unsealed` is from the bug's run as known-bad code, and `as_repair` from its unsealed run as a
    repair.
    """
    if sealed.status != as_repair.status:
        return True
    if _verdict_text(unsealed) != _verdict_text(as_repair):
        return False  # the words vary even without the seal
    return _verdict_text(sealed) != _verdict_text(as_repair)


def _verdict_text(seen: Observation) -> str:
    return "passes" if seen.passed else f"fails ({summary_of(seen)})"


def _all_pass(observations: list[Observation]) -> bool:
    return all(seen.passed for seen in observations)


def _unsealable(problem: str) -> Unfit:
    return Unfit("unsealable", f"{problem}. Use --no-seal to judge this case the ordinary way.")
