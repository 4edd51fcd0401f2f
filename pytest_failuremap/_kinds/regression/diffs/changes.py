"""Finds the definitions in which the fixed and the buggy version of a Python file differ."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from .merge import likeness
from .outline import Definition, outline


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
        definition = self.fixed or self.buggy
        assert definition is not None
        return definition


def changes_between(
    fixed_lines: Sequence[str], buggy_lines: Sequence[str], docstrings: bool = False
) -> list[ChangedDefinition] | None:
    """None if a side does not parse. A definition that moved is both added and removed.

    With `docstrings`, a definition counts as changed if its text differs at all.
    """
    fixed, buggy = outline(fixed_lines), outline(buggy_lines)
    if fixed is None or buggy is None:
        return None
    fixed = _with_lone_classes_whole(fixed, buggy, fixed_lines)
    buggy = _with_lone_classes_whole(buggy, fixed, buggy_lines)
    changes = []
    above = None
    for new, old in _pairs(fixed, buggy):
        if new is None or old is None:
            changes.append(ChangedDefinition(new, old, above))
        elif not new.does_the_same_as(old) or (docstrings and new.text != old.text):
            changes.append(ChangedDefinition(new, old))
        above = new or above
    return changes


def whole(definition: Definition, lines: Sequence[str]) -> Definition:
    """A class with its members. Any other definition is whole already."""
    end = max(definition.end, definition.node.end_lineno or 0)
    return replace(definition, end=end, text="".join(lines[definition.start : end]))


def _with_lone_classes_whole(
    definitions: list[Definition], others: list[Definition], lines: Sequence[str]
) -> list[Definition]:
    """Make one definition of each class that the other side lacks."""
    shared = {other.full_name for other in others if other.kind == "class"}
    result: list[Definition] = []
    for definition in definitions:
        if result and definition.start < result[-1].end:
            continue
        is_lone = definition.kind == "class" and definition.full_name not in shared
        result.append(whole(definition, lines) if is_lone else definition)
    return result


def _pairs(
    fixed: list[Definition], buggy: list[Definition]
) -> Iterator[tuple[Definition | None, Definition | None]]:
    """Line the two sides up: first what is identical, and between that, by name."""
    fixed_texts = [(each.owner, each.text) for each in fixed]
    buggy_texts = [(each.owner, each.text) for each in buggy]
    matcher = SequenceMatcher(None, fixed_texts, buggy_texts, autojunk=False)
    for _, start, end, old_start, old_end in matcher.get_opcodes():
        new_ones, old_ones = fixed[start:end], buggy[old_start:old_end]
        for position, new in enumerate(new_ones):
            partner = _partner(new, new_ones[position + 1 :], old_ones)
            if partner is None:
                yield new, None
                continue
            yield from ((None, old) for old in old_ones[:partner])
            yield new, old_ones[partner]
            old_ones = old_ones[partner + 1 :]
        yield from ((None, old) for old in old_ones)


def _partner(new: Definition, later: list[Definition], old_ones: list[Definition]) -> int | None:
    """The position of its old self. Several may share a name, as a property's methods do."""
    namesakes = [index for index, old in enumerate(old_ones) if old.identity == new.identity]
    rivals = [other for other in later if other.identity == new.identity]
    if not namesakes:
        return None
    if len(namesakes) == len(rivals) + 1:
        return namesakes[0]
    best = max(namesakes, key=lambda index: resemblance(new, old_ones[index]))
    old = old_ones[best]
    if any(resemblance(rival, old) > resemblance(new, old) for rival in rivals):
        return None
    return best


def resemblance(one: Definition, other: Definition) -> float:
    """From 0 to 1, for two definitions with no token in common and with all."""
    first, second = one.block.statements, other.block.statements
    return (likeness(first, second) + likeness(second, first)) / 2
