"""Chooses which top-level statements of a reply run: its helpers do, and its examples do not."""

import ast
import builtins
import textwrap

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

_Owned = tuple[ast.stmt, Script]
"""A statement, and the block that it stands in."""

_INPUT = "<input>"
"""Stands among a statement's names if it reads standard input or the command line."""


def without_driver(code: str, entry: str) -> str:
    """The code without its top-level statements that read input, or use what was read."""
    script = compiled(code)
    if script is None:
        return code
    kept = _without_users(script, entry, {_INPUT})
    if len(kept) == len(script.statements):
        return code
    return _source([(node, script) for node in kept])


def without_exit(code: str, entry: str, line: int) -> str:
    """The code without a driver that follows the function and exited at this line, as it loaded.

    Of what comes after that, only definitions and what the function needs stay.
    """
    script = compiled(code)
    if script is None or not script.binders(entry):
        return code
    for position, node in enumerate(script.statements):
        if line in lines_of(node) and position > script.binders(entry)[0]:
            if is_definition(node) or entry in bound_names(node):
                continue
            needed = _needed_by(entry, script)
            after = script.statements[position + 1 :]
            kept = [later for later in after if is_definition(later) or _sets(later) & needed]
            return _source([(each, script) for each in script.statements[:position] + kept])
    return code


def with_helpers(code: str, entry: str, others: list[str]) -> str:
    """A block without its driver and its examples, and with what it needs from the `others`."""
    script = compiled(code)
    if script is None or not script.binders(entry):
        return code
    kept = _without_users(script, entry, {_INPUT, entry})
    borrowed = _borrowed(script, kept, others)
    if not borrowed and len(kept) == len(script.statements):
        return code
    # A borrowed helper may use the block's imports as it is defined, so those come first.
    imports = [(node, script) for node in kept if isinstance(node, IMPORTS)]
    rest = [(node, script) for node in kept if not isinstance(node, IMPORTS)]
    return _source([*imports, *borrowed, *rest])


def _without_users(script: Script, entry: str, unwanted: set[str]) -> list[ast.stmt]:
    """Leave out each statement that uses an unwanted name, unless the function needs it."""
    reads = {node: _names_read(node) for node in script.statements}
    needed = _needed_by(entry, script)
    callers = [(names, bound_names(node)) for node, names in reads.items() if is_definition(node)]
    unwanted = closure(unwanted, callers)
    kept = []
    for node, names in reads.items():
        if is_definition(node) or names.isdisjoint(unwanted) or _sets(node) & needed:
            kept.append(node)
        else:
            unwanted = closure(unwanted | bound_names(node), callers)
    return kept


def _needed_by(entry: str, script: Script) -> set[str]:
    """The names that the function uses, and those that they are made from."""
    return closure({entry}, [(bound_names(node), global_names(node)) for node in script.statements])


def _sets(node: ast.stmt) -> set[str]:
    """What a statement binds or writes into, as `solve` in `solve.cache = {}`."""
    if isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign):
        return bound_names(node) | changed_names(node)
    return bound_names(node)


def _names_read(node: ast.stmt) -> set[str]:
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


def _borrowed(script: Script, kept: list[ast.stmt], others: list[str]) -> list[_Owned]:
    """The last definition, in the other blocks, of each name that the kept statements lack."""
    offered: list[_Owned] = []
    for block in others:
        if other := compiled(textwrap.dedent(block)):
            offered += [(node, other) for node in other.statements if _can_be_borrowed(node)]
    if not offered:
        return []
    latest = {name: node for node, _ in offered for name in bound_names(node)}
    own = set[str]().union(*map(bound_names, script.statements))
    links = [({name}, global_names(node)) for name, node in latest.items() if name not in own]
    lacking = closure(set[str]().union(*map(global_names, kept)), links) - own
    taken = {latest[name] for name in lacking if name in latest}
    if lacking - latest.keys() - vars(builtins).keys():  # `import *` may bring what is missing
        taken |= {node for node, _ in offered if "*" in bound_names(node)}
    return [(node, owner) for node, owner in offered if node in taken]


def _can_be_borrowed(node: ast.stmt) -> bool:
    return is_definition(node) or isinstance(node, ast.Assign | ast.AnnAssign)


def _source(statements: list[_Owned]) -> str:
    """Each as it was written, unless it shares a line with another statement."""
    lines = []
    for node, script in statements:
        text = script.text(node)
        shares_line = ";" in text and not hasattr(node, "body")
        lines.append(ast.unparse(node) if shares_line else text)
    return "\n".join(lines) + "\n"
