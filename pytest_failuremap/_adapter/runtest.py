"""Runs an item: gets its results, turns them into pytest's outcome, and puts them on its report."""

from __future__ import annotations

import json
import os
from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any

import pytest

from .._isolation.runner import spare_cores
from .._model.check_id import CheckId
from .._model.failure_text import failure_text
from .._model.names import slug
from .._model.result import Result, harness_error, result_to_json
from .._model.text import command, one_line
from .._model.verdict import ContractInfo, info_to_json
from .._project.context import Context
from .nodes import RUNNING, CheckFailed, CheckItem
from .options import Options
from .planned_contract import Planned
from .prefetch import Prefetcher
from .results import ResultCollector

_MOST_THREADS = 8
_FAILURES_SHOWN = 10

# A report must hold only plain ASCII: anything else can kill an xdist worker and lose the result.
_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


class RunTestPlugin:
    def __init__(
        self, options: Options, context: Context, gathering: ResultCollector | None
    ) -> None:
        """An xdist worker has no `gathering`."""
        self._options = options
        self._context = context
        self._counting = None if options.keeps_everything else gathering
        self._process_id = os.getpid()
        self._ahead: Prefetcher | None = None
        self._introduced: set[Planned] = set()
        self._current: Planned | None = None
        self._is_judged = False
        self._parcel: str | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        session.config.stash[RUNNING] = self

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # An xdist worker does not know which items will be its own, and has no core to spare.
        is_worker = hasattr(session.config, "workerinput")
        # pytest-forked runs an item in a copy of this process, which has none of its threads.
        if session.config.getoption("forked", False) or any(map(_is_forked, session.items)):
            return
        if spare_cores() and not is_worker and self._options.settings.isolation != "none":
            items = (item for item in session.items if isinstance(item, CheckItem))
            self._ahead = Prefetcher(items, min(spare_cores() + 1, _MOST_THREADS))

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
            results = item.subject.judge(None if item.check_id is None else [item.check_id])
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
                report.longrepr = (str(item.path), item.subject.info.line, report.longrepr[2])
        return report

    def _deliver(self, item: CheckItem, results: dict[CheckId, Result]) -> dict[CheckId, Result]:
        """Returns the results, or failures in their place if they could not have travelled."""
        self._is_judged = True
        # From a forked copy of this process, only the report comes back.
        counts_here = os.getpid() == self._process_id
        has_tally = any(result.tally for result in results.values())
        if self._counting and counts_here and not has_tally:
            kept = results
            if self._options.keeps_verdicts:  # to the end of the run, so without their details
                kept = {check_id: Result(**_brief(result)) for check_id, result in results.items()}
            self._counting.take(_info_of(item, item.subject.info, results), kept)
            return results
        try:
            self._parcel = self._pack(item, results)
        except (TypeError, ValueError) as error:
            results = dict.fromkeys(results, harness_error(f"a result is not JSON data: {error}"))
            self._parcel = self._pack(item, results)
        return results

    def _pack(self, item: CheckItem, results: Mapping[CheckId, Result]) -> str:
        subject, whole = item.subject, self._options.keeps_everything
        parcel: dict[str, Any] = {
            "of": [subject.info.path, subject.info.id],
            "results": [[s, result_to_json(r) if whole else _brief(r)] for s, r in results.items()],
        }
        if item.check_id is None or subject not in self._introduced:
            info = subject.described() if whole else subject.info
            parcel["info"] = info_to_json(_info_of(item, info, results))
        text = _encode(parcel)
        if item.check_id:
            self._introduced.add(subject)
        return text

    def _conclude(self, item: CheckItem, results: Mapping[CheckId, Result]) -> None:
        __tracebackhide__ = True
        debugging = item.config.option.usepdb
        # pytest opens no debugger for an xfail, and a draft is what one most wants to debug.
        failed = [
            (check_id, result)
            for check_id, result in results.items()
            if result.outcome == "failed" or (debugging and check_id.standing and result.cause)
        ]
        if failed:
            cause = failed[0][1].cause
            failure = CheckFailed(self._failure_text(item, failed))
            raise failure.with_traceback(cause.__traceback__ if cause else None)
        for check_id, result in results.items():
            # Raised only for a judged result, so unlike a marker it cannot swallow a bug of ours.
            if result.outcome == "xfailed" and (item.check_id or check_id.standing):
                raise pytest.xfail.Exception(one_line(result.message))
        if all(result.outcome == "skipped" for result in results.values()):
            pytest.skip(one_line(next(iter(results.values())).message))

    def _failure_text(self, item: CheckItem, failed: list[tuple[CheckId, Result]]) -> str:
        info = item.subject.info
        rerun = [("rerun", self._rerun_command(item))] if info.kind else []
        shown = failed[:_FAILURES_SHOWN]
        texts = [failure_text(info, check_id, result) for check_id, result in shown[:-1]]
        check_id, result = shown[-1]
        more = [("more", f"{len(failed) - len(shown)} other checks failed")] * (failed != shown)
        result = replace(result, details=[*result.details, *more, *rerun])
        return "\n".join([*texts, failure_text(info, check_id, result)])

    def _rerun_command(self, item: CheckItem) -> str:
        name = slug(item.subject.info.id)
        given = item.config.getoption("failuremap_expect_pass") or ()
        marks = [f"--failuremap-expect-pass={m}" for m in given if m == "all" or slug(m) == name]
        path = self._context.show(item.path)
        node = "::".join([f"./{path}" if path[0] in "-@" else path, *item.nodeid.split("::")[1:]])
        return command("pytest", "--failuremap", *self._options.rerun_options, *marks, node)


def _is_forked(item: pytest.Item) -> bool:
    return isinstance(item, CheckItem) and item.get_closest_marker("forked") is not None


def _info_of(
    item: CheckItem, info: ContractInfo, results: Mapping[CheckId, Result]
) -> ContractInfo:
    """A contract with a single item has its checks planned only as that runs."""
    return info if item.check_id else replace(info, check_ids=tuple(results))


def _brief(result: Result) -> dict[str, Any]:
    """Keep only what the summary and the gate need of a result."""
    needed = ("outcome", "tally", "caught", "warning", "reads")
    brief = {name: getattr(result, name) for name in needed}
    if result.outcome != "passed" or result.caught:
        brief["message"] = result.message
    return {name: value for name, value in brief.items() if value}
