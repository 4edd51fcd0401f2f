"""The layout of a case's script: where its code has loaded, and where its checks end.

The harness is the part of a script that judges: `check`, and the `observations` that it logs.
"""

import ast
from collections.abc import Mapping
from types import CodeType
from typing import Any

from ...._source.names import DEFINITIONS
from ...._source.script import Script

MOST_CHECKS = 10_000
HARNESS_NAMES = frozenset({"check", "observations"})
SCRIPT_FILE = "<script>"

_CLOSING_WORDS = frozenset({"observations", "print", "exit", "SystemExit"})
_ADDING_WORDS = frozenset({"append", "extend", "insert", "check"})


class CompiledScript(Script):
    """A stage's script, ready to run: one code object for each statement that is to run."""

    def __init__(self, payload: Mapping[str, Any]) -> None:
        super().__init__(payload["script"], payload["filename"])
        self.entry: str = payload["entry"]
        self.last_to_load = load_boundary(self, self.entry)
        statements = without_closing(self, self.entry)
        self.codes: list[CodeType] = [self.compile(node) for node in statements]


def load_boundary(script: Script, entry: str) -> int:
    """The position of the statement after which the script has both `solve` and `check`."""
    return max([0, *script.binders(entry)[:1], *script.binders("check")[:1]])


def without_closing(script: Script, entry: str) -> list[ast.stmt]:
    """A script's statements, less the last ones that only print the observations and exit."""
    defined = {node.name for node in script.statements if isinstance(node, DEFINITIONS)}
    working = defined | _ADDING_WORDS | {entry}
    statements = list(script.statements)
    while statements and not isinstance(statements[-1], ast.AugAssign):
        words = script.words(statements[-1])
        if words & working or not words & _CLOSING_WORDS or _may_assert(statements[-1], words):
            break
        statements.pop()
    return statements


def _may_assert(node: ast.stmt, words: set[str]) -> bool:
    """A last line may still judge a result that it was handed: `if r < 0: sys.exit(1)`."""
    return "observations" not in words and not isinstance(node, ast.Expr | ast.Raise)
