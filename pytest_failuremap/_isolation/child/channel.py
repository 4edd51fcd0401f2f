"""A child's line to its parent: one JSON value a line, apart from anything that it prints."""

import os
import re
from json import JSONEncoder

# JSON escapes these two inside strings and ignores them outside, so the parent can spot them
# without parsing anything.
BEAT = b"\t"
OWN_SIGNAL = b"\r"

READY = b"ready\n"
FINISHED = b"\nfinished\n"
MODULES = b"\nmodules "
"""Comes just before `FINISHED`, with the file of each module that the job imported, as JSON."""
OUT_OF_MEMORY = b"\nmemory\n"
OUTPUT_BREAK = b"\0\x1e\0"

_ALLOWANCE = re.compile(rb'\{"seconds_allowed":(\d+\.\d+)\}\t')
_LONGEST_ALLOWANCE = 64

_ENCODER = JSONEncoder(separators=(",", ":"), check_circular=False)


def to_json(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def limit_in_force(sent: bytes | bytearray, timeout: float) -> float:
    """A job's time limit, or the shorter one that came with its last sign of progress."""
    end = sent.rfind(BEAT) + 1
    start = sent.rfind(b"{", max(end - _LONGEST_ALLOWANCE, 0), end)
    allowance = _ALLOWANCE.fullmatch(sent[start:end]) if start >= 0 else None
    return min(float(allowance[1]), timeout) if allowance else timeout


class Channel:
    """The child's end. `events` and `output` are descriptors."""

    def __init__(self, events: int, output: int) -> None:
        self._events = events
        self._output = output
        self._pid = os.getpid()

    def send(self, event: object, *, beat: bool = False) -> None:
        self.write(to_json(event) + (BEAT + b"\n" if beat else b"\n"))

    def beat(self) -> None:
        """Tell the parent of progress, which restarts the time limit."""
        self.write(BEAT)

    def allow(self, seconds: float) -> None:
        """Like `beat`, with a shorter limit until the next one. It shows among the events."""
        self.write(b'{"seconds_allowed":%.6f}\t\n' % seconds)

    def note_signal(self) -> None:
        """Tell the parent that the code under test is about to send a signal."""
        if os.getpid() == self._pid:
            self.write(OWN_SIGNAL)

    def break_output(self) -> None:
        """Mark this place in what has been printed, so that the parent can split it there."""
        os.write(self._output, OUTPUT_BREAK)

    def write(self, data: bytes) -> None:
        if os.getpid() != self._pid:  # a fork made by the code under test must not answer too
            os._exit(0)
        while data:
            data = data[os.write(self._events, data) :]
