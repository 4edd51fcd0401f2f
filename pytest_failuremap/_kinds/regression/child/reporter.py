"""The pytest plugin that runs the tests which the parent asked for, and says how each went."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest

from .events import CollectedEvent, ItemKind, JournalEvent, StatusEvent, send
from .failures import ProjectPaths, describe_failure, exception_chain, is_from_unittest_fixture
from .journal import Journal
from .memory import cap_memory, memory_used
from .picking import Picked, pick
from .request import RunRequest
from .tracing import CallWatch, LineWatch, MisfitWatch

# The attribute of a failed report that holds our event for it. As an attribute, it is in a
# subtest's copy of the report too.
_STATUS_EVENT = "failuremap_account"


class Reporter:
    """Writes the events of one run, which `run/transcript.py` reads."""

    def __init__(self, journal: Journal, root: str) -> None:
        self.request = RunRequest([])
        """The server sets this before each run."""
        self._journal = journal
        self._paths = ProjectPaths(root)
        self._picked: dict[pytest.Item, Picked] = {}
        self._misfit_watch: MisfitWatch | None = None
        self._has_failed = False

    def _send(self, event: JournalEvent) -> None:
        send(self._journal, event)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """Keep only the wanted items, and report them, with those that other plugins deselect.

        Whole files are collected, since a node id that does not exist would end the run.
        """
        self._picked = pick(items, self.request)
        items[:] = [item for item in items if item in self._picked]
        wanted = list(items)
        yield
        if self.request.in_order:
            ranks = {node_id: rank for rank, node_id in enumerate(self.request.selectors)}
            items.sort(key=lambda item: ranks.get(self._known_as(item).node_id, 0))
        for item in items:
            self._send(_collected_event(item, self._known_as(item), deselected=False))
        kept = set(items)
        for item in wanted:
            if item not in kept:
                self._send(_collected_event(item, self._known_as(item), deselected=True))

    def _known_as(self, item: pytest.Item) -> Picked:
        """Return how the parent knows an item, also one that a plugin added after our pick."""
        return self._picked.get(item) or Picked(item.nodeid, position=0, total=1)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """Report a file or folder that is skipped whole."""
        if report.skipped:
            reason = _skip_reason(report)
            self._send({"event": "skipped-node", "node": report.nodeid, "reason": reason})

    def pytest_exception_interact(self, node: object, call: pytest.CallInfo[Any]) -> None:
        """Report an exception that was raised during collection, such as a failed import."""
        if isinstance(node, pytest.Collector) and call.excinfo:
            self.report_load_error(node.nodeid, call.excinfo.value)

    def report_load_error(self, node_id: str, error: BaseException) -> None:
        """Report that a file or folder could not be collected."""
        # pytest wraps what an import raised in an exception of its own.
        while error.__cause__ and type(error).__module__.startswith("_pytest."):
            error = error.__cause__
        failure = describe_failure(error, self._paths)
        self._send({"event": "load-error", "node": node_id, "failure": failure})

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool | None:
        """Report that collection is over. Returning True keeps pytest from running the tests."""
        self._send({"event": "loaded"})
        return True if self.request.collect_only else None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        """Report a test's start and end, and stop the run after a failure if that was asked."""
        self._journal.forget_files()
        self._send({"event": "test-started", "node": self._known_as(item).node_id})
        result = yield
        self._send({"event": "test-ended"})
        if self._has_failed and self.request.stops_at_failure:
            item.session.shouldstop = "one failure is enough"
        return result

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Generator[None]:
        yield from self._report_code_reached()

    @pytest.hookimpl(wrapper=True, trylast=True, specname="pytest_runtest_call")
    def pytest_runtest_call_traced(self) -> Generator[None]:
        """Trace the test's body, if the request has anything to watch."""
        if self.request.watch != "misfits":
            yield from self._report_code_reached()
            return
        self._misfit_watch = MisfitWatch(self._paths)
        self._misfit_watch.start()
        try:
            yield
        finally:
            self._misfit_watch.stop()

    def _report_code_reached(self) -> Generator[None]:
        """Wrap a hook, and report the functions or lines that it runs if those are watched."""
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
            self._send({"event": "reached", "places": sorted(watch.reached())})

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        """Report when the test's body starts and ends, so that a hang is blamed on its phase."""
        instance = getattr(item, "instance", None)
        if hasattr(instance, "_callTestMethod"):
            self._report_only_the_method(instance)
        else:
            self._send({"event": "body-started"})
        try:
            return (yield)
        except MemoryError:
            cap_memory(None)  # to describe the error takes memory too
            raise
        finally:
            self._send({"event": "body-ended"})

    def _report_only_the_method(self, test_case: Any) -> None:
        """Patch a unittest `TestCase` so that only its test method is reported as the body.

        A hang in `setUp` or `tearDown` must not look like one in the test.
        """
        call_method = test_case._callTestMethod

        def call_and_report(method: object) -> object:
            self._send({"event": "body-started"})
            try:
                return call_method(method)
            finally:
                self._send({"event": "body-ended"})

        test_case._callTestMethod = call_and_report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        """Describe a phase's exception while there is one, and keep that on its report.

        Whether it counts is known only in `pytest_runtest_logreport`.
        """
        if call.excinfo and isinstance(call.excinfo.value, MemoryError):
            self._exit_for_lack_of_memory(call.when, call.excinfo.value)
        report = yield
        error = call.excinfo.value if call.excinfo else None
        if error and report.failed:
            setattr(report, _STATUS_EVENT, self._failure_event(call.when, error))
        elif report.failed and item.get_closest_marker("xfail"):  # it passed, and that is strict
            setattr(report, _STATUS_EVENT, StatusEvent(event="status", status="xpassed"))
        if self._misfit_watch and call.when == "call":
            raised = exception_chain(error) if error else []
            self._send({"event": "swallowed", "misfits": self._misfit_watch.swallowed(raised)})
        return report

    def _exit_for_lack_of_memory(self, phase: str | None, error: MemoryError) -> None:
        """Report the failure and exit, before pytest prints the huge values in its traceback."""
        cap_memory(None)
        self._send(self._failure_event(phase, error))
        os._exit(1)

    def _failure_event(self, phase: str | None, error: BaseException) -> StatusEvent:
        """Describe an exception: as `failed` in the test's body, and elsewhere as `setup-error`."""
        failure = describe_failure(error, self._paths)
        if phase == "call" and not is_from_unittest_fixture(error):
            return {"event": "status", "status": "failed", "failure": failure}
        return {"event": "status", "status": "setup-error", "failure": failure}

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Pass on the outcome that pytest itself reports, which is after reruns."""
        is_subtest = hasattr(report, "context")
        if report.failed:
            event = getattr(report, _STATUS_EVENT, None)
            if event is None:  # a plugin for soft assertions fails it, though nothing was raised
                event = self._failure_event(report.when, AssertionError(report.longreprtext))
            self._has_failed = True
            self._send(event)
        elif is_subtest:
            return
        elif str(report.outcome) == "rerun":
            self._has_failed = False
            self._send({"event": "rerun"})
        elif hasattr(report, "wasxfail"):
            self._send({"event": "status", "status": "xfailed", "reason": report.wasxfail})
        elif report.skipped:
            self._send({"event": "status", "status": "skipped", "reason": _skip_reason(report)})
        elif report.when == "call":
            self._send({"event": "status", "status": "passed"})

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._send({"event": "finished", "memory": memory_used()})


def _collected_event(item: pytest.Item, picked: Picked, *, deselected: bool) -> CollectedEvent:
    """Say what a test is, and where it is written. For an inherited one that is another file."""
    path, line, _ = item.location
    function = getattr(item, "function", None)
    return {
        "event": "collected",
        "node": picked.node_id,
        "position": (picked.position, picked.total),
        "kind": _kind_of(item),
        "path": path.replace(os.sep, "/"),
        "line": 0 if line is None else line + 1,
        "function": getattr(function, "__qualname__", ""),
        "fixtures": list(getattr(item, "fixturenames", ())),
        "deselected": deselected,
    }


def _kind_of(item: pytest.Item) -> ItemKind:
    """Tell a test function from a doctest, and from what any other plugin collects."""
    if isinstance(item, pytest.Function):
        return "function"
    class_names = " ".join(ancestor.__name__ for ancestor in type(item).__mro__).lower()
    if "doctest" in class_names or "sybil" in class_names:
        return "doctest"
    return "other"


def _skip_reason(report: pytest.CollectReport | pytest.TestReport) -> str:
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    return ""
