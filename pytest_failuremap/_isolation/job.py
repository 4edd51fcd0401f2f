"""A job for an isolated process, and what came of it."""

from __future__ import annotations

import json
import signal
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from .._files.limits import MB
from .._model.errors import HarnessError
from .child.channel import FINISHED, OUT_OF_MEMORY, READY
from .child.deadline import EVENT_BYTES

Ending = Literal["finished", "timeout", "crash", "exited", "memory", "flood"]

_WINDOWS_CRASH_CODES = 0xC0000000


@dataclass(frozen=True)
class Job:
    task: str
    """The full name of a module, whose `run(payload, channel)` is called in the child."""
    payload: Mapping[str, Any]
    import_roots: tuple[str, ...] = ()
    timeout: float | None = None
    """Seconds allowed between two signs of progress, if not the runner's own limit."""
    uses_companion: bool = False
    """The child is lent the socket to the server's companion, as `COMPANION_DESCRIPTOR`."""


@dataclass(frozen=True)
class JobOutput:
    events: list[Any]
    """Sent by a process that ran the code under test, so check their shape before use."""
    output: bytes
    ending: Ending
    detail: str = ""
    """How it ended, as a phrase: `was killed by SIGSEGV`."""


def read_job_output(
    code: int, stopped: str, sent: bytes, output: bytes, timeout: float
) -> JobOutput:
    if not sent.startswith(READY):
        reason = output.decode(errors="replace").strip().rpartition("\n")[2]
        raise HarnessError(f"an isolated process did not start: {reason or ending_of(code)[1]}")
    sent = sent.removeprefix(READY)
    ending: Ending
    if sent.endswith(FINISHED):
        sent, ending, detail = sent.removesuffix(FINISHED), "finished", ""
    elif sent.endswith(OUT_OF_MEMORY):
        sent, ending, detail = sent.removesuffix(OUT_OF_MEMORY), "memory", "ran out of memory"
    elif stopped == "timeout":
        ending, detail = "timeout", f"did not finish within {timeout:g} s"
    elif stopped == "flood":
        ending, detail = "flood", f"sent more than the limit of {EVENT_BYTES // MB} MB a run"
    else:
        ending, detail = ending_of(code)
    events, is_intact = _parse(sent.split(b"\n")[:-1])  # the last line is empty or cut off
    if not is_intact:
        ending, detail = "crash", "wrote to the result channel"
    return JobOutput(events, output, ending, detail)


def ending_of(code: int) -> tuple[Ending, str]:
    if code >= _WINDOWS_CRASH_CODES:
        return "crash", f"crashed with code {code:#x}"
    if code >= 0:
        return "exited", f"exited with code {code}"
    names = {member.value: member.name for member in signal.Signals}
    return "crash", f"was killed by {names.get(-code, f'signal {-code}')}"


def _parse(lines: list[bytes]) -> tuple[list[Any], bool]:
    try:
        return json.loads(b"[" + b",".join(lines) + b"]"), True
    except (ValueError, RecursionError):
        events = []
    for line in lines:
        try:
            events.append(json.loads(line))
        except (ValueError, RecursionError):
            break
    return events, False
