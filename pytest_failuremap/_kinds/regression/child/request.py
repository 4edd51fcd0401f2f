"""What the parent asks of one run. It crosses to the child as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class RunRequest:
    """Which tests one run of the child pytest is to run, and how."""

    selectors: Sequence[str]
    """The folders, files or node ids to run. If it is empty, the project's usual tests run."""
    positions: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By node id, the item's index among the items of its function, and how many those are.

    This finds an item whose id changes from run to run, as one with a time in its brackets does.
    """
    leave_out: Sequence[str] = ()
    """The node ids not to run, though they are selected."""
    collect_only: bool = False
    collect_any_file: bool = False
    """Whether to name even those files to pytest that are no test modules. It then imports any
    Python file, and takes any text file for a doctest."""
    in_order: bool = False
    """Whether the items run in the order of `selectors`, and not in pytest's."""
    stops_at_failure: bool = False
    watch: Literal["", "misfits", "calls", "lines"] = ""
    """What to trace as each test runs. `tracing.py` has a class for each."""
    lines: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By path, the lines to watch if `watch` is "lines"."""
    memory: int | None = None
    """The most bytes that the run may use, or None for no limit."""
