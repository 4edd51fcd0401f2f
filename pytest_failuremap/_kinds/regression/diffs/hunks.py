"""Fits one hunk to today's file: as it stands, as whole definitions, or as a piece of one."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .changes import ChangedDefinition, changes_between
from .files import is_python
from .merge import likeness, merge
from .model import DOCSTRING_LEFT_OUT, Hunk
from .outline import Definition
from .place import Placed, find_definition, place_change
from .results import AlreadyBuggy, Stale
from .statements import Statement, read_block, shape
from .today import Edit, Today

_DEFINES = re.compile(r"\s*(?:async +)?(def|class) +([\w.]+)")
_LEAST_LIKENESS = 0.6


def place_hunk(hunk: Hunk, path: str, today: Today) -> Placed:
    fixed_at, buggy_at = (_find(side, hunk, path, today) for side in (hunk.fixed, hunk.buggy))
    # Where both sides are found, one is part of the other, and the longer one tells.
    if fixed_at is not None and (buggy_at != fixed_at or len(hunk.fixed) >= len(hunk.buggy)):
        return list(_edits(hunk, fixed_at, path))
    if is_python(path) and (changes := whole_definitions(hunk)) is not None:
        return _place_changes(changes, path, today)
    if buggy_at is not None:
        return AlreadyBuggy(f"{path} is as it was with the bug, at line {buggy_at + 1}")
    if is_python(path):
        return _place_fragment(hunk, path, today)
    return _place_with_less_context(hunk, path, today)


def _find(side: Sequence[str], hunk: Hunk, path: str, today: Today) -> int | None:
    """Where today's file has these very lines. Of several places, the nearest to the hunk's."""
    lines = [line.removesuffix("\n") for line in today.file(path).lines]
    wanted = [line.removesuffix("\n").removeprefix("\ufeff") for line in side]
    if wanted == lines and (lines or side == hunk.fixed):
        return 0
    if not "".join(wanted).strip():
        # With no context, only the line number says where. In Python that is too little.
        is_bare_insertion = not side and side == hunk.fixed and not is_python(path)
        return min(hunk.start, len(lines)) if is_bare_insertion else None
    starts = [
        start
        for start, line in enumerate(lines)
        if line == wanted[0] and lines[start : start + len(wanted)] == wanted
    ]
    # Sibling classes often have the same method, word for word.
    heading = _DEFINES.match(hunk.heading)
    if heading and _first_line(side)[:1].isspace():
        owners = [each for each in today.definitions(path) if each.full_name == heading[2]]
        spans = [range(each.start, each.node.end_lineno or each.end) for each in owners]
        if spans:
            starts = [start for start in starts if any(start in span for span in spans)]
    return min(starts, key=lambda start: abs(start - hunk.start), default=None)


def _edits(hunk: Hunk, start: int, path: str) -> Iterator[Edit]:
    """An edit for each changed line, so that hunks may share their context."""
    for line in hunk.lines:
        if line[0] == "+":
            yield Edit(path, start, start, line[1:].removeprefix("\ufeff"))
            continue
        if line[0] == "-":
            yield Edit(path, start, start + 1, "")
        start += 1


def _first_line(lines: Sequence[str]) -> str:
    return next((line for line in lines if line.strip()), "")


def whole_definitions(hunk: Hunk) -> list[ChangedDefinition] | None:
    """The hunk's changes, if it consists of top-level statements or of one class's methods."""
    if hunk.heading.endswith(DOCSTRING_LEFT_OUT):
        hunk = _with_signature(hunk)
    first = _first_line(hunk.fixed) or _first_line(hunk.buggy)
    headers: list[str] = []
    if first[:1].isspace():
        heading = _DEFINES.match(hunk.heading)
        if not heading or heading[1] != "class":
            return None
        if not _DEFINES.match(first) and not first.lstrip().startswith("@"):
            return None
        headers = [f"{' ' * n}class {name}:\n" for n, name in enumerate(heading[2].split("."))]
        # A side may have no method at all.
        headers.append(first[: len(first) - len(first.lstrip())] + '""\n')
    return changes_between(headers + hunk.fixed, headers + hunk.buggy)


def _with_signature(hunk: Hunk) -> Hunk:
    """Put the signature from the heading in place of the docstring's last line."""
    heading = _DEFINES.match(hunk.heading)
    if not heading:
        return hunk
    owner, _, name = heading[2].rpartition(".")
    body_line = _first_line(hunk.fixed[1:]) or _first_line(hunk.buggy[1:])
    indent = body_line[: len(body_line) - len(body_line.lstrip())]
    depth = heading[2].count(".")
    margin = indent[: len(indent) * depth // (depth + 1)]
    signature = hunk.heading.removesuffix(DOCSTRING_LEFT_OUT).replace(
        heading[2] + "(", name + "(", 1
    )
    lines = (f" {margin}{signature}\n", f' {indent}""\n', *hunk.lines[1:])
    return Hunk(hunk.start, lines, f"class {owner}:" if owner else "")


def _place_changes(changes: list[ChangedDefinition], path: str, today: Today) -> Placed:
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
    """Whether a definition that the fix removed from a class is there again."""
    buggy = change.buggy
    if change.fixed or not buggy or not buggy.owner or not buggy.name:
        return None
    has_moved = any(other.fixed and other.fixed.identity == buggy.identity for other in changes)
    found = find_definition(buggy, path, today)
    if found and not has_moved and found[1].does_the_same_as(buggy, annotations=False):
        return AlreadyBuggy(f"`{buggy.full_name}`, which the fix removed, is in {found[0]} again")
    return None


def _place_fragment(hunk: Hunk, path: str, today: Today) -> Placed:
    """Merge a hunk that starts or ends within a definition into the one that is most like it."""
    fixed, buggy = _statements(hunk)
    candidates = []
    for other, start, end in _surroundings(hunk, path, today):
        text = "".join(today.file(other).lines[start:end])
        candidates.append((likeness(fixed, read_block(text).statements), other, start, end, text))
    stale = Stale(f"{path} has changed where the fix was, near line {hunk.start + 1}")
    if not candidates or not fixed:
        return stale
    score, path, start, end, text = max(candidates, key=lambda each: (each[0], -len(each[4])))
    block = read_block(text)
    for index in range(len(block.statements)) if shape(fixed) != shape(buggy) else ():
        rest = block.statements[index:]
        if shape(rest[: len(buggy)]) == shape(buggy) and shape(rest[: len(fixed)]) != shape(fixed):
            return AlreadyBuggy(f"{path} is as it was with the bug, near line {start + 1}")
    merged = merge(fixed, buggy, block.statements) if score >= _LEAST_LIKENESS else None
    return stale if merged is None else [Edit(path, start, end, block.text(merged))]


def _statements(hunk: Hunk) -> tuple[list[Statement], list[Statement]]:
    """Both sides, read so that a docstring whose end alone is in the hunk is not taken for code."""
    fixed, buggy = "".join(hunk.fixed), "".join(hunk.buggy)
    before, quotes, after = fixed.partition('"""')
    is_closing = quotes and after.startswith("\n") and not before.rstrip().endswith((":", "=", "("))
    opening = '"""' if is_closing else ""
    return read_block(opening + fixed).statements, read_block(opening + buggy).statements


def _surroundings(hunk: Hunk, path: str, today: Today) -> Iterator[tuple[str, int, int]]:
    """The lines of each definition that may hold the change, and of others that the hunk shows."""
    name = enclosing_name(hunk)
    first_change = next((n for n, line in enumerate(hunk.lines) if line[0] != " "), 0)
    later_names = {
        found[2] for line in hunk.fixed[first_change:] if (found := _DEFINES.match(line))
    }

    def may_hold_it(each: Definition) -> bool:
        return not name or name in each.full_name.split(".") or f"def {name}(" in each.text

    paths = [path]
    if name and not any(map(may_hold_it, today.definitions(path))):
        paths = list(today.files_that_mention(name))
    for other in paths:
        definitions = today.definitions(other)
        for index, definition in enumerate(definitions):
            if may_hold_it(definition):
                near = definitions[index : index + len(later_names) + 1]
                last = [each for each in near if each is definition or each.name in later_names][-1]
                yield other, definition.start, last.end
                if definition.kind != "function":  # short statements, of which a hunk shows several
                    yield (
                        other,
                        definition.start,
                        definitions[index : index + len(hunk.lines)][-1].end,
                    )


def enclosing_name(hunk: Hunk) -> str:
    """The function or class that the hunk's first change is in, as far as the hunk shows."""
    heading = _DEFINES.match(hunk.heading)
    name = heading[2].rpartition(".")[2] if heading else ""
    for line in hunk.lines:
        if line[0] != "+" and (found := _DEFINES.match(line[1:])):
            name = found[2]
        elif line[0] != "+" and line[1:2].isidentifier():
            name = ""
        if line[0] != " ":
            break
    return name


def _place_with_less_context(hunk: Hunk, path: str, today: Today) -> Placed:
    """For a file that is not Python: drop context from the outside in, while one place fits."""
    lines = today.file(path).lines
    changed = [index for index, line in enumerate(hunk.lines) if line[0] != " "]
    for context in (2, 1, 0) if changed else ():
        core = Hunk(
            hunk.start, hunk.lines[max(changed[0] - context, 0) : changed[-1] + context + 1]
        )
        size = len(core.fixed)
        starts = [start for start in range(len(lines)) if lines[start : start + size] == core.fixed]
        if len(starts) == 1 and "".join(core.fixed).strip():
            return list(_edits(core, starts[0], path))
    return Stale(f"{path} has changed where the fix was, near line {hunk.start + 1}")
