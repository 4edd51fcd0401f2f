"""Parses JavaScript and TypeScript with tree-sitter, so that the gate needs no Node."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cache

import tree_sitter_javascript
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

COMMENTS = ("comment", "html_comment", "hash_bang_line")

_TYPESCRIPT = (".ts", ".mts", ".cts")
_QUOTED = ("string", "template_string")
# Blanks are kept too, since within a regular expression they count.
_PIECE = re.compile(r"[\w$]+|\+\+|--|.", re.DOTALL)


def parse_module(source: bytes, suffix: str) -> Node:
    """Parse a file, and return the root of its tree. Its `has_error` says whether to trust it."""
    language = _language(is_typescript=suffix.lower() in _TYPESCRIPT)
    plain = source.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return Parser(language).parse(plain).root_node


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="backslashreplace")


def tokens_of(node: Node, without: Collection[str] = COMMENTS) -> list[str]:
    """Return a node's tokens, the same whatever its layout, trailing commas or quotes.

    Nodes of the types in `without` are left out.
    """
    tokens: list[str] = []
    for leaf in _leaves(node, without):
        text = text_of(leaf)
        if leaf.type in _QUOTED and leaf.is_named:
            tokens.append(f'"{text[1:-1]}"' if text.startswith("'") else text)
            continue
        if text in (")", "]", "}") and tokens[-1:] == [","]:
            tokens.pop()
        tokens += _PIECE.findall(text)
    return tokens


def _leaves(root: Node, without: Collection[str]) -> Iterator[Node]:
    """Yield the smallest nodes under `root`, in the order of the text. A string is one."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in without:
            continue
        if node.child_count and node.type not in _QUOTED:
            waiting += reversed(node.children)
        else:
            yield node


@cache
def _language(*, is_typescript: bool) -> Language:
    if is_typescript:
        return Language(tree_sitter_typescript.language_typescript())
    return Language(tree_sitter_javascript.language())
