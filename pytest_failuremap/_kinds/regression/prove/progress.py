"""Shows on standard error what a long proof is doing."""

from __future__ import annotations

import shutil
import sys
import threading
import time

from ...._model.text import clip, one_line

_SECONDS_ON_A_TERMINAL = 0.5
_SECONDS_IN_A_LOG = 10.0


class Progress:
    """One line that is rewritten on a terminal. In a log, a new line now and then."""

    def __init__(self) -> None:
        self.stage = ""
        self._step = "reading the change"
        self._started = time.monotonic()
        self._is_terminal = sys.stderr.isatty()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._keep_showing, daemon=True)

    def __enter__(self) -> Progress:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()

    def step(self, text: str) -> None:
        self._step = text

    def _keep_showing(self) -> None:
        width = shutil.get_terminal_size().columns - 1
        while not self._done.wait(
            _SECONDS_ON_A_TERMINAL if self._is_terminal else _SECONDS_IN_A_LOG
        ):
            line = one_line(
                f"[{time.monotonic() - self._started:.0f} s] {self.stage or self._step}"
            )
            self._write(f"\r{clip(line, width):<{width}}" if self._is_terminal else f"{line}\n")
        if self._is_terminal:
            self._write(f"\r{'':<{width}}\r")

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
