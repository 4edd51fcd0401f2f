"""Helpers for the text that we print: escaping for terminals and CI logs, counts and tables."""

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
    """Escape the characters that a terminal would obey, and `##[`, which CI runners obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text).replace("##[", r"##\[")


def one_line(text: str) -> str:
    """Make text printable, and escape its line breaks so that it stays on one line."""
    line = printable(text).replace("\n", r"\n")
    if line.lstrip().startswith("::"):  # GitHub Actions would take the line for a command
        return line.replace("::", r"\::", 1)
    return line


def clip(text: str, width: int) -> str:
    """Cut a text to `width` characters, ending in `...` if anything is lost."""
    return text if len(text) <= width else text[: width - 3] + "..."


def plural(count: int, noun: str) -> str:
    """Write a count with its noun: `1 check`, `1,200 checks`."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def tallied(tally: Mapping[str, int]) -> list[str]:
    """Put each count in words: `{"transitions": 1}` gives `["1 transition"]`.

    A count of 1 drops a final `s` from the name, so use a regular plural or a word like `matched`.
    """
    phrases = []
    for name, count in tally.items():
        word = name.removesuffix("s") if count == 1 else name
        phrases.append(f"{count:,} {word}")
    return phrases


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Return "Did you mean ...?" with the choice closest to `word`. Empty if none is close."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"Did you mean `{close[0]}`?" if close else ""


def command(*words: str) -> str:
    """Join words into a command line that is safe to paste into this system's shell."""
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def table_lines(rows: Iterable[Sequence[str]], *, numbers: bool = False) -> list[str]:
    """Align cells in columns. With `numbers`, all columns but the first align to the right."""
    table = []
    for row in rows:
        table.append([one_line(cell).replace("\t", " ") for cell in row])
    widths = []
    for column in zip_longest(*table, fillvalue=""):
        widths.append(max(len(cell) for cell in column))

    lines = []
    for row in table:
        cells = []
        for index, cell in enumerate(row):
            if numbers and index > 0:
                cells.append(cell.rjust(widths[index]))
            else:
                cells.append(cell.ljust(widths[index]))
        lines.append("  ".join(cells).rstrip())
    return lines


def labelled_rows(rows: Iterable[tuple[str, str]]) -> list[str]:
    """Lay out (label, text) pairs as indented lines, with the texts aligned beside the labels.

    A text of several lines gets `| ` before each, so that no line of a log starts with the user's
    text.
    """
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
