"""Reads and sets the `N` of a script: the number that tells a case's variants apart."""

from __future__ import annotations

import ast
import re
from contextlib import suppress

from pytest_failuremap._source.script import Script, parse_script


def n_of(source: str) -> int | None:
    """Return a script's `N`. None unless it sets that once, to a whole number, at its top level."""
    script = parse_script(source)
    value = _value_of_n(script) if script else None
    return None if value is None else int(ast.literal_eval(value))


def with_n(source: str, n: int) -> str | None:
    """Return the script with another `N`, or None where `n_of` finds none."""
    script = parse_script(source)
    value = _value_of_n(script) if script else None
    if script is None or value is None:
        return None
    lines = list(script.lines)
    line = lines[value.lineno - 1].encode()  # the tree counts columns in bytes
    changed = line[: value.col_offset] + str(n).encode() + line[value.end_col_offset :]
    lines[value.lineno - 1] = changed.decode()
    return "\n".join(lines)


def with_n_of(repair: str, script: str) -> str:
    """Give a repair that is an edited copy of a whole script the `N` of `script`.

    In any other repair, `N` is the author's own, and is left alone.
    """
    # Nested too deeply, or with an `N` too large to spell: it is judged as it stands.
    with suppress(RecursionError, ValueError, MemoryError):
        n = n_of(script) if is_script_copy(repair) else None
        if n is not None:
            return with_n(repair, n) or repair
    return repair


def is_script_copy(repair: str) -> bool:
    """Whether a repair is a whole script, with `observations` of its own."""
    if "observations" not in repair:
        return False
    script = parse_script(repair)
    return bool(script and script.binders("observations"))


def _value_of_n(script: Script) -> ast.expr | None:
    """Return the node of the `3` in `N = 3`, if that is the only statement that binds `N`."""
    binders = [script.statements[position] for position in script.binders("N")]
    match binders:
        case [ast.Assign([ast.Name()], value) | ast.AnnAssign(value=ast.expr() as value)]:
            is_number = re.fullmatch(r"-?\d+", ast.unparse(value))
            return value if is_number and value.lineno == value.end_lineno else None
    return None
