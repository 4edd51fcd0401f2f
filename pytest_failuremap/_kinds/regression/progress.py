"""Shows on standard error what long work is doing."""

from __future__ import annotations

import sys
import threading
import time
from typing import TYPE_CHECKING, NoReturn

from pytest_failuremap._model.text import one_line

if TYPE_CHECKING:
    from tqdm import tqdm

# How often the progress is shown.
_SECONDS_ON_A_TERMINAL = 0.5
_SECONDS_IN_A_LOG = 10.0
# tqdm's formats.
_WITHOUT_A_COUNT = "[{elapsed}] {desc}"
_WITH_A_COUNT = "[{elapsed}] {n}/{total} |{bar:12}| {desc}"


class Progress:
    """Shows the present step from a thread: as a bar on a terminal, else as a line now and then."""

    def __init__(self) -> None:
        self._text = "starting"
        self._done = self._total = 0
        self._bar: tqdm[NoReturn] | None = None
        self._started = time.monotonic()
        self._has_ended = threading.Event()
        self._thread = threading.Thread(target=self._keep_showing, daemon=True)

    def __enter__(self) -> Progress:
        if sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(leave=False, bar_format=_WITHOUT_A_COUNT, dynamic_ncols=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._has_ended.set()
        self._thread.join()
        if self._bar is not None:
            self._bar.close()

    def step(self, text: str, done: int = 0, total: int = 0) -> None:
        """Say what is being done now, and if it is one of many, how many are done."""
        self._text = one_line(text)
        self._done = done
        self._total = total

    def announce(self, text: str) -> None:
        """Show a line at once, and leave it there."""
        if self._bar is None:
            print(one_line(text), file=sys.stderr, flush=True)
        else:
            self._bar.write(one_line(text), file=sys.stderr)

    def _keep_showing(self) -> None:
        """Show the present step at intervals, until the work has ended."""
        if self._bar is None:
            while not self._has_ended.wait(_SECONDS_IN_A_LOG):
                self._log_step()
        else:
            while not self._has_ended.wait(_SECONDS_ON_A_TERMINAL):
                self._draw_step(self._bar)

    def _log_step(self) -> None:
        seconds = time.monotonic() - self._started
        count = f"{self._done}/{self._total} " if self._total else ""
        self.announce(f"[{seconds:.0f} s] {count}{self._text}")

    def _draw_step(self, bar: tqdm[NoReturn]) -> None:
        bar.n = self._done
        bar.total = self._total or None
        bar.bar_format = _WITH_A_COUNT if self._total else _WITHOUT_A_COUNT
        bar.set_description_str(self._text)
