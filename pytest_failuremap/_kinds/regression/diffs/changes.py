"""Finds the definitions in which the fixed and the buggy version of a Python file differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from .merge import likeness
from .outline import Definition, outline

_FixedAndBuggy = tuple[Definition | None, Definition | None]
"""The two versions of a definition. None stands for one that a side lacks."""


@dataclass(frozen=True)
class ChangedDefinition:
    """One definition that a fix edited, added or removed. A whole new class is one change."""

    fixed: Definition | None
    """None if the fix removed it."""
    buggy: Definition | None
    """None if the fix added it."""
    above: Definition | None = None
    """For one that the fix removed: the fixed file's definition that it would follow."""

    @property
    def definition(self) -> Definition:
        """The fixed version, or the buggy one if there is no other."""
        definition = self.fixed or self.buggy
        assert definition is not None
        return definition


def changes_between(
    fixed_lines: Sequence[str], buggy_lines: Sequence[str], *, docstrings: bool = False
) -> list[ChangedDefinition] | None:
    """Return the definitions in which two versions of a file differ. None if one does not parse.

    A definition that moved is both added and removed. Layout, comments and docstrings are no
    change, unless `docstrings` is true: then any difference in the text is.
    """
    fixed_outline = outline(fixed_lines)
    buggy_outline = outline(buggy_lines)
    if fixed_outline is None or buggy_outline is None:
        return None
    fixed_outline = _with_lone_classes_whole(fixed_outline, buggy_outline, fixed_lines)
    buggy_outline = _with_lone_classes_whole(buggy_outline, fixed_outline, buggy_lines)
    changes = []
    above = None
    for fixed, buggy in _pairs(fixed_outline, buggy_outline):
        if fixed is None or buggy is None:
            changes.append(ChangedDefinition(fixed, buggy, above))
        elif not fixed.does_the_same_as(buggy) or (docstrings and fixed.text != buggy.text):
            changes.append(ChangedDefinition(fixed, buggy))
        if fixed is not None:
            above = fixed
    return changes


def whole(definition: Definition, lines: Sequence[str]) -> Definition:
    """Extend a class's header over its members. Any other definition is whole already."""
    end = max(definition.end, definition.node.end_lineno or 0)
    return replace(definition, end=end, text="".join(lines[definition.start : end]))


def _with_lone_classes_whole(
    definitions: list[Definition], other_side: list[Definition], lines: Sequence[str]
) -> list[Definition]:
    """Join each class that the other side lacks with its members, into one definition."""
    shared = {other.full_name for other in other_side if other.kind == "class"}
    joined: list[Definition] = []
    for definition in definitions:
        if joined and definition.start < joined[-1].end:
            continue  # a member of the class that was just joined
        if definition.kind == "class" and definition.full_name not in shared:
            joined.append(whole(definition, lines))
        else:
            joined.append(definition)
    return joined


def _pairs(fixed: list[Definition], buggy: list[Definition]) -> Iterator[_FixedAndBuggy]:
    """Yield each definition's fixed version with its buggy one, in the order of the files.

    Definitions with identical text are matched first. Those between them are paired by identity.
    """
    fixed_texts = [(definition.owner, definition.text) for definition in fixed]
    buggy_texts = [(definition.owner, definition.text) for definition in buggy]
    matcher = SequenceMatcher(None, fixed_texts, buggy_texts, autojunk=False)
    for _, start, end, buggy_start, buggy_end in matcher.get_opcodes():
        yield from _pairs_by_name(fixed[start:end], buggy[buggy_start:buggy_end])


def _pairs_by_name(fixed: list[Definition], buggy: list[Definition]) -> Iterator[_FixedAndBuggy]:
    """Pair definitions by their names, keeping the order of both sides."""
    unpaired = buggy
    for position, definition in enumerate(fixed):
        partner = _partner(definition, fixed[position + 1 :], unpaired)
        if partner is None:
            yield definition, None
            continue
        for removed in unpaired[:partner]:
            yield None, removed
        yield definition, unpaired[partner]
        unpaired = unpaired[partner + 1 :]
    for removed in unpaired:
        yield None, removed


def _partner(fixed: Definition, later: list[Definition], buggy: list[Definition]) -> int | None:
    """Return the position in `buggy` of a definition's other version, or None if it has none.

    Several may share a name, as a property's getter and setter do. Then the most alike is taken,
    unless one of the `later` fixed definitions resembles that one more.
    """
    namesakes = [index for index, other in enumerate(buggy) if other.identity == fixed.identity]
    if not namesakes:
        return None
    rivals = [other for other in later if other.identity == fixed.identity]
    if len(namesakes) == len(rivals) + 1:  # as many on each side, so they pair in order
        return namesakes[0]
    best = max(namesakes, key=lambda index: resemblance(fixed, buggy[index]))
    if any(resemblance(rival, buggy[best]) > resemblance(fixed, buggy[best]) for rival in rivals):
        return None
    return best


def resemblance(one: Definition, other: Definition) -> float:
    """Measure how alike two definitions are: 0 with no token in common, and 1 with all."""
    first = one.passage.statements
    second = other.passage.statements
    return (likeness(first, second) + likeness(second, first)) / 2
