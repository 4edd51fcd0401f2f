"""The part of a case's script that a sealed repair may have.

That is what stands above `solve`, less whatever only the checks use, which may be the answers.
"""

from __future__ import annotations

import ast
import dis
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import NamedTuple

from ....._source.names import bound_names, is_definition, used_names
from ....._source.script import Script
from ...child.harness import HARNESS_NAMES, load_boundary

_TABLES = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp)
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")


class Prelude(NamedTuple):
    source: str
    class_names: list[str]
    """Classes that both processes define, so that their instances can travel."""
    withheld: frozenset[str]


def prelude_of(script: Script, entry: str, public: Iterable[str]) -> Prelude:
    """`public` holds names that a repair is known to be meant to have."""
    binders = script.binders(entry)
    loaded = load_boundary(script, entry)
    positions = [at for at in range(loaded + 1) if at not in binders]
    nodes = {at: script.statements[at] for at in positions}
    binds = {at: bound_names(node) for at, node in nodes.items()}
    uses = {at: global_names(script, node) for at, node in nodes.items()}
    defined = set[str]().union(*binds.values())

    needed = {"N", *public, *global_names(script, script.statements[binders[0]])} - HARNESS_NAMES
    needed = closure(needed, [(binds[at] - HARNESS_NAMES, uses[at]) for at in positions])
    harmless = needed.union(*(binds[at] for at in positions if _holds_no_answers(nodes[at])))

    # `for row in RAW: TABLE.append(row)` gives RAW away as surely as TABLE.
    links = [
        ((binds[at] if is_definition(nodes[at]) else binds[at] | uses[at]) - harmless, uses[at])
        for at in positions
    ]
    checked = set(HARNESS_NAMES).union(*map(used_names, script.statements[loaded + 1 :]))
    secret = (closure(checked, [(a & defined, b) for a, b in links]) & defined) - harmless
    secret |= HARNESS_NAMES

    kept = []
    for at, node in nodes.items():
        is_offered = at < binders[0] or binds[at] & needed or _holds_no_answers(node)
        calls_solve = entry in uses[at] and not is_definition(node)
        if not is_offered or calls_solve or (binds[at] | uses[at]) & secret:
            secret |= binds[at] - harmless
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            kept.append(node)
    classes = [name for node in kept if _makes_class(node) for name in bound_names(node)]
    source = "".join(ast.unparse(node) + "\n" for node in kept)
    return Prelude(source, classes, frozenset(secret - HARNESS_NAMES))


def global_names(script: Script, node: ast.stmt) -> set[str]:
    """Exact, so that a local variable or an attribute cannot bring its namesake along."""
    return set(_loaded_names(script.compile(node)))


def _loaded_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in _LOADS)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _loaded_names(constant)


def closure(names: set[str], links: list[tuple[set[str], set[str]]]) -> set[str]:
    """Each link says that to reach any of its first names is to reach all of its second."""
    while more := {n for heads, tails in links if heads & names for n in tails} - names:
        names = names | more
    return names


def _holds_no_answers(node: ast.stmt) -> bool:
    """An import, or a class that is only a shape: an exception, an enum or a record."""
    if not isinstance(node, ast.ClassDef):
        return isinstance(node, ast.Import | ast.ImportFrom) or _makes_class(node)
    for member in node.body:
        if isinstance(member, ast.FunctionDef):
            if not member.name.startswith("__") or member.name == "__call__":
                return False
        elif any(
            isinstance(n, _TABLES) for n in ast.walk(getattr(member, "value", None) or member)
        ):
            return False
    return True


def _makes_class(node: ast.stmt) -> bool:
    match node:
        case ast.Assign([ast.Name()], ast.Call(ast.Name(maker) | ast.Attribute(attr=maker))):
            return maker in ("namedtuple", "NamedTuple", "Enum", "IntEnum")
    return isinstance(node, ast.ClassDef)
