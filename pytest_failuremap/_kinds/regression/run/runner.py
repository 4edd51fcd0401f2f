"""Carries out one run of the selected tests, on the project with some of its files changed."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.child.selectors import path_of
from pytest_failuremap._kinds.regression.diffs.files import Files, Variant

from .caps import Caps
from .child_process import ChildProcess, ChildSetup
from .outcomes import ABRUPT_ENDS, Failure, Outcome, PytestResults
from .preloaded import Preloaded
from .project_copy import ProjectCopy
from .transcript import Transcript

_POLL_SECONDS = 0.05
_OUTPUT_BYTES_SHOWN = 1500

IsEnough = Callable[[str, Failure], bool]
"""Given a test that ended the process and its failure, says that the rest need not be run."""


class _AbruptEnd(NamedTuple):
    """A test that ended the child process, by a hang, a crash or a lack of memory."""

    node_id: str
    failure: Failure


class ChildPytest:
    """Runs tests in the copy, one child at a time. With `in_place`, in the tree, read-only."""

    def __init__(self, copy: ProjectCopy, scratch: Path, *, in_place: bool = False) -> None:
        self._copy = None if in_place else copy
        """None if the tests run in the working tree."""
        self._scratch = scratch
        folder = scratch / ("run-in-place" if in_place else "run")
        self._setup = ChildSetup(copy, folder, in_place=in_place)
        self._processes: dict[str, ChildProcess] = {}
        """The "first" child pytest, and the "second" if `_process_for` has needed one."""

    def close(self) -> None:
        """End the child pytests. The next run starts a new one."""
        while self._processes:
            _, process = self._processes.popitem()
            process.close()

    def run(
        self,
        request: RunRequest,
        variant: Variant,
        caps: Caps | None,
        is_enough: IsEnough | None = None,
    ) -> PytestResults:
        """Run the requested tests with the variant's changes, within these limits if any.

        If a test ends the process, another process runs the rest, unless that failure `is_enough`.
        """
        request = replace(request, memory=caps.memory if caps else None)
        results = self._run_once(request, variant, caps)
        if _has_passed_over_a_file(request, results):
            request = replace(request, collect_any_file=True)
            results = self._run_once(request, variant, caps)

        abrupt_end = _find_abrupt_end(results.tests)
        while abrupt_end and not request.stops_at_failure:
            done = [node for node, outcome in results.tests.items() if outcome.status != "not-run"]
            if len(done) == len(results.tests):
                break
            if is_enough and is_enough(abrupt_end.node_id, abrupt_end.failure):
                break
            positions = {**request.positions, **results.positions(results.tests)}
            left_out = [*request.leave_out, *done]
            for_the_rest = replace(request, positions=positions, leave_out=left_out)
            rest = self._run_once(for_the_rest, variant, caps)
            new = {node: outcome for node, outcome in rest.tests.items() if node not in left_out}
            results = replace(
                results,
                tests={**results.tests, **new},
                read=results.read | rest.read,
                read_elsewhere=results.read_elsewhere | rest.read_elsewhere,
            )
            abrupt_end = _find_abrupt_end(new)
        return results

    def _run_once(self, request: RunRequest, variant: Variant, caps: Caps | None) -> PytestResults:
        """Put the variant into the copy, and have one child process carry out the request."""
        if self._copy:
            self._copy.apply(variant)
        paths = {path_of(selector) for selector in request.selectors}
        existing = {path for path in paths if (self._setup.rootdir / path).exists()}
        if paths and not existing:
            return PytestResults()
        selectors = [selector for selector in request.selectors if path_of(selector) in existing]
        self._write_request(replace(request, selectors=selectors))

        conftests = self._conftests_above(existing)
        process = self._process_for(variant.files, conftests)
        loaded_before = [process.server, process.session]
        try:
            transcript = self._follow(process, caps)
        except BaseException:
            process.close()
            raise
        if transcript.server:
            process.server = Preloaded(transcript.server, variant.files)
        if transcript.session:
            process.session = Preloaded(transcript.session, variant.files)
            process.conftests = conftests
        if self._copy and self._copy.copy_links_to(transcript.refused):
            # A test could not write to a folder that was only linked. Now that is a copy.
            self.close()
            return self._run_once(request, variant, caps)

        results = transcript.result(selectors)
        for preloaded in loaded_before:
            if preloaded:
                results = preloaded.added_to(results)
        return results

    def _write_request(self, request: RunRequest) -> None:
        """Leave the request where the child reads it, and empty the files that the child writes."""
        self._setup.request.write_text(json.dumps(vars(request)), encoding="utf-8")
        self._setup.journal.write_bytes(b"")
        self._setup.output.write_bytes(b"")

    def _process_for(self, files: Files, conftests: frozenset[str]) -> ChildProcess:
        """Return a child pytest that has loaded nothing which these changes would make different.

        If the first child's waiting session does not suit a run with changes, a second child takes
        that run. The first then keeps its session for the control runs, on the fixed side.
        """
        role = "first"
        first = self._processes.get("first")
        if files and first and first.session and not first.has_session_for(files, conftests):
            role = "second"

        process = self._processes.get(role)
        if process:
            if not process.has_session_for(files, conftests):
                process.end_session()
            if process.can_serve(files):
                return process
            process.close()
        self._processes[role] = ChildProcess(self._setup)
        return self._processes[role]

    def _conftests_above(self, paths: Collection[str]) -> frozenset[str]:
        """Return the conftests above these paths, and those of the paths that are folders.

        Two runs for which this is the same load the same conftests at their start.
        """
        rootdir = self._setup.rootdir
        names = set()
        for name in paths or ["."]:
            path = Path(name)
            if (rootdir / path).is_dir():
                names.add(str(path))
            for folder in path.parents:
                conftest = folder / "conftest.py"
                if (rootdir / conftest).exists():
                    names.add(str(conftest))
        return frozenset(names)

    def _follow(self, process: ChildProcess, caps: Caps | None) -> Transcript:
        """Start the run, and read its journal until it ends or is ended for taking too long."""
        transcript = Transcript(self._setup.rootdir, self._scratch)
        process.start_run()
        with self._setup.journal.open("rb", buffering=0) as journal:
            while True:
                code = process.wait(_POLL_SECONDS)
                transcript.take(journal.readall())
                if code is not None:
                    transcript.end(self._crash(code))
                    return transcript
                limit = transcript.exceeded_limit(caps)
                if limit:
                    process.close()
                    transcript.end(Failure("timeout", f"still running after {limit:.0f} s"))
                    return transcript

    def _crash(self, code: int) -> Failure:
        """Make the failure for whatever the process had not finished when it exited with `code`."""
        with self._setup.output.open("rb") as output:
            output.seek(max(0, self._setup.output.stat().st_size - _OUTPUT_BYTES_SHOWN))
            text = output.read().decode(errors="replace")
        text = text.replace(f"{self._setup.rootdir}{os.sep}", "").strip()
        how = f"signal {code - 128}" if code > 128 else f"exit code {code}"
        return Failure("crash", f"pytest ended with {how}", text=text)


def _has_passed_over_a_file(request: RunRequest, run: PytestResults) -> bool:
    """Whether pytest never looked into a selected file, such as a doctest's `README.txt`.

    A file that is no test module is first sought through its folder, but pytest may collect it only
    if it is named. The caller then runs again with `collect_any_file`.
    """
    if request.collect_only or request.leave_out or run.load_errors:
        return False
    paths = {path_of(selector) for selector in request.selectors}
    for path in run.missing(paths):
        looks_like_a_file = "." in os.path.basename(path)
        if looks_like_a_file and path not in run.read:
            return True
    return False


def _find_abrupt_end(tests: Mapping[str, Outcome]) -> _AbruptEnd | None:
    """Return the test that ended the process, with its failure. None if no test did."""
    for node_id, outcome in tests.items():
        failure = outcome.failure
        if failure and failure.word in ABRUPT_ENDS and outcome.status != "not-loaded":
            return _AbruptEnd(node_id, failure)
    return None
