"""Puts moves, states and faults into words, for the terminal, the reports and production errors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pytest_failuremap._files.access import relative
from pytest_failuremap._model.exhibits import Code
from pytest_failuremap._model.text import clip
from pytest_failuremap._values.raised import user_frames

from .sides.faults import Fault, copied
from .sides.functions import UserFunction
from .sides.loader import CodeLoader
from .spec import ShadowSpec
from .states.paths import spell_place
from .states.snapshot import display

Rows = list[tuple[str, str]]
"""The details under a result's message, each a label and a text."""

_DIFFERENCES_SHOWN = 6  # in a result's rows
_DIFFERENCES_REPORTED = 200  # in a report's diff
_FRAMES_SHOWN = 6
_MOVES_SHOWN = 10
_NOTE_LINES = 12
_STATE_LINES = 16
_MOVE_WIDTH = 300
_LINE_WIDTH = 600


@dataclass(frozen=True)
class MoveFormatter:
    """Writes moves and states as short texts, with the contract's `show` if it has one."""

    show_move: UserFunction | None
    show_state: UserFunction | None
    has_engines: bool

    def move(self, move: Any) -> str:
        """Write a move on one line."""
        return clip(_as_text(self.show_move, move).replace("\n", " "), _MOVE_WIDTH)

    def moves(self, moves: Sequence[Any]) -> str:
        """Write moves as a numbered list, less its middle if it is long."""
        lines = [f"{number}. {self.move(move)}" for number, move in enumerate(moves, 1)]
        return "\n".join(_abridged(lines, _MOVES_SHOWN))

    def state(self, state: Any, most_lines: int = _STATE_LINES) -> str:
        """Write a state, or the `state` of an engine's `{result, state}`."""
        shown = state["state"] if self.has_engines else state
        return _cut(_as_text(self.show_state, shown), most_lines)

    def after_rows(self, after: Any, most_lines: int = _STATE_LINES) -> Rows:
        """Return rows for what the canonical engine gave for a move."""
        rows = [("after", self.state(after, most_lines))]
        if self.has_engines and after["result"] is not None:
            rows.insert(0, ("result", _cut(display(after["result"]), most_lines)))
        return rows


def load_formatter(spec: ShadowSpec, loader: CodeLoader) -> MoveFormatter:
    """Load the contract's `show` functions. Raises InputError if one cannot be loaded."""
    show_move = loader.optional(spec.show.get("move"), "show")
    show_state = loader.optional(spec.show.get("state"), "show")
    return MoveFormatter(show_move, show_state, bool(spec.engines))


def fault_rows(fault: Fault) -> Rows:
    """Return the rows that go under a fault's message: its differences, traceback and notes."""
    rows = [("known as", name) for name in fault.known_bugs]
    if len(fault.differences) > 1:  # the message gives the first
        lines = [str(difference) for difference in fault.differences[:_DIFFERENCES_SHOWN]]
        left_out = len(fault.differences) - len(lines)
        if left_out:
            lines.append(f"and {left_out:,} more")
        rows.append(("differs", "\n".join(lines)))
    if fault.error and fault.status != "uncopyable":
        rows += _traceback_rows(fault.error)
    for label, text in fault.notes:
        rows.append((label, _cut(text, _NOTE_LINES)))
    return rows


def diff_exhibits(fault: Fault) -> list[Code]:
    """Return a divergence as a diff, for the reports. Empty for any other fault."""
    if not fault.differences:
        return []
    lines = ["--- canonical", "+++ shadow"]
    for difference in fault.differences[:_DIFFERENCES_REPORTED]:
        place = clip(spell_place(difference.place), _MOVE_WIDTH)
        canonical, shadow = difference.values()
        lines += [f"-{place}: {canonical}", f"+{place}: {shadow}"]
    left_out = len(fault.differences) - _DIFFERENCES_REPORTED
    if left_out > 0:
        lines.append(f" and {left_out:,} more")
    return [Code("Differences", "\n".join(lines), "diff")]


def _traceback_rows(error: BaseException) -> Rows:
    """Return a row with the user's innermost frames, or no rows if there are none."""
    lines = []
    for frame in user_frames(error)[-_FRAMES_SHOWN:]:
        lines.append(f"{_short_path(frame.filename)}:{frame.lineno} in {frame.name}: {frame.line}")
    if not lines:
        return []
    return [("raised", _cut("\n".join(lines), _FRAMES_SHOWN))]


def _as_text(show: UserFunction | None, value: Any) -> str:
    """Write a value with the user's `show`, which gets a copy, or else in the default way.

    If `show` fails, the text says so. Raising would hide the fault that is being written.
    """
    if show is None:
        return display(value)
    try:
        shown = show(*copied(value))
        if not isinstance(shown, str):
            raise show.wrong_answer("not-text", shown, "text")
    except Fault as fault:
        return f"({fault.message}) {display(value)}"
    return shown


def _cut(text: str, most_lines: int) -> str:
    """Limit a text in its number of lines, and in the width of each."""
    lines = _abridged(text.rstrip("\n").split("\n"), most_lines)
    return "\n".join(clip(line, _LINE_WIDTH) for line in lines)


def _abridged(lines: list[str], most: int) -> list[str]:
    """Replace the middle of a long list of lines with a count of them."""
    if len(lines) <= most + 1:
        return lines
    half = most // 2
    return [*lines[:half], f"... {len(lines) - 2 * half:,} more ...", *lines[-half:]]


def _short_path(filename: str) -> str:
    """Spell a path from the working folder, unless it lies outside that."""
    shown = relative(Path(filename), Path.cwd())
    return filename if shown.startswith("../") else shown
