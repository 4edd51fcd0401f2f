"""Runs an item: gets its results, turns them into pytest's outcome, and puts them on its report."""

from __future__ import annotations

import json
from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any

import pytest

from .._core.context import Context
from .._core.failure import failure_text
from .._core.names import slug
from .._core.plan import Slot
from .._core.result import Result, harness_error, result_to_json
from .._core.runner import spare_cores
from .._core.text import command, one_line
from .._core.verdict import Heading, heading_to_json
from .ahead import Ahead
from .gathering import Gathering
from .nodes import RUNNING, CheckFailed, CheckItem
from .options import Options
from .subject import AnySubject

_MOST_THREADS = 8
_FAILURES_SHOWN = 10

# A report must hold only plain ASCII: anything else can kill an xdist worker and lose the result.
_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


class Running:
    def __init__(self, options: Options, context: Context, gathering: Gathering | None) -> None:
        """An xdist worker has no `gathering`."""
        self._options = options
        self._context = context
        self._counting = None if options.keeps_everything else gathering
        self._ahead: Ahead | None = None
        self._introduced: set[AnySubject] = set()
        self._current: AnySubject | None = None
        self._is_judged = False
        self._parcel: str | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.stash[RUNNING] = self

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # An xdist worker does not know which items will be its own, and has no core to spare.
        is_worker = hasattr(session.config, "workerinput")
        if spare_cores() and not is_worker and self._options.settings.isolation != "none":
            items = (item for item in session.items if isinstance(item, CheckItem))
            self._ahead = Ahead(items, min(spare_cores() + 1, _MOST_THREADS))

    def pytest_sessionfinish(self) -> None:
        if self._ahead:
            self._ahead.stop()
        self._context.close()

    def run(self, item: CheckItem) -> None:
        __tracebackhide__ = True
        if self._current is not item.subject:
            if self._current:
                self._current.release()
            self._current = item.subject
        results = self._ahead.take(item) if self._ahead else None
        if results is None:
            results = item.subject.judge(None if item.slot is None else [item.slot])
        self._conclude(item, self._deliver(item, results))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if self._is_judged and isinstance(item, CheckItem):
            if self._parcel:
                report.failuremap = self._parcel
            self._is_judged, self._parcel = False, None
            if report.skipped and hasattr(report, "wasxfail"):
                report.longrepr = report.wasxfail
            elif report.skipped:  # point at the contract, not at this file
                report.longrepr = (str(item.path), item.subject.heading.line, report.longrepr[2])
        return report

    def _deliver(self, item: CheckItem, results: dict[Slot, Result]) -> dict[Slot, Result]:
        """Returns the results, or failures in their place if they could not have travelled."""
        self._is_judged = True
        if self._counting and not any(result.tally for result in results.values()):
            kept = results
            if self._options.keeps_verdicts:  # to the end of the run, so without their details
                kept = {slot: Result(**_brief(result)) for slot, result in results.items()}
            self._counting.take(_heading_of(item, item.subject.heading, results), kept)
            return results
        try:
            self._parcel = self._pack(item, results)
        except (TypeError, ValueError) as error:
            results = dict.fromkeys(results, harness_error(f"a result is not JSON data: {error}"))
            self._parcel = self._pack(item, results)
        return results

    def _pack(self, item: CheckItem, results: Mapping[Slot, Result]) -> str:
        subject, whole = item.subject, self._options.keeps_everything
        parcel: dict[str, Any] = {
            "of": [subject.heading.path, subject.heading.id],
            "results": [[s, result_to_json(r) if whole else _brief(r)] for s, r in results.items()],
        }
        if item.slot is None or subject not in self._introduced:
            heading = subject.described() if whole else subject.heading
            parcel["heading"] = heading_to_json(_heading_of(item, heading, results))
        text = _encode(parcel)
        if item.slot:
            self._introduced.add(subject)
        return text

    def _conclude(self, item: CheckItem, results: Mapping[Slot, Result]) -> None:
        __tracebackhide__ = True
        debugging = item.config.option.usepdb
        # pytest opens no debugger for an xfail, and a draft is what one most wants to debug.
        failed = [
            (slot, result)
            for slot, result in results.items()
            if result.outcome == "failed" or (debugging and slot.standing and result.cause)
        ]
        if failed:
            cause = failed[0][1].cause
            failure = CheckFailed(self._failure_text(item, failed))
            raise failure.with_traceback(cause.__traceback__ if cause else None)
        for slot, result in results.items():
            # Raised only for a judged result, so unlike a marker it cannot swallow a bug of ours.
            if result.outcome == "xfailed" and (item.slot or slot.standing):
                raise pytest.xfail.Exception(one_line(result.message))
        if all(result.outcome == "skipped" for result in results.values()):
            pytest.skip(one_line(next(iter(results.values())).message))

    def _failure_text(self, item: CheckItem, failed: list[tuple[Slot, Result]]) -> str:
        heading = item.subject.heading
        rerun = [("rerun", self._rerun_command(item))] if heading.kind else []
        shown = failed[:_FAILURES_SHOWN]
        texts = [failure_text(heading, slot, result) for slot, result in shown[:-1]]
        slot, result = shown[-1]
        more = [("more", f"{len(failed) - len(shown)} other checks failed")] * (failed != shown)
        result = replace(result, details=[*result.details, *more, *rerun])
        return "\n".join([*texts, failure_text(heading, slot, result)])

    def _rerun_command(self, item: CheckItem) -> str:
        name = slug(item.subject.heading.id)
        given = item.config.getoption("failuremap_expect_pass") or ()
        marks = [f"--failuremap-expect-pass={m}" for m in given if m == "all" or slug(m) == name]
        path = self._context.show(item.path)
        node = "::".join([f"./{path}" if path[0] in "-@" else path, *item.nodeid.split("::")[1:]])
        return command("pytest", "--failuremap", *self._options.rerun_options, *marks, node)


def _heading_of(item: CheckItem, heading: Heading, results: Mapping[Slot, Result]) -> Heading:
    """A contract with a single item has its checks planned only as that runs."""
    return heading if item.slot else replace(heading, slots=tuple(results))


def _brief(result: Result) -> dict[str, Any]:
    """What the summary needs."""
    if result.outcome == "passed" and not result.tally:
        return {"outcome": "passed"}
    return {"outcome": result.outcome, "message": result.message, "tally": result.tally}
