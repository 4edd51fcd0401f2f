"""Lifts a function out of its module, with the imports, constants and helpers that it needs."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Iterable, Sequence, Set

from pytest_failuremap._kinds.case.child.load_repair import HARNESS_NAMES
from pytest_failuremap._source.names import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    affected_names,
    bound_names,
    closure,
    global_names,
    is_definition,
    is_main_block,
    lines_of,
)
from pytest_failuremap._source.script import Script

# Not the lines that name an interpreter or an encoding, which mean something only at the top.
_PLAIN_COMMENT = re.compile(r"#(?!!|.*coding[:=])")


def extract(
    statements: Sequence[ast.stmt], name: str, supplied: Set[str] = frozenset()
) -> list[ast.stmt]:
    """Pick the statements that make `name` what it is, in their order.

    Imports lose the names that are not needed. Nothing is picked for the sake of a name that is
    `supplied` in some other way.
    """
    nodes = [node for node in statements if not is_main_block(node)]
    functions = {node.name: node for node in nodes if isinstance(node, FUNCTIONS)}
    affected = {node: affected_names(node, functions) - supplied for node in nodes}
    links = [(affected[node], global_names(node)) for node in nodes]
    wanted = closure({name.partition(".")[0], "*"}, links) - supplied
    chosen = [node for node in nodes if affected[node] & wanted or is_future(node)]
    return [_with_only(wanted, node) for node in chosen]


def implementation(script: Script, name: str) -> list[ast.stmt]:
    """Like `extract`, for a script that also has checks. Nothing of theirs comes along."""
    checkers = _checking_functions(script, name)
    kept = []
    checks_have_begun = False
    for node in script.statements:
        bound, read = bound_names(node), global_names(node)
        is_harness = bool((bound | read) & (HARNESS_NAMES | checkers))
        if is_definition(node):
            is_kept = name in bound or not is_harness
        else:
            if read & {name, *checkers}:
                checks_have_begun = True
            is_kept = not is_harness and (name in bound or not checks_have_begun)
        if is_kept:
            kept.append(node)
    return extract(kept, name)


def source_of(script: Script, node: ast.stmt) -> str:
    """A statement's text with the comments just above it, or else its code spelt anew.

    The latter is for a statement that was changed, or that shares a line with another.
    """
    if node not in script.statements:
        return ast.unparse(node)
    position = script.statements.index(node)
    previous_end = lines_of(script.statements[position - 1])[-1] if position else 0
    following = script.statements[position + 1 : position + 2]
    if previous_end == node.lineno or any(each.lineno == node.end_lineno for each in following):
        return ast.unparse(node)
    start = top = lines_of(node).start - 1
    while top > previous_end and _PLAIN_COMMENT.match(script.lines[top - 1]):
        top -= 1
    return "\n".join([*script.lines[top:start], script.text(node)])


def joined(parts: Iterable[tuple[ast.stmt, str]]) -> str:
    """Join statements' texts, with a blank line around each function and class."""
    text, follows_definition = "", False
    for node, source in sorted(parts, key=lambda part: not is_future(part[0])):
        is_spaced = isinstance(node, DEFINITIONS)
        if text and (is_spaced or follows_definition):
            text += "\n"
        text += source + "\n"
        follows_definition = is_spaced
    return text


def text_of(script: Script, nodes: Iterable[ast.stmt]) -> str:
    return joined((node, source_of(script, node)) for node in nodes)


def is_future(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def _checking_functions(script: Script, entry: str) -> set[str]:
    """`check`, and the functions that lead to it."""
    links = [
        (global_names(node), {node.name})
        for node in script.statements
        if isinstance(node, FUNCTIONS) and node.name != entry
    ]
    return closure({"check"}, links)


def _with_only(wanted: set[str], node: ast.stmt) -> ast.stmt:
    """Drop the names that are not wanted from an import. Any other statement stays as it is."""
    if not isinstance(node, IMPORTS) or is_future(node):
        return node
    needed = [alias for alias in node.names if bound_names(alias) & wanted]
    if len(needed) == len(node.names):
        return node
    pruned = copy.copy(node)
    pruned.names = needed
    return pruned
