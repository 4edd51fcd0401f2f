"""Our end of one fork server, and of its companion if it has one."""

from __future__ import annotations

import json
import os
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pytest_failuremap._model.errors import HarnessError

from .companion import Companion, CompanionProcess
from .job import Answer, last_line
from .processes import LAUNCH, new_folder_name, wait_and_clear
from .server_pipes import ServerPipes, ServerSuspended


class Server:
    """A running `child/server.py`. One thread at a time may use it, and any thread may `stop`."""

    def __init__(
        self,
        config: Mapping[str, Any],
        environment: Mapping[str, str],
        companion: Companion | None = None,
    ) -> None:
        self._stopping = threading.Lock()
        self._folder = new_folder_name()
        self._companion: CompanionProcess | None = None
        config = {**config, "base": self._folder, "client": os.getpid(), "launch": LAUNCH}
        try:
            lent = []
            if companion:
                self._companion = CompanionProcess(companion, environment)
                config["companion"] = self._companion.socket.fileno()
                config["companion_pid"] = self._companion.process.pid
                lent.append(config["companion"])
            # In a session of its own, Ctrl-C misses it and it lives to clean up after us.
            self._process = subprocess.Popen(
                [*LAUNCH, f"{__package__}.child.server", json.dumps(config)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=environment,
                start_new_session=True,
                pass_fds=lent,
            )
        except OSError as error:
            if self._companion:
                self._companion.stop()
            raise HarnessError(f"the fork server did not start: {error}") from None
        self._pipes = ServerPipes(self._process)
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
        try:
            yield
        except ServerSuspended:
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
        sent, output = self._pipes.read(sent_size), self._pipes.read(output_size)
        return Answer(code, stopped, has_sent_signal, sent, output)
