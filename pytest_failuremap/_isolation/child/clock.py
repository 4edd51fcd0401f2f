"""Counts a job's time limit: the processor time that it uses, plus the time that it is asleep.

Time in which the machine keeps the job from running is not counted, so a busy machine never turns
slow code into code that does not end. A job that is kept from running for too long gets no verdict.
"""

import time

from .process_tree import activity_of

# The reasons for which a job must be ended.
TIMEOUT = "timeout"
"""The job has used up its limit."""
STARVED = "starved"
"""The machine is too busy to give the job its limit."""
SUSPENDED = "suspended"
"""A signal or a debugger has stopped the job, and nothing has let it go on."""

# A job that has not used up its limit is starved once the wall clock shows this many times the
# limit, and at least this many seconds.
_PATIENCE_FACTOR = 10
_LEAST_PATIENCE_SECONDS = 60.0
_LEAST_SUSPENSION_SECONDS = 1.0
# Bounds on the seconds between two looks at the job.
_SHORTEST_INTERVAL = 0.004
_LONGEST_INTERVAL = 0.05


class Clock:
    """Tells when a job has had `limit` seconds since its last sign of progress.

    Call `restart` at each sign of progress, and `read` about once every `interval` seconds.
    """

    def __init__(self, limit: float) -> None:
        self.pids: list[int] = []
        """The processes that do the job. Their descendants count too."""
        self.restart(limit)
        # A slow start is the machine's doing, so counting begins at the first sign of progress.
        self._has_begun = False

    def restart(self, limit: float) -> None:
        """Start counting again from zero, towards `limit` seconds."""
        self.interval = min(max(limit / 10, _SHORTEST_INTERVAL), _LONGEST_INTERVAL)
        self._limit = limit
        self._has_begun = True
        self._started_at = self._read_at = time.monotonic()
        self._processor_seconds: float | None = None
        """The job's total at the last reading. None before the first."""
        self._used = 0.0
        """The seconds that count against the limit."""
        self._suspended_for = 0.0

    def read(self) -> str:
        """Return the reason for which the job must be ended, or "" if it may go on."""
        now = time.monotonic()
        if now - self._read_at < self.interval:  # most jobs end before the first look
            return ""
        self._count(now)
        elapsed = now - self._started_at
        # Threads on several cores use processor time faster than the wall clock goes.
        if self._has_begun and min(self._used, elapsed) >= self._limit:
            return TIMEOUT
        if self._suspended_for >= max(self._limit, _LEAST_SUSPENSION_SECONDS):
            return SUSPENDED
        if elapsed >= max(_PATIENCE_FACTOR * self._limit, _LEAST_PATIENCE_SECONDS):
            return STARVED
        return ""

    def _count(self, now: float) -> None:
        """Add the time since the last reading to `_used`, or to `_suspended_for` if stopped.

        The job is taken to have been running, asleep or stopped all that time, as it is now.
        """
        activity = activity_of(self.pids)
        # After a longer gap we were kept from running ourselves, and do not know what happened.
        passed = min(now - self._read_at, 2 * self.interval)
        worked = 0.0
        if self._processor_seconds is not None:
            worked = max(activity.processor_seconds - self._processor_seconds, 0.0)
        self._read_at = now
        self._processor_seconds = activity.processor_seconds
        if activity.is_stopped:
            self._suspended_for += passed
            return
        self._suspended_for = 0.0
        if activity.wants_to_run:
            self._used += worked
        else:  # it is asleep, which counts too
            self._used += max(worked, passed)
