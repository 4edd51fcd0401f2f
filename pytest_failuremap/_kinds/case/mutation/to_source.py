"""Spells plain data as Python that can be pasted among a case's checks."""

from __future__ import annotations

import ast
import math
import re
from collections import Counter, OrderedDict
from typing import Any

from pytest_failuremap._source.names import bound_names
from pytest_failuremap._source.script import Script
from pytest_failuremap._values.plain import Fields, Member

_MODULE_OF_NUMBER = {"Decimal": "decimal", "Fraction": "fractions"}
# The parts of a `repr` that are spelt anew. Quoted text comes first, so that a name within it is
# not taken for a class.
_REPR_PART = re.compile(
    r"'[^']*'"
    r"|\b(?P<module>datetime|zoneinfo)\.(?P<member>\w+)"
    r"|\b(?P<number>Decimal|Fraction)(?=\()"
)


class Speller:
    """Spells values and calls with the names that the case has imported.

    Raises ValueError for what has no spelling.
    """

    def __init__(self, script: Script) -> None:
        self._bound: set[str] = set()
        self._imported: dict[str, str] = {}
        """The case's name for each thing that it imports, by that thing's full name."""
        for node in script.statements:
            self._bound.update(bound_names(node))
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    self._imported[prefix + alias.name] = alias.asname or alias.name

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        """Spell a call of the function `name` with these arguments."""
        arguments = [self.value(value) for value in args]
        arguments += [f"{key}={self.value(value)}" for key, value in kwargs.items()]
        return f"{name}({', '.join(arguments)})"

    def value(self, value: Any) -> str:
        """Write a value as Python source.

        A dataclass whose class the case's script lacks is written as a dict, and such an enum
        member as its value.
        """
        kind = type(value)
        if kind is str:
            return quoted(value)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if value is None or kind in (bool, int, float, complex, bytes, bytearray):
            return repr(value)
        if kind in (list, tuple, set, frozenset):
            return self._collection(value)
        if kind is Fields and value.__type_name__ in self._bound:
            return self.call(value.__type_name__, (), dict(dict.items(value)))
        if kind in (dict, OrderedDict, Counter, Fields):
            pairs = (f"{self.value(key)}: {self.value(item)}" for key, item in dict.items(value))
            return "{" + ", ".join(pairs) + "}"
        if kind is Member:
            return repr(value) if value.type_name in self._bound else self.value(value.value)
        if kind.__module__ in ("datetime", *_MODULE_OF_NUMBER.values()):
            return _REPR_PART.sub(self._respell_part, repr(value))
        raise ValueError(kind.__name__)

    def _collection(self, value: Any) -> str:
        """Spell a list, a tuple, a set or a frozenset."""
        kind = type(value)
        items = [self.value(item) for item in value]
        if kind is list:
            return f"[{', '.join(items)}]"
        if kind is tuple:
            return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"
        if not items:
            return f"{kind.__name__}()"
        braced = "{" + ", ".join(sorted(items)) + "}"
        return braced if kind is set else f"frozenset({braced})"

    def _respell_part(self, match: re.Match[str]) -> str:
        """Rewrite one match of `_REPR_PART`. Quoted text gets double quotes.

        A class gets a name that works in the case's script: `datetime.date` becomes `date` if that
        is imported, or `__import__("datetime").date` if nothing is.
        """
        name = match["member"] or match["number"]
        if not name:
            unquoted = match[0][1:-1]
            return f'"{unquoted}"'
        module = match["module"] or _MODULE_OF_NUMBER[name]
        if f"{module}.{name}" in self._imported:
            return self._imported[f"{module}.{name}"]
        if module in self._imported:
            return f"{self._imported[module]}.{name}"
        return f'__import__("{module}").{name}'


def quoted(text: str) -> str:
    """Spell text, in double quotes where that needs no more escapes."""
    # A CI runner would take `##[` in the output for a command.
    spelt = repr(text).replace("##[", r"#\x23[")
    if '"' in text or "'" in text:
        return spelt
    return f'"{spelt[1:-1]}"'
