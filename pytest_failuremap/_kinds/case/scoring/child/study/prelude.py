"""Finds the part of a case's script that a sealed repair may have.

That is what stands above `solve`, less whatever only the checks use, which may be the answers.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from pytest_failuremap._kinds.case.child.harness import load_boundary
from pytest_failuremap._kinds.case.child.load_repair import HARNESS_NAMES
from pytest_failuremap._kinds.case.scoring.child.name_sets import names_in
from pytest_failuremap._source.names import (
    IMPORTS,
    bound_names,
    closure,
    global_names,
    is_definition,
    used_names,
)
from pytest_failuremap._source.script import Script

_TABLES = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp)


class Prelude(NamedTuple):
    """What runs in a sample's process before the sample does."""

    source: str
    class_names: list[str]
    """Classes that both processes define, so that their instances can travel."""
    withheld: frozenset[str]
    """Names that the script defines before its checks, and that a sample does not get."""


class _SetupStatement(NamedTuple):
    """A statement before the first check, other than `solve`, and the names it binds and reads."""

    node: ast.stmt
    binds: set[str]
    reads: set[str]
    is_above_solve: bool


def prelude_of(script: Script, entry: str, public: Iterable[str]) -> Prelude:
    """Choose the statements of the script that run in a sample's process before the sample.

    `public` holds names that a sample may use, even if the checks use them too.
    """
    solve_positions = script.binders(entry)
    first_check = load_boundary(script, entry) + 1
    setup = []
    for position, node in enumerate(script.statements[:first_check]):
        if position not in solve_positions:
            is_above_solve = position < solve_positions[0]
            setup.append(
                _SetupStatement(node, bound_names(node), global_names(node), is_above_solve)
            )

    # A name is `needed` if a repair is meant to have it, or such a name is made from it. It is
    # `harmless` if it is needed or can hold no answer. Of the rest, what the checks use is secret.
    used_by_bug = global_names(script.statements[solve_positions[0]])
    wanted = {"N", *public, *used_by_bug} - HARNESS_NAMES
    made_from = [(statement.binds - HARNESS_NAMES, statement.reads) for statement in setup]
    needed = closure(wanted, made_from)
    without_answers = [statement.node for statement in setup if _holds_no_answers(statement.node)]
    harmless = needed | names_in(without_answers, bound_names)
    secret = _secret_names(script, script.statements[first_check:], setup, harmless)

    kept = []
    class_names: list[str] = []
    for node, binds, reads, is_above_solve in setup:
        is_offered = is_above_solve or binds & needed or _holds_no_answers(node)
        calls_solve = entry in reads and not is_definition(node)
        if not is_offered or calls_solve or (binds | reads) & secret:
            secret |= binds - harmless  # so that later statements which use these go too
        elif not _is_docstring(node):
            kept.append(node)
            if _makes_class(node):
                class_names += binds
    source = "".join(ast.unparse(node) + "\n" for node in kept)
    return Prelude(source, class_names, frozenset(secret - HARNESS_NAMES))


def _secret_names(
    script: Script, checks: list[ast.stmt], setup: list[_SetupStatement], harmless: set[str]
) -> set[str]:
    """Return the names to withhold from a sample, because they may hold expected values.

    They are the setup's names that the checks use, and those that these were made from, less the
    `harmless` ones. `check` and `observations` are always among them.
    """
    doubtful: set[str] = set()
    for statement in setup:
        doubtful |= statement.binds - harmless
    used = set(HARNESS_NAMES)
    for node in checks:
        # There may be thousands of checks, so walk only one whose text has a new doubtful word.
        if script.words(node) & (doubtful - used):
            used |= used_names(node)
    links = []
    for node, binds, reads, _ in setup:
        # `for row in RAW: TABLE.append(row)` gives RAW away as surely as TABLE.
        touched = binds if is_definition(node) else binds | reads
        links.append((touched & doubtful, reads))
    return (closure(used, links) & doubtful) | HARNESS_NAMES


def _holds_no_answers(node: ast.stmt) -> bool:
    """Whether it is an import, or a class that is only an exception, an enum or a record."""
    if isinstance(node, ast.ClassDef):
        return all(_is_only_shape(member) for member in node.body)
    return isinstance(node, IMPORTS) or _makes_class(node)


def _is_only_shape(member: ast.stmt) -> bool:
    """Whether a statement in a class's body is unlikely to hold expected values.

    That is a special method other than `__call__`, or anything but a method that has no list,
    tuple, set or dict written in it.
    """
    if isinstance(member, ast.FunctionDef):
        return member.name.startswith("__") and member.name != "__call__"
    value = getattr(member, "value", None) or member
    return not any(isinstance(part, _TABLES) for part in ast.walk(value))


def _makes_class(node: ast.stmt) -> bool:
    """Whether a statement is a `class`, or an assignment such as `Point = namedtuple(...)`."""
    match node:
        case ast.Assign([ast.Name()], ast.Call(ast.Name(maker) | ast.Attribute(attr=maker))):
            return maker in ("namedtuple", "NamedTuple", "Enum", "IntEnum")
    return isinstance(node, ast.ClassDef)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
