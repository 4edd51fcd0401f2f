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
from .payloads import SampleEnding, SampleNotes, SamplesPayload, Submission

_BEAT_SECONDS = 0.01
"""The least time between two beats. A beat tells the server to restart the time limit."""
# The most characters of values that are kept to show: for one failed check, and for all of them.
_CHARACTERS_A_CHECK = 20_000
_CHARACTERS_A_SAMPLE = 200_000
_LEFT_OUT = "gave another value than was expected, which is too large to show"


class FirstFailure(BaseException):
    """Leaves the script once a check has failed. Not an Exception, so handlers let it through."""


class EventBuffer(Channel):
    """A channel that holds one sample's events back, and sends them as one list when it ends.

    The last event is `["end", ending, notes]`. If the payload says `careful`, each event is sent at
    once, in a list of its own, so that a kill loses none of them.
    """

    def __init__(self, channel: Channel, payload: SamplesPayload, sample: Submission) -> None:
        self.notes = SampleNotes()
        """What is said of the sample as a whole, in its last event."""
        self.error_line = 0
        """The line of the sample that raised the exception which is about to be reported."""
        self.has_stopped = False
        """A check has failed, and the payload says `first_failure`."""
        self._channel = channel
        self._error_message = ""
        """What to say of the exception that is about to be reported, in place of its own words."""
        self._is_careful = payload["careful"]
        self._stops_at_failure = payload["first_failure"] and sample["role"] == "sample"
        self._checks_due = payload["check_count"] or MOST_CHECKS
        """How many more checks are expected. Once it is below 0, none restarts the time limit."""
        self._characters_left = _CHARACTERS_A_SAMPLE
        self._time_limit: float | None = None
        self._held: list[Any] = []
        self._last_call: list[Any] = []
        """Empty, or the latest `call` event. It is sent only with a failure, or at the end."""
        self._started = self._last_beat = time.monotonic()

    def send(self, event: Any, *, beat: bool = False) -> None:
        """Take an event. Raises FirstFailure after a failed check, if that is to stop the run."""
        if self.has_stopped:
            return
        name = event[0]
        if name == "call":
            self._last_call = [event]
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
        """Restart the time limit, and set it to `seconds`, or with None to the job's own limit."""
        now = time.monotonic()
        if seconds == self._time_limit and now - self._last_beat <= _BEAT_SECONDS:
            return
        self._time_limit = seconds
        self._last_beat = now
        if seconds is None:
            self._channel.beat()
        else:
            self._channel.allow(seconds)

    def values_to_show(self, actual: Any, expected: Any) -> dict[str, Any]:
        """Return a check's fields for two plain values. Those too large to keep are not encoded."""
        if sys.getsizeof(actual) + sys.getsizeof(expected) > 8 * _CHARACTERS_A_CHECK:
            return {"message": _LEFT_OUT}
        return {"values": encode([actual, expected])}

    def note_lack(self, lack: Lack) -> None:
        """Say that the exception which is about to be reported was for lack of something."""
        self._error_message = lack.message
        self.notes.setdefault("missing", {lack.kind: lack.name})

    def break_output(self) -> None:
        """Do nothing: a score does not keep what was printed."""

    def end(self, how: SampleEnding, detail: Any = None) -> None:
        """Send the held events, and then `["end", how, notes]`, which ends this sample's run."""
        self.notes["detail"] = detail
        self.notes["seconds"] = time.monotonic() - self._started
        self._held += [*self._last_call, ["end", how, self.notes]]
        self._flush(beat=True)

    def halt(self, how: SampleEnding, detail: Any) -> NoReturn:
        """End this sample's run as `end` does, and then exit the checks process at once."""
        try:
            self.end(how, detail)
        finally:
            os._exit(0)

    def _hold_observation(self, name: str, seen: dict[str, Any]) -> None:
        """Hold a `check` or a `fault`, cut down to what a score shows of it."""
        last_call = self._last_call
        self._last_call = []
        if name == "check":
            self._checks_due -= 1
        if seen["status"] == "passed":
            self._held.append([name, {"status": "passed", "label": seen["label"]}])
            return
        self.has_stopped = self._stops_at_failure
        self._blame_sample(seen)
        self._drop_large_values(seen)
        self._held += [*last_call, [name, seen]]

    def _blame_sample(self, seen: dict[str, Any]) -> None:
        """Keep only a failure's frames in the sample, and add what was noted of its exception."""
        if self.error_line:
            seen["frames"] = [[SAMPLE_FILE, self.error_line, "", ""]]
        else:
            seen["frames"] = [frame for frame in seen.get("frames", ()) if frame[0] == SAMPLE_FILE]
        if self._error_message:
            seen["message"] = self._error_message
        self.error_line = 0
        self._error_message = ""

    def _drop_large_values(self, seen: dict[str, Any]) -> None:
        """Remove a failure's values if they are over the limit for a check, or for a sample."""
        size = len(repr(seen.get("values")))
        if size > min(_CHARACTERS_A_CHECK, self._characters_left):
            seen.pop("values", None)
            seen.setdefault("message", _LEFT_OUT)
        else:
            self._characters_left -= size

    def _flush(self, beat: bool) -> None:
        held = self._held
        self._held = []
        self._channel.send(held, beat=beat)
