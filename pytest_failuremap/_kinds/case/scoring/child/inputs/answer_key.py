"""Runs a task's canonical solution on each input, once for all of the task's samples.

The first event is `"loaded"`. Then each input has `[digest, seconds]`, unless `{"fault": what}`
ends the run.
"""

import marshal
import sys
import time
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel
from pytest_failuremap._kinds.case.child.tracebacks import describe
from pytest_failuremap._kinds.case.formats.child.agreement import agrees
from pytest_failuremap._kinds.case.scoring.child.digests import digest_of, marshalled
from pytest_failuremap._kinds.case.scoring.child.opened_files import watch_files
from pytest_failuremap._kinds.case.scoring.child.payloads import AnswerKeyPayload, PackedInputs
from pytest_failuremap._kinds.case.scoring.child.repair_process import OUR_FRAMES
from pytest_failuremap._values.codec import decode, encode
from pytest_failuremap._values.plain import VALUE_BYTES, NotPlain, reduce

from .canonical import Canonical
from .packing import packed_calls


def run(payload: AnswerKeyPayload, channel: Channel) -> None:
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    if payload["watches_files"]:
        watch_files(lambda path: channel.send({"opened": path}))
    inputs = payload["inputs"]
    try:
        canonical = Canonical(inputs, payload["entry"])
        channel.send("loaded", beat=True)
        for call in packed_calls(inputs["calls"]):
            stopwatch = _Stopwatch()
            answer = canonical.answer(call)
            seconds = stopwatch.seconds()
            channel.send([_digest(answer, call, inputs), seconds], beat=True)
    except NotPlain as error:
        channel.send({"fault": f"gave {error}, which no sample could pass on"})
    except BaseException as error:
        channel.send({"fault": describe(error, {})["message"]})


def _digest(answer: Any, call: bytes, inputs: PackedInputs) -> str | None:
    """Return the digest of a canonical answer, or None if it must be compared by value.

    Raises NotPlain if it cannot be compared that way either.
    """
    if sys.getsizeof(answer) <= VALUE_BYTES:  # or its bytes alone might fill the memory
        data = marshalled(answer)
        if data is not None and len(data) <= VALUE_BYTES and _survives_marshal(data, answer):
            return digest_of(data)
    plain = reduce(answer)
    arrived = decode(encode(plain))
    if not agrees(arrived, plain, marshal.loads(call), inputs["rule"], inputs["atol"]):
        raise NotPlain("a value that does not equal a copy of itself")
    return None


def _survives_marshal(data: bytes, answer: Any) -> bool:
    """Whether `data` loads as a value equal to the answer. An `array` would load as bytes."""
    try:
        return (marshal.loads(data) == answer) is True
    except ValueError:
        return False


class _Stopwatch:
    """Counts time as the limits do: not the time that is spent waiting for a core."""

    def __init__(self) -> None:
        self._sleeps = _sleeps_so_far()
        self._wall = time.perf_counter()
        self._processor = time.process_time()

    def seconds(self) -> float:
        """Return the processor time so far, or the time on the clock if this process has slept."""
        if _sleeps_so_far() == self._sleeps and sys.platform != "win32":
            return round(time.process_time() - self._processor, 3)
        return round(time.perf_counter() - self._wall, 3)


if sys.platform == "win32":

    def _sleeps_so_far() -> int:
        return 0

else:
    from resource import RUSAGE_SELF, getrusage

    def _sleeps_so_far() -> int:
        """Count the times that this process gave up its core of its own accord."""
        return getrusage(RUSAGE_SELF).ru_nvcsw
