"""Compares two revisions of a case's code as syntax trees, statement by statement."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from ..._contracts.contract import Change
from ..._model.text import clip
from ..._source.fingerprint import is_prose, stable_dump
from ..._source.names import bound_names, is_definition
from ..._source.script import parse_script
from .child.harness import without_closing

# Besides `N` and calls of `solve`, all that a check may hold and yet leave later ones as they were.
_INERT = (
    *(ast.Constant, ast.JoinedStr, ast.FormattedValue, ast.List, ast.Tuple, ast.Set, ast.Dict),
    *(ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Subscript, ast.Slice),
    *(ast.unaryop, ast.operator, ast.boolop, ast.cmpop, ast.Starred, ast.keyword, ast.Load),
)
_DOCUMENTED = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class _Code(NamedTuple):
    statements: list[ast.stmt]
    """Without docstrings."""
    working: int
    """How many come before the closing lines, which only print and exit, and are never run."""

    @property
    def spellings(self) -> list[str]:
        return [stable_dump(node) for node in self.statements]


def is_same_code(old: str, new: str) -> bool:
    if old == new:
        return True
    before, after = _read(old), _read(new)
    return before is not None and after is not None and before.spellings == after.spellings


def check_changes(old: str, new: str, entry: str, stage: str = "") -> Iterator[Change]:
    """For a short form's `checks`, or a published `stage`. Only added checks can be free."""
    if old == new:
        return
    what = stage or "`checks`"
    before, after = _read(old, entry), _read(new, entry)
    if before is None or after is None:
        yield Change(f"{what} changed, and does not parse{'' if after is None else ' at the base'}")
        return
    blocks = SequenceMatcher(None, before.spellings, after.spellings, False).get_matching_blocks()
    pairs = ((block.a + i, block.b + i) for block in blocks for i in range(block.size))
    kept = {i: j for i, j in pairs if j < after.working or i >= before.working}
    positions = sorted(set(range(len(after.statements))) - set(kept.values()))
    added = {j: after.statements[j] for j in positions}
    last_old = max((j for i, j in kept.items() if i < before.working or not stage), default=-1)
    for node in (node for i, node in enumerate(before.statements) if i not in kept):
        successor = next((j for j, other in added.items() if _succeeds(other, node)), None)
        yield Change(_fate(node, None if successor is None else added.pop(successor), what))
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


def _read(source: str, entry: str = "solve") -> _Code | None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        script = parse_script(source)
    if script is None:
        return None
    working = len(_without_prose(without_closing(script, entry)))
    for statement in script.statements:
        for node in ast.walk(statement):
            if isinstance(node, _DOCUMENTED):
                node.body = _without_prose(node.body) or [ast.Pass()]
    return _Code(_without_prose(script.statements), working)


def _without_prose(body: list[ast.stmt]) -> list[ast.stmt]:
    return [node for node in body if not is_prose(node)]


def _arguments(node: ast.stmt) -> list[ast.AST] | None:
    """None unless the statement is a call of `check`."""
    match node:
        case ast.Expr(ast.Call(ast.Name("check"), args, keywords)):
            return [*args, *keywords]
    return None


def _only_checks(node: ast.stmt, entry: str) -> bool:
    if isinstance(node, ast.For) and not node.orelse:
        rebinds = bound_names(node) & {entry, "check", "observations"}
        return not rebinds and all(_only_checks(each, entry) for each in node.body)
    return _arguments(node) is not None


def _is_inert(node: ast.stmt, entry: str) -> bool:
    def is_inert(part: ast.AST) -> bool:
        match part:
            case ast.Name(name):
                return name == "N"
            case ast.Call(ast.Name(name), args, keywords):
                return name == entry and all(map(is_inert, [*args, *keywords]))
        return isinstance(part, _INERT) and all(map(is_inert, ast.iter_child_nodes(part)))

    arguments = _arguments(node)
    return arguments is not None and all(map(is_inert, arguments))


def _succeeds(new: ast.stmt, old: ast.stmt) -> bool:
    """Whether `new` is what `old` became. This only words a change; it never frees one."""
    was, now = _arguments(old), _arguments(new)
    if was is None or now is None:
        return was is now and type(old) is type(new) and bound_names(old) == bound_names(new)
    was_spelt, now_spelt = ([stable_dump(argument) for argument in each] for each in (was, now))
    return was_spelt[:1] == now_spelt[:1] or was_spelt[1:] == now_spelt[1:]


def _fate(old: ast.stmt, new: ast.stmt | None, what: str) -> str:
    was, now = _arguments(old), None if new is None else _arguments(new)
    if was is None:
        return f"{what} changed" + ("" if is_definition(old) else f" at {_shown(old)}")
    if new is None or now is None:
        return f"the check {_title(old)} is gone"
    if len(was) == len(now):
        parts = ("label", "input", "expected value", *["options"] * len(was))
        for part, one, other in zip(parts, was, now, strict=False):
            if stable_dump(one) != stable_dump(other):
                span = f"from {_shown(one)} to {_shown(other)}"
                return f"the {part} of the check {_title(old)} changed {span}"
        return f"the check {_title(old)} was moved"
    return f"the check {_title(old)} changed"


def _title(node: ast.stmt) -> str:
    match _arguments(node):
        case [ast.Constant(str(label)), *_]:
            return f'"{clip(label, 60)}"'
    return _shown(node)


def _shown(node: ast.AST) -> str:
    return f"`{clip(' '.join(ast.unparse(node).split()), 60)}`"
