"""Compares two revisions of a case's code as syntax trees, statement by statement.

Each difference is a `Change` for the gate. It counts as weakening the case unless it is free.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._model.text import clip
from pytest_failuremap._source.digests.spelling import is_prose, stable_dump
from pytest_failuremap._source.names import DEFINITIONS, IMPORTS, bound_names
from pytest_failuremap._source.script import parse_script

from .child.harness import without_closing
from .labels import dump_without_labels

# Syntax with no side effects. A new check that is made only of this, `N` and calls of `solve` is
# inert: it is taken to leave later checks as they were, so it may stand above them.
_INERT = (
    *(ast.Constant, ast.JoinedStr, ast.FormattedValue, ast.List, ast.Tuple, ast.Set, ast.Dict),
    *(ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Subscript, ast.Slice),
    *(ast.unaryop, ast.operator, ast.boolop, ast.cmpop, ast.Starred, ast.keyword, ast.Load),
)
# What a message calls each argument of `check`.
_ARGUMENT_NAMES = ("label", "input", "expected value")
_WIDTH = 60


class _ParsedCode(NamedTuple):
    """A piece of a case, parsed and without its docstrings."""

    statements: list[ast.stmt]
    running_count: int
    """How many of the statements are run. Any others are a published script's closing lines,
    which only print the log and exit."""


_Kept = dict[int, int]
"""The new position of each old statement that is still there, by its old position."""


def code_changes(old: str, new: str, what: str) -> Iterator[Change]:
    """Compare code that may not change at all, such as `setup`. `what` names it."""
    if old == new:
        return
    before = _parse(old)
    after = _parse(new)
    if before is None or after is None:
        yield Change(f"{what} changed")
        return
    kept = _match(before.statements, after.statements, labels_are_free=False)
    added = _added(after.statements, kept)
    yield from _losses(before.statements, kept, added, what, labels_are_free=False)
    for node in added.values():
        yield Change(f"{what} changed: {_described(node)} is new")


def check_changes(
    old: str, new: str, entry: str, stage: str = "", *, labels_are_free: bool = True
) -> Iterator[Change]:
    """Yield the changes to a short form's `checks`, or to a published stage's script.

    `stage` is what messages call that stage. It is empty for the short form.

    A new check is free if it comes last, or cannot alter the checks after it. With
    `labels_are_free`, so is a reworded label. Any other change is a weakening.
    """
    if old == new:
        return
    what = stage or "`checks`"
    published_entry = entry if stage else ""
    before = _parse(old, published_entry)
    after = _parse(new, published_entry)
    if after is None:
        yield Change(f"{what} changed, and does not parse")
        return
    if before is None:
        yield Change(f"{what} changed, and does not parse at the base")
        return
    kept: _Kept = {}
    matched = _match(before.statements, after.statements, labels_are_free=labels_are_free)
    for old_position, new_position in matched.items():
        # A statement that has become a closing line no longer runs, so it counts as lost.
        if new_position < after.running_count or old_position >= before.running_count:
            kept[old_position] = new_position
    added = _added(after.statements, kept)
    yield from _losses(before.statements, kept, added, what, labels_are_free=labels_are_free)

    last_old_position = -1  # where the last old statement that runs now stands
    for old_position, new_position in kept.items():
        was = before.statements[old_position]
        now = after.statements[new_position]
        if _arguments(was) is not None and stable_dump(was) != stable_dump(now):
            yield Change(f"the check {_title(was)} is now called {_title(now)}", weakens=False)
        if old_position < before.running_count:
            last_old_position = max(last_old_position, new_position)
    for position, node in added.items():
        if not _only_checks(node, entry):
            yield Change(f"{what} has a new statement that is not a check: {_shown(node)}")
        elif position > last_old_position or _is_inert_check(node, entry):
            yield Change(f"a new check, {_title(node)}", weakens=False)
        else:
            yield Change(
                f"the new check {_title(node)} could alter the old ones after it. "
                f"Put it last, or give it only literals, N and calls of {entry}"
            )


def _parse(source: str, published_entry: str = "") -> _ParsedCode | None:
    """Parse code, or return None if it is not Python.

    Only a published script, whose entry point is given, has closing lines.
    """
    script = parse_script(source)
    if script is None:
        return None
    running = without_closing(script, published_entry) if published_entry else script.statements
    running_count = len(_without_prose(running))
    for statement in script.statements:
        for node in ast.walk(statement):
            if isinstance(node, DEFINITIONS):
                node.body = _without_prose(node.body) or [ast.Pass()]
    return _ParsedCode(_without_prose(script.statements), running_count)


def _without_prose(body: list[ast.stmt]) -> list[ast.stmt]:
    return [node for node in body if not is_prose(node)]


def _match(
    before: Sequence[ast.stmt], after: Sequence[ast.stmt], *, labels_are_free: bool
) -> _Kept:
    """Find the old statements that are still there, in the same order."""
    exact = _match_by(stable_dump, before, after)
    if not labels_are_free:
        return exact
    reworded = _match_by(dump_without_labels, before, after)
    # On a tie take the exact match, in which labels tell two otherwise equal checks apart.
    return reworded if len(reworded) > len(exact) else exact


def _match_by(
    dump: Callable[[ast.stmt], str], before: Sequence[ast.stmt], after: Sequence[ast.stmt]
) -> _Kept:
    """Like `_match`, where two statements are the same if `dump` spells them alike."""
    old_dumps = [dump(node) for node in before]
    new_dumps = [dump(node) for node in after]
    matcher = SequenceMatcher(None, old_dumps, new_dumps, autojunk=False)
    kept = {}
    for old_start, new_start, size in matcher.get_matching_blocks():
        for offset in range(size):
            kept[old_start + offset] = new_start + offset
    return kept


def _added(after: Sequence[ast.stmt], kept: _Kept) -> dict[int, ast.stmt]:
    """Return the new statements that are not old ones kept, by position."""
    taken = set(kept.values())
    return {position: node for position, node in enumerate(after) if position not in taken}


def _arguments(node: ast.stmt) -> list[ast.AST] | None:
    """Return the arguments of a statement that calls `check`, or None for any other statement."""
    match node:
        case ast.Expr(ast.Call(ast.Name("check"), args, keywords)):
            return [*args, *keywords]
    return None


def _only_checks(node: ast.stmt, entry: str) -> bool:
    """Whether a statement is a check, or a plain loop of checks."""
    if isinstance(node, ast.For) and not node.orelse:
        rebinds = bound_names(node) & {entry, "check", "observations"}
        return not rebinds and all(_only_checks(inner, entry) for inner in node.body)
    return _arguments(node) is not None


def _is_inert_check(node: ast.stmt, entry: str) -> bool:
    """Whether a statement is a check that cannot alter what later checks see."""
    arguments = _arguments(node)
    return arguments is not None and all(_is_inert(part, entry) for part in arguments)


def _is_inert(node: ast.AST, entry: str) -> bool:
    """Whether an expression is made only of `_INERT` syntax, `N` and calls of `solve`."""
    match node:
        case ast.Name(name):
            return name == "N"
        case ast.Call(ast.Name(name), args, keywords):
            return name == entry and all(_is_inert(part, entry) for part in [*args, *keywords])
    if not isinstance(node, _INERT):
        return False
    return all(_is_inert(part, entry) for part in ast.iter_child_nodes(node))


# What follows only puts a weakening into words. It never makes one free.


def _losses(
    before: Sequence[ast.stmt],
    kept: _Kept,
    added: dict[int, ast.stmt],
    what: str,
    *,
    labels_are_free: bool,
) -> Iterator[Change]:
    """Yield a weakening for each old statement that was not kept, which says what became of it.

    A new statement that seems to be an edit of a lost one is its successor. Successors are removed
    from `added`, so that the caller does not also report them as new.
    """
    for position, old in enumerate(before):
        if position not in kept:
            new = _take_successor(old, added)
            yield Change(_fate(old, new, what, labels_are_free=labels_are_free))


def _take_successor(old: ast.stmt, added: dict[int, ast.stmt]) -> ast.stmt | None:
    """Remove and return the first added statement that seems to be what `old` became."""
    for position, new in added.items():
        if _is_successor(new, old):
            return added.pop(position)
    return None


def _is_successor(new: ast.stmt, old: ast.stmt) -> bool:
    """Whether `new` seems to be an edited or moved `old`.

    Two checks must have the same label, or the same other arguments. Two imports must share a name.
    Any other two statements must be of one type, and bind the same names.
    """
    was = _arguments(old)
    now = _arguments(new)
    if was is not None and now is not None:
        has_same_label = stable_dump(was[:1]) == stable_dump(now[:1])
        return has_same_label or stable_dump(was[1:]) == stable_dump(now[1:])
    if was is not None or now is not None:
        return False
    if isinstance(old, IMPORTS) and isinstance(new, IMPORTS):
        return bool(bound_names(old) & bound_names(new))
    return type(old) is type(new) and bound_names(old) == bound_names(new)


def _fate(old: ast.stmt, new: ast.stmt | None, what: str, *, labels_are_free: bool) -> str:
    """Say what became of a statement. `new` is its successor, or None if it has none."""
    if _arguments(old) is not None:
        return _fate_of_check(old, new, labels_are_free=labels_are_free)
    if new is None:
        return f"{what} changed: {_described(old)} is gone"
    if stable_dump(old) == stable_dump(new):
        return f"{what} changed: {_described(old)} was moved"
    if isinstance(old, DEFINITIONS):
        return f"{what} changed, in {_described(old)}"
    inside = _fate_inside(old, new, what, labels_are_free=labels_are_free)
    return inside or f"{what} changed: {_described(old)} is now {_shown(new)}"


def _fate_inside(old: ast.stmt, new: ast.stmt, what: str, *, labels_are_free: bool) -> str:
    """Name the first statement lost from the body of a loop, `if` or `with`. Empty if none was."""
    before = getattr(old, "body", [])
    after = getattr(new, "body", [])
    kept = _match(before, after, labels_are_free=labels_are_free)
    for change in _losses(before, kept, _added(after, kept), what, labels_are_free=labels_are_free):
        return change.text
    return ""


def _fate_of_check(old: ast.stmt, new: ast.stmt | None, *, labels_are_free: bool) -> str:
    """Say that a check is gone or was moved, or which of its arguments changed."""
    if new is None:
        return f"the check {_title(old)} is gone"
    was = _arguments(old) or []
    now = _arguments(new) or []
    if len(was) != len(now):
        return f"the check {_title(old)} changed"
    differing = [i for i in range(len(was)) if stable_dump(was[i]) != stable_dump(now[i])]
    is_only_reworded = labels_are_free and dump_without_labels(old) == dump_without_labels(new)
    if not differing or is_only_reworded:
        return f"the check {_title(old)} was moved"
    index = differing[0]
    if index == 0 and len(differing) > 1:  # the label is named only if nothing else changed
        index = differing[1]
    part = _ARGUMENT_NAMES[index] if index < len(_ARGUMENT_NAMES) else "options"
    span = f"from {_shown(was[index])} to {_shown(now[index])}"
    return f"the {part} of the check {_title(old)} changed {span}"


def _described(node: ast.stmt) -> str:
    """Name a statement in a message: a definition by its name, and any other by its text."""
    if isinstance(node, ast.ClassDef):
        return f"the class `{node.name}`"
    if isinstance(node, DEFINITIONS):
        return f"the function `{node.name}`"
    if isinstance(node, IMPORTS):
        return f"the import {_shown(node)}"
    return _shown(node)


def _title(node: ast.stmt) -> str:
    """Name a check in a message: by its label if that is written out, or else by its text."""
    match _arguments(node):
        case [ast.Constant(str(label)), *_]:
            return f'"{clip(label, _WIDTH)}"'
        case [ast.JoinedStr() as label, *_]:
            return _shown(label)
    return _shown(node)


def _shown(node: ast.AST) -> str:
    """Quote code on one short line."""
    one_line = " ".join(ast.unparse(node).split())
    return f"`{clip(one_line, _WIDTH)}`"
