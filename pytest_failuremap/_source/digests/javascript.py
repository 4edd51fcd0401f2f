"""A digest of one JavaScript or TypeScript function and its helpers, whatever their layout."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

_DECLARATIONS = ("function", "class", "const", "let", "var", "type", "interface")
_MODIFIERS = ("export", "async")
_WORD = re.compile(r"[\w$]+")


class _JsStatement(NamedTuple):
    """A statement at the top of a script. One that defines no name may affect anything."""

    text: str
    defines: str
    """The name that it declares. Empty if it declares none, or several."""
    uses: frozenset[str]


def js_fingerprint(file: Path, source: str, name: str, without: Collection[str] = ()) -> str:
    """Digest the function `name` and all that it uses in its module.

    `without` names functions to leave out, since they are free to change. If the file cannot be
    parsed, all of its text counts.
    """
    # Slow to import, and few runs need it.
    from pytest_failuremap._source.javascript_syntax import parse_module, tokens_of

    root = parse_module(source.encode("utf-8", "backslashreplace"), file.suffix)
    if root.has_error:
        return _digest(source.replace("\r\n", "\n"))
    statements = []
    for node in root.children:
        tokens = tokens_of(node)
        if tokens:
            statements.append(_script_statement(tokens))
    needed = _needed_by(name.partition(".")[0], statements, without)
    return _digest("\n".join(statement.text for statement in needed))


def _needed_by(
    name: str, statements: list[_JsStatement], without: Collection[str]
) -> list[_JsStatement]:
    """Return the statements that define `name` or no name, and all that those use, in order."""
    wanted = {name}
    while True:
        needed = []
        used: set[str] = set()
        for statement in statements:
            if not statement.defines or statement.defines in wanted:
                needed.append(statement)
                used |= statement.uses.difference(without)
        if used <= wanted:
            return needed
        wanted |= used


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()


def _declared_name(tokens: list[str]) -> str:
    """Return the name that a statement declares. Empty if it declares none, or several."""
    words = [token for token in tokens[:4] if token not in _MODIFIERS]
    if len(words) < 2 or words[0] not in _DECLARATIONS or not words[1].isidentifier():
        return ""
    depth = 0
    for token in tokens:
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        elif token == "," and depth == 0:
            return ""  # as in `const a = 1, b = 2`
    return words[1]


def _script_statement(tokens: list[str]) -> _JsStatement:
    text = " ".join(tokens).removesuffix(";").rstrip()
    return _JsStatement(text, defines=_declared_name(tokens), uses=frozenset(_WORD.findall(text)))
