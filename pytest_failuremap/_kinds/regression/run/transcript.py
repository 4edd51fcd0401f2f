"""Follows the journal of one run as it is written, and makes a `PytestResults` of it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pytest_failuremap._kinds.regression.child.events import (
    CollectedEvent,
    FailureFields,
    JournalEvent,
    MisfitFields,
    Place,
    StatusEvent,
)
from pytest_failuremap._kinds.regression.child.journal import END, FILE_READ, OPENER, WRITE_REFUSED
from pytest_failuremap._kinds.regression.child.selectors import selects

from .caps import Caps
from .outcomes import (
    STRICT_XPASS,
    WHOLE_RUN,
    Failure,
    Misfit,
    Opener,
    Outcome,
    PytestResults,
    Status,
)

_Phase = Literal["loading", "fixtures", "body", "finished"]
"""What the child is doing. Each has its own time limit. `fixtures` is all between two bodies."""

# A test reports a status for each phase and each failed subtest. The one that comes first in this
# order becomes its own.
_STATUS_ORDER = ("failed", "setup-error", "xfailed", "passed", "skipped", "not-run")
_SECONDS_TO_EXIT = 30.0
_DESELECTED = "the project's configuration deselects it"


class Transcript:
    """What is known of one run so far. `take` feeds it the journal, and `result` sums it up.

    Times are taken here, since a test may freeze the child's clock.
    """

    def __init__(self, copy: Path, scratch: Path) -> None:
        self.server: PytestResults | None = None
        """What had been loaded when the server was ready to fork, if this run started it."""
        self.session: PytestResults | None = None
        """Likewise for a session. `child/server.py` explains both words."""
        self.refused: set[str] = set()
        """The paths that the run was not allowed to write."""
        self._copy = str(copy) + os.sep
        self._scratch = str(scratch) + os.sep
        self._unfinished_record = b""
        self._tests: dict[str, Outcome] = {}
        self._skipped_nodes: dict[str, str] = {}
        self._load_errors: dict[str, Failure] = {}
        self._read: set[str] = set()
        self._read_elsewhere: set[str] = set()
        self._read_by_test: set[str] = set()
        self._openers: set[Opener] = set()
        self._places: dict[Place, Place] = {}
        """One object for each place, as thousands of tests reach the same ones."""
        self._current = ""
        """The node id of the test that is running, or empty between tests."""
        self._phase: _Phase = "loading"
        self._run_started = self._phase_started = self._test_started = time.monotonic()
        self._load_seconds = 0.0
        self._memory = 0

    def take(self, data: bytes) -> None:
        """Take in the bytes that were added to the journal. They may end in mid-record."""
        *records, self._unfinished_record = (self._unfinished_record + data).split(END)
        for record in records:
            if record.startswith(FILE_READ):
                self._note_file(_source_of(os.fsdecode(record[1:])))
            elif record.startswith(OPENER):
                self._note_opener(os.fsdecode(record[1:]))
            elif record.startswith(WRITE_REFUSED):
                self._note_refusal(os.fsdecode(record[1:]))
            else:
                self._note_event(json.loads(record[1:]))

    def exceeded_limit(self, caps: Caps | None) -> float | None:
        """Return the seconds allowed for the present phase if it has taken longer, or else None."""
        if self._phase == "finished":  # a thread that a test left behind can hold up the exit
            limit = caps.setup_seconds if caps else _SECONDS_TO_EXIT
        elif caps is None:
            return None
        elif self._phase == "loading":
            limit = caps.load_seconds
        elif self._phase == "body":
            limit = caps.test_seconds(self._current)
        else:
            limit = caps.setup_seconds
        return limit if time.monotonic() - self._phase_started > limit else None

    def end(self, failure: Failure) -> None:
        """Note that the process is gone. Whatever it had not finished gets `failure`."""
        if self._current:
            if not self._tests[self._current].is_failure:
                status: Status = "failed" if self._phase == "body" else "setup-error"
                self._set_status(status, failure)
            self._end_test()
        elif not self._load_seconds and not self._load_errors:
            self._load_errors[WHOLE_RUN] = failure

    def result(self, selectors: Sequence[str]) -> PytestResults:
        """Return all that was observed. `selectors` are those that the run was asked for."""
        tests = dict(self._tests)
        if self._skipped_nodes or self._load_errors:
            for selector in selectors or [WHOLE_RUN]:
                tests.update(self._stand_ins(selector))
        return PytestResults(
            tests,
            self._load_errors,
            frozenset(self._read),
            frozenset(self._read_elsewhere),
            self._load_seconds,
            self._memory,
            frozenset(self._openers),
        )

    def _stand_ins(self, selector: str) -> dict[str, Outcome]:
        """Make outcomes for what the selector names in files that were skipped or did not load.

        Those files gave no items, so the outcome goes under the selector or the file, whichever
        is narrower. An empty selector or node is the whole project.
        """
        absent = {}
        for node, reason in self._skipped_nodes.items():
            absent[node] = Outcome("skipped", reason=reason)
        for node, failure in self._load_errors.items():
            absent[node] = Outcome("not-loaded", failure)

        stand_ins = {}
        for node, outcome in absent.items():
            if not node or selects(node, selector):  # the selector lies within what is absent
                if selector and not any(selects(selector, test) for test in self._tests):
                    stand_ins[selector] = outcome
            elif not selector or selects(selector, node):  # what is absent lies within the selector
                stand_ins[node] = outcome
        return stand_ins

    def _note_file(self, path: str) -> None:
        """Note a file that was read, as the project's or as one from elsewhere."""
        if path.startswith(self._copy) and "site-packages" not in path:
            name = path[len(self._copy) :].replace(os.sep, "/")
            self._read.add(name)
            self._read_by_test.add(name)
        elif not path.startswith(self._scratch):
            self._read_elsewhere.add(path)
        else:
            real = os.path.realpath(path)
            if not real.startswith(self._scratch):  # it lies behind one of the copy's links
                self._read_elsewhere.add(real)

    def _note_opener(self, record: str) -> None:
        """Take in a record that `Journal.note_opener` wrote."""
        from_rootdir = record.replace(self._copy, "").replace(os.sep, "/")
        line, source, data_file = from_rootdir.split("\n", 2)
        self._openers.add(Opener(data_file, source, int(line)))

    def _note_refusal(self, path: str) -> None:
        self.refused.add(path)
        self._update(refused_write=path)

    def _note_reach(self, places: Sequence[Place]) -> None:
        """Add to the places that the running test has reached."""
        reached = list(self._tests[self._current].reached)
        for path, line in places:
            place = (path, line)
            reached.append(self._places.setdefault(place, place))
        self._update(reached=tuple(reached))

    def _update(self, **fields: Any) -> None:
        """Change the outcome of the test that is running, if one is."""
        if self._current:
            self._tests[self._current] = replace(self._tests[self._current], **fields)

    def _note_event(self, event: JournalEvent) -> None:
        """Take in one event. `child/events.py` says what each means."""
        match event["event"]:
            case "server-ready":
                self.server = self._loaded_so_far()
            case "session-ready":
                self.session = self._loaded_so_far()
            case "collected":
                self._tests[event["node"]] = _collected(event)
            case "skipped-node":
                self._skipped_nodes[event["node"]] = event["reason"]
            case "load-error":
                node = "" if event["node"] == "." else event["node"]
                self._load_errors[node] = _failure(event["failure"])
            case "loaded":
                # Never 0, which `end` takes for a run that did not load.
                self._load_seconds = max(time.monotonic() - self._run_started, 1e-3)
                self._enter("fixtures")
            case "test-started":
                self._current = event["node"]
                self._tests.setdefault(self._current, Outcome("not-run"))
                self._read_by_test = set()
                self._enter("fixtures")
                self._test_started = self._phase_started
            case "body-started":
                self._enter("body")
            case "status" if self._current:
                self._note_status(event)
            case "rerun":
                self._update(status="not-run", failure=None, reason="")
            case "lost-subprocess":
                self._update(has_lost_subprocess=True)
            case "swallowed":
                self._update(swallowed=_misfits(event["misfits"]))
            case "reached":
                self._note_reach(event["places"])
            case "body-ended":
                self._enter("fixtures")
            case "test-ended":
                self._end_test()
            case "finished":
                self._memory = event["memory"]
                if not self._current:
                    self._enter("finished")

    def _note_status(self, event: StatusEvent) -> None:
        """Take in how a phase ended. A strict xfail that passed counts as xfailed."""
        status = event["status"]
        if status == "xpassed":
            self._set_status("xfailed", failure=None, reason=STRICT_XPASS)
        else:
            failure = _failure(event["failure"]) if "failure" in event else None
            self._set_status(status, failure, event.get("reason", ""))

    def _loaded_so_far(self) -> PytestResults:
        """Return the files that have been read and the time that has passed, with no tests."""
        return PytestResults(
            read=frozenset(self._read),
            read_elsewhere=frozenset(self._read_elsewhere),
            load_seconds=time.monotonic() - self._run_started,
            openers=frozenset(self._openers),
        )

    def _enter(self, phase: _Phase) -> None:
        self._phase = phase
        self._phase_started = time.monotonic()

    def _set_status(self, status: Status, failure: Failure | None, reason: str = "") -> None:
        """Give the running test this status, unless it has one that comes first in the order."""
        status_so_far = self._tests[self._current].status
        if _STATUS_ORDER.index(status) < _STATUS_ORDER.index(status_so_far):
            self._update(status=status, failure=failure, reason=reason)

    def _end_test(self) -> None:
        seconds = time.monotonic() - self._test_started
        self._update(seconds=seconds, read=frozenset(self._read_by_test))
        self._current = ""
        self._enter("fixtures")


