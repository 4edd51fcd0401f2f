"""Fits a hunk of Python that starts or ends within a definition, as those of `git diff` do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .merge import Statements, likeness, merge
from .model import Hunk
from .outline import Definition
from .place import Placed
from .results import AlreadyBuggy, Stale
from .statements import Statement, read_passage, shape
from .today import Edit, Today

DEFINES = re.compile(r"\s*(?:async +)?(?P<keyword>def|class) +(?P<name>[\w.]+)")
"""Matches a line, or a hunk's heading, that starts a function or a class."""

# The share of the hunk's tokens that today's code must have for a merge to be tried.
_LEAST_LIKENESS = 0.6


class _LineSpan(NamedTuple):
    """The lines `start:end` of one of today's files."""

    path: str
    start: int
    end: int

    def text(self, today: Today) -> str:
        return "".join(today.file(self.path).lines[self.start : self.end])


def place_fragment(hunk: Hunk, path: str, today: Today) -> Placed:
    """Merge a hunk into the stretch of today's code that is most like its fixed side."""
    fixed, buggy = _read_sides(hunk)
    spans = list(_spans_that_may_hold(hunk, path, today))
    if not spans or not fixed:
        return changed_near(hunk, path)

    def rank(span: _LineSpan) -> tuple[float, int]:
        text = span.text(today)
        return likeness(fixed, read_passage(text).statements), -len(text)

    best = max(spans, key=rank)
    current = read_passage(best.text(today))
    if _has_buggy_side(current.statements, fixed, buggy):
        return AlreadyBuggy(f"{best.path} is as it was with the bug, near line {best.start + 1}")
    if likeness(fixed, current.statements) < _LEAST_LIKENESS:
        return changed_near(hunk, path)
    merged = merge(fixed, buggy, current.statements)
    if merged is None:
        return changed_near(hunk, path)
    return [Edit(best.path, best.start, best.end, current.text(merged))]


def changed_near(hunk: Hunk, path: str) -> Stale:
    """Return the result for a hunk that fits nowhere."""
    return Stale(f"{path} has changed where the fix was, near line {hunk.start + 1}")


def enclosing_name(hunk: Hunk) -> str:
    """Name the function or class that the hunk's first change is in. Empty if it shows none."""
    heading = DEFINES.match(hunk.heading)
    name = heading["name"].rpartition(".")[2] if heading else ""
    for line in hunk.lines:
        mark = line[0]
        code = line[1:]
        if mark == "+":
            break
        defines = DEFINES.match(code)
        if defines:
            name = defines["name"]
        elif code[:1].isidentifier():
            name = ""  # a statement at the margin ends the definition above it
        if mark == "-":
            break
    return name


def _read_sides(hunk: Hunk) -> tuple[list[Statement], list[Statement]]:
    """Return the statements of a hunk's fixed side, and those of its buggy side."""
    fixed = "".join(hunk.fixed)
    buggy = "".join(hunk.buggy)
    # Otherwise the docstring's text would be taken for code, and the code after it for a string.
    opening = '"""' if _starts_within_a_docstring(fixed) else ""
    return read_passage(opening + fixed).statements, read_passage(opening + buggy).statements


def _starts_within_a_docstring(text: str) -> bool:
    """Whether the first triple quotes in the text seem to close a string, and not to open one."""
    before, quotes, after = text.partition('"""')
    if not quotes or not after.startswith("\n"):
        return False
    return not before.rstrip().endswith((":", "=", "("))


def _has_buggy_side(current: Statements, fixed: Statements, buggy: Statements) -> bool:
    """Whether, from some line on, today's statements are the buggy ones and not the fixed ones."""
    fixed_shape = shape(fixed)
    buggy_shape = shape(buggy)
    for start in range(len(current)):
        is_buggy = shape(current[start : start + len(buggy)]) == buggy_shape
        if is_buggy and shape(current[start : start + len(fixed)]) != fixed_shape:
            return True
    return False


def _spans_that_may_hold(hunk: Hunk, path: str, today: Today) -> Iterator[_LineSpan]:
    """Yield the stretches of today's code in which to look for a hunk.

    Each starts at a definition with the name that the hunk's change is in, or at any definition if
    the hunk shows no name. It runs on over the later definitions that the hunk shows too. Other
    files are searched only if `path` has no such definition.
    """
    name = enclosing_name(hunk)
    later_names = _names_defined_after_change(hunk)
    paths = [path]
    if name and not any(_may_hold(definition, name) for definition in today.definitions(path)):
        paths = list(today.files_that_mention(name))
    for file in paths:
        definitions = today.definitions(file)
        for index, definition in enumerate(definitions):
            if not _may_hold(definition, name):
                continue
            end = definition.end
            for following in definitions[index + 1 : index + 1 + len(later_names)]:
                if following.name in later_names:
                    end = following.end
            yield _LineSpan(file, definition.start, end)
            if definition.kind != "function":
                # Imports and assignments are short, so the hunk may show one on each of its lines.
                shown = definitions[index : index + len(hunk.lines)]
                yield _LineSpan(file, definition.start, shown[-1].end)


def _may_hold(definition: Definition, name: str) -> bool:
    """Whether a change within the function or class `name` may be in this definition.

    It may if the definition has that name, is in a class of that name, or has an inner function of
    that name. An empty name rules out nothing.
    """
    if not name:
        return True
    return name in definition.full_name.split(".") or f"def {name}(" in definition.text


def _names_defined_after_change(hunk: Hunk) -> set[str]:
    """Name the functions and classes that start on the fixed side, from its first change on."""
    first_change = min(hunk.changed_positions, default=0)
    names = set()
    for line in hunk.fixed[first_change:]:
        defines = DEFINES.match(line)
        if defines:
            names.add(defines["name"])
    return names
