"""Finds a site, which is a written check or assertion, that no run of a case ever gets to."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pytest_failuremap._kinds.case.child.sites import (
    Point,
    Site,
    Sites,
    called_name,
    point_of,
    written_statements,
)
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._kinds.case.run.events import StageTranscript
from pytest_failuremap._kinds.case.run.stage_runner import StageRunner
from pytest_failuremap._source.names import FUNCTIONS

from .excuses import Excuses

Function = ast.FunctionDef | ast.AsyncFunctionDef

# Spares most published records a parse. It finds all that `Sites` would probe in one.
_MAY_HIDE_CHECKS = re.compile(r"^(?:class\b|(?:async +)?def +\w+ *\((?!\s*\w))", re.M)


class Unrun(NamedTuple):
    """A site that never ran."""

    site: Site
    uncalled: str
    """The name of the function around it, if that was never called. Otherwise empty."""


def first_unrun(runner: StageRunner, repair: Repair | None, other_n: Sequence[int]) -> Unrun | None:
    """Return the first site that never runs and has no excuse, or None if there is none.

    It tries `broken`, `attempt` and the repair, and then the same at each `N` in `other_n`. It
    stops as soon as every site has run or is excused.
    """
    broken = runner.stages["broken"]
    if not broken.is_short and not _MAY_HIDE_CHECKS.search(broken.script):
        return None
    script = runner.script("broken")
    if script is None:
        return None
    sites = Sites(script, runner.entry, broken.code_lines())
    # With no probes, every site runs when its statement does. Only an early exit can miss one.
    if not sites.probed and (runner.run("broken").exited_at is None or not broken.is_short):
        return None
    coverage = _Coverage(runner, sites)
    unrun = None
    for runner_at_n in _runners(runner, other_n):
        for run, stage in _runs(runner_at_n, repair):
            coverage.add(run, stage)
            if coverage.first_unrun(trusts_failures=False) is None:
                return None
        # A repair that passes was cut off nowhere, so it shows all that the checks can get to.
        has_passed = repair is not None and runner.run_repair_once(repair).has_passed
        unrun = coverage.first_unrun(trusts_failures=not has_passed)
        if unrun is None:
            break
    return unrun


def _runners(runner: StageRunner, other_n: Sequence[int]) -> Iterator[StageRunner]:
    """Yield the case's own runner, and then for the short form one at each other `N`."""
    yield runner
    if runner.stages["broken"].is_short:
        for n in other_n:
            yield runner.with_n(n)


def _runs(runner: StageRunner, repair: Repair | None) -> Iterator[tuple[StageTranscript, str]]:
    """Yield the runs at one `N`, each with the stage whose script it used."""
    yield runner.run("broken"), "broken"
    # In the published form, the attempt is another script.
    if "attempt" in runner.stages and runner.stages["attempt"].is_short:
        yield runner.run("attempt"), "attempt"
    if repair:
        yield runner.run_repair_once(repair), "broken"


class _Coverage:
    """What the runs so far have reached, in terms of the broken stage's script."""

    def __init__(self, runner: StageRunner, sites: Sites) -> None:
        self._runner = runner
        self._sites = sites
        self._code_lines = runner.stages["broken"].code_lines()
        self._reached: set[Point] = set()
        self._cut_off: set[int] = set()
        """The positions of the statements that failed, or that a failing exit left out."""

    def add(self, run: StageTranscript, stage: str) -> None:
        """Take in a run of a stage's script, whose code may be longer or shorter than broken's."""
        script = self._runner.script(stage)
        if run.unloadable or script is None:
            return
        # Both scripts have the same `setup` and `checks`, so their statements pair up in order.
        ours = self._sites.written
        theirs = written_statements(
            script, self._runner.entry, self._runner.stages[stage].code_lines()
        )
        for position, their_position in zip(ours, theirs, strict=False):
            step = run.steps.get(their_position)
            has_exited = run.exited_at is not None and their_position >= run.exited_at
            if (step and step.fault) or (has_exited and run.exit_failed):
                self._cut_off.add(position)
            if not has_exited or their_position == run.exited_at:
                self._add_statement(position, theirs[their_position], run)

    def _add_statement(self, position: int, twin: ast.stmt, run: StageTranscript) -> None:
        """Note what was reached in a top-level statement that began to run.

        `twin` is the same statement in the script that `run` used, where its lines may differ.
        """
        node = self._sites.written[position]
        self._reached.add(point_of(node))
        if position not in self._sites.probed:
            self._reached.update(point_of(site) for site in self._sites.within(node))
            return
        for part, their_part in zip(ast.walk(node), ast.walk(twin), strict=False):
            is_reached = isinstance(their_part, Site) and point_of(their_part) in run.reached
            if is_reached and isinstance(part, Site):
                self._reached.add(point_of(part))

    def first_unrun(self, *, trusts_failures: bool) -> Unrun | None:
        """Return the first site that the runs so far have missed, and that has no excuse.

        With `trusts_failures`, a site that a failure may have cut off is excused.
        """
        missed = []
        for statement in self._sites.written.values():
            for site, functions in self._sites_with_functions(statement):
                if point_of(site) not in self._reached and self._must_run(site, functions):
                    missed.append(Unrun(site, self._first_uncalled(functions)))
        if not missed:
            return None
        excuses = Excuses(self._sites, self._runner.entry, self._reached)
        excused = excuses.excused(self._cut_off if trusts_failures else ())
        unexcused = [unrun for unrun in missed if unrun.site not in excused]
        return min(unexcused, key=lambda unrun: point_of(unrun.site), default=None)

    def _sites_with_functions(self, statement: ast.stmt) -> Iterator[tuple[Site, list[Function]]]:
        """Yield each site of a statement, with the functions around it, outermost first."""
        functions = [node for node in ast.walk(statement) if isinstance(node, FUNCTIONS)]
        contents = {function: set(self._sites.within(function)) for function in functions}
        for site in self._sites.within(statement):
            yield site, [function for function in functions if site in contents[function]]

    def _was_called(self, function: Function) -> bool:
        return point_of(function.body[0]) in self._reached

    def _first_uncalled(self, functions: list[Function]) -> str:
        """Name the first of these functions that was never called. Empty if all were."""
        for function in functions:
            if not self._was_called(function):
                return function.name
        return ""

    def _must_run(self, site: Site, functions: list[Function]) -> bool:
        """Whether a case is at fault if it never runs a site, which is inside these functions."""
        outermost = functions[0] if functions else None
        if self._code_lines is None:
            # In the published form, the only flaw is a `check` in a test that nothing calls.
            if outermost is None or not _is_like_a_test(outermost):
                return False
            is_check = isinstance(site, ast.Call) and called_name(site) == "check"
            return is_check and not self._was_called(outermost)
        if outermost is None or _is_like_a_test(outermost):
            return True
        # Cases may share a `setup`, and need not each use all of its helpers.
        is_in_setup = site.lineno < self._code_lines[0]
        return not is_in_setup and outermost.name != "check"


def _is_like_a_test(function: Function) -> bool:
    """Whether a function's name starts with `test`, or it takes no ordinary parameters.

    Such a function is there to be run, and not to serve others.
    """
    return function.name.startswith("test") or not function.args.args
