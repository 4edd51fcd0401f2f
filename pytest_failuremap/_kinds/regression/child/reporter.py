"""The pytest plugin that runs the tests which the parent asked for, and says how each went."""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from typing import Any

import pytest

from .failures import ProjectPaths, describe_failure, exception_chain, is_from_unittest_fixture
from .journal import Journal
from .memory import cap_memory, memory_used
from .picking import Picked, pick
from .request import RunRequest
from .tracing import CallWatch, LineWatch, MisfitWatch

_encode = json.JSONEncoder().encode
# Our account of a report is an attribute of it, so that it is in a subtest's copy too.
_ACCOUNT = "failuremap_account"


def send(journal: Journal, event: str, **fields: object) -> None:
    journal.note_event(_encode({"event": event, **fields}))


class Reporter:
    """Writes the events of one run, which `run/transcript.py` reads."""

    def __init__(self, journal: Journal, root: str) -> None:
        self.request = RunRequest([])
        self._journal = journal
        self._paths = ProjectPaths(root)
        self._picked: dict[pytest.Item, Picked] = {}
        self._misfit_watch: MisfitWatch | None = None
        self._has_failed = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """Whole files are collected, since a node id that does not exist would end the run."""
        self._picked = pick(items, self.request)
        items[:] = [item for item in items if item in self._picked]
        wanted = list(items)
        yield
        if self.request.in_order:
            ranks = {node_id: rank for rank, node_id in enumerate(self.request.selectors)}
            items.sort(key=lambda item: ranks.get(self._known(item).node_id, 0))
        kept = set(items)
        deselected = [item for item in wanted if item not in kept]
        for item in [*items, *deselected]:
            identity = _identity(item, self._known(item))
            send(self._journal, "collected", **identity, deselected=item not in kept)

    def _known(self, item: pytest.Item) -> Picked:
        """Another plugin may add items after ours were picked."""
        return self._picked.get(item) or Picked(item.nodeid, 0, 1)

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
        failure = describe_failure(error, self._paths)
        send(self._journal, "load-error", node=node_id, failure=failure)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        send(self._journal, "loaded")
        return True if self.request.collect_only else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._journal.forget_files()
        send(self._journal, "test-started", node=self._known(item).node_id)
        result = yield
        send(self._journal, "test-ended")
        if self._has_failed and self.request.stops_at_failure:
            item.session.shouldstop = "one failure is enough"
        return result

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Generator[None]:
        yield from self._noting_reach()

    @pytest.hookimpl(wrapper=True, trylast=True, specname="pytest_runtest_call")
    def pytest_runtest_call_traced(self) -> Generator[None]:
        if self.request.watch != "misfits":
            yield from self._noting_reach()
            return
        self._misfit_watch = MisfitWatch(self._paths)
        self._misfit_watch.start()
        try:
            yield
        finally:
            self._misfit_watch.stop()

    def _noting_reach(self) -> Generator[None]:
        """Wrap a hook, and report the code that it reaches if the parent wants to know."""
        watch: CallWatch | LineWatch
        if self.request.watch == "calls":
            watch = CallWatch(self._paths)
        elif self.request.watch == "lines":
            watch = LineWatch(self._paths, self.request.lines)
        else:
            yield
            return
        watch.start()
        try:
            yield
        finally:
            watch.stop()
            send(self._journal, "reached", places=sorted(watch.reached()))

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
        """Describe the exception while there is one. Whether it counts is known only later."""
        if call.excinfo and isinstance(call.excinfo.value, MemoryError):
            self._give_up_for_memory(call)
        report = yield
        error = call.excinfo.value if call.excinfo else None
        if error and report.failed:
            setattr(report, _ACCOUNT, self._account_of(call.when, error))
        elif report.failed and item.get_closest_marker("xfail"):  # it passed, and that is strict
            setattr(report, _ACCOUNT, {"status": "xpassed"})
        if self._misfit_watch and call.when == "call":
            raised = exception_chain(error) if error else []
            send(self._journal, "swallowed", misfits=self._misfit_watch.swallowed(raised))
        return report

    def _give_up_for_memory(self, call: pytest.CallInfo[None]) -> None:
        """pytest would print the huge values that the traceback holds, so leave before it does."""
        assert call.excinfo
        cap_memory(None)
        send(self._journal, "status", **self._account_of(call.when, call.excinfo.value))
        os._exit(1)

    def _account_of(self, phase: str | None, error: BaseException) -> dict[str, Any]:
        is_in_body = phase == "call" and not is_from_unittest_fixture(error)
        status = "failed" if is_in_body else "setup-error"
        return {"status": status, "failure": describe_failure(error, self._paths)}

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Pass on what pytest itself reports, which is after reruns."""
        is_subtest = hasattr(report, "context")
        if report.failed:
            account = getattr(report, _ACCOUNT, None)
            if account is None:  # a plugin for soft assertions fails it, though nothing was raised
                account = self._account_of(report.when, AssertionError(report.longreprtext))
            self._has_failed = True
            send(self._journal, "status", **account)
        elif is_subtest:
            return
        elif str(report.outcome) == "rerun":
            self._has_failed = False
            send(self._journal, "rerun")
        elif hasattr(report, "wasxfail"):
            send(self._journal, "status", status="xfailed", reason=report.wasxfail)
        elif report.skipped:
            send(self._journal, "status", status="skipped", reason=_skip_reason(report))
        elif report.when == "call":
            send(self._journal, "status", status="passed")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        send(self._journal, "finished", memory=memory_used())


def _identity(item: pytest.Item, picked: Picked) -> dict[str, object]:
    """What a test is, and where it is written. An inherited one is collected elsewhere."""
    path, line, _ = item.location
    return {
        "node": picked.node_id,
        "position": [picked.position, picked.total],
        "kind": _kind_of(item),
        "path": path.replace(os.sep, "/"),
        "line": 0 if line is None else line + 1,
        "function": getattr(getattr(item, "function", None), "__qualname__", ""),
        "fixtures": list(getattr(item, "fixturenames", ())),
    }


def _kind_of(item: pytest.Item) -> str:
    if isinstance(item, pytest.Function):
        return "function"
    names = " ".join(ancestor.__name__ for ancestor in type(item).__mro__).lower()
    return "doctest" if "doctest" in names or "sybil" in names else "other"


def _skip_reason(report: pytest.CollectReport | pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    return ""
