"""Compares two revisions of a case's code as syntax trees, statement by statement."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._model.text import clip
from pytest_failuremap._source.digests.spelling import is_prose, stable_dump
from pytest_failuremap._source.names import DEFINITIONS, IMPORTS, bound_names
from pytest_failuremap._source.script import parse_script

from .child.harness import without_closing
from .labels import dump_without_labels

# Besides `N` and calls of `solve`, all that a check may hold and yet leave later ones as they were.
_INERT = (
    *(ast.Constant, ast.JoinedStr, ast.FormattedValue, ast.List, ast.Tuple, ast.Set, ast.Dict),
    *(ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Subscript, ast.Slice),
    *(ast.unaryop, ast.operator, ast.boolop, ast.cmpop, ast.Starred, ast.keyword, ast.Load),
)
_ARGUMENTS = ("label", "input", "expected value")
_WIDTH = 60


class _ParsedCode(NamedTuple):
    """A piece of a case, parsed and without its docstrings."""

    statements: list[ast.stmt]
    working: int
    """How many come before the closing lines, which only print and exit, and are never run."""


def code_changes(old: str, new: str, what: str) -> Iterator[Change]:
    """Compare code that may not change at all, such as `setup`. `what` names it."""
    if old == new:
        return
    before, after = _read(old), _read(new)
    if before is None or after is None:
        yield Change(f"{what} changed")
        return
    kept = _match(before.statements, after.statements, labels_are_free=False)
    added = {j: node for j, node in enumerate(after.statements) if j not in kept.values()}
    yield from _losses(before.statements, kept, added, what, labels_are_free=False)
    for node in added.values():
        yield Change(f"{what} changed: {_described(node)} is new")


def check_changes(
    old: str, new: str, entry: str, stage: str = "", *, labels_are_free: bool = True
) -> Iterator[Change]:
    """Compare a short form's `checks`, or the script of a published `stage`.

    Only new checks and reworded labels can be free.
    """
    if old == new:
        return
    what = stage or "`checks`"
    before, after = (_read(source, entry if stage else "") for source in (old, new))
    if before is None or after is None:
        yield Change(f"{what} changed, and does not parse{'' if after is None else ' at the base'}")
        return
    matched = _match(before.statements, after.statements, labels_are_free)
    # A statement that has become a closing line no longer runs, so it counts as lost.
    kept = {i: j for i, j in matched.items() if j < after.working or i >= before.working}
    added = {j: node for j, node in enumerate(after.statements) if j not in kept.values()}
    yield from _losses(before.statements, kept, added, what, labels_are_free)

    for i, j in kept.items():
        was, now = before.statements[i], after.statements[j]
        if _arguments(was) is not None and stable_dump(was) != stable_dump(now):
            yield Change(f"the check {_title(was)} is now called {_title(now)}", weakens=False)
    last_old = max((j for i, j in kept.items() if i < before.working), default=-1)
    for position, node in added.items():
        if not _only_checks(node, entry):
            yield Change(f"{what} has a new statement that is not a check: {_shown(node)}")
        elif position > last_old or _is_inert(node, entry):
            yield Change(f"a new check, {_title(node)}", weakens=False)
        else:
            yield Change(
                f"the new check {_title(node)} could alter the old ones after it. "
                f"Put it last, or give it only literals, N and calls of {entry}"
            )


def _read(source: str, published_entry: str = "") -> _ParsedCode | None:
    """Parse code. Only a published script, whose entry point is given, has closing lines."""
    script = parse_script(source)
    if script is None:
        return None
    running = without_closing(script, published_entry) if published_entry else script.statements
    working = len(_without_prose(running))
    for statement in script.statements:
        for node in ast.walk(statement):
            if isinstance(node, DEFINITIONS):
                node.body = _without_prose(node.body) or [ast.Pass()]
    return _ParsedCode(_without_prose(script.statements), working)


def _without_prose(body: list[ast.stmt]) -> list[ast.stmt]:
    return [node for node in body if not is_prose(node)]


def _match(
    before: Sequence[ast.stmt], after: Sequence[ast.stmt], labels_are_free: bool
) -> dict[int, int]:
    """Map the position of each old statement that is still there, in order, to its new one."""
    exact = _common(list(map(stable_dump, before)), list(map(stable_dump, after)))
    if not labels_are_free:
        return exact
    reworded = _common(
        list(map(dump_without_labels, before)), list(map(dump_without_labels, after))
    )
    # Where labels make no difference they tell which of two like checks is meant.
    return reworded if len(reworded) > len(exact) else exact


def _common(before: list[str], after: list[str]) -> dict[int, int]:
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return {block.a + step: block.b + step for block in blocks for step in range(block.size)}


def _arguments(node: ast.stmt) -> list[ast.AST] | None:
    """The arguments of a statement that calls `check`, or None for any other statement."""
    match node:
        case ast.Expr(ast.Call(ast.Name("check"), args, keywords)):
            return [*args, *keywords]
    return None


def _only_checks(node: ast.stmt, entry: str) -> bool:
    """Whether a statement is a check, or a plain loop of checks."""
    if isinstance(node, ast.For) and not node.orelse:
        rebinds = bound_names(node) & {entry, "check", "observations"}
        return not rebinds and all(_only_checks(each, entry) for each in node.body)
    return _arguments(node) is not None


def _is_inert(node: ast.stmt, entry: str) -> bool:
    """Whether a statement is a check that cannot alter what later checks see."""

    def is_inert(part: ast.AST) -> bool:
        match part:
            case ast.Name(name):
                return name == "N"
            case ast.Call(ast.Name(name), args, keywords):
                return name == entry and all(map(is_inert, [*args, *keywords]))
        return isinstance(part, _INERT) and all(map(is_inert, ast.iter_child_nodes(part)))

    arguments = _arguments(node)
    return arguments is not None and all(map(is_inert, arguments))


# What follows only puts a weakening into words. It never makes one free.


def _losses(
    before: Sequence[ast.stmt],
    kept: dict[int, int],
    added: dict[int, ast.stmt],
    what: str,
    labels_are_free: bool,
) -> Iterator[Change]:
    """Say what became of each old statement that was not kept. Takes successors out of `added`."""
    for position, old in enumerate(before):
        if position not in kept:
            successor = next((j for j, new in added.items() if _succeeds(new, old)), None)
            new = None if successor is None else added.pop(successor)
            yield Change(_fate(old, new, what, labels_are_free))


def _succeeds(new: ast.stmt, old: ast.stmt) -> bool:
    """Whether `new` seems to be what `old` became."""
    was, now = _arguments(old), _arguments(new)
    if was is not None and now is not None:
        has_same_label = stable_dump(was[:1]) == stable_dump(now[:1])
        return has_same_label or stable_dump(was[1:]) == stable_dump(now[1:])
    if isinstance(old, IMPORTS) and isinstance(new, IMPORTS):
        return bool(bound_names(old) & bound_names(new))
    is_alike = type(old) is type(new) and bound_names(old) == bound_names(new)
    return was is None and now is None and is_alike


def _fate(old: ast.stmt, new: ast.stmt | None, what: str, labels_are_free: bool) -> str:
    if _arguments(old) is not None:
        return _fate_of_check(old, new, labels_are_free)
    if new is None:
        return f"{what} changed: {_described(old)} is gone"
    if stable_dump(old) == stable_dump(new):
        return f"{what} changed: {_described(old)} was moved"
    if isinstance(old, DEFINITIONS):
        return f"{what} changed, in {_described(old)}"
    if inner := _fate_inside(old, new, what, labels_are_free):
        return inner
    return f"{what} changed: {_described(old)} is now {_shown(new)}"


def _fate_inside(old: ast.stmt, new: ast.stmt, what: str, labels_are_free: bool) -> str:
    """Name the first statement that was lost from the body of a loop, `if` or `with`."""
    before, after = getattr(old, "body", []), getattr(new, "body", [])
    kept = _match(before, after, labels_are_free)
    added = {j: node for j, node in enumerate(after) if j not in kept.values()}
    losses = _losses(before, kept, added, what, labels_are_free)
    return next((change.text for change in losses), "")


def _fate_of_check(old: ast.stmt, new: ast.stmt | None, labels_are_free: bool) -> str:
    if new is None:
        return f"the check {_title(old)} is gone"
    was, now = _arguments(old) or [], _arguments(new) or []
    if len(was) != len(now):
        return f"the check {_title(old)} changed"
    differing = [i for i in range(len(was)) if stable_dump(was[i]) != stable_dump(now[i])]
    if labels_are_free and dump_without_labels(old) == dump_without_labels(new):
        differing = []
    if not differing:
        return f"the check {_title(old)} was moved"
    # The label is the least of it.
    index = next((i for i in differing if i > 0), 0)
    part = _ARGUMENTS[index] if index < len(_ARGUMENTS) else "options"
    span = f"from {_shown(was[index])} to {_shown(now[index])}"
    return f"the {part} of the check {_title(old)} changed {span}"


def _described(node: ast.stmt) -> str:
    if isinstance(node, DEFINITIONS):
        return f"the {'class' if isinstance(node, ast.ClassDef) else 'function'} `{node.name}`"
    return f"the import {_shown(node)}" if isinstance(node, IMPORTS) else _shown(node)


def _title(node: ast.stmt) -> str:
    match _arguments(node):
        case [ast.Constant(str(label)), *_]:
            return f'"{clip(label, _WIDTH)}"'
        case [ast.JoinedStr() as label, *_]:
            return _shown(label)
    return _shown(node)


def _shown(node: ast.AST) -> str:
    return f"`{clip(' '.join(ast.unparse(node).split()), _WIDTH)}`"
