"""Runs every mutant of a case's repair, and counts what the checks made of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from pytest_failuremap._contracts.plan import plan, run_check
from pytest_failuremap._isolation.runner import spare_cores
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._model.errors import HarnessError

from .mutant_runner import Mutant, MutantRunner
from .suggest import Advice, Adviser
from .targets import mutants_of

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Survivor:
    """A mutant that passed every check."""

    mutant: Mutant
    advice: Advice


@dataclass(frozen=True)
class Assessment:
    """What the checks of one case made of its repair's mutants."""

    killed: int = 0
    timed_out: int = 0
    """Counted among the killed."""
    unloadable: int = 0
    """Neither killed nor surviving: no check was needed to find them out."""
    survivors: Sequence[Survivor] = ()
    files: Sequence[str] = ()
    obstacle: str = ""
    """Why there is no score."""
    is_broken: bool = False
    """pytest would fail this case as it stands."""

    @property
    def judged(self) -> int:
        return self.killed + len(self.survivors)


def assess(case: Case) -> Assessment:
    """Run a case's mutants. Raises HarnessError rather than count one that could not be run."""
    if case.ledger_error:
        raise case.ledger_error
    if unfit := _unfit(case):
        return unfit
    assert case.repair is not None
    variants = case.variant_runners() if case.context.settings.variants else {}
    runners = [
        MutantRunner(stage_runner, case.repair, case.context)
        for stage_runner in (case.stage_runner, *variants.values())
    ]
    surveys = [runner.survey() for runner in runners]
    ran = [place for survey in surveys for places in survey.reported("ran") for place in places]
    mutants = mutants_of(case, case.repair, ran)
    if not mutants:
        return Assessment(obstacle="its repair has nothing to mutate")

    sources = dict.fromkeys(mutant.source for mutant in mutants)
    for runner in runners:
        for source in sources:
            runner.calibrate(source)
    failures = _on_all_cores(partial(_first_failure, runners), mutants)
    alive = [mutant for mutant, seen in zip(mutants, failures, strict=True) if seen is None]
    advice = _on_all_cores(Adviser(runners, surveys[0], alive).advise, alive) if alive else []
    kills = [seen for seen in failures if seen and seen.is_catch]
    return Assessment(
        killed=len(kills),
        timed_out=sum(seen.status == "timeout" for seen in kills),
        unloadable=len(mutants) - len(kills) - len(alive),
        survivors=list(map(Survivor, alive, advice)),
        files=[source.shown for source in sources],
        obstacle="" if kills or alive else "none of its mutants loads",
    )


def _unfit(case: Case) -> Assessment | None:
    """Say why a case cannot be scored, if its repair is missing or does not pass."""
    if case.repair is None:
        return Assessment(obstacle="it has no repair", is_broken=case.standing == "expected-pass")
    for check in (check for check in plan(case).values() if check.of_repair):
        result = run_check(check)
        if result.status == "harness-error":
            raise HarnessError(result.message.removeprefix("harness-error: "))
        if result.outcome != "passed":
            obstacle = f'its repair does not pass {check.group} "{check.label}": {result.message}'
            return Assessment(obstacle=obstacle, is_broken=result.outcome == "failed")
    return None


def _first_failure(runners: Sequence[MutantRunner], mutant: Mutant) -> Observation | None:
    return next(filter(None, (runner.first_failure(mutant) for runner in runners)), None)


def _on_all_cores(work: Callable[[Mutant], _Result], mutants: Iterable[Mutant]) -> list[_Result]:
    pool = ThreadPoolExecutor(spare_cores() + 1)
    try:
        return list(pool.map(work, mutants))
    finally:  # after Ctrl-C, closing the context is what ends the runs still in flight
        pool.shutdown(wait=False, cancel_futures=True)
