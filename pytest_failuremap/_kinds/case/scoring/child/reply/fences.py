"""Cuts a reply into pieces at its fences, which a model may leave open, double or misplace.

A *fence* is Markdown's three or more backticks or tildes, and a *block* the code between two.
"""

import re
import textwrap
from typing import NamedTuple

from .syntax import compiled

# A short string or `inline code`, in which a fence or a tag is only text. A quote that follows a
# letter is an apostrophe, unless the letter is a string's prefix.
QUOTED = r"""(?<!\w)[rbf]{0,2}(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')|(?<!`)`[^`\n]{1,200}`(?!`)"""

_MARKS = re.compile(r"`{3,}|~{3,}")
_FENCE_LINE = re.compile(rf"([ \t]*)({_MARKS.pattern})[ \t]*(.*)")
_PYTHON = re.compile(r"i?py(?:thon)?3?", re.I)
# What stands between a fence and code on the same line, as in "```python def solve".
_CODE_AFTER = rf"(?:{_PYTHON.pattern})?[ \t]*(?=(?:async|class|def|from|import|return) |[@#])"
_QUOTED_OR_FENCE = re.compile(rf"{QUOTED}|(?P<fence>{_MARKS.pattern})(?P<gap>{_CODE_AFTER})?", re.I)
_LANGUAGE = re.compile(rf"{_PYTHON.pattern}\b|[\w+#-]+(?=\s*$)", re.I)
_MOST_BLOCKS = 100


class ReplyPiece(NamedTuple):
    """The lines between two fences, or between one and an end of the reply."""

    code: str
    written: str
    """The same lines as they stand in the reply, with the fence's own indentation."""
    is_block: bool
    """It is between a pair of fences, or next to one that has no partner."""


class _Fence(NamedTuple):
    """The parts of a fence's line. `language` is empty if it names none."""

    indent: str
    marks: str
    language: str


def pieces_of(text: str) -> list[ReplyPiece]:
    """Return the pieces that may be Python, in order. A fence counts anywhere on its line."""
    return _cut_at_fence_lines(_with_fences_on_own_lines(text))


def _with_fences_on_own_lines(text: str) -> str:
    """Put a line break before each fence that lacks one, and after each that code follows."""
    parts = []
    copied_to = 0
    for match in _QUOTED_OR_FENCE.finditer(with_code_blanked(text, _MARKS)):
        if not match["fence"]:
            continue
        before = text[copied_to : match.start()]
        _, line_break, same_line = before.rpartition("\n")
        shares_line_with_a_fence = copied_to > 0 and not line_break
        if same_line.strip() or shares_line_with_a_fence:
            before += "\n"
        parts += [before, match[0]]
        if match["gap"] is not None:
            parts.append("\n")
        copied_to = match.end()
    return "".join(parts) + text[copied_to:]


def with_code_blanked(text: str, markup: re.Pattern[str]) -> str:
    """Replace with spaces each block that compiles and has a match of `markup` in it.

    A fence or a tag in valid code is part of a string or a comment, and must not be found. Every
    position stays the same, so what is found in the result can be cut from the original.
    """
    blocks = [piece for piece in _cut_at_fence_lines(text) if piece.is_block]
    marked = [block for block in blocks if markup.search(block.code)]
    for block in marked[-_MOST_BLOCKS:]:
        if compiled(textwrap.dedent(block.code)):
            text = text.replace(block.written, " " * len(block.written))
    return text


def _cut_at_fence_lines(text: str) -> list[ReplyPiece]:
    """Cut the text at each line that is a fence, and leave out blocks in other languages."""
    pieces: list[ReplyPiece] = []
    lines: list[str] = []
    opening: _Fence | None = None
    for line in text.split("\n"):
        fence = _parse_fence(line)
        if fence is None or (opening and _is_in_a_string(fence, opening, lines)):
            lines.append(line)
            continue
        # A fence that names a language can only open a block.
        is_paired = opening is not None and not fence.language
        _add_piece(pieces, lines, opening, is_paired=is_paired)
        lines = []
        opening = None if is_paired else fence
    _add_piece(pieces, lines, opening, is_paired=False)
    return pieces


def _parse_fence(line: str) -> _Fence | None:
    """Read a line as a fence. None if it is not one, or has two, as inline code does."""
    match = _FENCE_LINE.fullmatch(line)
    if match is None:
        return None
    indent, marks, rest = match.groups()
    if _MARKS.search(rest):
        return None
    language = _LANGUAGE.match(rest)
    return _Fence(indent, marks, language[0] if language else "")


def _is_in_a_string(fence: _Fence, opening: _Fence, lines: list[str]) -> bool:
    """Whether a fence is only text within a triple-quoted string of the block's `lines`.

    A fence with the same marks and indentation as the `opening` one is always taken as real.
    """
    if fence.marks == opening.marks and fence.indent == opening.indent:
        return False
    code = "\n".join(lines)
    return any(code.count(quotes) % 2 for quotes in ('"""', "'''"))


def _add_piece(
    pieces: list[ReplyPiece], lines: list[str], opening: _Fence | None, *, is_paired: bool
) -> None:
    """Add the lines as a piece, unless they are in another language.

    `opening` is the fence that opened them, if one did. `is_paired` says that another closed them.
    """
    if opening and pieces:
        # A fence with only blank lines after it, or a bare one that nothing closes, may have been
        # meant to close the piece before it. So that piece counts as a block too.
        is_left_open = not opening.language and not is_paired
        if is_left_open or not "".join(lines).strip():
            pieces[-1] = pieces[-1]._replace(is_block=True)
    if opening and opening.language and not _PYTHON.fullmatch(opening.language):
        return
    indent = opening.indent if opening else ""
    code = "\n".join(line.removeprefix(indent) for line in lines) + "\n"
    pieces.append(ReplyPiece(code, "\n".join(lines), is_block=opening is not None))
