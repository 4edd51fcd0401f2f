"""Makes each `with pytest.raises(...)` block of the short form a check of its own."""

import ast
import copy
import sys
from collections.abc import Callable
from types import TracebackType

from pytest_failuremap._source.script import Script

RAISES_NAME = "__failuremap_raises__"
"""The name under which a script finds what makes a `RaisesCheck`."""

_LONGEST_CALL = 80


class RaisesCheck:
    """Stands around one `pytest.raises` block, and reports its verdict.

    An exception of another type goes through, and fails the check as it would fail any other.
    `report` takes the label and a complaint, which is empty for a pass. With `labels_only`, any
    `Exception` is swallowed, since `solve` is then a stand-in and only the label is wanted.
    """

    def __init__(
        self, report: Callable[[str, str], None], label: str, expected: str, *, labels_only: bool
    ) -> None:
        self._report = report
        self._labels_only = labels_only
        self._label = label
        self._expected = expected

    def __enter__(self) -> None:
        return None

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if error is None:  # `pytest.raises` took the exception that it expected
            self._report(self._label, "")
            return True
        did_not_raise = isinstance(error, sys.modules["pytest"].fail.Exception)
        if did_not_raise or (self._labels_only and isinstance(error, Exception)):
            self._report(self._label, f"did not raise {self._expected}")
            return True
        return False


def spellings_of_raises(script: Script) -> set[str]:
    """Return each way in which a script's imports let it spell `pytest.raises`."""
    spellings: set[str] = set()
    if not script.mentions("raises"):
        return spellings
    for node in ast.walk(ast.Module(script.statements, [])):
        if isinstance(node, ast.Import):
            for alias in node.names:
                if alias.name == "pytest":
                    spellings.add(f"{alias.asname or 'pytest'}.raises")
        elif isinstance(node, ast.ImportFrom) and node.module == "pytest":
            for alias in node.names:
                if alias.name in ("raises", "*"):
                    spellings.add(alias.asname or "raises")
    return spellings


def with_raises_checks(statement: ast.stmt, spellings: set[str]) -> ast.stmt:
    """Return a copy of a statement, with a `RaisesCheck` around each `pytest.raises` block."""
    statement = copy.deepcopy(statement)
    for node in list(ast.walk(statement)):
        if not isinstance(node, ast.With):
            continue
        for item in node.items:
            call = item.context_expr
            if isinstance(call, ast.Call) and ast.unparse(call.func) in spellings:
                node.items = [ast.withitem(_raises_check(node, call)), *node.items]
                break
    return ast.fix_missing_locations(statement)


def _raises_check(block: ast.With, call: ast.Call) -> ast.expr:
    """Make the call that creates a block's `RaisesCheck`.

    Its label is made of the block's last line, as in `solve(1, -3) raises ValueError`.
    """
    expected = ast.unparse(call.args[0]) if call.args else "an exception"
    last_line = ast.unparse(block.body[-1]).partition("\n")[0][:_LONGEST_CALL]
    arguments: list[ast.expr] = [
        ast.Constant(f"{last_line} raises {expected}"),
        ast.Constant(expected),
    ]
    return ast.copy_location(ast.Call(ast.Name(RAISES_NAME, ast.Load()), arguments, []), call)
