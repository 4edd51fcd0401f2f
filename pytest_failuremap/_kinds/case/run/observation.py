"""What one check saw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

STATUSES = frozenset(
    {
        "passed",
        "mismatch",
        "exception",
        "timeout",
        "memory",
        "crash",
        "exited",
        "not-plain-data",
        "syntax-error",
        "no-solve",
        "not-reached",
        "unsealable",
        "harness-error",
    }
)


class Frame(NamedTuple):
    """One entry of a traceback."""

    filename: str
    line: int
    function: str
    text: str


class Accident(NamedTuple):
    """An exception that may show only that the code could not run, such as a NameError."""

    kind: str
    """One of the words in `child.accidents`."""
    message: str
    types: Sequence[str]
    file: str
    """The relative path that was not found, if that is the accident."""


class Values(NamedTuple):
    """What a check compared."""

    actual: Any
    expected: Any


@dataclass(slots=True)  # never changed, but a frozen one is slower to make
class Observation:
    """What happened at one check, in one run.

    A fault is held in the same way: a statement that raised an exception or killed the process, or
    code that did not load.
    """

    status: str
    """One of `STATUSES`."""
    label: str | None = None
    """None if the check never got as far as `check`."""
    values: Values | None = None
    message: str = ""
    calls: Sequence[str] = ()
    """The first few calls of `solve` since the check before, and the last if it raised."""
    call_count: int = 0
    frames: Sequence[Frame] = ()
    output: str = ""
    """What was printed since the check before."""
    error_types: Sequence[str] = ()
    """The class of the exception, if there was one, and then its bases."""
    accident: Accident | None = None
    is_catch: bool = True
    """False if a failure cannot be a catch, as when the check was not reached, or a repair with the
    same values would pass. True is not enough: `catches.is_caught_by` decides."""
    is_from_solve: bool = False
    """The failure came out of the code under test, and not out of the checks."""
    is_script_error: bool = False
    """The checks themselves are at fault, as with a misspelt name."""
    cause: BaseException | None = field(default=None, compare=False)
    """The exception for `--pdb` to open. Only a run in pytest's own process has one."""

    @property
    def passed(self) -> bool:
        return self.status == "passed"
