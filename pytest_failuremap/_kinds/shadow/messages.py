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

_DIFFERENCES_SHOWN = 6
_DIFFERENCES_REPORTED = 200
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
        return clip(_text(self.show_move, move).replace("\n", " "), _MOVE_WIDTH)

    def moves(self, moves: Sequence[Any]) -> str:
        """A numbered list, less its middle if it is long."""
        lines = [f"{number}. {self.move(move)}" for number, move in enumerate(moves, 1)]
        return "\n".join(_abridged(lines, _MOVES_SHOWN))

    def state(self, state: Any, most_lines: int = _STATE_LINES) -> str:
        """A state, or the `state` of an engine's `{result, state}`."""
        shown = state["state"] if self.has_engines else state
        return _cut(_text(self.show_state, shown), most_lines)

    def after_rows(self, after: Any, most_lines: int = _STATE_LINES) -> Rows:
        """What the canonical engine gave for a move."""
        rows = [("after", self.state(after, most_lines))]
        if self.has_engines and after["result"] is not None:
            rows.insert(0, ("result", _cut(display(after["result"]), most_lines)))
        return rows


def load_formatter(spec: ShadowSpec, loader: CodeLoader) -> MoveFormatter:
    """Raises InputError if `show` names code that cannot be loaded."""
    show_move = loader.optional(spec.show.get("move"), "show")
    show_state = loader.optional(spec.show.get("state"), "show")
    return MoveFormatter(show_move, show_state, bool(spec.engines))


def fault_rows(fault: Fault) -> Rows:
    """What there is to say of a fault besides its message."""
    rows = [("known as", name) for name in fault.known_bugs]
    if len(fault.differences) > 1:
        lines = [str(difference) for difference in fault.differences[:_DIFFERENCES_SHOWN]]
        if more := len(fault.differences) - len(lines):
            lines.append(f"and {more:,} more")
        rows.append(("differs", "\n".join(lines)))
    if fault.error and fault.status != "uncopyable" and (frames := user_frames(fault.error)):
        lines = [
            f"{_shown(frame.filename)}:{frame.lineno} in {frame.name}: {frame.line}"
            for frame in frames[-_FRAMES_SHOWN:]
        ]
        rows.append(("raised", _cut("\n".join(lines), _FRAMES_SHOWN)))
    return rows + [(label, _cut(text, _NOTE_LINES)) for label, text in fault.notes]


def diff_exhibits(fault: Fault) -> list[Code]:
    """A divergence as a diff, for the reports. Nothing for any other fault."""
    if not fault.differences:
        return []
    lines = ["--- canonical", "+++ shadow"]
    for difference in fault.differences[:_DIFFERENCES_REPORTED]:
        place = clip(spell_place(difference.place), _MOVE_WIDTH)
        canonical, shadow = difference.values()
        lines += [f"-{place}: {canonical}", f"+{place}: {shadow}"]
    if (more := len(fault.differences) - _DIFFERENCES_REPORTED) > 0:
        lines.append(f" and {more:,} more")
    return [Code("Differences", "\n".join(lines), "diff")]


def _text(show: UserFunction | None, value: Any) -> str:
    """Call `show` on a copy. If that fails, say so, but do not hide the fault being told."""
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
    lines = _abridged(text.rstrip("\n").split("\n"), most_lines)
    return "\n".join(clip(line, _LINE_WIDTH) for line in lines)


def _abridged(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most + 1:
        return lines
    half = most // 2
    return [*lines[:half], f"... {len(lines) - 2 * half:,} more ...", *lines[-half:]]


def _shown(filename: str) -> str:
    shown = relative(Path(filename), Path.cwd())
    return filename if shown.startswith("../") else shown
