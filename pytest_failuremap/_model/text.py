"""Users' text, made safe for a terminal or a CI log."""

from __future__ import annotations

import difflib
import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

# Controls but for tab and newline, line separators, bidirectional overrides, lone surrogates.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out whatever a terminal would obey, and break up `##[`, which CI runners obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text).replace("##[", r"##\[")


def one_line(text: str) -> str:
    """Printable text that is safe even at the start of a line of a GitHub Actions log."""
    line = printable(text).replace("\n", r"\n")
    return line.replace("::", r"\::", 1) if line.lstrip().startswith("::") else line


def clip(text: str, width: int) -> str:
    """Cut a text to `width` characters, ending in `...` if anything is lost."""
    return text if len(text) <= width else text[: width - 3] + "..."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def tallied(tally: Mapping[str, int]) -> list[str]:
    """Put each count of a tally in words. Its name is a word such as `matched`, or a regular
    plural such as `transitions`."""
    phrases = []
    for name, count in tally.items():
        word = name.removesuffix("s") if count == 1 else name
        phrases.append(f"{count:,} {word}")
    return phrases


def suggestion(word: str, choices: Iterable[str]) -> str:
    """`Did you mean ...?`, or nothing if no choice is close."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"Did you mean `{close[0]}`?" if close else ""


def command(*words: str) -> str:
    """A command line that is safe to paste into this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def table_lines(rows: Iterable[Sequence[str]], *, numbers: bool = False) -> list[str]:
    """Align cells in columns. With `numbers`, all columns but the first align to the right."""
    table = [[one_line(cell).replace("\t", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*table, fillvalue="")]
    lines = []
    for row in table:
        cells = []
        for index, cell in enumerate(row):
            pad = str.rjust if numbers and index > 0 else str.ljust
            cells.append(pad(cell, widths[index]))
        lines.append("  ".join(cells).rstrip())
    return lines


def labelled_rows(rows: Iterable[tuple[str, str]]) -> list[str]:
    """Align texts beside their labels. Several lines get a gutter, so that none starts a line."""
    rows = [(one_line(label), text) for label, text in rows]
    width = max([8, *(len(label) for label, _ in rows)])
    lines = []
    for label, text in rows:
        parts = printable(text).rstrip("\n").split("\n")
        gutter = "| " if len(parts) > 1 or not label else ""
        for index, part in enumerate(parts):
            shown_label = label if index == 0 else ""
            lines.append(f"  {shown_label:<{width}}  {gutter}{part}".rstrip())
    return lines
