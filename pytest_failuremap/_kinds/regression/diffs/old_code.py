"""Puts old definitions, whole, in place of today's: a diff's own, and those stored around it.

That gives a fixed side into which the diff merges, however much today's code has been rewritten.
The stored ones are a contract's `old_code`: by path, the text of functions as they once were.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .changes import whole
from .files import (
    TextFile,
    Variant,
    is_python,
    only_changed,
    split_lines,
    text_lines,
)
from .hunks import place_hunk, whole_definitions
from .imports import imported_names, with_imports_changed
from .model import Diff
from .outline import Definition, outline, top_level_names
from .place import DefinitionInFile, find_definition
from .results import Stale
from .syntax import undefined_names
from .today import Edit, Today


class OldDefinitionKey(NamedTuple):
    """What is the same for all versions of a definition in one file."""

    path: str
    full_name: str
    accessor: str
    """A decorator such as `@size.setter`, which tells a property's methods apart. Else empty."""


@dataclass(frozen=True)
class OldDefinition:
    """A definition as it once was, and the file that it was in."""

    path: str
    definition: Definition

    @property
    def key(self) -> OldDefinitionKey:
        definition = self.definition
        first_line = definition.text.lstrip().partition("\n")[0]
        accessor = first_line if first_line.startswith(f"@{definition.name}.") else ""
        return OldDefinitionKey(self.path, definition.full_name, accessor)


def read_old_code(old_code: Mapping[str, str]) -> list[OldDefinition]:
    """Return the imports, functions and class headers in each file's stored text."""
    definitions = []
    for path, source in old_code.items():
        for definition in outline(split_lines(source)) or ():
            definitions.append(OldDefinition(path, definition))
    return definitions


def write_old_code(definitions: Iterable[OldDefinition]) -> dict[str, str]:
    """Return, by path, the text to store. Each method must follow its class's header."""
    texts: dict[str, str] = {}
    for old in definitions:
        text = texts.get(old.path, "")
        if text and old.definition.kind != "import" and not text.endswith(":\n"):
            text += "\n"  # a blank line, but not straight below a class's header
        texts[old.path] = text + old.definition.text.removesuffix("\n") + "\n"
    return texts


def own_definitions(diff: Diff) -> Iterator[OldDefinition]:
    """Yield the fixed version of each definition that a diff changes and holds whole."""
    for file in diff.files:
        if file.fixed_path != file.buggy_path or not is_python(file.path):
            continue
        for hunk in file.hunks:
            for change in whole_definitions(hunk) or ():
                if change.fixed:
                    yield OldDefinition(file.path, change.fixed)


def unmerged_hunks(diff: Diff, today: Today) -> Diff:
    """Return the diff without the hunks that merge into today's code."""
    files = []
    for file in diff.files:
        unmerged = []
        for hunk in file.hunks:
            if not isinstance(place_hunk(hunk, file.path, today), list):
                unmerged.append(hunk)
        files.append(replace(file, hunks=tuple(unmerged)))
    return Diff(tuple(files))


def old_fixed_side(diff: Diff, stored: Sequence[OldDefinition], today: Today) -> Variant | Stale:
    """Return the changes that put old code into today's files, so that the diff merges again.

    The old code is `stored`, and the fixed version of each definition that the diff holds whole.
    Where both have a function, the stored one is used. Old imports that a file then lacks are
    added. Return Stale if the file or class in which a definition belongs is gone.
    """
    stored_functions = {old.key for old in stored if old.definition.kind == "function"}
    of_diff = [old for old in own_definitions(diff) if old.key not in stored_functions]
    edits = _edits_for_definitions(stored, of_diff, today)
    if isinstance(edits, Stale):
        return edits
    files = today.edited(edits)
    for old in stored:  # a file may need nothing but imports
        files.setdefault(old.path, today.project.read(old.path))

    imports = [old.definition for old in [*stored, *of_diff] if old.definition.kind == "import"]
    with_stored_imports = {old.path for old in stored if old.definition.kind == "import"}
    with_imports = {}
    for path, content in files.items():
        if content is not None:
            even_unused = path in with_stored_imports
            with_imports[path] = _with_imports(content, imports, even_unused=even_unused)
    return Variant(only_changed(with_imports, today.project))


