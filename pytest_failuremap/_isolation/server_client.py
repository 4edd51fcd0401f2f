"""Our end of one fork server, and of its companion if it has one."""

from __future__ import annotations

import io
import json
import os
import select
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pytest_failuremap._model.errors import HarnessError

from .child.messages import RunnerSettings, ServerSettings
from .companion import Companion, CompanionProcess
from .job import Answer, last_line
from .processes import LAUNCH, new_folder_name, wait_and_clear

_CHUNK = 1 << 16
_MILLISECONDS_BETWEEN_LOOKS = 500
# One look is not enough: a whole tree of processes that was paused goes on one by one.
_LOOKS_WHILE_STOPPED = 4


class Server:
    """A running `child/server.py`. One thread at a time may use it, and any thread may `stop`."""

    def __init__(
        self,
        settings: RunnerSettings,
        environment: Mapping[str, str],
        companion: Companion | None = None,
    ) -> None:
        self._stopping = threading.Lock()
        self._folder = new_folder_name()
        self._companion: CompanionProcess | None = None
        config: ServerSettings = {
            **settings,
            "base": self._folder,
            "client": os.getpid(),
            "launch": LAUNCH,
            "companion": None,
            "companion_pid": None,
        }
        try:
            lent_descriptors = []
            if companion:
                self._companion = CompanionProcess(companion, environment)
                socket = self._companion.socket.fileno()
                config["companion"] = socket
                config["companion_pid"] = self._companion.process.pid
                lent_descriptors.append(socket)
            # In a session of its own, Ctrl-C misses it and it lives to clean up after us.
            self._process = subprocess.Popen(
                [*LAUNCH, f"{__package__}.child.server", json.dumps(config)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                start_new_session=True,
                pass_fds=lent_descriptors,
            )
        except OSError as error:
            if self._companion:
                self._companion.stop()
            raise HarnessError(f"the fork server did not start: {error}") from None
        self._pipes = _ServerPipes(self._process)
        if self._companion:
            self._companion.configure(config)

    @property
    def is_sound(self) -> bool:
        """Whether it can take another job, which it cannot once its companion has died."""
        return self._companion is None or self._companion.process.poll() is None

    def send(self, request: bytes) -> None:
        with self._explaining_faults():
            self._pipes.write(request)

    def receive(self) -> list[Answer]:
        """Wait for the next job's answer, and take with it those that were sent together."""
        with self._explaining_faults():
            answers = [self._read_answer()]
            while self._pipes.has_unread:
                answers.append(self._read_answer())
            return answers

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        """Turn a failure of the pipes into a HarnessError that says why, and end the server."""
        try:
            yield
        except _ServerSuspended:
            self.stop()
            raise HarnessError("the fork server was stopped from outside. Run it again.") from None
        except (OSError, ValueError, EOFError):
            raise HarnessError(f"the fork server stopped: {self.stop()}") from None

    def ask_to_stop(self) -> None:
        """Close its pipes, at which it ends its child and leaves. `stop` waits for that."""
        self._pipes.close()

    def stop(self) -> str:
        """End the server, and return the last line that it printed."""
        errors = self._process.stderr
        assert errors is not None
        with self._stopping:
            if errors.closed:
                return "the run has been stopped"
            self.ask_to_stop()
            wait_and_clear(self._process, self._folder)
            with errors:
                printed = errors.read()
            if self._companion:
                self._companion.stop()
            return last_line(printed) or f"exit code {self._process.returncode}"

    def _read_answer(self) -> Answer:
        code, stopped, has_sent_signal, sent_size, output_size = json.loads(self._pipes.read_line())
        sent = self._pipes.read(sent_size)
        output = self._pipes.read(output_size)
        return Answer(code, stopped, has_sent_signal, sent, output)


class _ServerSuspended(Exception):
    """A signal has stopped the server, and nothing has let it go on."""


class _ServerPipes:
    """Writes to a server and reads from it, without ever waiting for one that has been stopped.

    The server must have been started with `bufsize=0`. Its pipes then have no buffers, and so no
    locks: one thread can close them while another waits on them. After that, and when the server
    has gone, each method raises OSError, ValueError or EOFError.
    """

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert isinstance(process.stdin, io.FileIO)
        assert isinstance(process.stdout, io.FileIO)
        self._pid = process.pid
        self._requests = process.stdin
        self._answers = process.stdout
        self._unread = b""
        if sys.platform != "win32":
            os.set_blocking(self._requests.fileno(), False)
            os.set_blocking(self._answers.fileno(), False)

    @property
    def has_unread(self) -> bool:
        """Whether more came with what was last read."""
        return bool(self._unread)

    def write(self, data: bytes) -> None:
        unsent = memoryview(data)
        while unsent:
            written = self._requests.write(unsent) or 0  # None if the pipe is full
            unsent = unsent[written:]
            if unsent:
                self._wait_for(self._requests)

    def read_line(self) -> bytes:
        while b"\n" not in self._unread:
            self._unread += self._read_some()
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def read(self, size: int) -> bytes:
        """Read exactly `size` bytes."""
        block = io.BytesIO()  # which gives up its bytes without copying them
        while block.tell() + len(self._unread) < size:
            block.write(self._unread)
            self._unread = self._read_some()
        missing = size - block.tell()
        block.write(self._unread[:missing])
        self._unread = self._unread[missing:]
        return block.getvalue()

    def close(self) -> None:
        self._requests.close()
        self._answers.close()

    def _read_some(self) -> bytes:
        """Wait for at least one byte, and return all that has come."""
        while True:
            self._wait_for(self._answers)
            chunk = self._answers.read(_CHUNK)
            if chunk == b"":
                raise EOFError
            if chunk is not None:
                return chunk

    def _wait_for(self, pipe: io.FileIO) -> None:
        """Wait until a pipe is ready. Raises _ServerSuspended if the server stays stopped."""
        if sys.platform == "win32":  # its pipes block, and it has no signal that stops a process
            return
        event = select.POLLOUT if pipe is self._requests else select.POLLIN
        looks_while_stopped = 0
        while looks_while_stopped < _LOOKS_WHILE_STOPPED:
            poller = select.poll()
            poller.register(pipe, event)  # raises if another thread has closed it meanwhile
            if poller.poll(_MILLISECONDS_BETWEEN_LOOKS):
                return
            if _is_suspended(self._pid):
                looks_while_stopped += 1
            else:
                looks_while_stopped = 0
        raise _ServerSuspended


def _is_suspended(pid: int) -> bool:
    """Whether a signal has stopped this child of ours."""
    if not hasattr(os, "waitid"):  # macOS, before Python 3.13
        return False
    return os.waitid(os.P_PID, pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None
