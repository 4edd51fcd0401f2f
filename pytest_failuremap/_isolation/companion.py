"""Runs a companion: a second process beside each fork server, for the server's jobs to talk to.

Scoring uses one to fork its repairs from an interpreter that has never held a case's script.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .child.messages import ServerSettings
from .processes import LAUNCH, new_folder_name, wait_and_clear


@dataclass(frozen=True)
class Companion:
    """What to run beside each fork server. It is not run where children are spawned."""

    module: str
    """The full name of a module with a `main()`. Its one argument is the descriptor of its socket.
    It must answer `RESET` there, and leave when the socket closes."""
    config: Mapping[str, Any]
    """Comes on its stdin as JSON, with the server's own settings and `base`, a folder to make."""


class CompanionProcess:
    """A running companion. It is a new interpreter, so it holds nothing that the server saw."""

    def __init__(self, companion: Companion, environment: Mapping[str, str]) -> None:
        import socket

        self._companion = companion
        self._folder = new_folder_name()
        self.socket, companion_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with companion_end:
            try:
                self.process = subprocess.Popen(
                    [*LAUNCH, companion.module, str(companion_end.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=environment,
                    start_new_session=True,
                    pass_fds=[companion_end.fileno()],
                )
            except OSError:
                self.socket.close()
                raise

    def configure(self, server_config: ServerSettings) -> None:
        """Send the settings. From now on only the server holds the socket."""
        self.socket.close()
        config = {**server_config, **self._companion.config, "base": self._folder}
        assert self.process.stdin is not None
        with contextlib.suppress(OSError), self.process.stdin as stream:
            stream.write(json.dumps(config).encode())

    def stop(self) -> None:
        """End the companion, and wait until it has gone."""
        self.socket.close()
        assert self.process.stdin is not None
        self.process.stdin.close()
        wait_and_clear(self.process, self._folder)
