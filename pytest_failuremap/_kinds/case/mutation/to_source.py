"""Plain data as Python that can be pasted among a case's checks."""

from __future__ import annotations

import ast
import math
import re
from collections import Counter, OrderedDict
from typing import Any

from ...._source.names import bound_names
from ...._source.script import Script
from ...._values.plain import Fields, Member

_STANDARD = {"Decimal": "decimal", "Fraction": "fractions"}
# A dotted name that is being called, or text in quotes, which is to be left alone.
_NAMES = re.compile(r"'[^']*'|\b(?:(datetime|zoneinfo)\.(\w+)|(Decimal|Fraction)(?=\())")


class Speller:
    """Uses the names that the case has imported. Raises ValueError for what has no spelling."""

    def __init__(self, script: Script) -> None:
        self._bound = {name for node in script.statements for name in bound_names(node)}
        self._imported: dict[str, str] = {}
        for node in script.statements:
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                self._imported |= {prefix + a.name: a.asname or a.name for a in node.names}

    def call(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        named = (f"{key}={self.value(value)}" for key, value in kwargs.items())
        return f"{name}({', '.join([*map(self.value, args), *named])})"

    def value(self, value: Any) -> str:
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
        if kind.__module__ in ("datetime", *_STANDARD.values()):
            return _NAMES.sub(self._name, repr(value))
        raise ValueError(kind.__name__)

    def _collection(self, value: Any) -> str:
        kind, items = type(value), list(map(self.value, value))
        if kind is list:
            return f"[{', '.join(items)}]"
        if kind is tuple:
            return f"({', '.join(items)}{',' * (len(items) == 1)})"
        braced = "{" + ", ".join(sorted(items)) + "}" if items else ""
        return braced if braced and kind is set else f"{kind.__name__}({braced})"

    def _name(self, match: re.Match[str]) -> str:
        name = match[2] or match[3]
        if not name:
            return f'"{match[0][1:-1]}"'
        module = match[1] or _STANDARD[name]
        owner = self._imported.get(module, f'__import__("{module}")')
        return self._imported.get(f"{module}.{name}", f"{owner}.{name}")


def quoted(text: str) -> str:
    """In double quotes where that needs no more escapes, and never a command to a CI runner."""
    spelt = repr(text).replace("##[", r"#\x23[")
    return spelt if '"' in text or "'" in text else f'"{spelt[1:-1]}"'
