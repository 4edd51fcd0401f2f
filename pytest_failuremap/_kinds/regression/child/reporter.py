"""The pytest plugin that picks the tests which the parent asked for, and says how each went."""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from typing import Any

import pytest

from .failures import describe_failure, is_from_unittest_fixture
from .journal import Journal
from .memory import cap_memory, memory_used
from .selectors import selects

_encode = json.JSONEncoder().encode


def send(journal: Journal, event: str, **fields: object) -> None:
    journal.note_event(_encode({"event": event, **fields}))


class Reporter:
    """Writes the events of one run, which `run/transcript.py` reads."""

    def __init__(self, journal: Journal, root: str) -> None:
        self.request: dict[str, Any] = {}
        self._journal = journal
        self._root = root

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """Whole files are collected, since a node id that does not exist would end the run."""
        items[:] = [item for item in items if self._is_wanted(item.nodeid)]
        wanted = list(items)
        yield
        kept = set(items)
        for item in [*items, *(item for item in wanted if item not in kept)]:
            send(self._journal, "collected", **_identity(item), deselected=item not in kept)

    def _is_wanted(self, node_id: str) -> bool:
        if node_id in self.request["leave_out"]:
            return False
        selectors = self.request["selectors"]
        return not selectors or any(selects(selector, node_id) for selector in selectors)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.skipped:
            send(self._journal, "skipped-node", node=report.nodeid, reason=_skip_reason(report))

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        if isinstance(node, pytest.Collector) and call.excinfo:
            self.report_load_error(node.nodeid, call.excinfo.value)

    def report_load_error(self, node_id: str, error: BaseException) -> None:
        # pytest wraps what an import raised in an exception of its own.
        while error.__cause__ and type(error).__module__.startswith("_pytest."):
            error = error.__cause__
        send(self._journal, "load-error", node=node_id, failure=describe_failure(error, self._root))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        send(self._journal, "loaded")
        return True if self.request["collect_only"] else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._journal.forget_files()
        send(self._journal, "test-started", node=item.nodeid)
        result = yield
        send(self._journal, "test-ended")
        return result

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        instance = getattr(item, "instance", None)
        if hasattr(instance, "_callTestMethod"):
            self._announce_only_the_method(instance)
        else:
            send(self._journal, "body-started")
        try:
            return (yield)
        except MemoryError:
            cap_memory(None)
            raise
        finally:
            send(self._journal, "body-ended")

    def _announce_only_the_method(self, test_case: Any) -> None:
        """A hang in unittest's `setUp` or `tearDown` must not look like one in the test."""
        call_method = test_case._callTestMethod

        def call_and_announce(method: object) -> object:
            send(self._journal, "body-started")
            try:
                return call_method(method)
            finally:
                send(self._journal, "body-ended")

        test_case._callTestMethod = call_and_announce

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if call.excinfo and isinstance(call.excinfo.value, MemoryError):
            self._give_up_for_memory(call)
        report = yield
        error = call.excinfo.value if call.excinfo else None
        is_strict_xpass = report.failed and error is None and item.get_closest_marker("xfail")
        if hasattr(report, "wasxfail") or is_strict_xpass:
            self._report("xfailed", reason=getattr(report, "wasxfail", ""))
        elif report.skipped:
            self._report("skipped", reason=_skip_reason(report))
        elif report.failed:
            # A plugin for soft assertions fails the report, though nothing was raised.
            if error is None:
                error = AssertionError(report.longreprtext)
            self._report_failure(call.when, error)
        elif call.when == "call":
            self._report("passed")
        return report

    def _give_up_for_memory(self, call: pytest.CallInfo[None]) -> None:
        """pytest would print the huge values that the traceback holds, so leave before it does."""
        assert call.excinfo
        cap_memory(None)
        self._report_failure(call.when, call.excinfo.value)
        os._exit(1)

    def _report_failure(self, phase: str | None, error: BaseException) -> None:
        is_in_body = phase == "call" and not is_from_unittest_fixture(error)
        status = "failed" if is_in_body else "setup-error"
        self._report(status, failure=describe_failure(error, self._root))

    def _report(self, status: str, **fields: object) -> None:
        send(self._journal, "status", status=status, **fields)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        send(self._journal, "finished", memory=memory_used())


def _identity(item: pytest.Item) -> dict[str, object]:
    """Where a test is written, which for an inherited one is not where it is collected."""
    path, line, _ = item.location
    return {
        "node": item.nodeid,
        "path": path.replace(os.sep, "/"),
        "line": 0 if line is None else line + 1,
        "function": getattr(getattr(item, "function", None), "__qualname__", ""),
        "fixtures": list(getattr(item, "fixturenames", ())),
    }


def _skip_reason(report: pytest.CollectReport | pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    return ""
