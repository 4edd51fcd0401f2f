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

# One token, after the spaces and comments before it. A line break is a token. A string in triple
# quotes may be left open, and then runs to the end. At the end of the text, the token is empty.
_TOKEN = re.compile(
    r"""(?P<gap>(?:[ \t\f]|\\\n|\#[^\n]*)*)
        (?P<text>(?P<string>[A-Za-z]{0,2}(?:
                \"\"\"(?:\\.|[^\\])*?(?:\"\"\"|\Z) | '''(?:\\.|[^\\])*?(?:'''|\Z)
                | "(?:\\.|[^\\"\n])*" | '(?:\\.|[^\\'\n])*'))
            | \w+ | \.\.\. | -> | (?:\*\*|//|<<|>>|[-+*/%&|^@<>=!:])=? | . | \Z)""",
    re.VERBOSE | re.DOTALL,
)
_FORMATTED_STRING = re.compile(r"""r?[ft]r?("{3}|'{3}|"|')""", re.IGNORECASE)
BRACKET_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
"""By token, what it adds to the number of open brackets."""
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


class _Scanned(NamedTuple):
    """A token as it is cut from the text. Unlike a `Token`, it may be a line break or empty."""

    gap: str
    text: str
    is_string: bool


@dataclass(frozen=True)
class Statement:
    """A logical line: a simple statement, a decorator, or the header of a block."""

    level: int
    """How many times it is indented."""
    tokens: tuple[Token, ...]
    before: str = ""
    """The blank lines, comments and docstring above it."""
    after: str = "\n"
    """A comment at its end, and the line break."""

    @property
    def code(self) -> str:
        return "".join(token.gap + token.text for token in self.tokens)

    def key(self, *, annotations: bool = False) -> str:
        """Spell the line so that two which differ only in layout are equal."""
        spelling = _canonical_line(self.code, annotations=annotations)
        return spelling or " ".join(token.key for token in self.tokens)


@dataclass(frozen=True)
class Passage:
    """A run of source, as statements."""

    statements: list[Statement]
    indent: str
    """One level of indentation."""
    tail: str
    """What follows the last statement."""

    def text(self, statements: Iterable[Statement]) -> str:
        """Return the source of this passage with other statements in place of its own."""
        text = ""
        for statement in statements:
            margin = self.indent * statement.level
            text += statement.before + margin + statement.code + statement.after
        return text + self.tail


def read_passage(text: str) -> Passage:
    """Cut source into statements.

    A docstring is not one. Like a comment, it goes into the next statement's `before`, or the tail.
    """
    if not text.endswith("\n"):
        text += "\n"
    statements: list[Statement] = []
    margins: list[str] = []
    before = ""
    for line in _logical_lines(list(_scan(text))):
        if line.is_prose:
            before += "".join(token.gap + token.text for token in line.tokens) + line.ending
            continue
        first, *rest = line.tokens
        # The first token's gap is the line's margin, after any lines that hold only a backslash.
        continued, line_break, margin = first.gap.rpartition("\n")
        before += continued + line_break
        margins.append(margin)
        statements.append(Statement(0, (first._replace(gap=""), *rest), before, line.ending))
        before = ""
    indent = _one_level_of(margins)
    levelled = []
    for statement, margin in zip(statements, margins, strict=True):
        levelled.append(replace(statement, level=len(margin) // len(indent)))
    return Passage(levelled, indent, tail=before)


class _LogicalLine(NamedTuple):
    tokens: list[Token]
    ending: str
    """The spaces and the comment after the last token, and the line break."""
    is_prose: bool
    """Whether it has no tokens, or only strings."""


def _logical_lines(scanned: list[_Scanned]) -> Iterator[_LogicalLine]:
    """Group tokens into logical lines. A line break within brackets does not end one."""
    depth = _open_brackets_at_start(scanned)
    tokens: list[Token] = []
    gap = ""
    is_prose = True
    for spaces, text, is_string in scanned:
        gap += spaces
        if text == "\n" and depth and tokens:
            gap += text
        elif text in ("\n", ""):
            yield _LogicalLine(tokens, gap + text, is_prose)
            tokens = []
            gap = ""
            is_prose = True
        else:
            depth += BRACKET_DEPTH.get(text, 0)
            is_prose = is_prose and is_string
            key = _key_of_string(text) if is_string else text
            tokens.append(Token(gap, text, key))
            gap = ""


def _key_of_string(text: str) -> str:
    """Spell a string in the same way whatever its quotes."""
    # It is assigned, since alone it would be dropped as a docstring.
    return _canonical_line(f"_={text}", annotations=False) or text


def _one_level_of(margins: Sequence[str]) -> str:
    """Work out one level of indentation from the margins of some lines."""
    if any("\t" in margin for margin in margins):
        return "\t"
    widths = [len(margin) for margin in margins]
    width = gcd(*widths)
    if width % 4 == 0:  # lines that are all indented by 8 are two levels deep
        width = 4
    return " " * width


def _scan(text: str) -> Iterator[_Scanned]:
    """Cut text into tokens. The last is empty, and its gap is what remains."""
    position = 0
    while True:
        match = _TOKEN.match(text, position)
        assert match is not None
        start, position = match.span("text")
        is_string = bool(match["string"])
        if is_string:
            opening = _FORMATTED_STRING.match(text, start)
            if opening:
                position = _end_of_formatted_string(text, opening.end(), opening[1]) or position
        yield _Scanned(match["gap"], text[start:position], is_string)
        if start == position:
            return


def _end_of_formatted_string(text: str, position: int, quotes: str) -> int | None:
    """Find an f-string's end, as its fields may hold its own quotes. None if it is cut off."""
    depth = 0  # of the braces around a field
    while position < len(text):
        letter = text[position]
        if depth == 0 and text.startswith(quotes, position):
            return position + len(quotes)
        if depth == 0 and letter == "\n" and len(quotes) == 1:
            return None
        if depth == 0 and text.startswith(("{{", "\\\\", "\\'", '\\"', "\\\n"), position):
            position += 2  # an escape
        elif depth and letter in "'\"":
            # A string within a field.
            inner = _TOKEN.match(text, position)
            assert inner is not None
            position = inner.end()
        else:
            if letter == "{":
                depth += 1
            elif letter == "}" and depth:
                depth -= 1
            position += 1
    return None


def tokens_of(statements: Iterable[Statement]) -> list[Token]:
    tokens: list[Token] = []
    for statement in statements:
        tokens += statement.tokens
    return tokens


def token_keys(statements: Iterable[Statement]) -> list[str]:
    return [token.key for token in tokens_of(statements)]


def shape(statements: Sequence[Statement], *, annotations: bool = False) -> list[tuple[int, str]]:
    """Reduce statements to a value that is equal for the same code, however far it is indented.

    For each statement it has the indentation level, relative to the first one's, and the key.
    """
    lines = []
    for statement in statements:
        level = statement.level - statements[0].level
        lines.append((level, statement.key(annotations=annotations)))
    return lines


def _open_brackets_at_start(scanned: Iterable[_Scanned]) -> int:
    """Count the brackets that the text closes and did not open, as a hunk may."""
    depth = lowest = 0
    for token in scanned:
        depth += BRACKET_DEPTH.get(token.text, 0)
        lowest = min(lowest, depth)
    return -lowest


@lru_cache(maxsize=4096)
def _canonical_line(code: str, *, annotations: bool) -> str | None:
    """Spell one logical line in a standard layout. None if it cannot be made to parse."""
    for surrounding in _SURROUNDINGS:
        tree = parse_or_none(surrounding.format(code))
        if tree:
            return canonical(tree, annotations=annotations)
    return None
