"""The two ways that the checks process gets a fresh process for a repair."""

import _socket
import json
import os
import sys
from collections.abc import Sequence
from typing import Protocol

from pytest_failuremap._isolation.child.companion_socket import COMPANION_DESCRIPTOR

from .orders import END, NEXT
from .payloads import SpawnSettings


class ProcessSource(Protocol):
    """Gives out fresh processes, one at a time."""

    def take(self, project_files: Sequence[str] | None) -> tuple[int, int]:
        """End the last process, and give descriptors for writing to and reading from a new one.

        It may read these files of the project, or with None as many as under pytest.
        """

    def end(self) -> int:
        """End the process, and give its exit code."""


def process_source(spawn: SpawnSettings | None) -> ProcessSource:
    """The fork server, unless there are settings for spawning."""
    return SpawnedProcess(spawn) if spawn else ForkedProcesses()


class ForkedProcesses:
    """Asks the repair fork server, on the socket that this job was lent."""

    def __init__(self) -> None:
        self._server = _socket.socket(fileno=COMPANION_DESCRIPTOR)
        self._line: int | None = None

    def take(self, project_files: Sequence[str] | None) -> tuple[int, int]:
        self._server.send(NEXT + json.dumps(project_files).encode())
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

    def __init__(self, config: SpawnSettings) -> None:
        self._command = [*config["launch"], f"{__package__}.repair_process", json.dumps(config)]

    def take(self, project_files: Sequence[str] | None) -> tuple[int, int]:
        """With no sandbox, no file is closed."""
        from subprocess import PIPE, Popen

        process = self._process = Popen(self._command, stdin=PIPE, stdout=PIPE)
        assert process.stdin is not None
        assert process.stdout is not None
        return process.stdin.fileno(), process.stdout.fileno()

    def end(self) -> int:
        self._process.kill()
        return self._process.wait()
