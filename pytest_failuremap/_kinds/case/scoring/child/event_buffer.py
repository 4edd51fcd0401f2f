"""Collects one sample's events, keeps only what a score needs, and sends that in few writes."""

import os
import sys
import time
from typing import Any, NoReturn

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.harness import MOST_CHECKS
from pytest_failuremap._values.codec import encode

from .exceptions import SAMPLE_FILE
from .lacks import Lack
from .payloads import SamplesPayload, Submission

_BEAT_SECONDS = 0.01
_VALUE_CHARACTERS = 20_000
_DETAIL_CHARACTERS = 200_000
_LEFT_OUT = "gave another value than was expected, which is too large to show"


class FirstFailure(BaseException):
    """Leaves the script once a check has failed. Not an Exception, so handlers let it through."""


class EventBuffer(Channel):
    """Sends lines that are lists of events. `["end", how, notes]` closes a sample.

    If the payload says `careful`, each event is sent at once, so that a kill loses none of them.
    """

    def __init__(self, channel: Channel, payload: SamplesPayload, sample: Submission) -> None:
        self.notes: dict[str, Any] = {}
        """What is said of the sample as a whole, in its last event."""
        self.error_line = 0
        """The line of the sample that raised the exception which is about to be reported."""
        self.has_stopped = False
        """A check has failed, and the payload says `first_failure`."""
        self._channel = channel
        self._error_message = ""
        self._is_careful = payload["careful"]
        self._stops_at_failure = payload["first_failure"] and sample["role"] == "sample"
        self._checks_due = payload["check_count"] or MOST_CHECKS
        self._room = _DETAIL_CHARACTERS
        self._allowed: float | None = None
        self._held: list[Any] = []
        self._calls: list[Any] = []
        self._started = self._last_beat = time.monotonic()

    def send(self, event: Any, *, beat: bool = False) -> None:
        if self.has_stopped:
            return
        name = event[0]
        if name == "call":
            self._calls = [event]
            return
        if name in ("check", "fault"):
            self._hold_observation(name, event[1])
        else:
            self._held.append(event)
        # A loop that the repair keeps going must not put off the deadline for ever.
        beat = beat and self._checks_due >= 0
        if self._is_careful:
            self._flush(beat)
        elif beat:
            self.beat()
        if self.has_stopped and name == "check":
            raise FirstFailure

    def beat(self) -> None:
        """Restart the time limit, unless that was done a moment ago."""
        now = time.monotonic()
        if now - self._last_beat > _BEAT_SECONDS:
            self._channel.beat()
            self._last_beat = now

    def allow(self, seconds: float | None) -> None:
        """Restart the time limit, at these seconds or else at the job's own."""
        now = time.monotonic()
        if seconds == self._allowed and now - self._last_beat <= _BEAT_SECONDS:
            return
        self._allowed, self._last_beat = seconds, now
        if seconds is None:
            self._channel.beat()
        else:
            self._channel.allow(seconds)

    def values_to_show(self, actual: Any, expected: Any) -> dict[str, Any]:
        """The fields that show two plain values. Those that would be dropped are not encoded."""
        if sys.getsizeof(actual) + sys.getsizeof(expected) > 8 * _VALUE_CHARACTERS:
            return {"message": _LEFT_OUT}
        return {"values": encode([actual, expected])}

    def note_lack(self, lack: Lack) -> None:
        """Say that the exception which is about to be reported was for lack of something."""
        self._error_message = lack.message
        self.notes.setdefault("missing", {lack.kind: lack.name})

    def break_output(self) -> None:
        """Do nothing: a score does not keep what was printed."""

    def end(self, how: str, detail: Any = None) -> None:
        """Send what is held, and close the sample."""
        notes = {**self.notes, "detail": detail, "seconds": time.monotonic() - self._started}
        self._held += [*self._calls, ["end", how, notes]]
        self._flush(beat=True)

    def halt(self, how: str, detail: Any) -> NoReturn:
        """Close the sample, and leave this process."""
        try:
            self.end(how, detail)
        finally:
            os._exit(0)

    def _hold_observation(self, name: str, seen: dict[str, Any]) -> None:
        calls, self._calls = self._calls, []
        if name == "check":
            self._checks_due -= 1
        if seen["status"] == "passed":
            self._held.append([name, {"status": "passed", "label": seen["label"]}])
            return
        self.has_stopped = self._stops_at_failure
        if self.error_line:
            seen["frames"] = [[SAMPLE_FILE, self.error_line, "", ""]]
        else:
            seen["frames"] = [frame for frame in seen.get("frames", ()) if frame[0] == SAMPLE_FILE]
        if self._error_message:
            seen["message"] = self._error_message
        self.error_line, self._error_message = 0, ""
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
