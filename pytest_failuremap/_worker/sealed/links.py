"""The two ways that a judge comes by a fresh process for a repair."""

import _socket
import json
import os
import sys
from typing import Any, Protocol

from .orders import END, NEXT, NURSERY_DESCRIPTOR


class Link(Protocol):
    def start(self) -> tuple[int, int]:
        """End the last process, and give descriptors for writing to and reading from a new one."""

    def end(self) -> int:
        """End the process, and give its exit code."""


class Forked:
    def __init__(self) -> None:
        self._nursery = _socket.socket(fileno=NURSERY_DESCRIPTOR)
        self._line: int | None = None

    def start(self) -> tuple[int, int]:
        self._nursery.send(NEXT)
        rights = self._nursery.recvmsg(1, _socket.CMSG_LEN(4))[1]
        if self._line is not None:
            os.close(self._line)
        if not rights:
            raise EOFError
        self._line = int.from_bytes(rights[0][2], sys.byteorder)
        return self._line, self._line

    def end(self) -> int:
        try:
            self._nursery.send(END)
            return int(self._nursery.recv(16))
        except (OSError, ValueError):  # with no sandbox, a repair can take the nursery with it
            return -9


class Spawned:
    """Good for one repair, which shares the judge's scratch folder and ends with its group."""

    def __init__(self, config: dict[str, Any]) -> None:
        self._command = [*config["launch"], "sealed.candidate", json.dumps(config)]

    def start(self) -> tuple[int, int]:
        from subprocess import PIPE, Popen

        process = self._process = Popen(self._command, stdin=PIPE, stdout=PIPE)
        assert process.stdin is not None
        assert process.stdout is not None
        return process.stdin.fileno(), process.stdout.fileno()

    def end(self) -> int:
        self._process.kill()
        return self._process.wait()
