"""The jobs that pytest's process sends to a child, and the events that come back.

They travel as JSON, so a tuple arrives as a list.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from pytest_failuremap._usage.child.uses import Role

from .blocks.block import Record


class FunctionLocation(TypedDict):
    """Where a child finds one of the user's functions. One of `module` and `file` is empty."""

    module: str
    file: str
    name: str
    roots: Sequence[str]
    """The folders that come first on the import path."""


class SourceSetup(TypedDict):
    """What it takes to load and call a generator or a sequence. Node's driver gets this too."""

    generator: FunctionLocation
    """The generator or the sequence."""
    is_sequence: bool
    seed: int
    start: float | None
    """The position before the first transition. A generator always has one."""
    params: Mapping[str, float]
    fields: Sequence[str]
    """The fields that the rules read. They are read from a record even if they are properties."""
    given_names: Sequence[str]
    """The params and counters that the rules read. See `FairnessSpec.given_names`."""
    has_player: bool
    role: Role | None
    """The role under which to record what the code calls and reads, or None to record nothing."""


class RunJob(SourceSetup):
    """What the three jobs of `child/task.py` have in common."""

    folder: str
    """The working folder."""
    node: str
    """The path of Node, or "" for Python code."""
    limits: Sequence[Any]
    """The fields of a `Limits`."""
    rules: Mapping[str, Mapping[str, str]]
    """The contract's own rules by name, each as `OwnRule.texts`."""
    transitions: int


class SeededJob(RunJob):
    """Make one run from the seed."""

    mode: Literal["seeded"]
    keep: Sequence[Any]
    """The fields of a `Keep`."""
    until_caught: bool
    """Whether to stop after the first block that breaks a rule."""
    csv: str
    """The file to write the run to, or "" for none."""
    runs: int
    """How many seeded runs the contract has. `make_rules` divides `FALSE_ALARMS` among them."""


class ProbesJob(RunJob):
    """Try extreme draws in single calls of a generator."""

    mode: Literal["probes"]


class ReplaysJob(RunJob):
    """Try extreme draws in whole runs, each started again from the seed."""

    mode: Literal["replays"]
    most_draws: int
    """The most draws that one transition of the seeded run took."""
    replay: int | None
    """The number of the only replay to make, or None for all of them."""


GeneratorJob = SeededJob | ProbesJob | ReplaysJob


class PlayerJob(TypedDict):
    """The job of `child/player/task.py`: search one course. Node's driver gets this too."""

    folder: str
    """The working folder."""
    node: str
    """The path of Node, or "" for Python code."""
    functions: Mapping[str, FunctionLocation]
    """`start`, `step` and `cleared`, and with a reaction time also `seen`."""
    roles: Mapping[str, Role | None]
    """For each function, the role under which to record what it uses. All or none are None."""
    course: Sequence[Record]
    params: Mapping[str, float]
    inputs: Sequence[Any]
    hold: int
    reaction: int | None
    recovery: float | None
    """The least share for the check `recovery`, or None to look for one way through."""
    max_states: int


class FairnessEvent(TypedDict, total=False):
    """What a child sends: `calls` and `script` as it works, and `report` and `uses` at its end."""

    calls: int
    """How many calls of the user's code have been made."""
    script: Sequence[float] | None
    """The chosen draws of the call in progress, if they are known."""
    report: Any
    """A `Measurement`, or for a player a `SearchReport`."""
    uses: Sequence[Any]
    """The fields of each `Use` that was watched."""
