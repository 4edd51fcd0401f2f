"""Cuts the change to one Python module into pieces, and finds each in today's code."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from pytest_failuremap._kinds.regression.diffs.changes import ChangedDefinition, changes_between
from pytest_failuremap._kinds.regression.diffs.files import split_lines, text_lines
from pytest_failuremap._kinds.regression.diffs.imports import ImportedName, imported_names
from pytest_failuremap._kinds.regression.diffs.interface import InterfaceGap
from pytest_failuremap._kinds.regression.diffs.outline import Definition, outline, top_level_names
from pytest_failuremap._kinds.regression.diffs.place import place_change
from pytest_failuremap._kinds.regression.diffs.syntax import undefined_names, words
from pytest_failuremap._kinds.regression.diffs.today import Edit, Today
from pytest_failuremap._source.names import FUNCTIONS, is_docstring

from .history import ProposedChange
from .piece import Piece, Role
from .roles import ModuleNames, Roles


def module_pieces(path: str, change: ProposedChange) -> list[Piece] | None:
    """None if one of its versions does not parse."""
    today = change.code
    fixed_lines = text_lines(change.after.read(path))
    buggy_lines = text_lines(change.old_content(path))
    changes = changes_between(fixed_lines, buggy_lines)
    if changes is None:
        return None
    fixed, buggy = ModuleNames(outline(fixed_lines) or []), ModuleNames(outline(buggy_lines) or [])
    roles = Roles(fixed, buggy, lambda name: _comes_by_star(name, path, buggy, today))
    pieces = []
    for each in _with_moves_paired(changes):
        is_import = each.definition.kind == "import" and not each.definition.owner
        if not is_import and (role := roles.of_definition(each)):
            pieces.append(_definition_piece(each, role, path, today))
    renamed = {module_name(old) for old in change.old_paths.values()}
    for key in {**fixed.imports, **buggy.imports}:
        new, old = fixed.imports.get(key), buggy.imports.get(key)
        if new and old and (new.statement == old.statement or renamed & words(old.statement)):
            continue
        if role := roles.of_import(new, old):
            has_a_definition = key in fixed.defined or key in buggy.defined
            name = key if has_a_definition else ""
            piece = Piece(role, path, name)
            if new and not old and (roles.is_for_others(new) or new.bound in buggy.bound):
                piece = replace(piece, interface=frozenset(new.key.split(".")))
            pieces.append(_import_piece(new, old, piece, today))
    old_imports = {name.bound: name.statement for name in buggy.imports.values()}
    missed = undefined_names("".join(buggy_lines), despite_star=True)
    return [replace(piece, old_imports=old_imports, missed_names=missed) for piece in pieces]


def module_name(path: str) -> str:
    """The last name in the dotted name of the module."""
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def _with_moves_paired(changes: list[ChangedDefinition]) -> Iterator[ChangedDefinition]:
    """A function that moved within its file was neither added nor removed."""
    for change in changes:
        definition = change.definition
        twins = [other for other in changes if other.definition.identity == definition.identity]
        added = [other.fixed for other in twins if other.fixed and not other.buggy]
        removed = [other.buggy for other in twins if other.buggy and not other.fixed]
        has_moved = len(twins) == 2 and len(added) == len(removed) == 1
        if definition.kind != "function" or not has_moved:
            yield change
        elif change.fixed and not added[0].does_the_same_as(removed[0]):
            yield ChangedDefinition(added[0], removed[0])


def _definition_piece(change: ChangedDefinition, role: Role, path: str, today: Today) -> Piece:
    fixed, buggy, definition = change.fixed, change.buggy, change.definition
    piece = Piece(role, path, definition.full_name if definition.name else "")
    if fixed:
        piece = replace(piece, fixed_words=frozenset(words(fixed.text)))
    else:
        piece = replace(piece, removed=frozenset(definition.binds))
    if buggy:
        piece = replace(piece, buggy_words=frozenset(words(buggy.text)))
    else:
        piece = replace(piece, added=frozenset(definition.binds))
    if role == "new":
        return replace(piece, text=definition.text)
    gap = InterfaceGap()
    gap.add_change(change)
    piece = replace(piece, interface=frozenset(gap.names))
    if fixed and buggy:
        change = ChangedDefinition(fixed, _with_docstring_of(fixed, buggy))
    placed = place_change(change, path, today)
    if not isinstance(placed, list):
        return replace(piece, obstacle=placed.reason)
    if not placed:
        return replace(piece, obstacle=f"what the fix did to {piece.part} is no longer there")
    line = _first_changed_line(placed[0], today.file(placed[0].path).lines)
    return replace(piece, path=placed[0].path, line=line, edits=tuple(placed))


def _with_docstring_of(fixed: Definition, buggy: Definition) -> Definition:
    """The docstring stays as it is, since it may hold the test."""
    new_span, old_span = _docstring_lines(fixed), _docstring_lines(buggy)
    if new_span is None or old_span is None:
        return buggy
    lines = split_lines(buggy.text)
    lines[old_span] = split_lines(fixed.text)[new_span]
    return replace(buggy, text="".join(lines))


def _docstring_lines(definition: Definition) -> slice | None:
    """Where in its text a function's docstring is or would be. None if it shares a line."""
    if not isinstance(definition.node, FUNCTIONS):
        return None
    first, *rest = definition.node.body
    start = first.lineno - 1 - definition.start
    if split_lines(definition.text)[start][: first.col_offset].strip():
        return None
    if not is_docstring(first):
        return None if getattr(first, "decorator_list", None) else slice(start, start)
    end = first.end_lineno or first.lineno
    return slice(start, end - definition.start) if rest and end < rest[0].lineno else None


def _first_changed_line(edit: Edit, lines: Sequence[str]) -> int:
    pairs = zip_longest(lines[edit.start : edit.end], split_lines(edit.text))
    for number, (line, other) in enumerate(pairs, edit.start + 1):
        if line != other and line and line.strip():
            return number
    return max(edit.end, 1)


def _import_piece(
    new: ImportedName | None, old: ImportedName | None, piece: Piece, today: Today
) -> Piece:
    name = new or old
    assert name is not None
    current = imported_names(today.definitions(piece.path)).get(name.key)
    if bool(current) != bool(new) or not today.file(piece.path).lines:
        return replace(piece, obstacle=f"the import of `{name.key}` in {piece.path} has changed")
    if new and current:
        new_words = frozenset(words(new.statement))
        piece = replace(piece, line=current.line, fixed_words=new_words, text=new.statement)
        piece = replace(piece, drop_import=new.key)
    if old:
        return replace(piece, buggy_words=frozenset(words(old.statement)), add_import=old.statement)
    return replace(piece, added=frozenset([name.bound]))


def _comes_by_star(name: str, path: str, module: ModuleNames, today: Today) -> bool:
    """Whether one of the project's modules that this one imports with `*` defines the name."""
    sources = {star.module.rpartition(".")[2] for star in module.star_imports}
    if not sources:
        return False
    passing_on = list(today.files_that_mention("import *"))
    for _ in passing_on:  # each pass follows the stars one module further
        for other in passing_on:
            if module_name(other) in sources:
                stars = ModuleNames(today.definitions(other)).star_imports
                sources.update(star.module.rpartition(".")[2] for star in stars)
    for other in today.files_that_mention(name):
        is_a_source = other != path and module_name(other) in sources
        if is_a_source and name in top_level_names(today.definitions(other)):
            return True
    return False
