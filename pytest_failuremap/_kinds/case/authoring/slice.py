"""Lifts a function out of its module, with the imports, constants and helpers that it needs."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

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

# Any comment but one that names an interpreter or an encoding, which belongs at a file's top.
_PLAIN_COMMENT = re.compile(r"#(?!!|.*coding[:=])")


class WrittenStatement(NamedTuple):
    """A statement, and the text to write for it."""

    node: ast.stmt
    text: str


def extract(
    statements: Sequence[ast.stmt], name: str, supplied: Set[str] = frozenset()
) -> list[ast.stmt]:
    """Pick the statements that define `name` and all that it depends on, in their order.

    Imports lose the names that are not needed. `supplied` are names that the caller will provide
    itself, so their definitions are not picked.
    """
    nodes = [node for node in statements if not is_main_block(node)]
    functions = {node.name: node for node in nodes if isinstance(node, FUNCTIONS)}
    affected = {node: affected_names(node, functions) - supplied for node in nodes}
    links = [(affected[node], global_names(node)) for node in nodes]
    # `from module import *` counts as binding `*`. It could give any name, so it is always kept.
    wanted = closure({name.partition(".")[0], "*"}, links) - supplied
    chosen = [node for node in nodes if affected[node] & wanted or is_future(node)]
    return [_prune_import(node, wanted) for node in chosen]


def implementation(script: Script, name: str) -> list[ast.stmt]:
    """Pick the function `name` and what it needs from a case's script, without the checks.

    This is `extract`, after dropping `check`, `observations`, whatever uses them, and the test
    data.
    """
    checking_functions = _checking_functions(script, name)
    harness_names = HARNESS_NAMES | checking_functions
    kept = []
    checks_have_begun = False
    for node in script.statements:
        bound = bound_names(node)
        read = global_names(node)
        touches_harness = bool((bound | read) & harness_names)
        if is_definition(node):
            is_kept = name in bound or not touches_harness
        else:
            # Once a statement has used the function or made a check, later assignments and the
            # like are taken for test data.
            if name in read or read & checking_functions:
                checks_have_begun = True
            is_kept = not touches_harness and (name in bound or not checks_have_begun)
        if is_kept:
            kept.append(node)
    return extract(kept, name)


def source_of(script: Script, node: ast.stmt) -> str:
    """Return a statement's text as the script has it, with the comments just above it.

    A statement that was changed, or that shares a line with another, is unparsed instead.
    """
    if node not in script.statements:
        return ast.unparse(node)
    position = script.statements.index(node)
    previous_end = lines_of(script.statements[position - 1])[-1] if position else 0
    is_last = position == len(script.statements) - 1
    next_start = None if is_last else script.statements[position + 1].lineno
    if previous_end == node.lineno or next_start == node.end_lineno:
        return ast.unparse(node)

    # These two are indexes into `script.lines`.
    code_start = lines_of(node).start - 1
    comments_start = code_start
    while comments_start > previous_end and _PLAIN_COMMENT.match(script.lines[comments_start - 1]):
        comments_start -= 1
    return "\n".join([*script.lines[comments_start:code_start], script.text(node)])


def join_statements(statements: Iterable[WrittenStatement]) -> str:
    """Join statements' texts, with a blank line around each function and class.

    Imports from `__future__` are moved to the top, where Python requires them.
    """
    futures_first = sorted(statements, key=lambda statement: not is_future(statement.node))
    text = ""
    follows_function_or_class = False
    for statement in futures_first:
        is_function_or_class = isinstance(statement.node, DEFINITIONS)
        if text and (is_function_or_class or follows_function_or_class):
            text += "\n"
        text += statement.text + "\n"
        follows_function_or_class = is_function_or_class
    return text


def text_of(script: Script, nodes: Iterable[ast.stmt]) -> str:
    """Write some of a script's statements as a module of their own."""
    return join_statements(WrittenStatement(node, source_of(script, node)) for node in nodes)


def names_bound_by(nodes: Iterable[ast.stmt]) -> set[str]:
    """Return the module-level names that any of these statements may bind."""
    names: set[str] = set()
    for node in nodes:
        names |= bound_names(node)
    return names


def globals_read_by(nodes: Iterable[ast.stmt]) -> set[str]:
    """Return the module-level names that any of these statements may read."""
    names: set[str] = set()
    for node in nodes:
        names |= global_names(node)
    return names


def is_future(node: ast.stmt) -> bool:
    """Whether a statement is `from __future__ import ...`."""
    return isinstance(node, ast.ImportFrom) and node.module == "__future__"


def _checking_functions(script: Script, entry: str) -> set[str]:
    """Return the names of `check`, and of the functions that call it, directly or not."""
    links = [
        (global_names(node), {node.name})
        for node in script.statements
        if isinstance(node, FUNCTIONS) and node.name != entry
    ]
    return closure({"check"}, links)


def _prune_import(node: ast.stmt, wanted: set[str]) -> ast.stmt:
    """Drop the names that are not wanted from an import. Any other statement stays as it is."""
    if not isinstance(node, IMPORTS) or is_future(node):
        return node
    needed = [alias for alias in node.names if bound_names(alias) & wanted]
    if len(needed) == len(node.names):
        return node
    pruned = copy.copy(node)
    pruned.names = needed
    return pruned
