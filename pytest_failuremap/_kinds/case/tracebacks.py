"""Shows a traceback with places in the files that the user wrote."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pytest_failuremap._project.context import Context

from .child.harness import SCRIPT_FILE
from .formats.source_map import SUPPLIED, Origin
from .formats.stages import Stage
from .repairs import FIXED_FILE
from .run.observation import Frame


def traceback_text(context: Context, stage: Stage, frames: Sequence[Frame]) -> str:
    """Show each frame as its place and its code. `stage` is the one whose script ran.

    The script's own frames are left out if there are others, since the check is named already.
    """
    shown = [frame for frame in frames if frame.filename != SCRIPT_FILE]
    if not shown:
        shown = [frame for frame in frames if stage.origin(frame.line).field != SUPPLIED]
    lines = []
    for frame in shown:
        lines.append(f"{_place(context, stage, frame)} in {frame.function}")
        lines.append(f"  {frame.text}")
    return "\n".join(lines)


def _place(context: Context, stage: Stage, frame: Frame) -> str:
    """Spell a frame's file and line. For code that is in the case, they are the case's own."""
    if frame.filename == SCRIPT_FILE:
        return stage.place(frame.line)
    if frame.filename == FIXED_FILE:
        return stage.file.place(Origin("fixed", frame.line))
    is_path = "\0" not in frame.filename and Path(frame.filename).is_absolute()
    shown = context.show(Path(frame.filename)) if is_path else frame.filename
    return f"{shown}:{frame.line}"
