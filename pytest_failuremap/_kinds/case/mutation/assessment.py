"""Runs every mutant of a case's repair, and counts what the checks made of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from pytest_failuremap._contracts.plan import plan, run_check_or_raise
from pytest_failuremap._isolation.runner import spare_cores
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.run.observation import Observation

from .mutant_runner import Mutant, MutantRun, MutantRunner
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
    """How many mutants failed a check."""
    timed_out: int = 0
    """How many of the killed ran out of time."""
    unloadable: int = 0
    """How many did not load. These are not judged, since no check was needed to find them out."""
    survivors: Sequence[Survivor] = ()
    files: Sequence[str] = ()
    """The files that were mutated, as messages spell them."""
    obstacle: str = ""
    """Why there is no score, if there is none."""
    fails_under_pytest: bool = False
    """Whether the obstacle is one that pytest would fail the case for."""

    @property
    def judged(self) -> int:
        """How many mutants the checks were run against: the killed and the survivors."""
        return self.killed + len(self.survivors)


class KillCount(NamedTuple):
    killed: int
    judged: int


def total_kills(assessments: Sequence[Assessment]) -> KillCount:
    """Add up how many mutants were killed, and out of how many."""
    killed = sum(assessment.killed for assessment in assessments)
    judged = sum(assessment.judged for assessment in assessments)
    return KillCount(killed, judged)


def assess(case: Case) -> Assessment:
    """Run a case's mutants. Raises HarnessError rather than count one that could not be run."""
    if case.ledger_error:
        raise case.ledger_error
    unscored = _unscored_unless_repair_passes(case)
    if unscored:
        return unscored
    assert case.repair is not None

    stage_runners = [case.stage_runner]
    if case.context.settings.variants:
        stage_runners.extend(case.variant_runners().values())
    runners = [MutantRunner(runner, case.repair, case.context) for runner in stage_runners]
    surveys = [runner.survey() for runner in runners]
    mutants = mutants_of(case, case.repair, _functions_that_ran(surveys))
    if not mutants:
        return Assessment(obstacle="its repair has nothing to mutate")
    return _run_mutants(mutants, runners, surveys[0])


def _functions_that_ran(surveys: Sequence[MutantRun]) -> list[tuple[str, int]]:
    """Return the file and the first line of each function that the repair went through."""
    functions = []
    for survey in surveys:
        for reported in survey.reported("ran"):
            functions.extend(reported)
    return functions


def _run_mutants(
    mutants: Sequence[Mutant], runners: Sequence[MutantRunner], survey: MutantRun
) -> Assessment:
    """Run each mutant against the checks, and look for a check that would kill each survivor."""
    files = dict.fromkeys(mutant.file for mutant in mutants)
    for runner in runners:
        for file in files:
            runner.calibrate(file)
    failures = _on_all_cores(partial(_first_failure, runners), mutants)

    alive = []
    kills = []
    for mutant, failure in zip(mutants, failures, strict=True):
        if failure is None:
            alive.append(mutant)
        elif failure.is_catch:
            kills.append(failure)

    survivors = []
    if alive:
        adviser = Adviser(runners, survey, alive)
        for mutant, advice in zip(alive, _on_all_cores(adviser.advise, alive), strict=True):
            survivors.append(Survivor(mutant, advice))
    timeouts = [kill for kill in kills if kill.status == "timeout"]
    obstacle = "" if kills or alive else "none of its mutants loads"
    return Assessment(
        killed=len(kills),
        timed_out=len(timeouts),
        unloadable=len(mutants) - len(kills) - len(alive),
        survivors=survivors,
        files=[file.shown for file in files],
        obstacle=obstacle,
    )


def _unscored_unless_repair_passes(case: Case) -> Assessment | None:
    """Run the repair's checks. Return None if all pass, or else an assessment with no score.

    Its `obstacle` says that there is no repair, or which check the repair does not pass.
    """
    if case.repair is None:
        is_marked = case.standing == "expected-pass"
        return Assessment(obstacle="it has no repair", fails_under_pytest=is_marked)
    for check in plan(case).values():
        if not check.of_repair:
            continue
        result = run_check_or_raise(check)
        if result.outcome != "passed":
            obstacle = f'its repair does not pass {check.group} "{check.label}": {result.message}'
            return Assessment(obstacle=obstacle, fails_under_pytest=result.outcome == "failed")
    return None


def _first_failure(runners: Sequence[MutantRunner], mutant: Mutant) -> Observation | None:
    """Run a mutant at each `N` until a check fails, and return that. None if it survives."""
    for runner in runners:
        failure = runner.first_failure(mutant)
        if failure:
            return failure
    return None


def _on_all_cores(work: Callable[[Mutant], _Result], mutants: Iterable[Mutant]) -> list[_Result]:
    """Call `work` on each mutant, a thread for each core, and return the results in order."""
    pool = ThreadPoolExecutor(spare_cores() + 1)
    try:
        return list(pool.map(work, mutants))
    finally:  # after Ctrl-C, closing the context is what ends the runs still in flight
        pool.shutdown(wait=False, cancel_futures=True)
