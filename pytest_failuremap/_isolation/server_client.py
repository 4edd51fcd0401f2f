"""Our end of one fork server, and of its companion if it has one."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import threading
from collections.abc import Mapping
from typing import IO, Any

from .._model.errors import HarnessError
from .companion import Companion, CompanionProcess
from .job import Answer
from .processes import LAUNCH, new_folder_name, wait_and_clear


class Server:
    def __init__(
        self,
        config: Mapping[str, Any],
        environment: Mapping[str, str],
        companion: Companion | None = None,
    ) -> None:
        self._stopping = threading.Lock()
        self._base = new_folder_name()
        self._companion: CompanionProcess | None = None
        config = {**config, "base": self._base, "client": os.getpid(), "launch": LAUNCH}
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
        if self._companion:
            self._companion.configure(config)

    @property
    def is_sound(self) -> bool:
        return self._companion is None or self._companion.process.poll() is None

    def ask(self, request: bytes, count: int) -> list[Answer]:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        with contextlib.suppress(OSError, ValueError):
            requests.write(request)
            requests.flush()
            return [_read_answer(answers) for _ in range(count)]
        raise HarnessError(f"the fork server stopped: {self.stop()}")

    def stop(self) -> str:
        """Returns the server's last words. Closing its input makes it end its child and leave."""
        process = self._process
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        with self._stopping:
            if process.stderr.closed:
                return "the run has been stopped"
            with contextlib.suppress(OSError):
                process.stdin.close()
            process.stdout.close()
            wait_and_clear(process, self._base)
            with process.stderr:
                words = process.stderr.read().decode(errors="replace").strip()
            if self._companion:
                self._companion.stop()
            return words.rpartition("\n")[2] or f"exit code {process.returncode}"


def _read_answer(stream: IO[bytes]) -> Answer:
    code, stopped, has_sent_signal, sent_size, output_size = json.loads(stream.readline())
    sent, output = stream.read(sent_size), stream.read(output_size)
    if (len(sent), len(output)) != (sent_size, output_size):
        raise ValueError("the answer is cut off")
    return Answer(code, stopped, has_sent_signal, sent, output)
