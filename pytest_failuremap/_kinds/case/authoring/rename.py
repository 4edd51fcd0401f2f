"""Makes lifted code fit into a case's script, whose names are fixed."""

from __future__ import annotations

import ast
import re
from collections.abc import Set

from pytest_failuremap._kinds.case.child.load_repair import HARNESS_NAMES
from pytest_failuremap._source.names import bound_names, used_names
from pytest_failuremap._source.parsing import parse


def renamed(text: str, name: str, entry: str, reserved: Set[str] = frozenset()) -> str:
    """Make code offer its function `name` as `entry`, and bind none of the script's names."""
    tree = parse(text)
    needed_by_script = {"N", *HARNESS_NAMES, *reserved}
    if name != entry:
        needed_by_script.add(entry)
    taken = bound_names(tree) & needed_by_script
    if taken:
        for old in taken:
            _rename(tree, old, f"own_{old}")
        text = ast.unparse(tree) + "\n"
        if name.partition(".")[0] in taken:
            name = f"own_{name}"
    if name == entry:
        return text

    # Where nothing else uses the name, the `def` itself can take the new one.
    heading = re.compile(rf"^((?:async +)?def +){re.escape(name)}\b", re.M)
    is_bound_once = sum(name in bound_names(node) for node in tree.body) == 1
    if is_bound_once and name not in used_names(tree) and len(heading.findall(text)) == 1:
        return heading.sub(rf"\g<1>{entry}", text)
    return f"{text}\n{entry} = {name}\n"


def _rename(node: ast.AST, old: str, new: str, *, is_member: bool = False) -> None:
    """Rename a global in place. Class members and parameters are named from outside, and stay."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Name(name) if name == old and not (is_member and bound_names(node)):
            node.id = new
        case ast.alias(name, alias) if (alias or name) == old:
            node.asname = new
        case ast.Global(names) | ast.Nonlocal(names):
            node.names = [new if name == old else name for name in names]
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            node.name = new if name == old and not is_member else name
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        is_member = False
        if any(isinstance(part, ast.arg) and part.arg == old for part in ast.walk(node.args)):
            children = [node.args, *getattr(node, "decorator_list", ())]
    for child in children:
        _rename(child, old, new, is_member=is_member or isinstance(node, ast.ClassDef))
