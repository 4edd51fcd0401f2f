"""Shows on standard error how far a run has got."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LEAST_SECONDS_BETWEEN_LINES = 5.0
# The pause between lines grows to this share of the time so far, so a long run fills no log.
_SHARE_OF_THE_RUN = 0.1


@contextmanager
def showing_progress(total: int) -> Iterator[Callable[[int], object]]:
    """Show progress within the block: a bar on a terminal, and else a line now and then.

    It yields a function to call with `n` whenever `n` more samples are done.
    """
    if sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(total=total, unit="sample", leave=False) as bar:
            yield bar.update
        return
    lines = _ProgressLines(total)
    lines.start()
    try:
        yield lines.advance
    finally:
        lines.is_over.set()
        lines.join()


class _ProgressLines(threading.Thread):
    """Prints a line now and then, for a pipe or a log."""

    def __init__(self, total: int) -> None:
        super().__init__(daemon=True)
        self.is_over = threading.Event()
        self._total = total
        self._done = 0

    def advance(self, count: int) -> None:
        self._done += count

    def run(self) -> None:
        started = time.monotonic()
        pause = _LEAST_SECONDS_BETWEEN_LINES
        while not self.is_over.wait(pause):
            elapsed = time.monotonic() - started
            line = f"Scored {self._done:,} of {self._total:,} in {elapsed:.0f} s"
            print(line, file=sys.stderr, flush=True)
            pause = max(_LEAST_SECONDS_BETWEEN_LINES, _SHARE_OF_THE_RUN * elapsed)
