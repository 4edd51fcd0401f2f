"""Faults in words: the rows that the terminal, the reports and production errors share."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ..._files.access import relative
from ..._model.exhibits import Code
from ..._model.text import clip
from .play.step import Step
from .sides.faults import Fault, frames_of
from .states.paths import spell_place
from .states.snapshot import MISSING, display

Rows = list[tuple[str, str]]

_DIFFERENCES_SHOWN = 12
_DIFFERENCES_REPORTED = 200
_FRAMES_SHOWN = 6
_MOVES_SHOWN = 60
_STATE_LINES = 60


def move_text(step: Step) -> str:
    return clip(" ".join(display(step.move).split("\n")), 300)


def state_text(state: object) -> str:
    return "\n".join(
        _abridged([clip(line, 600) for line in display(state).split("\n")], _STATE_LINES)
    )


def fault_rows(fault: Fault) -> Rows:
    rows = []
    if len(fault.differences) > 1:
        lines = [str(difference) for difference in fault.differences[:_DIFFERENCES_SHOWN]]
        if more := len(fault.differences) - len(lines):
            lines.append(f"and {more:,} more")
        rows.append(("differs", "\n".join(lines)))
    if fault.error and fault.status != "uncopyable" and (frames := frames_of(fault.error)):
        lines = [
            f"{_shown(frame.filename)}:{frame.lineno} in {frame.name}: {frame.line}"
            for frame in frames[-_FRAMES_SHOWN:]
        ]
        rows.append(("raised", "\n".join(lines)))
    return [*rows, *fault.notes]


def step_rows(step: Step, fault: Fault) -> Rows:
    rows = [] if step.move is MISSING else [("move", move_text(step))]
    rows += fault_rows(fault)
    if step.before is not MISSING:
        rows.append(("state" if step.move is MISSING else "before", state_text(step.before)))
    if step.baseline and fault in step.broken.values():
        rows.append(("after", state_text(step.baseline.after)))
    return rows


def moves_text(steps: Sequence[Step]) -> str:
    lines = [f"{number}. {move_text(step)}" for number, step in enumerate(steps, 1)]
    return "\n".join(_abridged(lines, _MOVES_SHOWN))


def diff_exhibit(fault: Fault) -> Code:
    lines = ["--- canonical", "+++ shadow"]
    for difference in fault.differences[:_DIFFERENCES_REPORTED]:
        place, (canonical, shadow) = spell_place(difference.place), difference.values()
        lines += [f"-{place}: {canonical}", f"+{place}: {shadow}"]
    if (more := len(fault.differences) - _DIFFERENCES_REPORTED) > 0:
        lines.append(f" and {more:,} more")
    return Code("Differences", "\n".join(lines), "diff")


def _abridged(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    half = most // 2
    return [*lines[:half], f"... {len(lines) - 2 * half:,} more ...", *lines[-half:]]


def _shown(filename: str) -> str:
    shown = relative(Path(filename), Path(os.getcwd()))
    return filename if shown.startswith("../") else shown
