"""Runs an item: gets its results, hands them on to be reported, and gives pytest the outcome."""

from __future__ import annotations

import os
from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pytest

from pytest_failuremap._isolation.runner import spare_cores
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.result import Result, harness_error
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
from .rerun import RerunCommands
from .results import ResultCollector

_MOST_THREADS = 8


@dataclass
class _ForReport:
    """What running an item leaves to be put on pytest's report of it."""

    parcel: str | None = None
    failure_key: str | None = None
    xfail_reason: str | None = None


class RunTestPlugin:
    """Runs our items, has later ones judged early where it can, and closes their contracts.

    `collector` is None on an xdist worker, whose results travel as JSON on pytest's reports.
    """

    def __init__(
        self, options: Options, context: Context, collector: ResultCollector | None
    ) -> None:
        self._collector = collector
        self._process_id = os.getpid()
        self._options = options
        self._context = context
        self._rerun_commands = RerunCommands(options, context)
        self._waiting = WaitingContracts({}, context)
        self._prefetcher: Prefetcher | BatchPreparer | None = None
        self._ahead: dict[pytest.Item, DueChecks] = {}
        """The checks that may be judged early in each stretch, by the stretch's first item.

        A stretch is a row of our items with no other test between them.
        """
        self._last_items: dict[Planned, pytest.Item] = {}
        """Each contract's last item in this run, after which the contract can be closed."""
        self._introduced: set[Planned] = set()
        """The contracts whose `info` has been packed into a parcel, and need not be again."""
        self._open: dict[PlannedContract, None] = {}
        """The contracts that were prepared or judged, and may still need closing, in order."""
        self._for_report: _ForReport | None = None
        """None unless an item has been judged, and pytest has yet to make its report."""

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.stash[RUN_ITEM] = self.run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        """Look ahead at the items before any runs, where that is possible."""
        config = session.config
        # An xdist worker does not know which items will be its own, and has no core to spare.
        is_worker = hasattr(config, "workerinput")
        only_lists = config.getoption("collectonly") or config.getoption("setuponly", False)
        if not (is_worker or only_lists or _forks_items(session)):
            self._look_ahead(session.items)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Start judging early at the start of a stretch, and stop before any other test.

        Another test may parse, fork, or change the warning filters, none of it safe with threads.
        """
        if not isinstance(item, CheckItem):
            self._stop_prefetching(wait=True)
        elif item in self._ahead:
            self._start_prefetching(self._ahead.pop(item))
        return (yield)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, item: pytest.Item) -> None:
        """Keep an item that pytest-timeout times out of the batches, so that it judges itself.

        Its time is then its own, and the item that times out is the one that is slow.
        """
        if isinstance(item, CheckItem):
            self._waiting.leave_out(item)

    def run(self, item: CheckItem) -> None:
        """Get an item's results, keep them for its report, and raise if it failed or skipped."""
        __tracebackhide__ = True
        if isinstance(item.contract, PlannedContract):
            self._open[item.contract] = None
        results = self._results_of(item)
        self._rerun_commands.add_to(item, results)

        for_report = _ForReport()
        self._for_report = for_report
        try:
            for_report.parcel = self._deliver(item, results)
        except (TypeError, ValueError) as error:
            results = dict.fromkeys(results, harness_error(f"a result is not JSON data: {error}"))
            for_report.parcel = self._deliver(item, results)
        if item.check_id and results[item.check_id].outcome == "failed":
            for_report.failure_key = failure_key(item.contract.info, results[item.check_id])

        raise_outcome(item, results)
        # An xfail goes straight onto the report: raising one costs more than judging most checks.
        for_report.xfail_reason = xfail_reason(item, results)
        if for_report.xfail_reason is not None and item.config.getoption("runxfail", False):
            raise pytest.xfail.Exception(for_report.xfail_reason)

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
        if self._for_report is not None and isinstance(item, CheckItem):
            _complete_report(report, item, self._for_report)
            self._for_report = None
        return report

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        """Close contracts here, so that a fault in `close` is an error of an item."""
        if nextitem is None:
            self._close_all()
        elif isinstance(item, CheckItem) and isinstance(item.contract, PlannedContract):
            goes_on = isinstance(nextitem, CheckItem) and nextitem.contract is item.contract
            if self._last_items.get(item.contract) is item:
                item.contract.close()
            elif not goes_on and item.contract in self._open:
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

    def _results_of(self, item: CheckItem) -> dict[CheckId, Result]:
        """Take an item's results from the prefetcher, or else judge its checks now."""
        if self._prefetcher:
            results = self._prefetcher.take(item)
            if results is not None:
                return results
        check_ids = None if item.check_id is None else [item.check_id]
        return item.contract.judge(check_ids)

    def _close_all(self) -> None:
        self._stop_prefetching(wait=False)
        while self._open:
            contract, _ = self._open.popitem()
            contract.close()

    def _look_ahead(self, items: list[pytest.Item]) -> None:
        """Note each contract's last item, and plan which checks are to be judged early.

        A contract whose kind does not allow that is only told now which of its checks are due.
        """
        self._last_items = {item.contract: item for item in items if isinstance(item, CheckItem)}
        in_turn: list[pytest.Item] = []
        early: list[pytest.Item] = []
        for item in items:
            if isinstance(item, CheckItem) and not _runs_ahead(item):
                in_turn.append(item)
            else:
                # Other tests go here too, since they mark where a stretch ends.
                early.append(item)
        for contract, check_ids in due_checks(in_turn).items():
            self._open[contract] = None
            contract.prepare(check_ids)
        if self._options.settings.isolation != "none":
            self._ahead = {stretch[0]: due_checks(stretch) for stretch in stretches(early)}

    def _stop_prefetching(self, *, wait: bool) -> None:
        """Stop judging early, and remember to close the contracts that this has opened."""
        prefetcher = self._prefetcher
        if prefetcher:
            self._prefetcher = None
            for contract in prefetcher.stop(wait=wait):
                self._open[contract] = None

    def _start_prefetching(self, ahead: DueChecks) -> None:
        """Begin judging these checks early on threads, or with no spare core, only batch them."""
        self._stop_prefetching(wait=True)
        self._waiting = WaitingContracts(ahead, self._context)
        if spare_cores():
            self._prefetcher = Prefetcher(self._waiting, min(spare_cores() + 1, _MOST_THREADS))
        else:
            self._prefetcher = BatchPreparer(self._waiting)

    def _deliver(self, item: CheckItem, results: dict[CheckId, Result]) -> str | None:
        """Hand an item's results to the collector, or else return them packed for its report.

        They are kept whole for a report file or GitHub's summary, and otherwise cut down.
        """
        contract = item.contract
        is_whole = self._options.keeps_everything
        info = None
        if item.check_id is None or contract not in self._introduced:
            info = contract.described() if is_whole else contract.info
            if item.check_id is None:  # its checks were planned only as the item ran
                info = replace(info, check_ids=tuple(results))
        if is_whole:
            results = self._rerun_commands.from_root(item, results)
        else:
            results = {check_id: brief(result) for check_id, result in results.items()}
        parcel = Parcel((contract.info.path, contract.info.id), results, info)
        if self._collector and not self._needs_packing(results):
            # Not to pack and unpack saves about 10% of the processor time of 500 repaired cases.
            self._collector.take(parcel)
            return None
        text = parcel.pack()
        if item.check_id:
            self._introduced.add(contract)
        return text

    def _needs_packing(self, results: Mapping[CheckId, Result]) -> bool:
        """Whether results must travel on the test report, and not straight to the collector."""
        if os.getpid() != self._process_id:  # from a forked copy, only the report comes back
            return True
        # Whole results and tallies may hold values that are not JSON data. Packing fails those
        # here too, so that the outcome is the same with and without xdist.
        return self._options.keeps_everything or any(result.tally for result in results.values())


def _complete_report(report: Any, item: CheckItem, for_report: _ForReport) -> None:
    """Put an item's parcel on pytest's report, and make the report an xfail if it is one."""
    if for_report.parcel:
        report.failuremap = for_report.parcel
    if for_report.failure_key:
        report.failuremap_failure = for_report.failure_key
    if report.passed and for_report.xfail_reason is not None:
        report.outcome = "skipped"
        report.longrepr = for_report.xfail_reason
        report.wasxfail = for_report.xfail_reason
    elif report.skipped:  # point at the contract, not at this file
        reason = report.longrepr[2]
        report.longrepr = (str(item.path), item.contract.info.line, reason)


def _runs_ahead(item: CheckItem) -> bool:
    """Whether an item's kind allows it to be judged early, on another thread."""
    return isinstance(item.contract, PlannedContract) and item.contract.runs_ahead


def _forks_items(session: pytest.Session) -> bool:
    """Whether pytest-forked runs items in copies of this process, which lack its threads."""
    if session.config.getoption("forked", False):
        return True
    items = (item for item in session.items if isinstance(item, CheckItem))
    return any(item.get_closest_marker("forked") for item in items)
