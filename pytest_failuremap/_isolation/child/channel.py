"""How a child reports to its parent: on a pipe of its own, apart from anything that it prints.

The pipe carries `READY`, then events as one JSON value a line, then `FINISHED`.
"""

import os
import re
from json import JSONEncoder

# JSON escapes these two inside strings and ignores them outside, so the parent can spot them
# without parsing anything.
BEAT = b"\t"
"""A sign of progress, which restarts the time limit."""
OWN_SIGNAL = b"\r"
"""Says that the code under test is about to send a signal."""

READY = b"ready\n"
"""Says that the child is confined, and its task is about to start."""
FINISHED = b"\nfinished\n"
"""Says that the task has returned."""
MODULES = b"\nmodules "
"""Comes just before `FINISHED`, with the file of each module that the job imported, as JSON."""
OUT_OF_MEMORY = b"\nmemory\n"
"""Takes the place of `FINISHED` if the task raised MemoryError."""
OUTPUT_BREAK = b"\0\x1e\0"
"""Goes among what the child prints, to mark where the parent may split it."""

# What `Channel.allow` writes, and a bound on its length in bytes.
_ALLOWANCE = re.compile(rb'\{"seconds_allowed":(\d+\.\d+)\}\t')
_LONGEST_ALLOWANCE = 64

_ENCODER = JSONEncoder(separators=(",", ":"), check_circular=False)


def to_json(value: object) -> bytes:
    return _ENCODER.encode(value).encode()


def limit_in_force(sent: bytes | bytearray, timeout: float) -> float:
    """Return the job's `timeout`, or less if the last beat in `sent` came from `Channel.allow`."""
    end = sent.rfind(BEAT) + 1
    start = sent.rfind(b"{", max(end - _LONGEST_ALLOWANCE, 0), end)
    if start < 0:
        return timeout
    allowance = _ALLOWANCE.fullmatch(sent[start:end])
    if allowance is None:
        return timeout
    return min(float(allowance[1]), timeout)


class Channel:
    """Writes a child's messages to its parent.

    `events` is the descriptor of the pipe for messages, and `output` that for what is printed.
    """

    def __init__(self, events: int, output: int) -> None:
        self._events = events
        self._output = output
        self._pid = os.getpid()

    def send(self, event: object, *, beat: bool = False) -> None:
        """Send an event as a line of JSON. With `beat`, it also counts as a sign of progress."""
        line_end = BEAT + b"\n" if beat else b"\n"
        self.write(to_json(event) + line_end)

    def beat(self) -> None:
        """Tell the parent of progress, which restarts the time limit."""
        self.write(BEAT)

    def allow(self, seconds: float) -> None:
        """Like `beat`, with a shorter limit until the next one. It shows among the events."""
        self.write(b'{"seconds_allowed":%.6f}\t\n' % seconds)

    def note_signal(self) -> None:
        """Tell the parent that the code under test is about to send a signal."""
        if os.getpid() == self._pid:  # a fork may send signals too, and `write` would end it
            self.write(OWN_SIGNAL)

    def break_output(self) -> None:
        """Mark this place in what has been printed, so that the parent can split it there."""
        os.write(self._output, OUTPUT_BREAK)

    def write(self, data: bytes) -> None:
        """Write all of `data` to the pipe for messages. In a fork, end that process instead."""
        if os.getpid() != self._pid:  # a fork made by the code under test must not answer too
            os._exit(0)
        while data:
            written = os.write(self._events, data)
            data = data[written:]
