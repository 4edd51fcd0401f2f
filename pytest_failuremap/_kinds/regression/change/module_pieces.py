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
from pytest_failuremap._source.names import FUNCTIONS, closure, is_docstring

from .history import ProposedChange
from .piece import Piece, Role
from .roles import ModuleNames, Roles


def module_pieces(path: str, change: ProposedChange) -> list[Piece] | None:
    """Return a piece for each definition and import that changed in a module, and that matters.

    None if one of its versions does not parse.
    """
    today = change.code
    fixed_lines = text_lines(change.after.read(path))
    buggy_lines = text_lines(change.old_content(path))
    changes = changes_between(fixed_lines, buggy_lines)
    if changes is None:
        return None
    fixed = ModuleNames(outline(fixed_lines) or [])
    buggy = ModuleNames(outline(buggy_lines) or [])
    roles = Roles(fixed, buggy, lambda name: _comes_by_star(name, path, buggy, today))
    pieces = []
    for changed in _with_moves_paired(changes):
        if changed.definition.kind == "import" and not changed.definition.owner:
            continue  # imports are taken one name at a time
        role = roles.of_definition(changed)
        if role:
            pieces.append(_definition_piece(changed, role, path, today))
    pieces += _import_pieces(path, change, roles)

    old_imports = {name.bound: name.statement for name in buggy.imports.values()}
    missed = undefined_names("".join(buggy_lines), despite_star=True)
    return [replace(piece, old_imports=old_imports, missed_names=missed) for piece in pieces]


def module_name(path: str) -> str:
    """Return the last part of a module's dotted name: `cart` for `shop/cart/__init__.py`."""
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def _with_moves_paired(changes: list[ChangedDefinition]) -> Iterator[ChangedDefinition]:
    """Yield the changes, but join the two halves of a function that moved within its file.

    It arrives as both added and removed. That becomes one edit, or nothing if its code is the same.
    """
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
    """Make the piece for one changed definition, with the edits that undo it or an obstacle."""
    fixed = change.fixed
    buggy = change.buggy
    definition = change.definition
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
    first_edit = placed[0]
    line = _first_changed_line(first_edit, today.file(first_edit.path).lines)
    return replace(piece, path=first_edit.path, line=line, edits=tuple(placed))


def _with_docstring_of(fixed: Definition, buggy: Definition) -> Definition:
    """Return the buggy function with the fixed one's docstring, whose doctest may be the test."""
    new_span = _docstring_lines(fixed)
    old_span = _docstring_lines(buggy)
    if new_span is None or old_span is None:
        return buggy
    lines = split_lines(buggy.text)
    lines[old_span] = split_lines(fixed.text)[new_span]
    return replace(buggy, text="".join(lines))


def _docstring_lines(definition: Definition) -> slice | None:
    """Return the lines of a function's text in which its docstring is, or would be.

    None if they cannot be replaced alone, as when the docstring shares a line or is the whole body.
    """
    if not isinstance(definition.node, FUNCTIONS):
        return None
    first, *rest = definition.node.body
    start = first.lineno - 1 - definition.start
    first_line = split_lines(definition.text)[start]
    if first_line[: first.col_offset].strip():
        return None
    if not is_docstring(first):
        if getattr(first, "decorator_list", None):
            return None  # `start` lies below the decorators
        return slice(start, start)
    end = first.end_lineno or first.lineno
    if not rest or rest[0].lineno <= end:
        return None
    return slice(start, end - definition.start)


def _first_changed_line(edit: Edit, lines: Sequence[str]) -> int:
    """Return the number of the first non-blank line of today's file that an edit changes.

    If there is none, as for an insertion, return that of the line at which the edit ends.
    """
    pairs = zip_longest(lines[edit.start : edit.end], split_lines(edit.text), fillvalue="")
    for number, (current, edited) in enumerate(pairs, edit.start + 1):
        if current != edited and current.strip():
            return number
    return max(edit.end, 1)


def _import_pieces(path: str, change: ProposedChange, roles: Roles) -> Iterator[Piece]:
    """Yield a piece for each name that a module imports anew, no longer, or from elsewhere."""
    fixed = roles.fixed
    buggy = roles.buggy
    renamed_modules = {module_name(old_path) for old_path in change.old_paths.values()}
    for key in {**fixed.imports, **buggy.imports}:
        new = fixed.imports.get(key)
        old = buggy.imports.get(key)
        if new and old:
            follows_a_rename = bool(renamed_modules & words(old.statement))
            if new.statement == old.statement or follows_a_rename:
                continue
        role = roles.of_import(new, old)
        if role is None:
            continue
        # An import that replaces a definition, or gives way to one, is in that one's part.
        has_a_definition = key in fixed.defined or key in buggy.defined
        piece = Piece(role, path, name=key if has_a_definition else "")
        # Code may miss an added import that is there for other modules, or that adds a submodule to
        # a package which was imported already.
        if new and not old and (roles.is_for_others(new) or new.bound in buggy.bound):
            piece = replace(piece, interface=frozenset(new.key.split(".")))
        yield _with_import_undone(piece, new, old, change.code)


def _with_import_undone(
    piece: Piece, new: ImportedName | None, old: ImportedName | None, today: Today
) -> Piece:
    """Fill in how a piece drops the new import and brings back the old, or why it cannot."""
    name = new or old
    assert name is not None
    current = imported_names(today.definitions(piece.path)).get(name.key)
    if bool(current) != bool(new) or not today.file(piece.path).lines:
        return replace(piece, obstacle=f"the import of `{name.key}` in {piece.path} has changed")
    if new and current:
        piece = replace(
            piece,
            line=current.line,
            fixed_words=frozenset(words(new.statement)),
            text=new.statement,
            drop_import=new.key,
        )
    if old:
        return replace(piece, buggy_words=frozenset(words(old.statement)), add_import=old.statement)
    return replace(piece, added=frozenset([name.bound]))


def _comes_by_star(name: str, path: str, module: ModuleNames, today: Today) -> bool:
    """Whether one of the project's modules that this one imports with `*` defines the name."""
    sources = _star_sources(module, today)
    if not sources:
        return False
    for other in today.files_that_mention(name):
        is_a_source = other != path and module_name(other) in sources
        if is_a_source and name in top_level_names(today.definitions(other)):
            return True
    return False


def _star_sources(module: ModuleNames, today: Today) -> set[str]:
    """Name the modules that this one imports with `*`, and those that they import so in turn."""
    sources = module.star_sources
    if not sources:
        return sources
    links = []
    for path in today.files_that_mention("import *"):
        links.append(({module_name(path)}, ModuleNames(today.definitions(path)).star_sources))
    return closure(sources, links)
