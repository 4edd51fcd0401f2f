"""A job for an isolated process, and what came of it."""

from __future__ import annotations

import json
import signal
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pytest_failuremap._files.limits import MB
from pytest_failuremap._model.errors import HarnessError

from .child.channel import FINISHED, MODULES, OUT_OF_MEMORY, READY, limit_in_force
from .child.clock import STARVED, SUSPENDED, TIMEOUT
from .child.watch import EVENT_BYTES, FLOOD

Ending = Literal["finished", "timeout", "crash", "exited", "memory", "flood", "not-plain-data"]
"""How a job's process ended.

`exited` is an exit before the task returned, and `flood` is sending more than the limit. Only a
task's own caller gives `not-plain-data`, if the task ended because a value could not be sent.
"""

_WINDOWS_CRASH_CODES = 0xC0000000  # and all above it
# The kernel raises these for what a process does: a fault, an abort, a broken pipe or its timer.
_SIGNALS_OF_OWN_MAKING = frozenset(
    {"SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGPIPE", "SIGSEGV", "SIGSYS", "SIGTRAP", "SIGXFSZ"}
    | {"SIGALRM", "SIGPROF", "SIGVTALRM"}
)


@dataclass(frozen=True)
class Job:
    """A task to run in a fresh process, and what to give it."""

    task: str
    """The full name of a module, whose `run(payload, channel)` is called in the child."""
    payload: Mapping[str, Any]
    import_roots: tuple[str, ...] = ()
    """Folders that come first on the import path. The sandbox lets the code in them be read."""
    timeout: float | None = None
    """Seconds allowed between two signs of progress, if not the runner's own limit."""
    uses_companion: bool = False
    """The child is lent the socket to the server's companion, as `COMPANION_DESCRIPTOR`."""


@dataclass(frozen=True)
class JobOutput:
    """What a job's process sent and printed, and how it ended."""

    events: list[Any]
    """Sent by a process that ran the code under test, so check their shape before use. After a
    `flood` there are none."""
    output: bytes
    ending: Ending
    detail: str = ""
    """How it ended, as a phrase: `was killed by SIGSEGV`."""
    modules: Mapping[str, str] = field(default_factory=dict)
    """The file of each module that the job imported, by name. Known only if it finished."""


class Answer(NamedTuple):
    """A server's answer to one job, as it was sent."""

    code: int
    """The child's exit code, negative for a signal."""
    stopped: str
    """Why the server ended the child: `FLOOD`, `TIMEOUT`, `STARVED` or `SUSPENDED`. Else empty."""
    has_sent_signal: bool
    """Whether the child itself sent a signal after its last sign of progress."""
    sent: bytes
    """All that the child wrote to its channel."""
    output: bytes
    """What it printed."""


def read_job_output(answer: Answer, timeout: float) -> JobOutput:
    """Parse the events in a server's answer, and work out how the job ended.

    Raises HarnessError if the machine, and not the job's own code, decided how it ended.
    """
    sent = answer.sent
    output = answer.output
    if answer.stopped == FLOOD:
        detail = f"sent more than the limit of {EVENT_BYTES // MB} MB a run"
        return JobOutput([], output, "flood", detail)
    if not sent.startswith(READY):
        _, how_it_ended = ending_of(answer.code)
        reason = last_line(output) or answer.stopped or how_it_ended
        raise HarnessError(f"an isolated process did not start: {reason}")

    ending: Ending
    modules: Mapping[str, str] | None = {}
    if sent.endswith(FINISHED):
        ending = "finished"
        detail = ""
        events_end, modules = _split_off_modules(sent, len(sent) - len(FINISHED))
    elif sent.endswith(OUT_OF_MEMORY):
        ending = "memory"
        detail = "ran out of memory"
        events_end = len(sent) - len(OUT_OF_MEMORY)
    else:
        ending, detail = _early_ending(answer, limit_in_force(sent, timeout))
        events_end = len(sent)

    # What follows the last line break is empty, or was cut off.
    last_break = sent.rfind(b"\n", 0, events_end)
    events, is_intact = _parse_events(sent, len(READY), last_break)
    if not is_intact or modules is None:
        return JobOutput(events, output, "crash", "wrote to the result channel")
    return JobOutput(events, output, ending, detail, modules)


def _split_off_modules(sent: bytes, end: int) -> tuple[int, Mapping[str, str] | None]:
    """Return where the events in `sent[:end]` stop, and the table of modules that follows them.

    The table is None if it is garbled.
    """
    start = sent.rfind(b"\n", 0, end)
    if not sent.startswith(MODULES, start):
        return end, {}
    try:
        modules = json.loads(sent[start + len(MODULES) : end])
    except (ValueError, RecursionError):
        return start, None
    if isinstance(modules, dict) and all(type(file) is str for file in modules.values()):
        return start, modules
    return start, None


def _early_ending(answer: Answer, timeout: float) -> tuple[Ending, str]:
    """Return the ending and its phrase, for a child that did not get to say how it ended.

    Raises HarnessError if the cause lay outside the child.
    """
    if answer.stopped == TIMEOUT:
        return "timeout", f"did not finish within {timeout:g} s"
    if answer.stopped == STARVED:
        raise HarnessError(
            f"the machine is too busy to give an isolated process its {timeout:g} s. "
            "Run fewer things at once."
        )
    if answer.stopped == SUSPENDED:
        raise HarnessError("an isolated process was stopped from outside. Run it again.")
    if is_signal_from_outside(answer.code) and not answer.has_sent_signal:
        raise HarnessError(
            f"an isolated process was killed from outside, by {_signal_name(-answer.code)}. "
            "See whether the machine ran out of memory, and run it again."
        )
    return ending_of(answer.code)


def is_signal_from_outside(code: int) -> bool:
    """Whether an exit code stands for a signal that was sent, such as SIGKILL, unlike SIGSEGV.

    The sender may still be the child itself: see `Answer.has_sent_signal`.
    """
    return code < 0 and _signal_name(-code) not in _SIGNALS_OF_OWN_MAKING


def ending_of(code: int) -> tuple[Ending, str]:
    """Return the ending that an exit code stands for, and its phrase."""
    if code >= _WINDOWS_CRASH_CODES:
        return "crash", f"crashed with code {code:#x}"
    if code >= 0:
        return "exited", f"exited with code {code}"
    return "crash", f"was killed by {_signal_name(-code)}"


def last_line(output: bytes) -> str:
    """Return the last line that a process printed, which is where Python names an exception."""
    return output.decode(errors="replace").strip().rpartition("\n")[2]


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def _parse_events(sent: bytes, start: int, end: int) -> tuple[list[Any], bool]:
    """Parse the lines of `sent[start:end]`, and stop at any that is not JSON.

    Returns the events, and whether every line was one.
    """
    if end - start < MB:  # one call is quicker than one a line, but it needs copies
        try:
            as_array = b"[" + sent[start:end].replace(b"\n", b",") + b"]"
            return json.loads(as_array), True
        except (ValueError, RecursionError):
            pass
    events = []
    while start < end:
        line_end = sent.index(b"\n", start)
        try:
            events.append(json.loads(sent[start:line_end]))
        except (ValueError, RecursionError):
            return events, False
        start = line_end + 1
    return events, True
