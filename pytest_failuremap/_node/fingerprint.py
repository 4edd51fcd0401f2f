"""A digest of one JavaScript or TypeScript function and its helpers, whatever their layout.

The gate compares revisions without running them, so this reads tokens and needs no Node.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

_SCRIPT_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`"""
    r"|[\w$]+|\+\+|--|\S|\n",
    re.DOTALL,
)
_DECLARATIONS = ("function", "class", "const", "let", "var", "type", "interface")
_MODIFIERS = ("export", "async")
_UNFINISHED = (*_MODIFIERS, "const", "let", "var", "function", "class")
_WORD = re.compile(r"[\w$]+")


class _JsStatement(NamedTuple):
    """A statement at the top of a script. One that defines no name may affect anything."""

    text: str
    defines: frozenset[str]
    uses: frozenset[str]


def js_fingerprint(source: str, name: str, without: Collection[str] = ()) -> str:
    """Digest the function `name` and all that it uses in its module.

    `without` names functions to leave out, since they are free to change.
    """
    statements = list(_script(source))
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
    text = "\n".join(statements[index].text for index in sorted(kept))
    return hashlib.sha256(text.encode("utf-8", "backslashreplace")).hexdigest()


def _script(source: str) -> Iterator[_JsStatement]:
    """Cut a module into its top-level statements, going by brackets and line ends."""
    tokens: list[str] = []
    depth, is_new_line = 0, False
    for token in _SCRIPT_TOKEN.findall(source):
        if token == "\n" or token.startswith(("//", "/*")):
            is_new_line = is_new_line or "\n" in token
            continue
        if depth == 0 and is_new_line and tokens and _implies_semicolon(tokens[-1], token):
            yield _script_statement(tokens)
            tokens = []
        is_new_line = False
        if token in ")]}" and tokens[-1:] == [","]:
            tokens.pop()  # formatters add and remove trailing commas
        tokens.append(f'"{token[1:-1]}"' if len(token) > 1 and token[0] == "'" else token)
        depth += (token in "([{") - (token in ")]}")
        if depth == 0 and (token == ";" or (token == "}" and _declared(tokens)[0] == "function")):
            yield _script_statement(tokens)
            tokens = []
    if tokens:
        yield _script_statement(tokens)


def _implies_semicolon(last: str, first: str) -> bool:
    """Whether a line that ends with `last` is apart from the next, which starts with `first`."""
    is_complete = _WORD.fullmatch(last) or last[-1] in ')]}"`' or last in ("++", "--")
    return bool(is_complete and _WORD.fullmatch(first) and last not in _UNFINISHED)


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
