"""Follows the journal of one run as it is written, and makes a `PytestResults` of it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pytest_failuremap._kinds.regression.child.failures import Place
from pytest_failuremap._kinds.regression.child.journal import END, FILE_READ, OPENER, WRITE_REFUSED
from pytest_failuremap._kinds.regression.child.selectors import selects

from .caps import Caps
from .outcomes import STRICT_XPASS, Failure, Misfit, Outcome, PytestResults

_Phase = Literal["loading", "fixtures", "body", "finished"]

# A test reports each phase and each failed subtest. The first of these among them is its status.
_STATUS_ORDER = ("failed", "setup-error", "xfailed", "passed", "skipped", "not-run")
_SECONDS_TO_EXIT = 30.0
_DESELECTED = "the project's configuration deselects it"


class Transcript:
    """The state of a run. Times are taken here, since a test may freeze the child's clock."""

    def __init__(self, copy: Path, scratch: Path) -> None:
        self.server: PytestResults | None = None
        """What had been loaded when the server was ready, if this run started it."""
        self.session: PytestResults | None = None
        """Likewise for a session."""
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
        self._openers: set[tuple[str, str, int]] = set()
        self._places: dict[Place, Place] = {}
        self._current = ""
        self._phase: _Phase = "loading"
        self._run_started = self._phase_started = self._test_started = time.monotonic()
        self._load_seconds = 0.0
        self._memory = 0

    def take(self, data: bytes) -> None:
        """Read on in the journal."""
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
        """The limit in seconds, if the run has now gone past the one for what it is doing."""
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
        """The process is gone. If it had not finished, blame what it was doing for `failure`."""
        if self._current:
            if not self._tests[self._current].is_failure:
                self._set_status("failed" if self._phase == "body" else "setup-error", failure)
            self._end_test()
        elif not self._load_seconds and not self._load_errors:
            self._load_errors[""] = failure

    def result(self, selectors: Sequence[str]) -> PytestResults:
        tests = dict(self._tests)
        if self._skipped_nodes or self._load_errors:
            for selector in selectors or [""]:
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
        """Outcomes for what the selector names in files that were skipped or did not load."""
        absent = {node: Outcome("skipped", reason=why) for node, why in self._skipped_nodes.items()}
        absent |= {node: Outcome("not-loaded", why) for node, why in self._load_errors.items()}
        stand_ins = {}
        for node, outcome in absent.items():
            if not node or selects(node, selector):
                if selector and not any(selects(selector, test) for test in self._tests):
                    stand_ins[selector] = outcome
            elif not selector or selects(selector, node):
                stand_ins[node] = outcome
        return stand_ins

    def _note_file(self, path: str) -> None:
        if path.startswith(self._copy) and "site-packages" not in path:
            name = path[len(self._copy) :].replace(os.sep, "/")
            self._read.add(name)
            self._read_by_test.add(name)
        elif not path.startswith(self._scratch):
            self._read_elsewhere.add(path)
        elif not (real := os.path.realpath(path)).startswith(self._scratch):
            self._read_elsewhere.add(real)  # behind one of the copy's links

    def _note_opener(self, record: str) -> None:
        line, source, path = record.replace(self._copy, "").replace(os.sep, "/").split("\n", 2)
        self._openers.add((path, source, int(line)))

    def _note_refusal(self, path: str) -> None:
        self.refused.add(path)
        self._update(refused_write=path)

    def _note_reach(self, places: list[tuple[str, int]]) -> None:
        reached = list(self._tests[self._current].reached)
        for path, line in places:
            # Thousands of tests reach the same places, so they share them.
            reached.append(self._places.setdefault((path, line), (path, line)))
        self._update(reached=tuple(reached))

    def _update(self, **fields: Any) -> None:
        """Change the outcome of the test that is running, if one is."""
        if self._current:
            self._tests[self._current] = replace(self._tests[self._current], **fields)

    def _note_event(self, event: dict[str, Any]) -> None:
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
            case "status" if self._current and event["status"] == "xpassed":
                self._set_status("xfailed", None, STRICT_XPASS)
            case "status" if self._current:
                failure = _failure(event["failure"]) if "failure" in event else None
                self._set_status(event["status"], failure, event.get("reason", ""))
            case "rerun":
                self._update(status="not-run", failure=None, reason="")
            case "lost-subprocess":
                self._update(has_lost_subprocess=True)
            case "swallowed":
                self._update(swallowed=tuple(map(_misfit, event["misfits"])))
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

    def _loaded_so_far(self) -> PytestResults:
        return PytestResults(
            read=frozenset(self._read),
            read_elsewhere=frozenset(self._read_elsewhere),
            load_seconds=time.monotonic() - self._run_started,
            openers=frozenset(self._openers),
        )

    def _enter(self, phase: _Phase) -> None:
        self._phase = phase
        self._phase_started = time.monotonic()

    def _set_status(self, status: Any, failure: Failure | None, reason: str = "") -> None:
        if _STATUS_ORDER.index(status) < _STATUS_ORDER.index(self._tests[self._current].status):
            self._update(status=status, failure=failure, reason=reason)

    def _end_test(self) -> None:
        seconds = time.monotonic() - self._test_started
        self._update(seconds=seconds, read=frozenset(self._read_by_test))
        self._current = ""
        self._enter("fixtures")


def _collected(event: dict[str, Any]) -> Outcome:
    return Outcome(
        "skipped" if event["deselected"] else "not-run",
        reason=_DESELECTED if event["deselected"] else "",
        kind=event["kind"],
        position=tuple(event["position"]),
        path=event["path"],
        line=event["line"],
        function=event["function"],
        fixtures=tuple(event["fixtures"]),
    )


def _failure(fields: dict[str, Any]) -> Failure:
    misfits = tuple(map(_misfit, fields["misfits"]))
    return Failure(**{**fields, "types": tuple(fields["types"]), "misfits": misfits})


def _misfit(fields: dict[str, Any]) -> Misfit:
    places = tuple((path, line) for path, line in fields["places"])
    return Misfit(**{**fields, "types": tuple(fields["types"]), "places": places})


def _source_of(path: str) -> str:
    """For `a/__pycache__/b.cpython-311.pyc`, which an import opens in its place, `a/b.py`."""
    folder, name = os.path.split(path)
    if os.path.basename(folder) != "__pycache__":
        return path
    return os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
