"""Judges samples against one group of a case's checks, once it has shown that it can."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...._project.context import Context
from ..checks import summary_of
from ..child.harness import MOST_CHECKS
from ..n_value import n_of, with_n_of
from ..repairs import Repair
from ..run.deadlines import FULL_TIME, short_after_hang
from ..run.observation import Observation
from ..run.stage_runner import StageRunner
from .sealed_client import SealedClient
from .task import Group, ScoringTask

_MISSING_NAME = re.compile(r"raised NameError: name '(\w+)' is not defined")
_REMEDY = "Use --no-seal to judge this case the ordinary way."
# Text that outgrows the case's script by more is not parsed here, outside the sandbox.
_MOST_ADDED = 100_000


class Unfit(Exception):
    """No sample can be judged against this case."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


class CaseJudge:
    """Making one runs the broken stage, and raises Unfit if that shows a fault in the case."""

    def __init__(self, subject: ScoringTask, group: Group, context: Context, *, seal: bool) -> None:
        deadline = short_after_hang(context.settings.timeout) if subject.is_task else FULL_TIME
        stages = self._stages = StageRunner(
            {"broken": group.broken}, subject.entry, context, deadline=deadline
        )
        self._script = group.broken.script
        self._n = None if subject.is_task else n_of(self._script)
        _refuse_invalid(stages)
        self.labels = [group.prefix + label for label in stages.labels]
        self.broken_passes = [seen.passed for seen in stages.observe("broken")]
        self._seal = (
            SealedClient(stages, subject.public, group.wrong[1:], context) if seal else None
        )
        if self._seal:
            self._refuse_unsealable(self._seal, group.wrong[0])
            for attempt in group.wrong[1:]:
                self._refuse_false_pass(attempt)

    def observe(self, sources: Sequence[str]) -> Iterator[list[Observation]]:
        """For each source, one observation for each label."""
        sources = [self._at_our_n(source) for source in sources]
        if self._seal is None:
            return map(self._observe_unsealed, sources)
        withheld = self._seal.withheld
        lined_up = map(self._stages.line_up, self._seal.runs(sources))
        return ([_explained(s, withheld) for s in seen] if withheld else seen for seen in lined_up)

    def _at_our_n(self, source: str) -> str:
        """A copy of the whole script brings an `N` of its own, which must follow the case's."""
        is_settled = self._n is None or f"\nN = {self._n}\n" in source
        if not is_settled and len(source) <= len(self._script) + _MOST_ADDED:
            return with_n_of(source, self._script)
        return source

    def _observe_unsealed(self, source: str) -> list[Observation]:
        repair = Repair("given", self._stages.entry, source=source)
        seen = self._stages.observe_repair(repair)
        is_late = any(observation.status == "timeout" for observation in seen)
        return self._stages.observe_repair(repair) if is_late else seen

    def _refuse_unsealable(self, seal: SealedClient, source: str) -> None:
        if seal.shared_state:
            names = ", ".join(f"`{name}`" for name in seal.shared_state)
            problem = (
                f"`{self._stages.entry}` and the checks share {names}, which one of them changes"
            )
            raise Unfit("unsealable", f"{problem}. {_REMEDY}")
        stages = self._stages
        known = stages.observe("broken")
        # Waiting for a known hang a second time would show nothing.
        hangs = [
            position
            for position, step in stages.run("broken").steps.items()
            if step.fault and step.fault.status == "timeout" and not step.checks
        ]
        sealed = stages.line_up(next(seal.runs([source], hangs)))
        differing = [
            index
            for index, (ours, theirs) in enumerate(zip(sealed, known, strict=True))
            if ours.status != theirs.status and (theirs.status != "timeout" or ours.passed)
        ]
        if differing and not any(sealed[i].passed or known[i].passed for i in differing):
            # It fails either way. Known-bad code keeps its own values, so ask as for a repair.
            known = stages.observe_repair(Repair("given", stages.entry, source=source))
            differing = [i for i in differing if sealed[i].status != known[i].status]
        for index in differing:
            seen = _explained(sealed[index], seal.withheld)
            difference = "passes" if seen.passed else f"fails: {summary_of(seen)}"
            raise Unfit(
                "unsealable",
                f'at "{self.labels[index]}", broken is {known[index].status} unsealed, but sealed '
                f"it {difference}. {_REMEDY}",
            )

    def _refuse_false_pass(self, attempt: str) -> None:
        """Its fault may be one that the seal hides, such as a list shared between two calls."""
        if not all(seen.passed for seen in next(self.observe([attempt]))):
            return
        if not all(seen.passed for seen in self._observe_unsealed(self._at_our_n(attempt))):
            raise Unfit("unsealable", f"attempt fails unsealed, but would pass sealed. {_REMEDY}")


def _refuse_invalid(stages: StageRunner) -> None:
    run = stages.run("broken")
    mistake = next((fault for fault in run.faults if fault.is_script_error), None)
    if run.unloadable:
        problem = f"its broken stage does not load: {run.unloadable.message}"
    elif mistake:
        problem = f"its checks do not run: the script {mistake.message}"
    elif not 0 < len(stages.labels) <= MOST_CHECKS:
        problem = f"it must have 1 to {MOST_CHECKS:,} checks"
    else:
        return
    raise Unfit("harness-error", f"the case cannot judge a sample, as {problem}")


def _explained(seen: Observation, withheld: frozenset[str]) -> Observation:
    missing = _MISSING_NAME.match(seen.message)
    if not missing or missing[1] not in withheld:
        return seen
    message = f"raised NameError: `{missing[1]}` belongs to the checks, so the seal withholds it"
    return replace(seen, message=message)
