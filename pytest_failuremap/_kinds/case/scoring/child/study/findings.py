"""Gathers all that must be known of a script before its checks are sealed."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypedDict

from pytest_failuremap._source.names import IMPORTS, bound_names, root_name
from pytest_failuremap._source.parsing import PARSE_ERRORS
from pytest_failuremap._source.script import Script

from .prelude import prelude_of
from .shared_state import shared_state

# Modules in which a script keeps nothing from one run to the next, short of assigning to them.
_STATELESS = frozenset(
    """__future__ abc base64 bisect calendar cmath collections copy dataclasses datetime enum
    fractions functools hashlib heapq itertools json math operator random re statistics string
    struct textwrap typing unicodedata""".split()  # noqa: SIM905
)
_REACHING_OUT = frozenset({"open", "exec", "eval", "setattr", "vars", "__import__", "__builtins__"})


class Findings(TypedDict):
    """What reading a script showed. It is found once for a case, and then travels as JSON."""

    prelude: str
    class_names: list[str]
    withheld: list[str]
    shared_state: list[str]
    """Names that `solve` changes and the checks read, or the other way about."""
    keeps_no_state: bool
    """One process can run the script again and again, and be none the different."""


def study(script: Script, entry: str, public: Iterable[str], attempts: Iterable[str]) -> Findings:
    """`public` holds names that a repair is meant to have, and `attempts` more of `solve`."""
    prelude = prelude_of(script, entry, public)
    return Findings(
        prelude=prelude.source,
        class_names=prelude.class_names,
        withheld=sorted(prelude.withheld),
        shared_state=shared_state(script, entry, public, _that_compile(attempts)),
        keeps_no_state=_keeps_no_state(script),
    )


def _that_compile(sources: Iterable[str]) -> Iterator[Script]:
    for source in sources:
        with suppress(*PARSE_ERRORS):
            script = Script(source, "<attempt>")
            script.compile(*script.statements)
            yield script


def may_use_files(script: Script, is_projects: Callable[[str], object]) -> bool:
    """Whether a script is worth watching for the files that it uses.

    `is_projects` tells whether the project has a module of some name.
    """
    for node in _nodes_near(script, {"import", "open", "__import__"}):
        if isinstance(node, ast.Name) and node.id in ("open", "__import__"):
            return True
        if isinstance(node, IMPORTS):
            packages = _packages(node)
            if not packages <= _STATELESS or any(map(is_projects, packages)):
                return True
    return False


def _keeps_no_state(script: Script) -> bool:
    imported: set[str] = set()
    for node in _nodes_near(script, {"import", *_REACHING_OUT}):
        if isinstance(node, ast.Name) and node.id in _REACHING_OUT:
            return False
        if isinstance(node, IMPORTS):
            if not _packages(node) <= _STATELESS:
                return False
            imported |= bound_names(node)
    for node in _nodes_near(script, imported):
        if isinstance(node, ast.Attribute | ast.Subscript):
            is_assigned = not isinstance(node.ctx, ast.Load)
            if is_assigned and root_name(node) in imported:
                return False
    return True


def _nodes_near(script: Script, words: set[str]) -> Iterator[ast.AST]:
    """The nodes of the statements that hold any of these words. Most statements are spared."""
    for statement in script.statements:
        if script.words(statement) & words:
            yield from ast.walk(statement)


def _packages(node: ast.Import | ast.ImportFrom) -> set[str]:
    if isinstance(node, ast.ImportFrom):
        return {(node.module or "").partition(".")[0]}
    return {alias.name.partition(".")[0] for alias in node.names}
