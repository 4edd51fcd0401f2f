"""Carries out one run of the selected tests, on the project with some of its files changed."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.child.selectors import path_of
from pytest_failuremap._kinds.regression.diffs.files import Files, Variant

from .caps import Caps
from .child_process import ChildProcess, ChildSetup
from .outcomes import ABRUPT_ENDS, Failure, PytestResults
from .preloaded import Preloaded
from .project_copy import ProjectCopy
from .transcript import Transcript

_POLL_SECONDS = 0.05
_OUTPUT_BYTES_SHOWN = 1500


class ChildPytest:
    """Runs tests in the copy, one child at a time. With `in_place`, in the tree, read-only."""

    def __init__(self, copy: ProjectCopy, scratch: Path, *, in_place: bool = False) -> None:
        self._copy = None if in_place else copy
        self._scratch = scratch
        folder = scratch / ("run-in-place" if in_place else "run")
        self._setup = ChildSetup(copy, folder, in_place=in_place)
        self._processes: dict[str, ChildProcess] = {}

    def close(self) -> None:
        while self._processes:
            self._processes.popitem()[1].close()

    def run(
        self,
        request: RunRequest,
        variant: Variant,
        caps: Caps | None,
        is_enough: Callable[[str, Failure], bool] | None = None,
    ) -> PytestResults:
        """If a test ends the process, another runs the rest, unless that failure `is_enough`."""
        request = replace(request, memory=caps.memory if caps else None)
        whole = latest = self._run_once(request, variant, caps)
        if _has_passed_over_a_file(request, whole):
            request = replace(request, names_files=True)
            whole = latest = self._run_once(request, variant, caps)
        while ended := _abrupt_end(latest):
            done = [node for node, outcome in whole.tests.items() if outcome.status != "not-run"]
            if len(done) == len(whole.tests) or request.stops_at_failure:
                break
            if is_enough and is_enough(*ended):
                break
            positions = {**request.positions, **whole.positions(whole.tests)}
            rest = replace(request, positions=positions, leave_out=[*request.leave_out, *done])
            latest = self._run_once(rest, variant, caps)
            new = {node: each for node, each in latest.tests.items() if node not in rest.leave_out}
            latest = replace(latest, tests=new)
            whole = replace(
                whole,
                tests={**whole.tests, **new},
                read=whole.read | latest.read,
                read_elsewhere=whole.read_elsewhere | latest.read_elsewhere,
            )
        return whole

    def _run_once(self, request: RunRequest, variant: Variant, caps: Caps | None) -> PytestResults:
        if self._copy:
            self._copy.apply(variant)
        paths = set(map(path_of, request.selectors))
        existing = {path for path in paths if (self._setup.rootdir / path).exists()}
        if paths and not existing:
            return PytestResults()
        present = [selector for selector in request.selectors if path_of(selector) in existing]
        fields = {**vars(request), "selectors": present}
        self._setup.request.write_text(json.dumps(fields), encoding="utf-8")
        self._setup.journal.write_bytes(b"")
        self._setup.output.write_bytes(b"")

        files = variant.files
        conftests = self._conftests_above(existing)
        process = self._process_for(files, conftests)
        preloaded = list(filter(None, [process.server, process.session]))
        try:
            transcript = self._follow(process, caps)
        except BaseException:
            process.close()
            raise
        if transcript.server:
            process.server = Preloaded(transcript.server, files)
        if transcript.session:
            process.session, process.conftests = Preloaded(transcript.session, files), conftests
        if self._copy and self._copy.copy_links_to(transcript.refused):
            self.close()
            return self._run_once(request, variant, caps)
        run = transcript.result(present)
        for earlier in preloaded:
            run = earlier.added_to(run)
        return run

    def _process_for(self, files: Files, conftests: frozenset[str]) -> ChildProcess:
        """A child pytest that has loaded nothing which these changes would make different.

        Changes to what conftests load get a second one, so that the first can keep its session
        for the control runs.
        """
        first = self._processes.get("first")
        needs_second = bool(files) and not (first and first.has_session_for(files, conftests))
        role = "second" if needs_second and first and first.session else "first"
        process = self._processes.get(role)
        if process and not process.has_session_for(files, conftests):
            process.end_session()
        if not (process and process.can_serve(files)):
            if process:
                process.close()
            process = self._processes[role] = ChildProcess(self._setup)
        return process

    def _conftests_above(self, paths: Collection[str]) -> frozenset[str]:
        """Tells apart the runs for which pytest loads different conftests at its start."""
        found = set()
        for path in map(Path, paths or ["."]):
            if (self._setup.rootdir / path).is_dir():
                found.add(str(path))
            candidates = (folder / "conftest.py" for folder in path.parents)
            found.update(str(each) for each in candidates if (self._setup.rootdir / each).exists())
        return frozenset(found)

    def _follow(self, process: ChildProcess, caps: Caps | None) -> Transcript:
        """Read the journal until the run ends, or has to be ended."""
        transcript = Transcript(self._setup.rootdir, self._scratch)
        process.start_run()
        with self._setup.journal.open("rb", buffering=0) as journal:
            while True:
                code = process.wait(_POLL_SECONDS)
                transcript.take(journal.readall())
                if code is not None:
                    transcript.end(self._crash(code))
                    return transcript
                if limit := transcript.exceeded_limit(caps):
                    process.close()
                    transcript.end(Failure("timeout", f"still running after {limit:.0f} s"))
                    return transcript

    def _crash(self, code: int) -> Failure:
        """The failure to report if the process ended before its tests did."""
        with self._setup.output.open("rb") as output:
            output.seek(max(0, self._setup.output.stat().st_size - _OUTPUT_BYTES_SHOWN))
            text = output.read().decode(errors="replace")
        text = text.replace(f"{self._setup.rootdir}{os.sep}", "").strip()
        how = f"signal {code - 128}" if code > 128 else f"exit code {code}"
        return Failure("crash", f"pytest ended with {how}", text=text)


def _has_passed_over_a_file(request: RunRequest, run: PytestResults) -> bool:
    """Whether pytest found nothing in a selected file, which it may collect only if named."""
    if request.collect_only or request.leave_out or run.load_errors:
        return False
    paths = run.missing(set(map(path_of, request.selectors)))
    return any(path not in run.read and "." in os.path.basename(path) for path in paths)


def _abrupt_end(run: PytestResults) -> tuple[str, Failure] | None:
    """The test that ended the process and its failure, if one did."""
    for node_id, outcome in run.tests.items():
        failure = outcome.failure
        if failure and failure.word in ABRUPT_ENDS and outcome.status != "not-loaded":
            return node_id, failure
    return None
