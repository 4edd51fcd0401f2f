"""Undoes one changed definition in today's code, wherever that definition now is."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from pytest_failuremap._source.parsing import parse_or_none

from .changes import ChangedDefinition, resemblance, whole
from .merge import merge
from .outline import Definition, top_level_names
from .results import AlreadyBuggy, Stale
from .sequences import replacements
from .statements import Statement, shape, token_keys
from .today import Edit, Today

Placed = list[Edit] | Stale | AlreadyBuggy
"""The edits that make a change in today's code, or the reason why it cannot be made."""

# A namesake in another file is the definition itself only if it has this much in common with it.
_LEAST_RESEMBLANCE = 0.6
# Two functions with a shorter body may well have the same one by chance.
_LEAST_TOKENS_TO_TELL = 8


class DefinitionInFile(NamedTuple):
    """One of today's definitions, and the file that it is in."""

    path: str
    definition: Definition


def place_change(change: ChangedDefinition, path: str, today: Today) -> Placed:
    """Return the edits that undo the change. There are none if nothing of it is left to undo."""
    if change.fixed is None:
        return _restore(change, path, today)
    found = find_definition(change.fixed, path, today)
    if found is None:
        if change.buggy is None:
            return []  # the fix added it, and it is gone already
        # The fix edited an import that is gone today. The buggy code may still need its own.
        if change.fixed.kind == "import":
            return _restore(change, path, today)
        return Stale(f"{_described(change.fixed, path)} is gone")
    path, current = found
    if change.buggy is None:
        return [_removal(current, path, today)]
    if current.text == change.fixed.text:
        return [Edit(path, current.start, current.end, change.buggy.text)]
    if current.kind == "import":
        return _import_lost_names(change.buggy, current, path, today)
    return _merge_into(current, change.fixed, change.buggy, path)


def find_definition(wanted: Definition, path: str, today: Today) -> DefinitionInFile | None:
    """Find today's version of a definition that was in `path`. None if it is gone.

    It is looked for in that file, then in the others, and last under another name.
    """
    in_same_file = _find_in_same_file(wanted, path, today)
    if in_same_file or not wanted.name:
        return in_same_file
    return _find_moved(wanted, path, today) or _find_renamed(wanted, path, today)


def _find_in_same_file(wanted: Definition, path: str, today: Today) -> DefinitionInFile | None:
    """Find the definition by its identity. Of several, take the most alike, then the nearest."""
    candidates = [other for other in today.definitions(path) if other.identity == wanted.identity]
    if not wanted.name and wanted.kind != "import":
        # Statements without a name, such as two calls, share an identity and little else.
        candidates = [other for other in candidates if _are_alike(wanted, other)]
    if not candidates:
        return None
    if len(candidates) == 1:
        return DefinitionInFile(path, candidates[0])

    def rank(other: Definition) -> tuple[float, int]:
        return resemblance(wanted, other), -abs(wanted.start - other.start)

    return DefinitionInFile(path, max(candidates, key=rank))


def _find_moved(wanted: Definition, path: str, today: Today) -> DefinitionInFile | None:
    """Find where a definition has moved to: a similar one of its name, in any Python file.

    Of several, take the most alike, then the one whose path has most in common with `path`.
    """
    candidates = []
    for other_path in today.files_that_mention(wanted.name):
        for other in today.definitions(other_path):
            is_namesake = other.kind == wanted.kind and other.name == wanted.name
            if is_namesake and _may_be_the_same(wanted, other, path, today):
                candidates.append(DefinitionInFile(other_path, other))

    def rank(candidate: DefinitionInFile) -> tuple[float, int]:
        shared_steps = set(PurePosixPath(path).parts) & set(PurePosixPath(candidate.path).parts)
        return resemblance(wanted, candidate.definition), len(shared_steps)

    return max(candidates, key=rank, default=None)


def _may_be_the_same(wanted: Definition, namesake: Definition, path: str, today: Today) -> bool:
    """Whether a definition of the same name may be the wanted one, which was in `path`."""
    if namesake.owner == wanted.owner:
        return _are_alike(wanted, namesake)
    if not wanted.owner or not namesake.owner:
        return False
    # Both are members, of different classes. The class may have been renamed, but not if the file
    # still has a class of the old name.
    if any(other.full_name == wanted.owner for other in today.definitions(path)):
        return False
    return namesake.does_the_same_as(wanted, annotations=False)


