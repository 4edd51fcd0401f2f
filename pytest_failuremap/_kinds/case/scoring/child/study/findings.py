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
# Names by which a script can change something outside its own variables.
_REACHING_OUT = frozenset({"open", "exec", "eval", "setattr", "vars", "__import__", "__builtins__"})


class Findings(TypedDict):
    """What reading a script showed. It is found once for a case, and then travels as JSON."""

    prelude: str
    """The part of the script that runs before a sample. This and the next two are a `Prelude`."""
    class_names: list[str]
    withheld: list[str]
    shared_state: list[str]
    """Names that `solve` changes and the checks read, or the other way about."""
    keeps_no_state: bool
    """Running the script leaves nothing behind, so one process can run it for many samples."""


def study(script: Script, entry: str, public: Iterable[str], attempts: Iterable[str]) -> Findings:
    """Read a script, and return what sealing it needs.

    `public` holds names that a repair is meant to have, and `attempts` other versions of `solve`.
    """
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


def may_use_files(script: Script, find_in_project: Callable[[str], object]) -> bool:
    """Whether a script may open a file of the project, and so is worth watching as it runs.

    `find_in_project` gives the project's module of some name, or None. It may shadow Python's own.
    """
    for node in _nodes_of_statements_with(script, {"import", "open", "__import__"}):
        if isinstance(node, ast.Name) and node.id in ("open", "__import__"):
            return True
        if isinstance(node, IMPORTS):
            for package in _packages(node):
                if package not in _STATELESS or find_in_project(package):
                    return True
    return False


def _keeps_no_state(script: Script) -> bool:
    """Whether a script imports only `_STATELESS` modules, and changes nothing outside itself."""
    imported: set[str] = set()
    for node in _nodes_of_statements_with(script, {"import", *_REACHING_OUT}):
        if isinstance(node, ast.Name) and node.id in _REACHING_OUT:
            return False
        if isinstance(node, IMPORTS):
            if not _packages(node) <= _STATELESS:
                return False
            imported |= bound_names(node)
    for node in _nodes_of_statements_with(script, imported):
        if isinstance(node, ast.Attribute | ast.Subscript):
            is_assigned = not isinstance(node.ctx, ast.Load)
            if is_assigned and root_name(node) in imported:
                return False
    return True


def _nodes_of_statements_with(script: Script, words: set[str]) -> Iterator[ast.AST]:
    """Yield every node of the statements whose text has any of these words. Most have none."""
    for statement in script.statements:
        if script.words(statement) & words:
            yield from ast.walk(statement)


def _packages(node: ast.Import | ast.ImportFrom) -> set[str]:
    """Return the top-level packages that an import names: `os` for `import os.path`."""
    if isinstance(node, ast.ImportFrom):
        return {(node.module or "").partition(".")[0]}
    return {alias.name.partition(".")[0] for alias in node.names}
