"""Our end of one fork server, and of the nursery that goes with it in sealed judging."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from .._model.errors import HarnessError
from .child import scratch

LAUNCH = (sys.executable, "-u", "-B", str(Path(__file__).parent / "child" / "launch.py"))

Answer = tuple[int, str, bytes, bytes]
"""A child's exit code, why it was stopped, its events and its output."""

_NURSERY = "pytest_failuremap._kinds.case.scoring.child.repair_forkserver"
_SECONDS_TO_STOP = 10


class Server:
    def __init__(
        self,
        config: Mapping[str, Any],
        environment: Mapping[str, str],
        nursery: Mapping[str, Any] | None = None,
    ) -> None:
        self._stopping = threading.Lock()
        self._base = _new_base()
        self._nursery: _Nursery | None = None
        config = {**config, "base": self._base, "client": os.getpid(), "launch": LAUNCH}
        try:
            self._nursery = _Nursery(environment) if nursery else None
            lent = [self._nursery.control.fileno()] if self._nursery else []
            config["nursery"] = lent[0] if lent else None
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
            if self._nursery:
                self._nursery.stop()
            raise HarnessError(f"the fork server did not start: {error}") from None
        if self._nursery and nursery:
            self._nursery.start({**config, **nursery})

    @property
    def is_sound(self) -> bool:
        return self._nursery is None or self._nursery.process.poll() is None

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
            _wait_and_clear(process, self._base)
            with process.stderr:
                words = process.stderr.read().decode(errors="replace").strip()
            if self._nursery:
                self._nursery.stop()
            return words.rpartition("\n")[2] or f"exit code {process.returncode}"


class _Nursery:
    """It is not forked from the server, whose heap holds every script that it has passed on."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        import socket

        self._base = _new_base()
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            try:
                self.process = subprocess.Popen(
                    [*LAUNCH, _NURSERY, str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=environment,
                    start_new_session=True,
                    pass_fds=[theirs.fileno()],
                )
            except OSError:
                self.control.close()
                raise

    def start(self, config: Mapping[str, Any]) -> None:
        """From now on only the server holds the socket, and the nursery leaves when it does."""
        self.control.close()
        assert self.process.stdin is not None
        with contextlib.suppress(OSError), self.process.stdin as stream:
            stream.write(json.dumps({**config, "base": self._base}).encode())

    def stop(self) -> None:
        self.control.close()
        assert self.process.stdin is not None
        self.process.stdin.close()
        _wait_and_clear(self.process, self._base)


def _read_answer(stream: IO[bytes]) -> Answer:
    code, stopped, sent_size, output_size = json.loads(stream.readline())
    sent, output = stream.read(sent_size), stream.read(output_size)
    if (len(sent), len(output)) != (sent_size, output_size):
        raise ValueError("the answer is cut off")
    return code, stopped, sent, output


def _new_base() -> str:
    return os.path.join(tempfile.gettempdir(), f"failuremap-{os.urandom(8).hex()}")


def _wait_and_clear(process: subprocess.Popen[bytes], base: str) -> None:
    try:
        process.wait(timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    with contextlib.suppress(OSError):
        scratch.remove(base)