def _are_alike(one: Definition, other: Definition) -> bool:
    return resemblance(one, other) >= _LEAST_RESEMBLANCE


def _find_renamed(wanted: Definition, path: str, today: Today) -> DefinitionInFile | None:
    """Find the file's only function with the same body: it was renamed, or became a method."""
    body = _body_of(wanted)
    if len(token_keys(body)) < _LEAST_TOKENS_TO_TELL:
        return None
    twins = [other for other in today.definitions(path) if shape(_body_of(other)) == shape(body)]
    if len(twins) != 1:
        return None
    [twin] = twins
    if twin.name == wanted.name and twin.owner and wanted.owner:
        return None  # a sibling class may have that method too
    return DefinitionInFile(path, twin)


def _body_of(definition: Definition) -> list[Statement]:
    """Return a function's lines below its signature. Empty for any other definition."""
    if definition.kind != "function":
        return []
    statements = definition.passage.statements
    return [statement for statement in statements if statement.level > statements[0].level]


def _described(definition: Definition, path: str) -> str:
    """Name a definition for a message."""
    if definition.name:
        return f"`{definition.full_name}` in {path}"
    if definition.owner:
        return f"a statement of `{definition.owner}` in {path}"
    return f"a statement in {path}"


def _merge_into(current: Definition, fixed: Definition, buggy: Definition, path: str) -> Placed:
    """Make the change from `fixed` to `buggy` in `current`, which has been edited since."""
    # Annotations are ignored, unless they are all that the fix changed.
    annotations = fixed.does_the_same_as(buggy, annotations=False)
    is_buggy = current.does_the_same_as(buggy, annotations=annotations)
    if is_buggy and not fixed.does_the_same_as(buggy):
        return AlreadyBuggy(f"{_described(current, path)} is as it was with the bug")
    renames = _renamed_variables(fixed, current)
    merged = merge(
        _with_renames(fixed.passage.statements, renames),
        _with_renames(buggy.passage.statements, renames),
        current.passage.statements,
    )
    if merged is None or not parses_in_place_of(current, current.passage.text(merged)):
        return Stale(f"{_described(current, path)} has changed where the fix was")
    if shape(merged, annotations=True) == shape(current.passage.statements, annotations=True):
        return []
    return [Edit(path, current.start, current.end, current.passage.text(merged))]


def parses_in_place_of(current: Definition, text: str) -> bool:
    """Whether the text would parse where a definition stands."""
    if current.kind == "class":
        # A header needs a body, which must be indented further than the header is.
        text = text.rstrip() + "\n" + " " * 80 + "pass\n"
    if text[:1].isspace():
        text = f"if 1:\n{text}"
    return parse_or_none(text) is not None


def _renamed_variables(fixed: Definition, current: Definition) -> dict[str, str]:
    """Return today's name for each of a function's variables that has simply been renamed."""
    gone = _variables(fixed) - _variables(current)
    come = _variables(current) - _variables(fixed)
    old_tokens = token_keys(fixed.passage.statements)
    new_tokens = token_keys(current.passage.statements)
    renames: dict[str, str] = {}
    for start, end, new_start, new_end in replacements(old_tokens, new_tokens):
        if end - start != new_end - new_start:
            continue
        for old, new in zip(old_tokens[start:end], new_tokens[new_start:new_end], strict=True):
            if old in gone and new in come:
                renames.setdefault(old, new)
    return renames


def _variables(definition: Definition) -> set[str]:
    """Return a function's parameters and the names that it assigns. Empty for anything else."""
    if definition.kind != "function":
        return set()
    names = set()
    for node in ast.walk(definition.node):
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def _with_renames(statements: Sequence[Statement], renames: Mapping[str, str]) -> list[Statement]:
    """Rename variables in some statements. Attributes of the same names stay."""
    renamed = []
    for statement in statements:
        tokens = list(statement.tokens)
        for index, token in enumerate(tokens):
            is_attribute = index > 0 and tokens[index - 1].text == "."
            if token.text in renames and not is_attribute:
                new_name = renames[token.text]
                tokens[index] = token._replace(text=new_name, key=new_name)
        renamed.append(replace(statement, tokens=tuple(tokens)))
    return renamed


