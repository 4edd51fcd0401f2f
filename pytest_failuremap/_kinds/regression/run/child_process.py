"""Starts and ends the child pytest.

It runs under a *keeper* (`child/keeper.py`), which ends it if we die. To start runs quickly, it
waits and forks at two points: as the *server*, before any `conftest.py` loads, and as a *session*,
just before collection. `regression/child/server.py` does that.
"""

from __future__ import annotations

import json
import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_failuremap._isolation.child import launch
from pytest_failuremap._isolation.levels import START_METHOD_VARIABLE
from pytest_failuremap._kinds.regression import child
from pytest_failuremap._kinds.regression.child.forking import LEAVE, RUN
from pytest_failuremap._kinds.regression.diffs.files import Files

from .child.write_guard import can_refuse_writes
from .preloaded import Preloaded
from .project_copy import ProjectCopy

if TYPE_CHECKING:
    from pytest_failuremap._kinds.regression.child.startup import StartupSettings

    from .child.keeper import KeeperOrder

# The child gets no environment variable that starts with one of these.
_UNSET_PREFIXES = (
    # Bytecode is kept beside the copy's sources, where we can delete it when a diff changes them.
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONPYCACHEPREFIX",
    "PYTEST_CURRENT_TEST",
    # These would have the child add to the parent's coverage data, in the working tree.
    "COV_CORE_",
    "COVERAGE_PROCESS_",
    # git sets these for its hooks. They would lead a test's git to the user's repository.
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_WORK_TREE",
)


class ChildSetup:
    """Writes the files, and makes the environment, with which a child pytest starts."""

    def __init__(self, copy: ProjectCopy, folder: Path, *, in_place: bool) -> None:
        """Tests run in the copy, or with `in_place` in the working tree, which is read-only."""
        self.rootdir = copy.root if in_place else copy.path
        self.folder = folder
        self.request = folder / "request.json"
        self.journal = folder / "journal"
        self.output = folder / "output"
        # A name of its own, in case the tests themselves run failuremap.
        self.package = f"_failuremap_child_{os.urandom(4).hex()}"

        startup = folder / "startup"
        shutil.copytree(Path(child.__file__).parent, startup / self.package)
        protected = [str(copy.top), *sorted(copy.read_only)]
        temporary = Path(tempfile.gettempdir()).resolve()
        self.writable = [str(temporary)] if copy.top in temporary.parents else []
        """The temporary folder, if it lies in the checkout, which is otherwise protected."""
        settings: StartupSettings = {
            "root": str(copy.root),
            "copy": str(self.rootdir),
            "environments": sorted(copy.environments),
            "protected": protected,
            "writable": self.writable,
            "journal_path": str(self.journal),
        }
        source = f"from {self.package}.startup import start\nstart({settings!a})\n"
        (startup / "sitecustomize.py").write_text(source, encoding="ascii")
        self.environment = _environment(startup, self.rootdir)

        self.read_only: list[str] = []
        """The paths for Linux to make read-only, if tests run in the tree or have links to it."""
        if (in_place or copy.links) and can_refuse_writes():
            self.read_only = protected
            # The usual temporary folder may lie above the checkout, where nothing can be made.
            (folder / "temporary").mkdir()
            self.environment["TMPDIR"] = str(folder / "temporary")


def _environment(startup: Path, rootdir: Path) -> dict[str, str]:
    """Return the child's environment: ours, with the `startup` folder first on `PYTHONPATH`."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_UNSET_PREFIXES)
    }
    python_path = [str(startup)]
    for entry in environment.get("PYTHONPATH", "").split(os.pathsep):
        if entry:
            python_path.append(os.path.abspath(entry))
    environment["PYTHONPATH"] = os.pathsep.join(python_path)
    environment["PWD"] = str(rootdir)
    environment["GIT_OPTIONAL_LOCKS"] = "0"  # or a test's `git status` could rewrite the index
    # No run may differ from another in the order of its sets, not even a year later.
    if environment.get("PYTHONHASHSEED", "random") == "random":
        environment["PYTHONHASHSEED"] = "0"
    return environment


class ChildProcess:
    """A child pytest under its keeper. Where it can fork, it serves one request after another."""

    def __init__(self, setup: ChildSetup) -> None:
        self.server: Preloaded | None = None
        """What it loaded before the first `conftest.py`."""
        self.session: Preloaded | None = None
        """What it loaded from then until collection, if a session is waiting there."""
        self.conftests: frozenset[str] = frozenset()
        """The conftests and folders of the run that started the session. Another must match."""
        self._socket: socket.socket | None = None
        command = [sys.executable, "-m", f"{setup.package}.server", str(setup.folder)]
        if sys.platform == "linux" and os.environ.get(START_METHOD_VARIABLE) != "spawn":
            self._socket, childs_end = socket.socketpair()
            with childs_end:
                descriptor = childs_end.fileno()
                self._keeper = _start_keeper(setup, [*command, str(descriptor)], [descriptor])
        else:
            self._keeper = _start_keeper(setup, command, descriptors=[])

    def can_serve(self, files: Files) -> bool:
        """Whether it is waiting for another request, and has loaded nothing that these change."""
        is_waiting = self._socket is not None and self._keeper.poll() is None
        return is_waiting and self.server is not None and self.server.suits(files)

    def has_session_for(self, files: Files, conftests: frozenset[str]) -> bool:
        """Whether a waiting session can serve this run.

        It must have started with these conftests, and have read no file that `files` would make
        different.
        """
        if not (self.session and self.can_serve(files)):
            return False
        return conftests == self.conftests and self.session.suits(files)

    def start_run(self) -> None:
        """Have it carry out the request that is in the set-up's folder."""
        if self._socket:
            with suppress(OSError):  # it has ended, and `wait` will say how
                self._socket.sendall(RUN)

    def end_session(self) -> None:
        """Have the next run start from the server again."""
        if self._socket and self.session:
            self.session = None
            with suppress(OSError):
                self._socket.sendall(LEAVE)
                if self._socket.recv(1):
                    return
            self._keeper.wait()  # the session had died, so the server took the order

    def wait(self, seconds: float) -> int | None:
        """Wait for the run to end, and return its exit code. None if it is still going.

        The code is 128 + N for signal N.
        """
        if self._socket is None:
            try:
                return self._keeper.wait(seconds)
            except subprocess.TimeoutExpired:
                return None
        poller = select.poll()
        poller.register(self._socket, select.POLLIN)
        if not poller.poll(seconds * 1000):
            return None
        with suppress(ConnectionError):
            answer = self._socket.recv(1)
            if answer:
                return answer[0]
        return self._keeper.wait()

    def close(self) -> None:
        """End it, and every process that its tests started."""
        self.session = None
        if self._keeper.stdin and not self._keeper.stdin.closed:
            self._keeper.communicate(b"!")
        if self._socket:
            self._socket.close()


def _start_keeper(
    setup: ChildSetup, command: list[str], descriptors: list[int]
) -> subprocess.Popen[bytes]:
    """Start a keeper that runs the command, and hands it these open descriptors."""
    keeper = [sys.executable, "-I", "-S", "-B", launch.__file__, f"{__package__}.child.keeper"]
    order: KeeperOrder = {
        "descriptors": descriptors,
        "read_only": setup.read_only,
        "writable": setup.writable,
    }
    with setup.output.open("ab") as output:
        return subprocess.Popen(
            [*keeper, json.dumps(order), *command],
            cwd=setup.rootdir,
            env=setup.environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            pass_fds=descriptors,
            start_new_session=True,  # so that it survives a kill of our whole group, to clean up
        )
