"""Puts old definitions, whole, in place of today's: a diff's own, and those stored around it.

That gives a fixed side into which the diff merges, however much today's code has been rewritten.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pytest_failuremap._kinds.regression.diffs.changes import whole
from pytest_failuremap._kinds.regression.diffs.files import (
    TextFile,
    Variant,
    is_python,
    split_lines,
    text_lines,
)
from pytest_failuremap._kinds.regression.diffs.hunks import place_hunk, whole_definitions
from pytest_failuremap._kinds.regression.diffs.imports import imported_names, with_imports_changed
from pytest_failuremap._kinds.regression.diffs.model import Diff
from pytest_failuremap._kinds.regression.diffs.outline import Definition, outline, top_level_names
from pytest_failuremap._kinds.regression.diffs.place import find_definition
from pytest_failuremap._kinds.regression.diffs.results import Stale
from pytest_failuremap._kinds.regression.diffs.syntax import undefined_names
from pytest_failuremap._kinds.regression.diffs.today import Edit, Today


@dataclass(frozen=True)
class OldDefinition:
    """A definition as it once was, and the file that it was in."""

    path: str
    definition: Definition

    @property
    def key(self) -> tuple[str, str, str]:
        """It tells a property's setter from its getter, which have one name."""
        definition = self.definition
        first_line = definition.text.lstrip().partition("\n")[0]
        role = first_line if first_line.startswith(f"@{definition.name}.") else ""
        return self.path, definition.full_name, role


def read_old_code(old_code: Mapping[str, str]) -> list[OldDefinition]:
    """The imports, functions and class headers in each file's stored text."""
    found = []
    for path, source in old_code.items():
        found += [OldDefinition(path, each) for each in outline(split_lines(source)) or ()]
    return found


def write_old_code(definitions: Iterable[OldDefinition]) -> dict[str, str]:
    """By path, the text that `read_old_code` reads. Each method must follow its class's header."""
    texts: dict[str, str] = {}
    for old in definitions:
        text = texts.get(old.path, "")
        if text and old.definition.kind != "import" and not text.endswith(":\n"):
            text += "\n"
        texts[old.path] = text + old.definition.text.removesuffix("\n") + "\n"
    return texts


def own_definitions(diff: Diff) -> Iterator[OldDefinition]:
    """The fixed side of each definition that a diff changes, where it holds all of one."""
    for file in diff.files:
        if file.fixed_path == file.buggy_path and is_python(file.path):
            for hunk in file.hunks:
                for change in whole_definitions(hunk) or ():
                    if change.fixed:
                        yield OldDefinition(file.path, change.fixed)


def unmerged_hunks(diff: Diff, today: Today) -> Diff:
    """The diff without the hunks that merge into today's code."""
    files = []
    for file in diff.files:
        hunks = [
            each for each in file.hunks if not isinstance(place_hunk(each, file.path, today), list)
        ]
        files.append(replace(file, hunks=tuple(hunks)))
    return Diff(tuple(files))


def old_fixed_side(diff: Diff, around: Sequence[OldDefinition], today: Today) -> Variant | Stale:
    """Today's code with the diff's fixed definitions in it, and with the old code around them."""
    stored = {old.key for old in around if old.definition.kind == "function"}
    gone_classes = _gone_classes(around, today)
    own = [old for old in own_definitions(diff) if old.key not in stored]
    edits: dict[tuple[str, int, int, str], Edit] = {}
    imports = []
    for old in [*around, *own]:
        definition = old.definition
        if definition.kind == "import":
            imports.append(definition)
            continue
        edit: Edit | None
        if (old.path, definition.full_name.partition(".")[0]) in gone_classes:
            end = len(today.file(old.path).lines)
            edit = Edit(old.path, end, end, f"\n{definition.text}")
        elif definition.kind == "class" and old not in own:
            continue  # it only says whose the methods are
        else:
            edit = _in_place_of_todays(old, today)
        if edit is None:
            return Stale(f"the place of `{old.definition.full_name}` in {old.path} is gone")
        inserted = edit.text if edit.start == edit.end else ""
        edits.setdefault((edit.path, edit.start, edit.end, inserted), edit)
    files = today.edited(edits.values())
    for old in around:
        files.setdefault(old.path, today.project.read(old.path))
    wanted = {each.path for each in around if each.definition.kind == "import"}
    changed = {}
    for path, content in files.items():
        if content is not None:
            content = _with_imports(content, imports, is_all=path in wanted)
            if content != today.project.read(path):
                changed[path] = content
    return Variant(changed)


def _gone_classes(around: Sequence[OldDefinition], today: Today) -> set[tuple[str, str]]:
    """The path and name of each stored class that its file no longer has. It comes back whole."""
    gone = set()
    for old in around:
        is_class = old.definition.kind == "class" and not old.definition.owner
        if is_class and today.file(old.path).lines and todays_version(old, today) is None:
            gone.add((old.path, old.definition.name))
    return gone


def _in_place_of_todays(old: OldDefinition, today: Today) -> Edit | None:
    """Replace today's version of a definition. If there is none, add it where it belongs."""
    definition = old.definition
    found = todays_version(old, today)
    if found:
        path, current = found
        end = current.end
        if definition.kind == "class" and definition.end >= (definition.node.end_lineno or 0):
            end = whole(current, today.file(path).lines).end
        return Edit(path, current.start, end, _indented_like(current, definition))
    lines = today.file(old.path).lines
    if not lines or not definition.name:
        return None
    if not definition.owner:
        return Edit(old.path, len(lines), len(lines), f"\n\n{definition.text}")
    members = [each for each in today.definitions(old.path) if each.owner == definition.owner]
    if not members:
        return None
    end = whole(members[-1], lines).end
    return Edit(old.path, end, end, f"\n{_indented_like(members[-1], definition)}")


def todays_version(old: OldDefinition, today: Today) -> tuple[str, Definition] | None:
    """Today's version, which may have been both moved and rewritten."""
    namesakes = [each for each in today.definitions(old.path) if _is_same(old, each)]
    if namesakes:
        return old.path, namesakes[-1]  # those before it are overloads
    if found := find_definition(old.definition, old.path, today):
        return found
    elsewhere = []
    for path in today.files_that_mention(old.definition.name) if old.definition.name else ():
        elsewhere += [(path, each) for each in today.definitions(path) if _is_same(old, each)]
    return elsewhere[0] if len(elsewhere) == 1 else None


def _is_same(old: OldDefinition, other: Definition) -> bool:
    return bool(other.name) and OldDefinition(old.path, other).key == old.key


def _indented_like(neighbour: Definition, definition: Definition) -> str:
    text = definition.text.removesuffix("\n") + "\n"
    if neighbour.text[: neighbour.node.col_offset] == text[: definition.node.col_offset]:
        return text
    return neighbour.block.text(definition.block.statements)


def _with_imports(content: bytes, imports: Sequence[Definition], *, is_all: bool) -> bytes:
    """Add the old imports of the names that the file lacks.

    With `is_all`, also of those that it does not use yet, as the buggy side may.
    """
    lines = text_lines(content)
    lacking = undefined_names("".join(lines), despite_star=True)
    bound = top_level_names(outline(lines) or ())
    needed = []
    for name in imported_names(imports).values():
        if name.bound in lacking or (is_all and name.bound not in bound):
            needed.append(name.statement)
    if not needed:
        return content
    return TextFile.decode(content).encode(with_imports_changed(lines, [], needed))
