"""Says which names a statement binds, reads or changes.

This runs in child processes too, so it uses the standard library alone.
"""

from __future__ import annotations

import ast
import symtable
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


def is_definition(node: ast.stmt) -> bool:
    """Whether a statement is a function, a class or an import."""
    return isinstance(node, (*DEFINITIONS, *IMPORTS))


def is_main_block(node: ast.stmt) -> bool:
    """Whether a statement is `if __name__ == "__main__":`, which an import does not run."""
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"


def is_docstring(node: ast.AST) -> bool:
    """Whether a statement is only a string, wherever it stands."""
    if not isinstance(node, ast.Expr) or not isinstance(node.value, ast.Constant):
        return False
    return isinstance(node.value.value, str)


def docstring_of(node: ast.AST) -> str:
    """Return the docstring of a module, class or function. Empty for anything without one."""
    if isinstance(node, (*DEFINITIONS, ast.Module)):
        return ast.get_docstring(node) or ""
    return ""


def lines_of(node: ast.stmt) -> range:
    """Return the numbers of a statement's lines, from its first decorator on."""
    decorators = node.decorator_list if isinstance(node, DEFINITIONS) else []
    first = decorators[0].lineno if decorators else node.lineno
    return range(first, (node.end_lineno or node.lineno) + 1)


def bound_names(node: ast.AST) -> set[str]:
    """Return the names that a statement may bind in its own scope."""
    return set(bound_names_in_order(node))


def bound_names_in_order(node: ast.AST) -> Iterator[str]:
    """Yield the names that a statement may bind in its own scope: `a`, `b` for `a, b = pair`."""
    if isinstance(node, DEFINITIONS):
        yield node.name
    elif isinstance(node, ast.alias):
        yield (node.asname or node.name).partition(".")[0]
    elif isinstance(node, ast.Name):
        if isinstance(node.ctx, ast.Store):
            yield node.id
    elif not isinstance(node, (ast.Lambda, ast.comprehension)):  # these have their own scope
        for child in ast.iter_child_nodes(node):
            yield from bound_names_in_order(child)


def used_names(node: ast.AST) -> set[str]:
    """Return every name that is read anywhere in a node, local variables included."""
    names = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Load):
            names.add(part.id)
    return names


def global_names(node: ast.stmt) -> set[str]:
    """Return the module-level names that a statement may read: not its functions' variables."""
    try:
        module = symtable.symtable(ast.unparse(node), "<statement>", "exec")
    except (SyntaxError, RecursionError):
        return used_names(node)
    names = {symbol.get_name() for symbol in module.get_symbols() if symbol.is_referenced()}
    names.update(_globals_read_inside(module))
    if isinstance(node, ast.AugAssign):  # `count += 1` reads `count` too
        names |= bound_names(node.target)
    return names


def _globals_read_inside(table: symtable.SymbolTable) -> Iterator[str]:
    """Yield the global names that are read in the functions and classes within a scope."""
    for child in table.get_children():
        for symbol in child.get_symbols():
            if symbol.is_global() and symbol.is_referenced():
                yield symbol.get_name()
        yield from _globals_read_inside(child)


def declared_global(node: ast.AST) -> set[str]:
    """Return the names in the `global` statements inside a node."""
    names: set[str] = set()
    for part in ast.walk(node):
        if isinstance(part, ast.Global):
            names.update(part.names)
    return names


def root_name(node: ast.expr) -> str:
    """Return the `a` of `a.b[c]` or `a.b(c).d`. Empty if it does not start with a name."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def changed_names(node: ast.AST) -> set[str]:
    """Return the names of the objects that a node writes into, or calls on and drops the result.

    That is `TABLE` in each of `TABLE[key] = 1`, `TABLE.update(more)` and `fill(TABLE)`.
    """
    names = set()
    for part in ast.walk(node):
        match part:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                names.add(root_name(part))
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                names.add(root_name(part))
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                names.add(root_name(method))
            case ast.Expr(ast.Call(ast.Name(function), [ast.Name(first), *_])):
                if function != "print":
                    names.add(first)
    return names - {""}


def affected_names(node: ast.stmt, functions: Mapping[str, ast.stmt]) -> set[str]:
    """Return the names that running a statement binds or changes, itself or through `functions`.

    That is `RATES` for each of `RATES["EUR"] = 2`, `RATES.update(more)`, and a definition under
    `@register`, where `register` writes into `RATES`.
    """
    names = bound_names(node)
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    parts_that_run: Sequence[ast.AST] = decorators if is_definition(node) else [node]
    for part in parts_that_run:
        names |= changed_names(part)
        for called in used_names(part) & functions.keys():
            helper = functions[called]
            names |= changed_names(helper) & global_names(helper)
            names |= declared_global(helper)
    for decorator in decorators:
        # `@area.register` adds to `area`, but `@functools.cache` does nothing to `functools`.
        if "." in ast.unparse(decorator) and root_name(decorator) in functions:
            names.add(root_name(decorator))
    return names


def closure(names: Set[str], links: Iterable[tuple[Set[str], Set[str]]]) -> set[str]:
    """Return `names` and all that they lead to, through any number of links.

    A link is a pair of sets, and leads from any name in the first to all those in the second.
    """
    reached = set(names)
    waiting = list(links)
    while True:
        unused = []
        for sources, targets in waiting:
            if reached.isdisjoint(sources):
                unused.append((sources, targets))
            else:
                reached.update(targets)
        if len(unused) == len(waiting):
            return reached
        waiting = unused
