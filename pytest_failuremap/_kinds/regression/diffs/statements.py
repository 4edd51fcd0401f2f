"""Cuts Python source into logical lines and tokens that can be compared whatever their layout.

The source may be a hunk that starts or ends in the middle of a string or of brackets, which
`tokenize` refuses. No text is lost, so what is merged from the pieces keeps its comments.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from pytest_failuremap._source.parsing import parse_or_none

from .syntax import canonical

_TOKEN = re.compile(
    r"""(?P<gap>(?:[ \t\f]|\\\n|\#[^\n]*)*)
        (?P<text>(?P<string>[A-Za-z]{0,2}(?:
                \"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\Z) | '''(?:\\.|[^\\])*?(?:'''|\Z)
                | "(?:\\.|[^\\"\n])*" | '(?:\\.|[^\\'\n])*'))
            | \w+ | \.\.\. | -> | (?:\*\*|//|<<|>>|[-+*/%&|^@<>=!:])=? | . | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_FORMATTED_STRING = re.compile(r"""r?[ft]r?("{3}|'{3}|"|')""", re.IGNORECASE)
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")
# What to put around a line so that it parses alone. The first that works is used.
_SURROUNDINGS = (
    "{}",
    "{} pass",
    "{}\ndef f(): pass",
    "if x: pass\n{} pass",
    "try: pass\n{} pass",
)


class Token(NamedTuple):
    gap: str
    """The spaces, comments and line breaks before it."""
    text: str
    key: str
    """The text, but the same for a string in any kind of quotes."""


@dataclass(frozen=True)
class Statement:
    """A logical line: a simple statement, a decorator, or the header of a block."""

    level: int
    tokens: tuple[Token, ...]
    before: str = ""
    """The blank lines, comments and docstring above it."""
    after: str = "\n"
    """A comment at its end, and the line break."""

    @property
    def code(self) -> str:
        return "".join(token.gap + token.text for token in self.tokens)

    def key(self, annotations: bool = False) -> str:
        """The same for two lines that differ only in layout."""
        return _canonical_line(self.code, annotations) or " ".join(t.key for t in self.tokens)


@dataclass(frozen=True)
class Passage:
    """A run of source, as statements."""

    statements: list[Statement]
    indent: str
    """One level of indentation."""
    tail: str
    """What follows the last statement."""

    def text(self, statements: Iterable[Statement]) -> str:
        """Other statements, indented as this block is."""
        lines = (s.before + self.indent * s.level + s.code + s.after for s in statements)
        return "".join(lines) + self.tail


def read_block(text: str) -> Passage:
    statements: list[Statement] = []
    margins: list[str] = []
    tokens: list[Token] = []
    before = gap = ""
    found = list(_scan(text if text.endswith("\n") else text + "\n"))
    depth = _open_brackets_at_start(word for _, word, _ in found)
    is_docstring = True
    for spaces, word, is_string in found:
        gap += spaces
        if word == "\n" and depth and tokens:
            gap += word
        elif word not in ("\n", ""):
            depth += (word in _OPENING) - (word in _CLOSING)
            is_docstring = is_docstring and is_string
            key = _canonical_line(f"_={word}", False) if is_string else None
            tokens.append(Token(gap, word, key or word))
            gap = ""
        elif is_docstring:  # or a line without code
            before += "".join(token.gap + token.text for token in tokens) + gap + word
            tokens, gap = [], ""
        else:
            continued, line_break, margin = tokens[0].gap.rpartition("\n")
            before += continued + line_break
            margins.append(margin)
            tokens[0] = tokens[0]._replace(gap="")
            statements.append(Statement(0, tuple(tokens), before, gap + word))
            tokens, before, gap, is_docstring = [], "", "", True
    width = gcd(*map(len, margins)) or 4
    if any("\t" in margin for margin in margins):
        indent = "\t"
    else:
        indent = " " * (4 if width % 4 == 0 else width)
    levelled = [
        replace(statement, level=len(margin) // len(indent))
        for statement, margin in zip(statements, margins, strict=True)
    ]
    return Passage(levelled, indent, before)


def _scan(text: str) -> Iterator[tuple[str, str, bool]]:
    """The gap before each token, the token, and whether it is a string. The last token is empty."""
    position = 0
    while True:
        match = _TOKEN.match(text, position)
        assert match is not None
        start, position = match.span("text")
        if match["string"] and (opening := _FORMATTED_STRING.match(text, start)):
            position = _end_of_formatted_string(text, opening.end(), opening[1]) or position
        yield match["gap"], text[start:position], bool(match["string"])
        if start == position:
            return


def _end_of_formatted_string(text: str, position: int, quotes: str) -> int | None:
    """Find an f-string's end, as its fields may hold its own quotes. None if it is cut off."""
    depth = 0
    while position < len(text):
        letter = text[position]
        if depth == 0 and text.startswith(quotes, position):
            return position + len(quotes)
        if depth == 0 and letter == "\n" and len(quotes) == 1:
            return None
        if depth == 0 and text.startswith(("{{", "\\\\", "\\'", '\\"', "\\\n"), position):
            position += 2
        elif depth and letter in "'\"":
            inner = _TOKEN.match(text, position)
            assert inner is not None
            position = inner.end()
        else:
            if letter == "{" or (letter == "}" and depth):
                depth += 1 if letter == "{" else -1
            position += 1
    return None


def tokens_of(statements: Iterable[Statement]) -> list[Token]:
    tokens: list[Token] = []
    for statement in statements:
        tokens += statement.tokens
    return tokens


def token_keys(statements: Iterable[Statement]) -> list[str]:
    return [token.key for token in tokens_of(statements)]


def shape(statements: Sequence[Statement], annotations: bool = False) -> list[tuple[int, str]]:
    """What the statements do, wherever they stand: each one's level below the first, and key."""
    return [(s.level - statements[0].level, s.key(annotations)) for s in statements]


def _open_brackets_at_start(words: Iterable[str]) -> int:
    depth = lowest = 0
    for word in words:
        depth += (word in _OPENING) - (word in _CLOSING)
        lowest = min(lowest, depth)
    return -lowest


@lru_cache(maxsize=4096)
def _canonical_line(code: str, annotations: bool) -> str | None:
    for surrounding in _SURROUNDINGS:
        if tree := parse_or_none(surrounding.format(code)):
            return canonical(tree, annotations=annotations)
    return None
