"""Runs an item: gets its results, hands them on to be reported, and gives pytest the outcome."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from pytest_failuremap._files.access import relative
from pytest_failuremap._isolation.runner import spare_cores
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.result import Result, harness_error
from pytest_failuremap._model.text import command
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.parsing import PARSER_LOCK

from .batches import BatchPreparer, DueChecks, WaitingContracts, due_checks, stretches
from .nodes import RUN_ITEM, CheckItem
from .options import Options
from .outcomes import raise_outcome, xfail_reason
from .parcels import Parcel, brief
from .planned_contract import Planned, PlannedContract
from .prefetch import Prefetcher
from .repeated_failures import failure_key

_MOST_THREADS = 8


class RunTestPlugin:
    """Runs our items. Their results travel to `ResultCollector` on pytest's reports, as parcels."""

    def __init__(self, options: Options, context: Context) -> None:
        self._options = options
        self._context = context
        self._waiting = WaitingContracts({}, context)
        self._prefetcher: Prefetcher | BatchPreparer | None = None
        self._ahead: dict[pytest.Item, DueChecks] = {}
        """For the first item of each stretch of ours, what may be judged early in that stretch."""
        self._last_items: dict[Planned, pytest.Item] = {}
        self._introduced: set[Planned] = set()
        """The contracts whose `info` has been sent."""
        self._open: dict[PlannedContract, None] = {}
        """The contracts that have been prepared or judged, and may not be closed yet."""
        self._is_judged = False
        self._parcel: str | None = None
        self._failure_key: str | None = None
        self._xfail_reason: str | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.stash[RUN_ITEM] = self.run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        config = session.config
        # An xdist worker does not know which items will be its own, and has no core to spare.
        is_worker = hasattr(config, "workerinput")
        only_lists = config.getoption("collectonly") or config.getoption("setuponly", False)
        if not (is_worker or only_lists or _forks_items(session)):
            self._look_ahead(session.items)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Have threads only while our own items run.

        Another test may parse, fork, or change the warning filters, and none is safe beside them.
        """
        if not isinstance(item, CheckItem):
            self._stop_prefetching(wait=True)
        elif item in self._ahead:
            self._start_prefetching(self._ahead.pop(item))
        return (yield)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item) -> None:
        """Under pytest-timeout an item does only its own work, so that the slow one is blamed."""
        if isinstance(item, CheckItem):
            self._waiting.leave_out(item)

    def run(self, item: CheckItem) -> None:
        __tracebackhide__ = True
        if isinstance(item.contract, PlannedContract):
            self._open[item.contract] = None
        results = self._prefetcher.take(item) if self._prefetcher else None
        if results is None:
            results = item.contract.judge(None if item.check_id is None else [item.check_id])
        results = self._with_rerun_command(item, results)
        results = self._deliver(item, results)
        if item.check_id and results[item.check_id].outcome == "failed":
            self._failure_key = failure_key(item.contract.info, results[item.check_id])
        raise_outcome(item, results)
        # An xfail goes straight onto the report: raising one costs more than judging most checks.
        self._xfail_reason = xfail_reason(item, results)
        if self._xfail_reason is not None and item.config.getoption("runxfail", False):
            raise pytest.xfail.Exception(self._xfail_reason)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, Any]:
        """Complete the report before any other plugin sees it."""
        if call.excinfo is None:
            report = yield
        else:
            with PARSER_LOCK:  # pytest parses source to show a traceback
                report = yield
        if self._is_judged and isinstance(item, CheckItem):
            if self._parcel:
                report.failuremap = self._parcel
            if self._failure_key:
                report.failuremap_failure = self._failure_key
            if report.passed and self._xfail_reason is not None:
                report.outcome = "skipped"
                report.longrepr = report.wasxfail = self._xfail_reason
            elif report.skipped:  # point at the contract, not at this file
                report.longrepr = (str(item.path), item.contract.info.line, report.longrepr[2])
            self._is_judged = False
            self._parcel = self._failure_key = self._xfail_reason = None
        return report

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        """Close contracts here, so that a fault in `close` is an error of an item."""
        if nextitem is None:
            self._close_all()
        elif isinstance(item, CheckItem) and isinstance(item.contract, PlannedContract):
            is_last = not isinstance(nextitem, CheckItem) or nextitem.contract is not item.contract
            if self._last_items.get(item.contract) is item:
                item.contract.close()
            elif is_last and item.contract in self._open:
                item.contract.release()

    @pytest.hookimpl(wrapper=True)
    def pytest_keyboard_interrupt(self) -> Generator[None, object, object]:
        with PARSER_LOCK:  # as in `pytest_runtest_makereport`
            return (yield)

    def pytest_sessionfinish(self) -> None:
        try:
            self._close_all()
        finally:
            self._context.close()

    def _close_all(self) -> None:
        self._stop_prefetching(wait=False)
        while self._open:
            self._open.popitem()[0].close()

    def _look_ahead(self, items: list[pytest.Item]) -> None:
        """Prepare the contracts that are due, or have them prepared and judged ahead."""
        self._last_items = {item.contract: item for item in items if isinstance(item, CheckItem)}
        in_turn: list[pytest.Item] = []
        early: list[pytest.Item] = []
        for item in items:
            if isinstance(item, CheckItem) and not _runs_ahead(item):
                in_turn.append(item)
            else:
                early.append(item)
        for contract, check_ids in due_checks(in_turn).items():
            self._open[contract] = None
            contract.prepare(check_ids)
        if self._options.settings.isolation != "none":
            self._ahead = {stretch[0]: due_checks(stretch) for stretch in stretches(early)}

    def _stop_prefetching(self, *, wait: bool) -> None:
        if self._prefetcher:
            prefetcher, self._prefetcher = self._prefetcher, None
            self._open.update(dict.fromkeys(prefetcher.stop(wait=wait)))

    def _start_prefetching(self, ahead: DueChecks) -> None:
        self._stop_prefetching(wait=True)
        self._waiting = WaitingContracts(ahead, self._context)
        if spare_cores():
            self._prefetcher = Prefetcher(self._waiting, min(spare_cores() + 1, _MOST_THREADS))
        else:
            self._prefetcher = BatchPreparer(self._waiting)

    def _with_rerun_command(
        self, item: CheckItem, results: dict[CheckId, Result]
    ) -> dict[CheckId, Result]:
        """Add a row to each failure, which the terminal and the reports then show."""
        if not item.contract.info.kind:
            return results
        is_debugging = self._options.settings.is_debugging
        for check_id, result in results.items():
            if result.outcome == "failed" or (is_debugging and result.cause):
                rows = [*result.details, ("rerun", self._rerun_command(item, self._context.show))]
                results[check_id] = replace(result, details=rows)
        return results

    def _with_rerun_from_root(
        self, item: CheckItem, results: dict[CheckId, Result]
    ) -> dict[CheckId, Result]:
        """Respell the rerun commands for a report, whose reader is not in this run's folder."""
        from_root = partial(relative, start=self._options.settings.root)
        respelt = dict(results)
        for check_id, result in results.items():
            if result.details and result.details[-1][0] == "rerun":
                rows = [*result.details[:-1], ("rerun", self._rerun_command(item, from_root))]
                respelt[check_id] = replace(result, details=rows)
        return respelt

    def _rerun_command(self, item: CheckItem, show: Callable[[Path], str]) -> str:
        """Write the command that repeats an item. `show` spells the paths in it."""
        options = list(self._options.rerun_options)
        repairs = self._options.settings.repairs
        if repairs and item.config.getoption("failuremap_repairs"):
            options.insert(0, f"--failuremap-repairs={show(repairs)}")
        name = slug(item.contract.info.id)
        marks = [
            f"--failuremap-expect-pass={mark}"
            for mark in item.config.getoption("failuremap_expect_pass") or ()
            if mark == "all" or slug(mark) == name
        ]
        path = show(item.path)
        if path.startswith(("-", "@")):  # pytest would read it as an option, or a file of them
            path = f"./{path}"
        node_id = "::".join([path, *item.nodeid.split("::")[1:]])
        return command("pytest", "--failuremap", *options, *marks, node_id)

    def _deliver(self, item: CheckItem, results: dict[CheckId, Result]) -> dict[CheckId, Result]:
        """Pack results for the item's report. Return them, or failures if they cannot be packed."""
        self._is_judged = True
        try:
            self._parcel = self._pack(item, results)
        except (TypeError, ValueError) as error:
            results = dict.fromkeys(results, harness_error(f"a result is not JSON data: {error}"))
            self._parcel = self._pack(item, results)
        return results

    def _pack(self, item: CheckItem, results: dict[CheckId, Result]) -> str:
        """Write an item's parcel: whole results if there is to be a report, or else brief ones."""
        contract = item.contract
        is_whole = self._options.keeps_everything
        info = None
        if item.check_id is None or contract not in self._introduced:
            info = contract.described() if is_whole else contract.info
            if item.check_id is None:  # its checks were planned only as the item ran
                info = replace(info, check_ids=tuple(results))
        if is_whole:
            results = self._with_rerun_from_root(item, results)
        else:
            results = {check_id: brief(result) for check_id, result in results.items()}
        text = Parcel((contract.info.path, contract.info.id), results, info).pack()
        if item.check_id:
            self._introduced.add(contract)
        return text


def _runs_ahead(item: CheckItem) -> bool:
    return isinstance(item.contract, PlannedContract) and item.contract.runs_ahead


def _forks_items(session: pytest.Session) -> bool:
    """Whether pytest-forked runs items in copies of this process, which lack its threads."""
    if session.config.getoption("forked", False):
        return True
    items = (item for item in session.items if isinstance(item, CheckItem))
    return any(item.get_closest_marker("forked") for item in items)