def _edits_for_definitions(
    stored: Sequence[OldDefinition], of_diff: Sequence[OldDefinition], today: Today
) -> list[Edit] | Stale:
    """Return the edits that put old definitions, other than imports, into today's files."""
    gone_classes = _gone_classes(stored, today)
    edits: list[Edit] = []
    for old in [*stored, *of_diff]:
        definition = old.definition
        if definition.kind == "import":
            continue
        outermost_name = definition.full_name.partition(".")[0]
        edit: Edit | None
        if (old.path, outermost_name) in gone_classes:
            end = len(today.file(old.path).lines)
            edit = Edit(old.path, end, end, f"\n{definition.text}")
        elif definition.kind == "class" and old not in of_diff:
            continue  # a stored header only says which class the methods below it are in
        else:
            edit = _in_place_of_todays(old, today)
        if edit is None:
            return Stale(f"the place of `{definition.full_name}` in {old.path} is gone")
        if not any(_repeats(edit, earlier) for earlier in edits):
            edits.append(edit)
    return edits


def _repeats(edit: Edit, earlier: Edit) -> bool:
    """Whether an edit replaces the same lines as an earlier one, or inserts the same text."""
    if edit.start == edit.end:
        return edit == earlier
    return edit.path == earlier.path and edit.start == earlier.start and edit.end == earlier.end


def _gone_classes(stored: Sequence[OldDefinition], today: Today) -> set[tuple[str, str]]:
    """Return the path and name of each stored class that is gone, though its file still exists.

    Such a class comes back with all that is stored of it, at the end of the file.
    """
    gone = set()
    for old in stored:
        is_top_level_class = old.definition.kind == "class" and not old.definition.owner
        if is_top_level_class and today.file(old.path).lines and todays_version(old, today) is None:
            gone.add((old.path, old.definition.name))
    return gone


def _in_place_of_todays(old: OldDefinition, today: Today) -> Edit | None:
    """Return the edit that replaces today's version of a definition, or else adds it."""
    found = todays_version(old, today)
    if found is None:
        return _at_end_of_its_scope(old, today)
    path, current = found
    definition = old.definition
    end = current.end
    # A class is usually just its header. If this one has its body too, replace today's body.
    holds_its_members = definition.end >= (definition.node.end_lineno or 0)
    if definition.kind == "class" and holds_its_members:
        end = whole(current, today.file(path).lines).end
    return Edit(path, current.start, end, _indented_like(current, definition))


def _at_end_of_its_scope(old: OldDefinition, today: Today) -> Edit | None:
    """Return the edit that adds a definition to its file or class. None if that is gone."""
    definition = old.definition
    lines = today.file(old.path).lines
    if not lines or not definition.name:
        return None
    if not definition.owner:
        return Edit(old.path, len(lines), len(lines), f"\n\n{definition.text}")
    members = today.members(old.path, definition.owner)
    if not members:
        return None
    end = whole(members[-1], lines).end
    return Edit(old.path, end, end, f"\n{_indented_like(members[-1], definition)}")


def todays_version(old: OldDefinition, today: Today) -> DefinitionInFile | None:
    """Find today's version of an old definition. None if it is gone.

    Unlike `find_definition`, this follows one that was both moved and rewritten, if only one
    definition in the project has its name.
    """
    namesakes = _namesakes(old, old.path, today)
    if namesakes:
        return namesakes[-1]  # the last is the one in force, as after `@overload`s
    found = find_definition(old.definition, old.path, today)
    if found or not old.definition.name:
        return found
    elsewhere = []
    for path in today.files_that_mention(old.definition.name):
        elsewhere += _namesakes(old, path, today)
    return elsewhere[0] if len(elsewhere) == 1 else None


def _namesakes(old: OldDefinition, path: str, today: Today) -> list[DefinitionInFile]:
    """Return the definitions in one of today's files that have the old one's full name."""
    namesakes = []
    for definition in today.definitions(path):
        if definition.name and OldDefinition(old.path, definition).key == old.key:
            namesakes.append(DefinitionInFile(path, definition))
    return namesakes


def _indented_like(neighbour: Definition, definition: Definition) -> str:
    """Return a definition's text, indented in the style of one of today's."""
    text = definition.text.removesuffix("\n") + "\n"
    if neighbour.text[: neighbour.node.col_offset] == text[: definition.node.col_offset]:
        return text
    return neighbour.passage.text(definition.passage.statements)


def _with_imports(content: bytes, imports: Sequence[Definition], *, even_unused: bool) -> bytes:
    """Add to a file the old imports of the names that it uses and lacks.

    With `even_unused`, also of those that it does not use, since the buggy side may.
    """
    lines = text_lines(content)
    lacking = undefined_names("".join(lines), despite_star=True)
    bound = top_level_names(outline(lines) or ())
    needed = []
    for name in imported_names(imports).values():
        if name.bound in lacking or (even_unused and name.bound not in bound):
            needed.append(name.statement)
    if not needed:
        return content
    return TextFile.decode(content).encode(with_imports_changed(lines, [], needed))
