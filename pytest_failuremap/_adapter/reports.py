"""Writes the reports at the end of a run, and on GitHub Actions the summary and annotations."""

from __future__ import annotations

import time
from collections.abc import Generator, Iterable
from dataclasses import replace
from datetime import datetime, timezone
from importlib.metadata import version
from pathlib import Path

import pytest

from pytest_failuremap._files.access import absolute, relative
from pytest_failuremap._git.current_commit import current_commit
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import one_line
from pytest_failuremap._project.context import Context
from pytest_failuremap._reports import github
from pytest_failuremap._reports.formats import check_suffix, write_report
from pytest_failuremap._reports.input_digest import corpus_digest
from pytest_failuremap._reports.report import Report, Scope

from .earlier_reports import ONLY_LISTING, earlier_reports
from .options import Options, argument_paths
from .parcels import Parcel
from .results import ResultCollector

# The exit codes that give a report no reason to fail.
_NOT_FAILING = (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
_INTERRUPTED = "the run was interrupted"


class Reporting:
    """Makes the run's `Report`, and writes it wherever it was asked for."""

    def __init__(self, options: Options, context: Context, collector: ResultCollector) -> None:
        try:
            for path in options.reports:
                check_suffix(path, "--failuremap-report")
        except InputError as error:
            raise pytest.UsageError(str(error)) from None
        self._options = options
        self._context = context
        self._collector = collector
        self._report: Report | None = None
        """None unless this session runs tests."""
        self._started = time.monotonic()
        self._faults: set[str] = set()
        self._other_failures: set[str] = set()
        self._errors: dict[Path, InputError] = {}
        """Why a report could not be written, by its path."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Begin the report, and replace those of an earlier run with unfinished ones."""
        config = session.config
        if any(config.getoption(name, False) for name in ONLY_LISTING):
            return
        isolation = self._context.isolation.level
        if self._options.settings.isolation == "none":
            isolation = "none"
        omissions = []
        if _skips_passes(config):
            omissions.append("only what failed last time was run")
        self._report = Report(
            (),
            scope=_scope(config, self._options),
            shard=self._options.shard,
            corpus=_corpus(config, self._options),
            isolation=[isolation],
            omissions=omissions,
            started=datetime.now(timezone.utc).isoformat(timespec="seconds"),
        )
        # If this process is killed, its reports say so.
        unfinished = replace(self._report, faults=["the run did not finish"])
        self._write(unfinished, earlier_reports(self._options.reports))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Note a failure that no failed result accounts for, such as an ordinary test's."""
        if report.failed:
            parcel = getattr(report, "failuremap", None)
            results = Parcel.unpack(parcel).results.values() if parcel else ()
            if all(result.outcome != "failed" for result in results):
                self._other_failures.add(report.nodeid)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._other_failures.add(report.nodeid or "collection")

    def pytest_keyboard_interrupt(self) -> None:
        self._faults.add(_INTERRUPTED)

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Complete the report with the verdicts and the gate's findings, and write it."""
        if self._report is None:
            return
        collector = self._collector
        if session.exitstatus == pytest.ExitCode.INTERRUPTED:
            self._faults.add(_INTERRUPTED)
        if collector.lost:
            self._faults.add("some items gave no result")
        if self._options.gate and collector.gate is None:
            self._faults.add("the gate reached no verdict")
        self._report = replace(
            self._report,
            verdicts=collector.verdicts,
            gate=collector.gate,
            passed_over=collector.passed_over,
            faults=sorted(self._faults),
            other_failures=sorted(self._other_failures),
            seconds=round(time.monotonic() - self._started, 3),
        )
        self._report = _agreeing_with(session.exitstatus, self._report)
        self._write(self._report, self._options.reports)
        if self._errors and session.exitstatus in _NOT_FAILING:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._report is None:
            return
        for path in self._options.reports:
            if path not in self._errors:
                terminalreporter.line(one_line(f"failuremap: wrote {self._context.show(path)}"))

    @pytest.hookimpl(specname="pytest_sessionfinish", wrapper=True, tryfirst=True)
    def pytest_after_all_others(self, session: pytest.Session) -> Generator[None, None, None]:
        """Correct the reports if another plugin failed the run late, and print what is left.

        Unlike a summary, these lines are not hidden by --no-summary.
        """
        yield
        if self._report is None:
            return
        report = _agreeing_with(session.exitstatus, self._report)
        if report is not self._report:
            self._write(report, self._options.reports)
        lines = [one_line(f"ERROR: failuremap: {error}") for error in self._errors.values()]
        if self._options.on_github:
            lines += github.annotation_lines(report, self._options.settings.root)
            try:
                github.add_step_summary(report)
            except InputError as error:
                lines.append(one_line(f"failuremap: warning: {error}"))
        terminal = session.config.pluginmanager.get_plugin("terminalreporter")
        if terminal:
            for line in lines:
                terminal.write_line(line)

    def _write(self, report: Report, paths: Iterable[Path]) -> None:
        """Write a report to each path, and keep any error in `_errors`."""
        contract_files = {verdict.info.path for verdict in report.verdicts if verdict.info.kind}
        for path in paths:
            self._errors.pop(path, None)
            try:
                if relative(path, self._options.settings.root) in contract_files:
                    place = self._context.show(path)
                    raise InputError("holds a contract", "Write the report elsewhere.", place=place)
                write_report(report, path)
            except InputError as error:
                self._errors[path] = error


def _agreeing_with(exit_code: int, report: Report) -> Report:
    """Fail the report of a run that failed for another reason, such as too little coverage."""
    if exit_code in _NOT_FAILING or report.status == "failed":
        return report
    return replace(report, faults=[f"pytest exited with code {int(exit_code)}"])


def _skips_passes(config: pytest.Config) -> bool:
    """Whether --lf is in effect, so that files with no failure last time are not collected."""
    cache = getattr(config, "cache", None)
    return bool(config.getoption("lf", False) and cache and cache.get("cache/lastfailed", {}))


def _corpus(config: pytest.Config, options: Options) -> str:
    """Digest the contract files, so that a merge can check its shards. Empty if unsharded."""
    if options.shard.of == 1:
        return ""
    return corpus_digest(argument_paths(config), options.settings)


def _scope(config: pytest.Config, options: Options) -> Scope:
    """Describe what the run was asked to judge, and how."""
    settings = options.settings

    def from_root(words: Iterable[object]) -> tuple[str, ...]:
        start = config.invocation_params.dir
        paths = {relative(absolute(start / str(word)), settings.root) for word in words}
        return tuple(sorted(paths))

    ignored_paths = config.getoption("ignore") or []
    ignored_patterns = config.getoption("ignore_glob") or []
    return Scope(
        tool_version=version("pytest-failuremap"),
        commit=current_commit(settings.root) or "",
        paths=from_root(config.args),
        ignored=from_root([*ignored_paths, *ignored_patterns]),
        repairs=relative(settings.repairs, settings.root) if settings.repairs else "",
        expect_pass=tuple(sorted(settings.expect_pass)),
        variants=settings.variants,
        timeout=settings.timeout,
        memory=settings.memory,
    )
