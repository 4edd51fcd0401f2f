"""The shapes of what crosses between pytest and the process that runs a script.

A `StagePayload` goes to the child. Events come back, each as a list of a name and its content:

    ["loaded"]                The script now has both `solve` and `check`.
    ["statement", position]   This top-level statement is about to run. Sent only once loaded.
    ["call", text]            `solve` was called, as in "solve(10, 3)".
    ["check", fields]         A check gave its verdict. See `ObservationFields`.
    ["fault", fields]         The statement raised an exception, or the code did not compile.
    ["refused", fields]       The script went over the limit of checks, so none of them count.
    ["exit", has_failed]      The script exited by itself, with an error code or without.
    ["final", pairs]          Each check's actual and expected value, as they were at the end.
    ["reached", point]        A probe was reached. See `probes.py`.
    ["use", use]              A file or a function was used. See `read_watcher.py`.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict


class RepairCode(TypedDict, total=False):
    """Where to get a repair. It has a `name`, and either a `module` or `source` and `filename`."""

    name: str
    """The function that takes the place of `solve`."""
    module: str
    source: str
    filename: str
    stands_alone: bool
    """It sees none of the names that the script imports and defines."""


class _RequiredKeys(TypedDict):
    """The keys that every `StagePayload` has."""

    script: str
    filename: str
    entry: str
    """The name of the function under test, usually `solve`."""
    code_lines: Sequence[int] | None
    """See `sites.CodeLines`."""
    skip: Sequence[int]
    """The positions of the statements to leave out, because they killed an earlier process."""


class StagePayload(_RequiredKeys, total=False):
    """A script to run, and how to run it."""

    repair: RepairCode
    """Without one, the script's own `solve` is run."""
    labels_only: bool
    """Find only the labels of the checks, with stand-ins for `solve` and `check`."""
    final_values: bool
    """Send the event `final`."""
    wrong_values: bool
    """Also call `check` with wrong values, to see whether it can fail."""
    watch: Literal["files", "calls"] | None
    """Report the files that the script uses, and with `calls` the functions too."""
    compiled: Any
    """The `CompiledRun`, if the fork server made it before it forked."""


class AccidentFields(TypedDict):
    """An `Accident` as it is sent: an exception that may show only that the code could not run."""

    kind: str
    message: str
    types: list[str]
    file: str | None


class ObservationFields(TypedDict, total=False):
    """An `Observation` as it is sent: what one check saw, or what a statement raised."""

    status: str
    """Always present. One of `run.observation.STATUSES`."""
    label: str
    values: Any
    """The actual and the expected value, encoded by `_values.codec`."""
    message: str
    call_count: int
    """How often `solve` was called since the last check or fault."""
    frames: list[list[Any]]
    """The traceback: the file, line number, function and text of each frame."""
    types: list[str]
    """The class of the exception, and then its bases."""
    accident: AccidentFields
    blind: bool
    """A repair that gave the same values would pass, so this failure is no catch."""
    from_solve: bool
    """The exception came out of the code under test."""
    own: bool
    """The checks themselves are at fault, as with a misspelt name."""
