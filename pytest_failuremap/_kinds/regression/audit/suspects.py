"""A fix or a part that the likely tests did not catch, kept small until the whole suite runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pytest_failuremap._kinds.regression.audit.findings import AuditedFix
from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.outline import Definition
from pytest_failuremap._kinds.regression.diffs.sequences import replacements
from pytest_failuremap._kinds.regression.diffs.syntax import words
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
    names: frozenset[str]
    """The names of those definitions."""
    uses: frozenset[str]
    """The names that they use, also through others in their files. Undone, they may use fewer."""


def suspect_of(fix: AuditedFix, part: str, buggy: Variant, today: Today) -> Suspect:
    edits, files = [], {}
    names: set[str] = set()
    uses: set[str] = set()
    places = {(path, -1) for path in buggy.executable}
    for path, content in buggy.files.items():
        current = today.file(path).lines
        if content is None or not current or not is_python(path):
            files[path] = content
            places.add((path, -1))
            continue
        lines = text_lines(content)
        for start, end, new_start, new_end in replacements(current, lines):
            edits.append(Edit(path, start, end, "".join(lines[new_start:new_end])))
            for line in range(start, end + 2):  # with a line on either side
                definition = today.definition_at(path, line)
                places.add((path, definition.start if definition else line))
            for line in range(start + 1, max(end, start + 1) + 1):
                if definition := today.definition_at(path, line):
                    names.update([definition.name or definition.owner, *definition.binds])
                    uses |= _used_by(definition, today.definitions(path))
    whole_files = Variant(files, buggy.executable)
    return Suspect(
        fix, part, edits, whole_files, frozenset(places), frozenset(names), frozenset(uses)
    )


def _used_by(definition: Definition, neighbours: Sequence[Definition]) -> set[str]:
    used = words(definition.text)
    for neighbour in neighbours:
        if neighbour.kind == "function" and not neighbour.owner and neighbour.name in used:
            used |= words(neighbour.text)
    return used - {definition.name}


def undone_together(suspects: Iterable[Suspect], today: Today) -> Variant:
    """The project with all of these undone. They must not overlap."""
    edits: list[Edit] = []
    variant = Variant()
    for suspect in suspects:
        edits += suspect.edits
        variant = variant.then(suspect.whole_files)
    return Variant(today.edited(edits)).then(variant)


@dataclass
class _SuspectBatch:
    """Suspects that can share a run, with all that they change and use."""

    members: list[Suspect] = field(default_factory=list)
    claims: set[object] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)

    def add_if_apart(self, suspect: Suspect) -> bool:
        """Two parts of one fix may stand in for each other, and one fix may hide another's call."""
        claims = {*suspect.places, suspect.fix.past.commit}
        if claims & self.claims or suspect.names & self.uses or suspect.uses & self.names:
            return False
        self.members.append(suspect)
        self.claims |= claims
        self.names |= suspect.names
        self.uses |= suspect.uses
        return True


def in_batches(suspects: Iterable[Suspect]) -> list[list[Suspect]]:
    """Group the suspects so that no two in a group overlap."""
    batches: list[_SuspectBatch] = []
    for suspect in suspects:
        if not any(batch.add_if_apart(suspect) for batch in batches):
            batches.append(_SuspectBatch())
            batches[-1].add_if_apart(suspect)
    return [batch.members for batch in batches]
