"""Chooses which top-level statements of a reply run: its helpers do, and its examples do not.

A *driver* is code that runs the function as a program would, such as `print(solve(input()))`.
"""

import ast
import builtins
import textwrap
from typing import NamedTuple

from pytest_failuremap._kinds.case.scoring.child.name_sets import names_in
from pytest_failuremap._source.names import (
    IMPORTS,
    bound_names,
    changed_names,
    closure,
    global_names,
    is_definition,
    lines_of,
)
from pytest_failuremap._source.script import Script

from .syntax import compiled

_INPUT = "<input>"
"""A made-up name, counted among those that a statement reads if it reads stdin or `argv`."""


class _BlockStatement(NamedTuple):
    """A statement, and the block that has its text."""

    node: ast.stmt
    block: Script


def without_driver(code: str, entry: str) -> str:
    """Return the code without the top-level statements that read input, or use what was read."""
    script = compiled(code)
    if script is None:
        return code
    kept = _without_users(script, entry, {_INPUT})
    if len(kept) == len(script.statements):
        return code
    return _source([_BlockStatement(node, script) for node in kept])


def without_exit(code: str, entry: str, line: int) -> str:
    """Return the code without the driver that exited at this line, as the code loaded.

    Of what comes after that, only definitions and what the function needs stay. The code comes back
    as it is if the line is in a definition, or before the function.
    """
    script = compiled(code)
    if script is None or not script.binders(entry):
        return code
    for position, node in enumerate(script.statements):
        follows_function = position > script.binders(entry)[0]
        if not follows_function or line not in lines_of(node):
            continue
        if is_definition(node) or entry in bound_names(node):
            continue
        needed = _needed_by(entry, script)
        kept = script.statements[:position]
        for later in script.statements[position + 1 :]:
            if is_definition(later) or _names_set(later) & needed:
                kept.append(later)
        return _source([_BlockStatement(statement, script) for statement in kept])
    return code


def with_helpers(code: str, entry: str, other_blocks: list[str]) -> str:
    """Return the chosen code without its driver and examples, and with the helpers that it lacks.

    An example is a top-level use of the function, such as `print(solve(3))`. The helpers are taken
    from `other_blocks`, the reply's other blocks of code.
    """
    script = compiled(code)
    if script is None or not script.binders(entry):
        return code
    kept = _without_users(script, entry, {_INPUT, entry})
    borrowed = _borrowed(script, kept, other_blocks)
    if not borrowed and len(kept) == len(script.statements):
        return code
    # A borrowed helper may use the block's imports as it is defined, so those come first.
    imports = [_BlockStatement(node, script) for node in kept if isinstance(node, IMPORTS)]
    rest = [_BlockStatement(node, script) for node in kept if not isinstance(node, IMPORTS)]
    return _source([*imports, *borrowed, *rest])


def _without_users(script: Script, entry: str, unwanted: set[str]) -> list[ast.stmt]:
    """Return the statements, less those that use an unwanted name and that the function can spare.

    Definitions always stay. But a function that uses an unwanted name is unwanted in its turn, so a
    call of it goes. So are the names that a dropped statement would have bound.
    """
    reads = {node: _names_read(node) for node in script.statements}
    needed = _needed_by(entry, script)
    # Links from the names that a definition reads to the name that it defines.
    to_users = [(names, bound_names(node)) for node, names in reads.items() if is_definition(node)]
    unwanted = closure(unwanted, to_users)
    kept = []
    for node, names in reads.items():
        if is_definition(node) or names.isdisjoint(unwanted) or _names_set(node) & needed:
            kept.append(node)
        else:
            unwanted = closure(unwanted | bound_names(node), to_users)
    return kept


def _needed_by(entry: str, script: Script) -> set[str]:
    """Return the names that the function uses, and those that they are made from."""
    return closure({entry}, [(bound_names(node), global_names(node)) for node in script.statements])


def _names_set(node: ast.stmt) -> set[str]:
    """Return the names that a statement binds or writes into, as `solve` in `solve.cache = {}`."""
    if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
        return bound_names(node) | changed_names(node)
    return bound_names(node)


def _names_read(node: ast.stmt) -> set[str]:
    """Return the global names that a statement reads, with `_INPUT` if it reads input."""
    names = global_names(node)
    if not names.isdisjoint({"input", "stdin", "argv"}):
        names.add(_INPUT)
    for part in ast.walk(node):
        match part:
            case ast.Attribute(attr="stdin" | "argv"):
                names.add(_INPUT)
            case ast.Call(ast.Name("open"), [ast.Constant(0), *_]):
                names.add(_INPUT)
    return names


def _borrowed(
    script: Script, kept: list[ast.stmt], other_blocks: list[str]
) -> list[_BlockStatement]:
    """Find the last definition, in the other blocks, of each name that the kept statements lack."""
    offered = _definitions_in(other_blocks)
    if not offered:
        return []
    last_definitions: dict[str, ast.stmt] = {}
    for node, _ in offered:
        for name in bound_names(node):
            last_definitions[name] = node

    defined_here = names_in(script.statements, bound_names)
    # A borrowed definition may lack further names.
    links = []
    for name, node in last_definitions.items():
        if name not in defined_here:
            links.append(({name}, global_names(node)))
    lacking = closure(names_in(kept, global_names), links) - defined_here

    taken = {last_definitions[name] for name in lacking if name in last_definitions}
    still_lacking = lacking - last_definitions.keys() - vars(builtins).keys()
    if still_lacking:  # an `import *` may bring them
        taken |= {node for node, _ in offered if "*" in bound_names(node)}
    return [statement for statement in offered if statement.node in taken]


def _definitions_in(blocks: list[str]) -> list[_BlockStatement]:
    """Return the imports, functions, classes and assignments of the blocks that compile."""
    definitions = []
    for code in blocks:
        block = compiled(textwrap.dedent(code))
        if block is None:
            continue
        for node in block.statements:
            if is_definition(node) or isinstance(node, ast.Assign | ast.AnnAssign):
                definitions.append(_BlockStatement(node, block))
    return definitions


def _source(statements: list[_BlockStatement]) -> str:
    """Join statements into code, each as it was written unless it may share a line with another."""
    lines = []
    for node, script in statements:
        text = script.text(node)
        shares_line = ";" in text and not hasattr(node, "body")
        lines.append(ast.unparse(node) if shares_line else text)
    return "\n".join(lines) + "\n"
