"""Users' text in GitHub's Markdown, where it must neither format, link nor notify anyone.

Character references do the escaping, since they hold in tables and inside HTML, where backslashes
do not. They do not stop GitHub from linking `@name` or `#1`, which it does after rendering; only
a code element stops that.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from pytest_failuremap._model.text import clip, printable

_WIDTH = 500
# What Markdown could take for formatting.
# An underscore inside a word starts nothing, and a colon matters only before what is not a space.
_MARKUP = re.compile(r"[&<>\\`*~\[\]|$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.I)
# Mentions, maths, issue numbers, emoji, addresses and commit hashes.
_LINKABLE = re.compile(r"[@$]|#\d|:\S|www\.|gh-\d|[0-9a-f]{7}", re.I)
# What could end a code span or a table's cell, or be obeyed if a CI log prints the Markdown.
_UNSAFE_IN_SOURCE = re.compile(r"[&<>`|@]|:(?=:(?:error|warning|notice)\b)|^\s*:(?=:)")


def prose(text: str) -> str:
    """Escape text for the middle of a line. A word that GitHub might link is set as code."""
    words = []
    for word in _flat(text).split(" "):
        if _LINKABLE.search(word):
            words.append(_code(word))
        else:
            words.append(_escaped(word))
    return " ".join(words)


def code(text: str) -> str:
    """Set text as code, for the middle of a line."""
    return _code(_flat(text))


def block(lines: Iterable[str]) -> str:
    """Set lines as preformatted text. Markdown does not look inside `<pre>`."""
    shown = (_UNSAFE_IN_SOURCE.sub(_reference, _flat(line)) for line in lines)
    return "<pre>\n" + "\n".join(shown) + "\n</pre>"


def _flat(text: str) -> str:
    """Make text printable, of one line, and no longer than `_WIDTH`."""
    return clip(printable(text[: _WIDTH + 1]).replace("\n", r"\n"), _WIDTH)


def _code(text: str) -> str:
    """Set one line of text as code: in backticks, or in HTML if it has `_UNSAFE_IN_SOURCE`."""
    if text and text == text.strip() and not _UNSAFE_IN_SOURCE.search(text):
        return f"`{text}`"
    # The span around `@` splits an e-mail address, which would be linked even inside `<code>`.
    return "<code>" + _escaped(text).replace("&#64;", "<span>&#64;</span>") + "</code>"


def _escaped(text: str) -> str:
    return _MARKUP.sub(_reference, text)


def _reference(match: re.Match[str]) -> str:
    """Spell what was matched as HTML character references."""
    names = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    return "".join(names.get(character, f"&#{ord(character)};") for character in match[0])
