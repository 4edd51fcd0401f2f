"""Renames things in code that is copied into a case's script, so that the two do not clash."""

from __future__ import annotations

import ast
import re
from collections.abc import Set

from pytest_failuremap._kinds.case.child.load_repair import HARNESS_NAMES
from pytest_failuremap._source.names import bound_names, used_names
from pytest_failuremap._source.parsing import parse


def renamed(text: str, name: str, entry: str, reserved: Set[str] = frozenset()) -> str:
    """Rewrite code so that its function `name` can be called as `entry`, such as `solve`.

    The `def` is renamed, or else a line `solve = name` is added. Globals that would clash with the
    script's get a prefix: `check` becomes `own_check`. Those are `N`, `check`, `observations`,
    `entry` and any that are `reserved`. Code with such a clash loses its comments.
    """
    tree = parse(text)
    needed_by_script = {"N", *HARNESS_NAMES, *reserved}
    if name != entry:
        needed_by_script.add(entry)
    clashing = bound_names(tree) & needed_by_script
    if clashing:
        for old in clashing:
            _rename(tree, old, f"own_{old}")
        text = ast.unparse(tree) + "\n"
        if name.partition(".")[0] in clashing:
            name = f"own_{name}"
    if name == entry:
        return text

    # Where nothing else uses the name, the `def` itself can take the new one.
    heading = re.compile(rf"^((?:async +)?def +){re.escape(name)}\b", re.M)
    binders = [node for node in tree.body if name in bound_names(node)]
    if len(binders) == 1 and name not in used_names(tree) and len(heading.findall(text)) == 1:
        return heading.sub(rf"\g<1>{entry}", text)
    return f"{text}\n{entry} = {name}\n"


def _rename(node: ast.AST, old: str, new: str, *, in_class_body: bool = False) -> None:
    """Rename a global in a tree, in place.

    Class members and parameters of that name stay, since code elsewhere may name them.
    """
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Name(name) if name == old:
            binds_a_member = in_class_body and isinstance(node.ctx, ast.Store)
            if not binds_a_member:
                node.id = new
        case ast.alias(name, alias) if (alias or name) == old:
            node.asname = new
        case ast.Global(names) | ast.Nonlocal(names):
            for index, name in enumerate(names):
                if name == old:
                    names[index] = new
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            if name == old and not in_class_body:
                node.name = new

    if isinstance(node, ast.ClassDef):
        in_class_body = True
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        in_class_body = False
        if any(isinstance(part, ast.arg) and part.arg == old for part in ast.walk(node.args)):
            # In the body, the parameter hides the global. Defaults and decorators still see it.
            children = [node.args, *getattr(node, "decorator_list", ())]
    for child in children:
        _rename(child, old, new, in_class_body=in_class_body)
