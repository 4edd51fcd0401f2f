"""A judge's channel. It keeps only what a score needs, and sends that in few writes."""

import os
import time
from typing import Any, NoReturn

from ....._isolation.child.channel import Channel
from .exceptions import SAMPLE_FILE

_BEAT_SECONDS = 0.01
_VALUE_CHARACTERS = 20_000
_DETAIL_CHARACTERS = 200_000
_LEFT_OUT = "gave another value than was expected, which is too large to show"


class EventBuffer(Channel):
    """Each line that it sends is a list of events, and `["end", how, detail]` closes a sample.

    A `careful` one sends each event at once, so that a kill loses none of them.
    """

    def __init__(self, channel: Channel, check_count: int, *, careful: bool) -> None:
        self.error_line = 0
        """The line of the sample that raised the exception which is about to be reported."""
        self._channel = channel
        self._careful = careful
        self._checks_due = check_count
        self._room = _DETAIL_CHARACTERS
        self._held: list[Any] = []
        self._calls: list[Any] = []
        self._last_beat = time.monotonic()

    def send(self, event: Any, *, beat: bool = False) -> None:
        if event[0] == "call":
            self._calls = [event]
            return
        if event[0] == "check" or event[0] == "fault":
            self._note(*event)
        else:
            self._held.append(event)
        # A loop that the repair keeps going must not put off the deadline for ever.
        beat = beat and self._checks_due >= 0
        if self._careful:
            self._flush(beat)
        elif beat and time.monotonic() - self._last_beat > _BEAT_SECONDS:
            self._channel.beat()
            self._last_beat = time.monotonic()

    def break_output(self) -> None:
        """A score does not keep what was printed."""

    def end(self, how: str, detail: Any = None) -> None:
        self._held += [*self._calls, ["end", how, detail]]
        self._flush(beat=True)

    def halt(self, how: str, detail: Any) -> NoReturn:
        try:
            self.end(how, detail)
        finally:
            os._exit(0)

    def _note(self, name: str, seen: dict[str, Any]) -> None:
        calls, self._calls = self._calls, []
        self._checks_due -= name == "check"
        if seen["status"] == "passed":
            self._held.append([name, {"status": "passed", "label": seen["label"]}])
            return
        frames = [frame for frame in seen.get("frames", ()) if frame[0] == SAMPLE_FILE]
        seen["frames"] = [[SAMPLE_FILE, self.error_line, "", ""]] if self.error_line else frames
        self.error_line = 0
        size = len(repr(seen.get("values")))
        if size > min(_VALUE_CHARACTERS, self._room):
            seen.pop("values", None)
            seen.setdefault("message", _LEFT_OUT)
        else:
            self._room -= size
        self._held += [*calls, [name, seen]]

    def _flush(self, beat: bool) -> None:
        held, self._held = self._held, []
        self._channel.send(held, beat=beat)
