"""The server's view of one child: what it has sent, and whether it must be ended."""

import time
from collections.abc import Callable

from .channel import BEAT, OUTPUT_BREAK, OWN_SIGNAL, limit_in_force
from .clock import Clock

OUTPUT_BYTES = 1 << 20
"""How much is kept of what a child prints."""
EVENT_BYTES = 256 << 20
FLOOD = "flood"
"""The reason for ending a child that sent more than `EVENT_BYTES`."""
_SLOW_SECONDS = 0.04


class Abandoned(BaseException):
    """Raised in the server when its client, the process that sends it jobs, has gone."""


class Watch:
    """Collects a child's events and output within their limits, and keeps its time."""

    def __init__(self, timeout: float, when_slow: Callable[[], None] | None = None) -> None:
        """`when_slow` is called at each look at a child that has run for over `_SLOW_SECONDS`."""
        self._when_slow = when_slow
        self._slow_at = time.monotonic() + _SLOW_SECONDS
        self._timeout = timeout
        self.clock = Clock(timeout)
        self.events = bytearray()
        self.output = bytearray()
        self.stopped = ""
        """Why the server ended the child, if it did: `FLOOD`, or the clock's reason."""
        self.has_sent_signal = False
        """The child has sent a signal since its last sign of progress."""

    def take_events(self, chunk: bytes) -> None:
        """Keep a chunk of the child's messages, and note any sign of progress or of a signal."""
        if self.stopped == FLOOD or len(self.events) + len(chunk) > EVENT_BYTES:
            # To pass this on and parse it would take several times its size.
            self.stopped = FLOOD
            self.events.clear()
            return
        self.events += chunk
        last_beat = chunk.rfind(BEAT)
        if last_beat >= 0:
            self.clock.restart(limit_in_force(self.events, self._timeout))
            self.has_sent_signal = False
        if chunk.rfind(OWN_SIGNAL) > last_beat:
            self.has_sent_signal = True

    def take_output(self, chunk: bytes) -> None:
        """Keep a chunk of what the child printed, as far as there is room."""
        room = OUTPUT_BYTES - len(self.output)
        if room > 0:
            self.output += chunk[:room]
        elif room > -OUTPUT_BYTES:  # later breaks still tell which check printed what was kept
            self.output += OUTPUT_BREAK * chunk.count(OUTPUT_BREAK)

    def must_stop(self) -> bool:
        """Whether the child must be ended now. If so, `stopped` says why."""
        if self._when_slow and time.monotonic() > self._slow_at:
            self._when_slow()
        if not self.stopped:
            self.stopped = self.clock.read()
        return bool(self.stopped)
