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
    """A stage's script in order: `N` and the log, `setup`, the stage's code, `check`, `checks`."""
    futures: list[FieldLines] = []
    body = [FieldLines(SUPPLIED, f"N = {data.get('variants', [1])[0]}\nobservations = []\n")]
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
    """Whether code defines, imports or assigns a name at its top level."""
    script = parse_script(code) if name in code else None
    if script is None:
        return False
    binders = (script.statements[position] for position in script.binders(name))
    return any(not isinstance(node, ast.For) for node in binders)


def _split_off_futures(field: str, text: str) -> tuple[list[FieldLines], list[FieldLines]]:
    """A field's `__future__` imports, which Python wants first in a script, and the rest of it."""
    script = parse_script(text) if "__future__" in text else None
    if script is None:
        return [], [FieldLines(field, text)]
    lines = [f"{line}\n" for line in text.split("\n")[:-1]]
    futures, rest = [], []
    taken = 0
    for node in script.statements:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            start, end = max(node.lineno - 1, taken), node.end_lineno or node.lineno
            rest.append(FieldLines(field, "".join(lines[taken:start]), taken + 1))
            futures.append(FieldLines(field, "".join(lines[start:end]), start + 1))
            taken = end
    return futures, [*rest, FieldLines(field, "".join(lines[taken:]), taken + 1)]