def _collected(event: CollectedEvent) -> Outcome:
    """Return the outcome that an item has before it runs."""
    index, total = event["position"]
    outcome = Outcome(
        "not-run",
        kind=event["kind"],
        position=(index, total),
        path=event["path"],
        line=event["line"],
        function=event["function"],
        fixtures=tuple(event["fixtures"]),
    )
    if event["deselected"]:
        return replace(outcome, status="skipped", reason=_DESELECTED)
    return outcome


def _failure(fields: FailureFields) -> Failure:
    return Failure(
        word=fields["word"],
        message=fields["message"],
        types=tuple(fields["types"]),
        where=fields["where"],
        text=fields["text"],
        misfits=_misfits(fields["misfits"]),
    )


def _misfits(descriptions: list[MisfitFields]) -> tuple[Misfit, ...]:
    misfits = []
    for fields in descriptions:
        misfit = Misfit(
            types=tuple(fields["types"]),
            message=fields["message"],
            missing=fields["missing"],
            places=tuple((path, line) for path, line in fields["places"]),
            is_about_a_value=fields["is_about_a_value"],
        )
        misfits.append(misfit)
    return tuple(misfits)


def _source_of(path: str) -> str:
    """Return the source of a bytecode file, which an import opens in its place, or else the path.

    For `a/__pycache__/b.cpython-311.pyc` that is `a/b.py`.
    """
    folder, name = os.path.split(path)
    if os.path.basename(folder) != "__pycache__":
        return path
    return os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
