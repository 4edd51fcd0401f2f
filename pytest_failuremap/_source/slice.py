"""Lifts a function out of its module, with the imports, constants and helpers that it needs."""

from __future__ import annotations

import ast
import copy
import re
import symtable
from collections.abc import Iterable, Iterator, Mapping

from .names import bound_names, is_definition, used_names
from .script import Script

HARNESS_NAMES = frozenset({"check", "observations"})

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def extract(script: Script, name: str, among: Iterable[int] | None = None) -> list[ast.stmt]:
    """The statements that make `name` what it is, in their order. Imports lose unneeded names."""
    positions = range(len(script.statements)) if among is None else among
    nodes = [script.statements[p] for p in positions if not _is_main_block(script.statements[p])]
    functions = {node.name: node for node in nodes if isinstance(node, _FUNCTIONS)}
    affected = {node: _affected(node, functions) for node in nodes}
    wanted = {name.partition(".")[0], "*"}
    chosen: set[ast.stmt] = set()
    while new := [node for node in nodes if node not in chosen and affected[node] & wanted]:
        chosen.update(new)
        wanted.update(*map(global_names, new))
    return [_pruned(node, wanted) for node in nodes if node in chosen or is_future(node)]


def implementation(script: Script, name: str) -> list[ast.stmt]:
    """As `extract`, from a script that also has checks: nothing of theirs comes along."""
    kept, is_checking, checkers = [], False, _checkers(script, name)
    for position, node in enumerate(script.statements):
        is_harness = (bound_names(node) | global_names(node)) & (HARNESS_NAMES | checkers)
        is_checking |= bool(not is_definition(node) and global_names(node) & {name, *checkers})
        is_wanted = name in bound_names(node) and (is_definition(node) or not is_harness)
        if is_wanted or (not is_harness and (is_definition(node) or not is_checking)):
            kept.append(position)
    return extract(script, name, kept)


def _checkers(script: Script, entry: str) -> set[str]:
    """`check`, and the helpers that lead to it."""
    helpers = {n.name: global_names(n) for n in script.statements if isinstance(n, _FUNCTIONS)}
    found = {"check"}
    while more := {name for name, used in helpers.items() if used & found} - found - {entry}:
        found |= more
    return found


def source_of(script: Script, node: ast.stmt) -> str:
    """As written, with the comments just above it, unless it was changed or shares a line."""
    if node not in script.statements:
        return ast.unparse(node)
    position = script.statements.index(node)
    previous_end = (script.statements[position - 1].end_lineno or 0) if position else 0
    following = script.statements[position + 1 : position + 2]
    if previous_end == node.lineno or any(n.lineno == node.end_lineno for n in following):
        return ast.unparse(node)
    text = script.text(node)
    start = top = (node.end_lineno or 0) - text.count("\n") - 1
    while top > previous_end and re.match(r"#(?!!|.*coding[:=])", script.lines[top - 1]):
        top -= 1
    return "\n".join([*script.lines[top:start], text])


def joined(parts: Iterable[tuple[ast.stmt, str]]) -> str:
    """Statements' texts as one, with a blank line around each function and class."""
    text, was_spaced = "", False
    for node, source in sorted(parts, key=lambda part: not is_future(part[0])):
        is_spaced = isinstance(node, (*_FUNCTIONS, ast.ClassDef))
        text += "\n" * bool(text and (is_spaced or was_spaced)) + source + "\n"
        was_spaced = is_spaced
    return text


def text_of(script: Script, nodes: Iterable[ast.stmt]) -> str:
    return joined((node, source_of(script, node)) for node in nodes)


def global_names(node: ast.stmt) -> set[str]:
    """The module-level names that a statement may read: not its functions' own variables."""
    try:
        tables = [symtable.symtable(ast.unparse(node), "<statement>", "exec")]
    except (SyntaxError, RecursionError):
        return used_names(node)
    names = {symbol.get_name() for symbol in tables[0].get_symbols() if symbol.is_referenced()}
    for table in tables:
        tables += table.get_children()
        names |= {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return names | (bound_names(node.target) if isinstance(node, ast.AugAssign) else set())


def is_future(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def _is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def _affected(node: ast.stmt, functions: Mapping[str, ast.stmt]) -> set[str]:
    """What it binds or changes: `RATES["EUR"] = 2`, `RATES.update(...)`, `@register`."""
    names = bound_names(node)
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    running: list[ast.AST] = list(decorators) if is_definition(node) else [node]
    for part in running:
        names |= set(_changed(part))
        for helper in (functions[name] for name in used_names(part) & functions.keys()):
            names |= set(_changed(helper)) & (global_names(helper) | _declared_global(helper))
            names |= _declared_global(helper)
    # `@area.register` adds to `area`, but `@functools.cache` does nothing to `functools`.
    return names | ({_root(d) for d in decorators if "." in ast.unparse(d)} & functions.keys())


def _changed(node: ast.AST) -> Iterator[str]:
    for part in ast.walk(node):
        match part:
            case (
                ast.Attribute(ctx=ast.Store() | ast.Del())
                | ast.Subscript(ctx=ast.Store() | ast.Del())
            ):
                yield _root(part)
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                yield _root(method)
            case ast.Expr(ast.Call(ast.Name(function), [ast.Name(first), *_])) if (
                function != "print"
            ):
                yield first


def _declared_global(node: ast.AST) -> set[str]:
    return {name for part in ast.walk(node) if isinstance(part, ast.Global) for name in part.names}


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _pruned(node: ast.stmt, wanted: set[str]) -> ast.stmt:
    if not isinstance(node, ast.Import | ast.ImportFrom) or is_future(node):
        return node
    needed = [alias for alias in node.names if bound_names(alias) & wanted]
    if len(needed) == len(node.names):
        return node
    pruned = copy.copy(node)
    pruned.names = needed
    return pruned