def _removal(current: Definition, path: str, today: Today) -> Edit:
    """Return the edit that removes a definition, with the blank lines above it."""
    lines = today.file(path).lines
    start = current.start
    end = whole(current, lines).end
    if current.owner and today.members(path, current.owner) == [current]:
        # The class must keep a body.
        return Edit(path, start, end, " " * current.node.col_offset + "pass\n")
    while start and not lines[start - 1].strip():
        start -= 1
    return Edit(path, start, end, "")


def _import_lost_names(
    buggy: Definition, current: Definition, path: str, today: Today
) -> list[Edit]:
    """Import, below `current`, the names that the buggy import had and today's file lacks."""
    node = buggy.node
    if not isinstance(node, ast.ImportFrom):
        return []
    bound = top_level_names(today.definitions(path))
    lost = [alias for alias in node.names if (alias.asname or alias.name) not in bound]
    if not lost:
        return []
    text = ast.unparse(ast.ImportFrom(node.module, lost, node.level)) + "\n"
    return [Edit(path, current.end, current.end, text)]


def _restore(change: ChangedDefinition, path: str, today: Today) -> Placed:
    """Put back a definition that the fix removed."""
    buggy = change.buggy
    assert buggy is not None
    has_lost_its_class = bool(buggy.owner) and _header_of(buggy.owner, path, today) is None
    if has_lost_its_class or not today.file(path).lines:
        return Stale(f"the place of {_described(buggy, path)} is gone")
    line = _line_below_neighbour(change.above, buggy, path, today)
    if line is None:
        line = _line_without_neighbour(change.above, buggy, path, today)
    text = buggy.text
    siblings = today.members(path, buggy.owner)
    if siblings and buggy.node.col_offset != siblings[0].node.col_offset:
        text = siblings[0].passage.text(buggy.passage.statements)  # indented as they are
    if buggy.kind in ("function", "class") and line > 0:
        blank_lines = "\n" if buggy.owner else "\n\n"
        text = blank_lines + text
    return [Edit(path, line, line, text)]


def _line_below_neighbour(
    above: Definition | None, buggy: Definition, path: str, today: Today
) -> int | None:
    """Return the line at which to insert `buggy`, so that it follows `above` as it once did.

    None if there is no `above`, or today's file does not have it.
    """
    if above is None:
        return None
    found = find_definition(above, path, today)
    if found is None or found.path != path:
        return None
    neighbour = found.definition
    lines = today.file(path).lines
    siblings = today.members(path, buggy.owner)
    if neighbour.kind == "class" and neighbour.full_name == buggy.owner:
        # It was the first member of this class.
        return siblings[0].start if siblings else whole(neighbour, lines).end
    # The neighbour may be inside a class that comes before. Then `buggy` goes below that class.
    for sibling in reversed(siblings):
        if sibling.start <= neighbour.start:
            return whole(sibling, lines).end
    return None


def _line_without_neighbour(
    above: Definition | None, buggy: Definition, path: str, today: Today
) -> int:
    """Return the line at which to insert `buggy` when `_line_below_neighbour` finds none.

    An import, or what opened the file, goes below the imports. Anything else goes first in its
    module or class if nothing was above it, and otherwise last.
    """
    lines = today.file(path).lines
    siblings = today.members(path, buggy.owner)
    if not siblings:
        if not buggy.owner:
            return len(lines)
        header = _header_of(buggy.owner, path, today)
        assert header is not None
        return whole(header, lines).end
    was_first_in_file = above is None and buggy.start == 0
    if buggy.kind == "import" or was_first_in_file:
        imports = [sibling for sibling in siblings if sibling.kind == "import"]
        return imports[-1].end if imports else siblings[0].start
    if above is None:
        return siblings[0].start
    return whole(siblings[-1], lines).end


def _header_of(class_name: str, path: str, today: Today) -> Definition | None:
    for definition in today.definitions(path):
        if definition.full_name == class_name:
            return definition
    return None
