"""Puts the fields of the short form together into a stage's script."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any

from pytest_failuremap._source.script import parse_script, with_plain_line_breaks

from .source_map import SUPPLIED, FieldLines

_CHECK = """\
def check(label, actual, expected):
    passed = actual == expected
    observations.append(dict(check=label, actual=actual, expected=expected, passed=passed))
"""


def pieces_of(data: Mapping[str, Any], stage: str) -> tuple[FieldLines, ...]:
    """Return the pieces of a stage's script, in order.

    They are any `__future__` imports, `N` and the log, `setup`, the stage's code, our `check`
    unless `setup` has its own, and `checks`.
    """
    default_n = data.get("variants", [1])[0]
    futures: list[FieldLines] = []
    body = [FieldLines(SUPPLIED, f"N = {default_n}\nobservations = []\n")]
    for field in ("setup", stage, "checks"):
        if field == "checks" and not defines(data.get("setup", ""), "check"):
            body.append(FieldLines(SUPPLIED, _CHECK))
        text = with_plain_line_breaks(data.get(field, ""))
        if text.strip():
            imports, rest = _split_off_futures(field, text.rstrip("\n") + "\n")
            futures += imports
            body += rest
    return (*futures, *body)


def defines(code: str, name: str) -> bool:
    """Whether code defines, imports or assigns a name at its top level. A loop does not count."""
    script = parse_script(code) if name in code else None
    if script is None:
        return False
    binders = (script.statements[position] for position in script.binders(name))
    return any(not isinstance(node, ast.For) for node in binders)


def _split_off_futures(field: str, text: str) -> tuple[list[FieldLines], list[FieldLines]]:
    """Return a field's `__future__` imports, which Python wants first in a script, and the rest."""
    script = parse_script(text) if "__future__" in text else None
    if script is None:
        return [], [FieldLines(field, text)]
    lines = [f"{line}\n" for line in text.split("\n")[:-1]]

    def piece(start: int, end: int) -> FieldLines:
        return FieldLines(field, "".join(lines[start:end]), first_line=start + 1)

    futures = []
    rest = []
    lines_taken = 0
    for node in script.statements:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            start = max(node.lineno - 1, lines_taken)  # two imports may share a line
            end = node.end_lineno or node.lineno
            rest.append(piece(lines_taken, start))
            futures.append(piece(start, end))
            lines_taken = end
    rest.append(piece(lines_taken, len(lines)))
    return futures, rest
