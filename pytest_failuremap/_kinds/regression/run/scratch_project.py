"""Owns what all runs of one project share: the scratch folder, the copy and the child pytests."""

from __future__ import annotations

import errno
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

from pytest_failuremap._isolation.scratch_folder import ScratchFolder
from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell, PytestResults
from pytest_failuremap._kinds.regression.run.project_copy import ProjectCopy
from pytest_failuremap._kinds.regression.run.runner import ChildPytest, IsEnough

_USE_RELATIVE_PATHS = "Have it find its files from `__file__` or from the rootdir."


class ScratchProject:
    """Runs tests in a copy of the project. It starts nothing until it is asked to."""

    def __init__(self, root: Path, announce: Callable[[str], None]) -> None:
        """`announce` is told what the user should know at once."""
        self.root = root
        self._announce = announce
        self._cleanup = ExitStack()

    def close(self) -> None:
        self._cleanup.close()

    def run(
        self,
        request: RunRequest,
        variant: Variant,
        caps: Caps | None = None,
        is_enough: IsEnough | None = None,
    ) -> PytestResults:
        """Run tests in the copy, which is first made equal to the working tree with `variant`."""
        with _explaining_os_errors():
            return self._runner.run(request, variant, caps, is_enough)

    def complete_the_copy(self, run: PytestResults) -> bool:
        """Add to the copy any files that this run's failed tests lacked. True if it added some.

        It finds them by running those tests in the working tree, read-only. Raises CannotTell if a
        test passes only there and lacks no file, or if one tried to write outside the copy.
        """
        suspects = _might_lack_a_file(run)
        for node_id in suspects:
            path = run.tests[node_id].refused_write
            if path:
                problem = f"{node_id} tries to change {path}, outside the copy of the project"
                raise CannotTell(problem, _USE_RELATIVE_PATHS)
        with _explaining_os_errors():
            # Tests that write in the project are kept out of the working tree.
            if not suspects or self._copy.was_written_to():
                return False
            request = RunRequest(suspects, run.positions(suspects))
            in_place = self._in_place_runner.run(request, Variant(), Caps(run))
            passing = [node_id for node_id in suspects if _all_pass(in_place, node_id)]
            if passing and self._copy.add_files(in_place.read_elsewhere):
                self._runner.close()  # it may have cached that they are missing
                return True
        for node_id in passing:
            failure = run.tests[node_id].failure
            if failure:
                problem = f"{node_id} passes in the working tree, but not in a copy of it"
                raise CannotTell(f"{problem} ({failure.headline})", _USE_RELATIVE_PATHS)
        return False

    @cached_property
    def _scratch(self) -> Path:
        folder = ScratchFolder()
        self._cleanup.callback(folder.close)
        return folder.path

    @cached_property
    def _copy(self) -> ProjectCopy:
        return ProjectCopy(self.root, Path(tempfile.mkdtemp(dir=self._scratch)), self._announce)

    @cached_property
    def _runner(self) -> ChildPytest:
        return self._new_runner(in_place=False)

    @cached_property
    def _in_place_runner(self) -> ChildPytest:
        return self._new_runner(in_place=True)

    def _new_runner(self, *, in_place: bool) -> ChildPytest:
        runner = ChildPytest(self._copy, self._scratch, in_place=in_place)
        self._cleanup.callback(runner.close)
        return runner


def _might_lack_a_file(run: PytestResults) -> list[str]:
    """List the tests that failed, and if none passed, those that were skipped too."""
    has_a_pass = any(outcome.has_passed for outcome in run.tests.values())
    node_ids = []
    for node_id, outcome in run.tests.items():
        if outcome.is_failure or (outcome.status == "skipped" and not has_a_pass):
            node_ids.append(node_id)
    return node_ids


def _all_pass(run: PytestResults, selector: str) -> bool:
    """Whether the selector names a test in this run, and all that it names passed."""
    node_ids = run.named(selector)
    return bool(node_ids) and all(run.has_passed(node_id) for node_id in node_ids)


@contextmanager
def _explaining_os_errors() -> Iterator[None]:
    """Turn an OSError, such as that of a full disk, into CannotTell with a remedy."""
    try:
        yield
    except OSError as error:
        problem = f"the project cannot be copied to {tempfile.gettempdir()}: {error}"
        remedy = "Name another folder in TMPDIR."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "Make room there, or name another folder in TMPDIR."
        raise CannotTell(problem, remedy) from None
