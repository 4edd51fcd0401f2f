"""Gathers the names of several statements into one set."""

import ast
from collections.abc import Callable, Iterable


def names_in(statements: Iterable[ast.stmt], find: Callable[[ast.stmt], set[str]]) -> set[str]:
    """Return the names that `find`, such as `bound_names`, gives for any of the statements."""
    names: set[str] = set()
    for statement in statements:
        names |= find(statement)
    return names
