"""`must-catch`: each known-bad generator is put through all that the good one is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from pytest_failuremap._kinds.fairness.engine.observation import Measurement, catches
from pytest_failuremap._kinds.fairness.runs import FairnessRuns
from pytest_failuremap._kinds.fairness.spec.code_ref import CodeRef
from pytest_failuremap._model.result import Result

from .determinism import compare_repeats
from .messages import fault_result, headline
from .player import judge_course


def judge_known_bad(runs: FairnessRuns, name: str) -> Result:
    """Check that a rule, `determinism` or the player catches the `must_catch` entry so named.

    The first catch passes, and an error before any catch fails. A player's search that could not
    tell decides the result only if nothing later does.
    """
    subject = runs.spec.must_catch[name]
    undecided = None
    for result in _findings(runs, name, subject):
        if result.outcome == "passed":
            return replace(result, caught=name)
        if result.status != "could-not-tell":
            return result
        undecided = undecided or result  # a later search may still catch it
    if undecided:
        return undecided
    remedy = "Add a rule that it breaks, or a sweep point at which it does."
    message = f"no rule caught `{subject.text}`"
    return Result("failed", message, [("remedy", remedy)], status="missed")


def _findings(runs: FairnessRuns, name: str, subject: CodeRef) -> Iterator[Result]:
    """Yield a pass for each catch and a failure for each error, from the cheapest trials first.

    Each trial is made only when the caller asks for more.
    """
    spec = runs.spec
    setups = [spec.fixture] if subject.is_trace else spec.setups
    seeded_runs = {}
    for setup in setups:
        seeded_runs[setup.group] = runs.observe(subject, setup, until_caught=True)
        yield from _findings_in_run(seeded_runs[setup.group], setup.where)
    if not subject.is_trace:
        for setup in spec.searches:
            for measured in runs.search(subject, setup, seeded_runs[setup.group]):
                yield from _findings_in_run(measured, f" on extreme draws{setup.where}")
        repeated = compare_repeats(runs, subject, lambda setup: seeded_runs[setup.group])
        if repeated.status == "nondeterministic":
            yield _caught("determinism", "", repeated.message)
    for check in spec.player_checks:
        for setup in setups:
            whose = f"known-bad `{name}`{setup.where}"
            played = judge_course(runs, setup, seeded_runs[setup.group], check, whose)
            if played.status == "violation":
                caught = _caught(check, setup.where, played.message)
                yield replace(caught, details=played.details, exhibits=played.exhibits)
            elif played.outcome == "failed":
                yield _not_a_catch(played, setup.where)


def _findings_in_run(measured: Measurement, where: str) -> Iterator[Result]:
    """Yield the catches and the fault of one run. There are none if it ended and broke no rule."""
    for name, violation in catches(measured).items():
        yield _caught(name, where, headline(violation))
    fault = measured["fault"]
    if fault:
        # A NaN or an infinity is a wrong value from code that did run, so it counts as a catch.
        if fault["status"] == "not-finite":
            yield _caught("every rule", where, fault["message"])
        else:
            yield _not_a_catch(fault_result(fault), where)


def _not_a_catch(failure: Result, where: str) -> Result:
    """Reword a failure to say that it is no catch.

    A typo in known-bad code must not pass for proof that the rules work.
    """
    what = "an unfinished search" if failure.status == "could-not-tell" else "an error"
    return replace(failure, message=f"{what}{where} is not a catch: {failure.message}")


def _caught(rule: str, where: str, message: str) -> Result:
    message = f"caught by {rule}{where}: {message}"
    return Result("passed", message, status="caught", tally={"known-bad caught": 1})
