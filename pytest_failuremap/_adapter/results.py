"""Gathers results into verdicts, in the one process that reports.

Under xdist that is the controller, which has no items and learns everything from its workers.
"""

from __future__ import annotations

import json
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from typing import Any

import pytest

from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.gate_result import GateVerdict
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.verdict import ContractInfo, Verdict, info_from_json

from .collection import Collection, CollectionAccount
from .nodes import CheckItem
from .options import Options
from .parcels import Parcel
from .summary import Summary


@dataclass
class _Gathered:
    """A contract with the results that have come in for it."""

    info: ContractInfo
    results: dict[CheckId, Result] = field(default_factory=dict)


class ResultCollector:
    """Collects every result, and fails a run in which an item that was due gave none."""

    def __init__(self, options: Options, collection: Collection, summary: Summary) -> None:
        self.has_run = False
        """False for --collect-only and the like."""
        self.verdicts: list[Verdict] = []
        """Set when the session finishes, if there is a gate or a report: every contract that was
        collected, in a stable order, with whatever results it got."""
        self.gate: GateVerdict | None = None
        """Set when the session finishes, if there is a gate."""
        self.passed_over = 0
        """How many files held no contract."""
        self.lost: list[str] = []
        """The node ids of the items that were due and never reported, if all else passed."""
        self._options = options
        self._collection = collection
        self._summary = summary
        self._gathered: dict[tuple[str, str], _Gathered] = {}
        """The contracts that have results, by path and id."""
        self._counted: set[tuple[str, str]] = set()
        """The contracts that got all their results, and were counted and then dropped."""
        self._unheard: set[str] = set()
        """The node ids of the items that are due, and have not been reported yet."""
        self._is_distributed = False
        """Whether an xdist worker has told us which items are due."""
        self._is_in_other_test = False
        """Whether a test that is not ours is running now."""
        self._was_ended_by_other_test = False
        self._account: CollectionAccount | None = None
        """An xdist worker's `Collection.account`."""

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        self.has_run = not session.config.option.collectonly
        self._unheard.update(item.nodeid for item in session.items if isinstance(item, CheckItem))
        return (yield)

    def pytest_runtest_call(self, item: pytest.Item) -> None:
        self._is_in_other_test = not isinstance(item, CheckItem)

    def pytest_runtest_logfinish(self) -> None:
        self._is_in_other_test = False

    def pytest_keyboard_interrupt(self) -> None:
        """Note if a test that is not ours ended the run, as it does by calling `pytest.exit`.

        Its exit code then stands. The reports and the gate still say that checks are missing.
        """
        self._was_ended_by_other_test = self._is_in_other_test

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Iterable[str]) -> None:
        """Learn from an xdist worker which items are due: all that are not in a Python file."""
        if self._is_distributed:  # every worker collects the same
            return
        self._is_distributed = True
        for node_id in ids:
            path, _, _ = node_id.partition("::")
            if not path.endswith(".py"):
                self._unheard.add(node_id)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        """Keep the `CollectionAccount` of the first xdist worker that sends one."""
        if self._account is None and "failuremap" in getattr(node, "workeroutput", ()):
            self._account = json.loads(node.workeroutput["failuremap"])

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Note that an item was heard of, and take its results."""
        ended_in_setup = report.when == "setup" and not report.passed
        if report.when == "call" or ended_in_setup:
            self._unheard.discard(report.nodeid)
        # pytest keeps every report, so take ours off it.
        text = vars(report).pop("failuremap", None)
        if text:
            self.take(Parcel.unpack(text))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Make the verdicts, and correct the exit code for an empty shard or for lost items."""
        account = self._account or self._collection.account()
        for gathered in self._gathered.values():
            self._summary.count(Verdict(gathered.info, gathered.results))
        self.passed_over = account["passed_over"]
        self._summary.passed_over = self.passed_over
        if self._options.keeps_verdicts:
            self.verdicts = self._all_verdicts(account)
        if account["is_empty_shard"] and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        only_set_up = session.config.getoption("setuponly", False)
        expects_results = self.has_run and not only_set_up and not self._was_ended_by_other_test
        if expects_results and self._unheard and session.exitstatus == pytest.ExitCode.OK:
            self.lost = sorted(self._unheard)
            self._summary.lost = self.lost
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _all_verdicts(self, account: CollectionAccount) -> list[Verdict]:
        """List a verdict for each contract that was collected, even if it gave no result."""
        for fields in account["infos"]:
            info = info_from_json(fields)
            self._gathered.setdefault((info.path, info.id), _Gathered(info))
        in_order = [self._gathered[key] for key in sorted(self._gathered)]
        return [Verdict(gathered.info, gathered.results) for gathered in in_order]

    def take(self, parcel: Parcel) -> None:
        """Record results. Unless verdicts are kept, a finished contract is counted and dropped."""
        key = parcel.contract
        if key in self._counted:  # it was run again
            return
        if key not in self._gathered:
            if parcel.info is None:
                return
            self._gathered[key] = _Gathered(parcel.info)
        gathered = self._gathered[key]
        for check_id, result in parcel.results.items():
            # If a check runs twice, a pass must not wipe out a failure.
            if check_id not in gathered.results or gathered.results[check_id].outcome != "failed":
                gathered.results[check_id] = result
        is_complete = len(gathered.results) >= len(gathered.info.check_ids)
        if is_complete and not self._options.keeps_verdicts:
            self._summary.count(Verdict(gathered.info, gathered.results))
            self._counted.add(key)
            del self._gathered[key]
