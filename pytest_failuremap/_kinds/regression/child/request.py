"""What the parent asks of one run. It crosses to the child as JSON."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class RunRequest:
    selectors: Sequence[str]
    """The tests to run. None at all stands for the project's usual ones."""
    positions: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """For a selected item whose id may differ in this run: its place among its function's items,
    and their number."""
    leave_out: Sequence[str] = ()
    collect_only: bool = False
    names_files: bool = False
    """Whether to name even those files to pytest that are no test modules. It then imports any
    Python file, and takes any text file for a doctest."""
    in_order: bool = False
    """Whether the items run in the order of `selectors`, and not in pytest's."""
    stops_at_failure: bool = False
    watch: Literal["", "misfits", "calls", "lines"] = ""
    """What to trace as each test runs."""
    lines: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """By path, the lines to watch."""
    memory: int | None = None
