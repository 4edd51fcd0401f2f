"""Fits one hunk to today's file: as it stands, as whole definitions, or as a piece of one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .changes import ChangedDefinition, changes_between
from .files import is_python, margin_of
from .fragments import DEFINES, changed_near, place_fragment
from .model import DOCSTRING_LEFT_OUT, Hunk
from .place import Placed, find_definition, place_change
from .results import AlreadyBuggy
from .today import Edit, Today

_BYTE_ORDER_MARK = "\ufeff"


def place_hunk(hunk: Hunk, path: str, today: Today) -> Placed:
    """Return the edits that make a hunk's change in today's file, or why none do."""
    fixed_at = _find_lines(hunk.fixed, hunk, path, today)
    buggy_at = _find_lines(hunk.buggy, hunk, path, today)
    # If both sides are found at one place, the shorter is just the start of the longer. Then the
    # file is taken to have the longer one.
    if fixed_at is not None and (buggy_at != fixed_at or len(hunk.fixed) >= len(hunk.buggy)):
        return list(_line_edits(hunk, fixed_at, path))
    if is_python(path):
        changes = whole_definitions(hunk)
        if changes is not None:
            return _place_changes(changes, path, today)
    if buggy_at is not None:
        return AlreadyBuggy(f"{path} is as it was with the bug, at line {buggy_at + 1}")
    if is_python(path):
        return place_fragment(hunk, path, today)
    return _place_with_less_context(hunk, path, today)


def _find_lines(side: Sequence[str], hunk: Hunk, path: str, today: Today) -> int | None:
    """Return the line index at which today's file has `side` word for word. None if nowhere.

    `side` is the hunk's fixed lines or its buggy ones. Of several places, the nearest to the hunk's
    own is taken.
    """
    lines = [line.removesuffix("\n") for line in today.file(path).lines]
    wanted = [line.removesuffix("\n").removeprefix(_BYTE_ORDER_MARK) for line in side]
    is_fixed_side = side == hunk.fixed
    # The side is the whole file. An empty file does not count as having an empty buggy side.
    if wanted == lines and (lines or is_fixed_side):
        return 0
    if not "".join(wanted).strip():
        # With no context, only the line number says where. In Python that is too little.
        if not side and is_fixed_side and not is_python(path):
            return min(hunk.start, len(lines))
        return None
    starts = _occurrences(wanted, lines)
    if _first_code_line(side)[:1].isspace():
        # Sibling classes often have the same method, word for word.
        starts = _within_heading(starts, hunk, path, today)
    return min(starts, key=lambda start: abs(start - hunk.start), default=None)


def _occurrences(wanted: list[str], lines: list[str]) -> list[int]:
    """Return each index at which the `wanted` lines start in `lines`. `wanted` is never empty."""
    starts = []
    for start, line in enumerate(lines):
        if line == wanted[0] and lines[start : start + len(wanted)] == wanted:
            starts.append(start)
    return starts


def _within_heading(starts: list[int], hunk: Hunk, path: str, today: Today) -> list[int]:
    """Keep those of `starts` that lie in the definition which the hunk's heading names.

    All are kept if the heading names none, or the file does not have it.
    """
    heading = DEFINES.match(hunk.heading)
    if not heading:
        return starts
    inside: set[int] = set()
    for definition in today.definitions(path):
        if definition.full_name == heading["name"]:
            inside.update(range(definition.start, definition.node.end_lineno or definition.end))
    if not inside:
        return starts
    return [start for start in starts if start in inside]


def _line_edits(hunk: Hunk, start: int, path: str) -> Iterator[Edit]:
    """Yield the edits of a hunk whose fixed side starts at `start`.

    There is one for each changed line, so that hunks may share their context.
    """
    position = start
    for line in hunk.lines:
        if line[0] == "+":
            yield Edit(path, position, position, line[1:].removeprefix(_BYTE_ORDER_MARK))
            continue
        if line[0] == "-":
            yield Edit(path, position, position + 1, "")
        position += 1


def _first_code_line(lines: Sequence[str]) -> str:
    """Return the first line that is not blank, or an empty string."""
    for line in lines:
        if line.strip():
            return line
    return ""


def whole_definitions(hunk: Hunk) -> list[ChangedDefinition] | None:
    """Return the definitions that a hunk changes, if it can be parsed by itself. Otherwise None.

    It can be if it consists of top-level statements, or of the methods of one class.
    """
    if hunk.heading.endswith(DOCSTRING_LEFT_OUT):
        hunk = _with_signature(hunk)
    first = _first_code_line(hunk.fixed) or _first_code_line(hunk.buggy)
    if not first[:1].isspace():
        return changes_between(hunk.fixed, hunk.buggy)
    heading = DEFINES.match(hunk.heading)
    if not heading or heading["keyword"] != "class":
        return None
    if not DEFINES.match(first) and not first.lstrip().startswith("@"):
        return None
    # Methods parse only below the headers of their classes, so those are made up.
    headers = []
    for depth, name in enumerate(heading["name"].split(".")):
        headers.append(" " * depth + f"class {name}:\n")
    headers.append(margin_of(first) + '""\n')  # a side may have no method at all
    return changes_between(headers + hunk.fixed, headers + hunk.buggy)


def _with_signature(hunk: Hunk) -> Hunk:
    """Make a whole function of a hunk that starts at the last line of a docstring.

    The signature from the heading, and an empty docstring, take that line's place.
    """
    heading = DEFINES.match(hunk.heading)
    if not heading:
        return hunk
    full_name = heading["name"]
    owner, _, name = full_name.rpartition(".")
    body_margin = margin_of(_first_code_line(hunk.fixed[1:]) or _first_code_line(hunk.buggy[1:]))
    # The signature is indented once for each class around it, and the body once more.
    depth = full_name.count(".")
    margin = body_margin[: len(body_margin) * depth // (depth + 1)]
    signature = hunk.heading.removesuffix(DOCSTRING_LEFT_OUT)
    signature = signature.replace(f"{full_name}(", f"{name}(", 1)
    lines = (f" {margin}{signature}\n", f' {body_margin}""\n', *hunk.lines[1:])
    return Hunk(hunk.start, lines, heading=f"class {owner}:" if owner else "")


def _place_changes(changes: list[ChangedDefinition], path: str, today: Today) -> Placed:
    """Return the edits that undo all of the changes, or else the first reason why one cannot be."""
    edits: list[Edit] = []
    for change in changes:
        placed = _already_undone(change, changes, path, today) or place_change(change, path, today)
        if not isinstance(placed, list):
            return placed
        edits += placed
    return edits


def _already_undone(
    change: ChangedDefinition, changes: list[ChangedDefinition], path: str, today: Today
) -> AlreadyBuggy | None:
    """Return AlreadyBuggy if the fix removed a class's member, and today's code has it again."""
    buggy = change.buggy
    if change.fixed or not buggy or not buggy.owner or not buggy.name:
        return None
    if any(other.fixed and other.fixed.identity == buggy.identity for other in changes):
        return None  # the fix only moved it
    found = find_definition(buggy, path, today)
    if found and found.definition.does_the_same_as(buggy, annotations=False):
        reason = f"`{buggy.full_name}`, which the fix removed, is in {found.path} again"
        return AlreadyBuggy(reason)
    return None


def _place_with_less_context(hunk: Hunk, path: str, today: Today) -> Placed:
    """Fit a hunk to a file that is not Python, with ever less context, until one place fits."""
    changed = hunk.changed_positions
    if not changed:
        return changed_near(hunk, path)
    for context in (2, 1, 0):
        first = max(changed[0] - context, 0)
        core = Hunk(hunk.start, hunk.lines[first : changed[-1] + context + 1])
        if not "".join(core.fixed).strip():
            continue
        starts = _occurrences(core.fixed, today.file(path).lines)
        if len(starts) == 1:
            return list(_line_edits(core, starts[0], path))
    return changed_near(hunk, path)
