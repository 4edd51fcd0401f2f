"""Finds a written check or assertion that no run of a case ever gets to."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from pytest_failuremap._kinds.case.child.sites import Point, Site, Sites, called_name, point_of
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
    """The function around it, if that was never called."""


def first_unrun(runner: StageRunner, repair: Repair | None, other_n: Sequence[int]) -> Unrun | None:
    """Look at one run after another, until each site has run or has an excuse."""
    broken = runner.stages["broken"]
    if not broken.is_short and not _MAY_HIDE_CHECKS.search(broken.script):
        return None
    script = runner.script("broken")
    if script is None:
        return None
    sites = Sites(script, runner.entry, broken.code_lines())
    if not sites.probed and (runner.run("broken").exited_at is None or not broken.is_short):
        return None
    coverage = _Coverage(runner, sites)
    unrun = None
    for each in chain([runner], map(runner.with_n, other_n if broken.is_short else ())):
        for run, stage in _runs(each, repair):
            coverage.add(run, stage)
            if coverage.first_unrun(trusts_failures=False) is None:
                return None
        # A repair that passes was cut off nowhere, so it shows all that the checks can get to.
        has_passed = repair is not None and runner.run_repair_once(repair).has_passed
        unrun = coverage.first_unrun(trusts_failures=not has_passed)
        if unrun is None:
            break
    return unrun


def _runs(runner: StageRunner, repair: Repair | None) -> Iterator[tuple[StageTranscript, str]]:
    """The runs at one `N`, each with the stage whose script it used."""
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

    def add(self, run: StageTranscript, stage: str) -> None:
        """Take in a run of a stage's script, whose code may be longer or shorter than broken's."""
        script = self._runner.script(stage)
        if run.unloadable or script is None:
            return
        ours = self._sites.written
        theirs = Sites(script, self._runner.entry, self._runner.stages[stage].code_lines()).written
        for (position, node), (their_position, twin) in zip(
            ours.items(), theirs.items(), strict=False
        ):
            step = run.steps.get(their_position)
            has_exited = run.exited_at is not None and their_position >= run.exited_at
            if (step and step.fault) or (has_exited and run.exit_failed):
                self._cut_off.add(position)
            if not has_exited or their_position == run.exited_at:
                self._add_statement(position, node, twin, run)

    def _add_statement(
        self, position: int, node: ast.stmt, twin: ast.stmt, run: StageTranscript
    ) -> None:
        self._reached.add(point_of(node))
        if position not in self._sites.probed:
            self._reached.update(map(point_of, self._sites.within(node)))
            return
        for part, their_part in zip(ast.walk(node), ast.walk(twin), strict=False):
            is_reached = isinstance(their_part, Site) and point_of(their_part) in run.reached
            if is_reached and isinstance(part, Site):
                self._reached.add(point_of(part))

    def first_unrun(self, *, trusts_failures: bool) -> Unrun | None:
        """With `trusts_failures`, a site that a failure may have cut off is excused."""
        missing = [
            Unrun(site, self._uncalled(functions))
            for statement in self._sites.written.values()
            for site, functions in self._sites_with_functions(statement)
            if point_of(site) not in self._reached and self._must_run(site, functions)
        ]
        if not missing:
            return None
        excuses = Excuses(self._sites, self._runner.entry, self._reached)
        excused = excuses.excused(self._cut_off if trusts_failures else ())
        unexcused = [each for each in missing if each.site not in excused]
        return min(unexcused, key=lambda each: point_of(each.site), default=None)

    def _sites_with_functions(self, statement: ast.stmt) -> Iterator[tuple[Site, list[Function]]]:
        """Each site of a statement, with the functions around it, outermost first."""
        functions = [node for node in ast.walk(statement) if isinstance(node, FUNCTIONS)]
        contents = {function: set(self._sites.within(function)) for function in functions}
        for site in self._sites.within(statement):
            yield site, [function for function in functions if site in contents[function]]

    def _uncalled(self, functions: list[Function]) -> str:
        uncalled = (each.name for each in functions if point_of(each.body[0]) not in self._reached)
        return next(uncalled, "")

    def _must_run(self, site: Site, functions: list[Function]) -> bool:
        outermost = functions[0] if functions else None
        if self._code_lines is None:
            # A published record is held to what `python script.py` does, but for a forgotten test.
            is_check = isinstance(site, ast.Call) and called_name(site) == "check"
            is_in_test = outermost is not None and _is_like_a_test(outermost)
            return is_check and is_in_test and bool(self._uncalled(functions[:1]))
        if outermost is None or _is_like_a_test(outermost):
            return True
        # Cases may share a `setup`, and need not each use all of its helpers.
        is_in_setup = site.lineno < self._code_lines[0]
        return not is_in_setup and outermost.name != "check"


def _is_like_a_test(function: Function) -> bool:
    """Whether a function is there to be run, and not to serve others."""
    return function.name.startswith("test") or not function.args.args
