"""Writes to a server and reads from it, without ever waiting for one that has been stopped."""

from __future__ import annotations

import io
import os
import select
import subprocess
import sys

_CHUNK = 1 << 16
_MILLISECONDS_BETWEEN_LOOKS = 500
# One look is not enough: a whole tree of processes that was paused goes on one by one.
_LOOKS_WHILE_STOPPED = 4


class ServerSuspended(Exception):
    """A signal has stopped the server, and nothing has let it go on."""


class ServerPipes:
    """The stdin and stdout of a process that was started with `bufsize=0`.

    They have no buffers, and so no locks: one thread can close them while another waits on them.
    After that, and when the server has gone, each method raises OSError, ValueError or EOFError.
    """

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert isinstance(process.stdin, io.FileIO)
        assert isinstance(process.stdout, io.FileIO)
        self._pid = process.pid
        self._requests, self._answers = process.stdin, process.stdout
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
        while unsent := unsent[self._requests.write(unsent) or 0 :]:
            self._wait_for(self._requests)

    def read_line(self) -> bytes:
        while b"\n" not in self._unread:
            self._unread += self._read_some()
        line, _, self._unread = self._unread.partition(b"\n")
        return line

    def read(self, size: int) -> bytes:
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
        while True:
            self._wait_for(self._answers)
            chunk = self._answers.read(_CHUNK)
            if chunk == b"":
                raise EOFError
            if chunk is not None:
                return chunk

    def _wait_for(self, pipe: io.FileIO) -> None:
        if sys.platform == "win32":  # its pipes block, and it has no signal that stops a process
            return
        looks = 0
        while looks < _LOOKS_WHILE_STOPPED:
            poller = select.poll()
            poller.register(pipe, select.POLLOUT if pipe is self._requests else select.POLLIN)
            if poller.poll(_MILLISECONDS_BETWEEN_LOOKS):
                return
            looks = looks + 1 if _is_suspended(self._pid) else 0
        raise ServerSuspended


def _is_suspended(pid: int) -> bool:
    if not hasattr(os, "waitid"):  # macOS, before Python 3.13
        return False
    return os.waitid(os.P_PID, pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None
