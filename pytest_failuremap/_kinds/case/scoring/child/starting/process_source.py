"""The two ways that the checks process gets a fresh process for a sample: forked, or spawned."""

import _socket
import json
import os
import sys
from collections.abc import Sequence
from typing import Protocol

from pytest_failuremap._isolation.child.companion_socket import COMPANION_DESCRIPTOR
from pytest_failuremap._kinds.case.scoring.child.payloads import SpawnSettings

from .orders import END, NEXT

_REPAIR_PROCESS = "pytest_failuremap._kinds.case.scoring.child.repair_process"
_DESCRIPTOR_BYTES = 4
_KILLED = -9


class ProcessSource(Protocol):
    """Gives out fresh processes, one at a time."""

    def take(self, project_files: Sequence[str] | None) -> tuple[int, int]:
        """End the last process, and give descriptors for writing to and reading from a new one.

        It may read these files of the project, or with None as many as under pytest.
        """

    def end(self) -> int:
        """End the process, and give its exit code."""


def process_source(spawn: SpawnSettings | None) -> ProcessSource:
    """Choose the fork server, unless there are settings for spawning."""
    return SpawnedProcess(spawn) if spawn else ForkedProcesses()


class ForkedProcesses:
    """Gets processes from the repair fork server, on the socket that this job was lent."""

    def __init__(self) -> None:
        self._server = _socket.socket(fileno=COMPANION_DESCRIPTOR)
        self._to_child: int | None = None
        """The descriptor of the socket to the current process."""

    def take(self, project_files: Sequence[str] | None) -> tuple[int, int]:
        self._server.send(NEXT + json.dumps(project_files).encode())
        _, attachments, _, _ = self._server.recvmsg(1, _socket.CMSG_LEN(_DESCRIPTOR_BYTES))
        if self._to_child is not None:
            os.close(self._to_child)
        if not attachments:
            raise EOFError
        _, _, descriptor = attachments[0]
        self._to_child = int.from_bytes(descriptor, sys.byteorder)
        return self._to_child, self._to_child

    def end(self) -> int:
        try:
            self._server.send(END)
            return int(self._server.recv(16))
        except (OSError, ValueError):  # with no sandbox, a repair can take the fork server with it
            return _KILLED


class SpawnedProcess:
    """Starts one interpreter, which shares this job's scratch folder and ends with its group."""

    def __init__(self, config: SpawnSettings) -> None:
        self._command = [*config["launch"], _REPAIR_PROCESS, json.dumps(config)]

    def take(self, project_files: Sequence[str] | None) -> tuple[int, int]:
        """Start the interpreter. There is no sandbox here, so `project_files` limits nothing."""
        from subprocess import PIPE, Popen

        process = self._process = Popen(self._command, stdin=PIPE, stdout=PIPE)
        assert process.stdin is not None
        assert process.stdout is not None
        return process.stdin.fileno(), process.stdout.fileno()

    def end(self) -> int:
        self._process.kill()
        return self._process.wait()
