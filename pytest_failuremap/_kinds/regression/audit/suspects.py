"""Keeps the fixes and parts that wait for the whole suite, and groups them to share its runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pytest_failuremap._kinds.regression.audit.findings import AuditedFix
from pytest_failuremap._kinds.regression.child.events import Place
from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.outline import Definition
from pytest_failuremap._kinds.regression.diffs.sequences import replacements
from pytest_failuremap._kinds.regression.diffs.syntax import words
from pytest_failuremap._kinds.regression.diffs.today import Edit, Today

_WHOLE_FILE = -1  # in place of a line


@dataclass(frozen=True, eq=False)
class Suspect:
    """A fix, or a part of one, that its likely tests did not catch.

    It holds only how to undo it, as edits of today's files, so that it is small, and so that
    several can be undone together.
    """

    fix: AuditedFix
    part: str
    """The part's name. Empty for the whole fix."""
    edits: Sequence[Edit]
    whole_files: Variant
    """The changes that are not edits of a Python file that is there today."""
    places: frozenset[Place]
    """The path and start of each definition that it changes or borders on.

    For a file that goes back whole, `_WHOLE_FILE` stands in place of the start.
    """
    names: frozenset[str]
    """The names of the definitions that it changes."""
    uses: frozenset[str]
    """The names that those definitions use today, directly or by a function of their module."""

    @property
    def is_whole_fix(self) -> bool:
        return not self.part


def suspect_of(fix: AuditedFix, part: str, buggy: Variant, today: Today) -> Suspect:
    """Make the suspect for a fix or a part, from the variant that undoes it."""
    edits: list[Edit] = []
    whole_files = {}
    for path, content in buggy.files.items():
        current = today.file(path).lines
        if content is None or not current or not is_python(path):
            whole_files[path] = content
            continue
        lines = text_lines(content)
        for start, end, new_start, new_end in replacements(current, lines):
            edits.append(Edit(path, start, end, "".join(lines[new_start:new_end])))

    places = {(path, _WHOLE_FILE) for path in [*whole_files, *buggy.executable]}
    names: set[str] = set()
    uses: set[str] = set()
    for edit in edits:
        places |= _places_near(edit, today)
        for definition in _definitions_changed_by(edit, today):
            names.add(definition.name or definition.owner)
            names |= definition.binds
            uses |= _used_by(definition, today.definitions(edit.path))
    return Suspect(
        fix,
        part,
        edits,
        Variant(whole_files, buggy.executable),
        frozenset(places),
        frozenset(names),
        frozenset(uses),
    )


def _places_near(edit: Edit, today: Today) -> set[Place]:
    """Return where each definition starts that holds an edited line, or the line on either side.

    A line that is in no definition stands for itself.
    """
    places = set()
    for line in range(edit.start, edit.end + 2):
        definition = today.definition_at(edit.path, line)
        start = definition.start if definition else line
        places.add((edit.path, start))
    return places


def _definitions_changed_by(edit: Edit, today: Today) -> list[Definition]:
    """List the definition of each line that is replaced, or of the line after an insertion."""
    first_line = edit.start + 1
    last_line = max(edit.end, first_line)
    definitions = []
    for line in range(first_line, last_line + 1):
        definition = today.definition_at(edit.path, line)
        if definition:
            definitions.append(definition)
    return definitions


def _used_by(definition: Definition, neighbours: Sequence[Definition]) -> set[str]:
    """Return the words in a definition, and in the functions of its module that it names."""
    used = words(definition.text)
    for neighbour in neighbours:
        if neighbour.kind == "function" and not neighbour.owner and neighbour.name in used:
            used |= words(neighbour.text)
    return used - {definition.name}


def undone_together(suspects: Iterable[Suspect], today: Today) -> Variant:
    """Return the project with all of these undone. They must not overlap."""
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
    claims: set[Place | str] = field(default_factory=set)
    """Their places and their commits. No two members may share one."""
    names: set[str] = field(default_factory=set)
    uses: set[str] = field(default_factory=set)

    def add_if_apart(self, suspect: Suspect) -> bool:
        """Add a suspect, unless it could hide or spoil the failure of a member. True if added."""
        # The commit is claimed since two parts of one fix may stand in for each other.
        claims: set[Place | str] = {*suspect.places, suspect.fix.past.commit}
        if claims & self.claims:
            return False
        # One fix, once undone, may no longer call the code of another.
        if suspect.names & self.uses or suspect.uses & self.names:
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
        for batch in batches:
            if batch.add_if_apart(suspect):
                break
        else:
            new_batch = _SuspectBatch()
            new_batch.add_if_apart(suspect)
            batches.append(new_batch)
    return [batch.members for batch in batches]
