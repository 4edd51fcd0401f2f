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
    defines: frozenset[str]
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
    statements = [_script_statement(each) for each in map(tokens_of, root.children) if each]
    wanted = {name.partition(".")[0]}
    kept: set[int] = set()
    while True:
        needed = {
            index
            for index, statement in enumerate(statements)
            if not statement.defines or statement.defines & wanted
        }
        if needed == kept:
            break
        for index in needed - kept:
            wanted |= statements[index].uses.difference(without)
        kept = needed
    return _digest("\n".join(statements[index].text for index in sorted(kept)))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()


def _declared(tokens: list[str]) -> tuple[str, str]:
    """The keyword and the name of a declaration. Both are empty for any other statement."""
    words = [token for token in tokens[:4] if token not in _MODIFIERS]
    is_declaration = len(words) > 1 and words[0] in _DECLARATIONS and words[1].isidentifier()
    return (words[0], words[1]) if is_declaration else ("", "")


def _script_statement(tokens: list[str]) -> _JsStatement:
    name, depth = _declared(tokens)[1], 0
    for token in tokens:
        depth += (token in "([{") - (token in ")]}")
        if token == "," and depth == 0:
            name = ""  # it declares several names
    text = " ".join(tokens).removesuffix(";").rstrip()
    return _JsStatement(text, frozenset(filter(None, [name])), frozenset(_WORD.findall(text)))
