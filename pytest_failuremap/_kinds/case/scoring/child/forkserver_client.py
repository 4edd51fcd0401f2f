"""The two ways that the checks process gets a fresh process for a repair."""

import _socket
import json
import os
import sys
from contextlib import suppress
from typing import Any, Protocol

from ....._isolation.child.companion_socket import COMPANION_DESCRIPTOR
from .orders import END, NEXT


class ProcessSource(Protocol):
    """Gives out fresh processes, one at a time."""

    def order(self) -> None:
        """End the last process, and have a new one on its way."""

    def take(self) -> tuple[int, int]:
        """Descriptors for writing to and reading from the process that was ordered."""

    def end(self) -> int:
        """End the process, and give its exit code."""


def process_source(spawn: dict[str, Any] | None) -> ProcessSource:
    """The fork server, unless there are settings for spawning."""
    return SpawnedProcess(spawn) if spawn else ForkedProcesses()


class ForkedProcesses:
    """Asks the repair fork server, on the socket that this job was lent."""

    def __init__(self) -> None:
        self._server = _socket.socket(fileno=COMPANION_DESCRIPTOR)
        self._line: int | None = None
        self._is_ordered = False

    def order(self) -> None:
        if not self._is_ordered:
            self._is_ordered = True
            with suppress(OSError):  # `take` will find that the fork server has gone
                self._server.send(NEXT)

    def take(self) -> tuple[int, int]:
        self._is_ordered = False
        rights = self._server.recvmsg(1, _socket.CMSG_LEN(4))[1]
        if self._line is not None:
            os.close(self._line)
        if not rights:
            raise EOFError
        self._line = int.from_bytes(rights[0][2], sys.byteorder)
        return self._line, self._line

    def end(self) -> int:
        try:
            self._server.send(END)
            return int(self._server.recv(16))
        except (OSError, ValueError):  # with no sandbox, a repair can take the fork server with it
            return -9


class SpawnedProcess:
    """Starts one interpreter, which shares this job's scratch folder and ends with its group."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._command = [*config["launch"], f"{__package__}.repair_process", json.dumps(config)]

    def order(self) -> None:
        """There is no last process, and nothing to gain by starting early."""

    def take(self) -> tuple[int, int]:
        from subprocess import PIPE, Popen

        process = self._process = Popen(self._command, stdin=PIPE, stdout=PIPE)
        assert process.stdin is not None
        assert process.stdout is not None
        return process.stdin.fileno(), process.stdout.fileno()

    def end(self) -> int:
        self._process.kill()
        return self._process.wait()
