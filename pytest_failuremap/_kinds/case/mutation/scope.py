"""Which statements of a file belong to a repair: those that ran, and whatever they name."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from ...._source.names import bound_names

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# A repair may be a whole script, and these are then the case's and not its own.
_HARNESS_NAMES = {"N", "check", "observations"}


class _Unit(NamedTuple):
    node: ast.stmt
    names: set[str]
    owner: str
    """The class that it is in, if any."""


def lines_of(node: ast.stmt) -> range:
    first = min([node.lineno, *(d.lineno for d in getattr(node, "decorator_list", ()))])
    return range(first, (node.end_lineno or node.lineno) + 1)


def statements_in_scope(tree: ast.Module, entry: str, ran: Collection[int]) -> list[ast.stmt]:
    """`entry` is empty unless this file gives the repair. `ran` has functions' first lines."""
    units = list(_units(tree.body, ""))
    if any("observations" in unit.names and not unit.owner for unit in units):
        units = [unit._replace(names=unit.names - _HARNESS_NAMES) for unit in units]
    owner, _, name = entry.rpartition(".")
    found = [
        unit
        for unit in units
        if (unit.owner == owner and name in unit.names)
        or (entry and unit.owner == entry)
        or any(line in lines_of(unit.node) for line in ran)
    ]
    reached: set[ast.stmt] = set()
    names, attributes = set[str](), set[str]()
    while found:
        for unit in found:
            reached.add(unit.node)
            names |= _free_names(unit.node) | {unit.owner}
            attributes |= {n.attr for n in ast.walk(unit.node) if isinstance(n, ast.Attribute)}
        found = [u for u in units if u.node not in reached and _is_named(u, names, attributes)]
    return [unit.node for unit in units if unit.node in reached]


def _units(statements: Iterable[ast.AST], owner: str) -> Iterator[_Unit]:
    for node in statements:
        if isinstance(node, ast.ClassDef):
            yield from _units(node.body, node.name)
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from _units(ast.iter_child_nodes(node), owner)
        elif isinstance(node, ast.stmt):
            yield _Unit(node, bound_names(node), owner)


def _is_named(unit: _Unit, names: set[str], attributes: set[str]) -> bool:
    if not unit.owner:
        return bool(unit.names & names)
    return unit.owner in names and bool(unit.names & (attributes | {"__init__"}))


def _free_names(statement: ast.stmt) -> set[str]:
    used, local, shared = set[str](), set[str](), set[str]()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else local).add(node.id)
        elif isinstance(node, ast.arg):
            local.add(node.arg)
        elif isinstance(node, ast.Global):
            shared.update(node.names)
    return used - (local - shared) if isinstance(statement, _FUNCTIONS) else used
