"""A fix or a part that the likely tests did not catch, kept small until the whole suite runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pytest_failuremap._kinds.regression.audit.findings import AuditedFix
from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python, lines_of
from pytest_failuremap._kinds.regression.diffs.sequences import replacements
from pytest_failuremap._kinds.regression.diffs.today import Edit, Today


@dataclass(frozen=True, eq=False)
class Suspect:
    """How to undo it, as edits of today's files, so that several can be undone together."""

    fix: AuditedFix
    part: str
    """Empty for the whole fix."""
    edits: Sequence[Edit]
    whole_files: Variant
    places: frozenset[tuple[str, int]]
    """The path and first line of each definition that it changes. A whole file has the line -1."""


def suspect_of(fix: AuditedFix, part: str, buggy: Variant, today: Today) -> Suspect:
    edits, files = [], {}
    places = {(path, -1) for path in buggy.executable}
    for path, content in buggy.files.items():
        current = today.file(path).lines
        if content is None or not current or not is_python(path):
            files[path] = content
            places.add((path, -1))
            continue
        lines = lines_of(content)
        for start, end, new_start, new_end in replacements(current, lines):
            edits.append(Edit(path, start, end, "".join(lines[new_start:new_end])))
            for line in range(start, end + 2):  # with a line on either side
                definition = today.definition_at(path, line)
                places.add((path, definition.start if definition else line))
    return Suspect(fix, part, edits, Variant(files, buggy.executable), frozenset(places))


def undone_together(suspects: Iterable[Suspect], today: Today) -> Variant:
    """The project with all of these undone. They must not overlap."""
    edits: list[Edit] = []
    variant = Variant()
    for suspect in suspects:
        edits += suspect.edits
        variant = variant.then(suspect.whole_files)
    return Variant(today.edited(edits)).then(variant)


def in_batches(suspects: Iterable[Suspect]) -> list[list[Suspect]]:
    """Group the suspects so that no two in a group touch one definition, or are of one fix."""
    batches: list[tuple[list[Suspect], set[object]]] = []
    for suspect in suspects:
        # Two parts of one fix may each stand in for the other.
        claims = {*suspect.places, suspect.fix.past.commit}
        batch = next((each for each in batches if each[1].isdisjoint(claims)), None)
        if batch is None:
            batch = ([], set())
            batches.append(batch)
        batch[0].append(suspect)
        batch[1].update(claims)
    return [members for members, _ in batches]
