"""Reads numbers as engines and spreadsheets write them in a CSV file.

The decimal mark is a point or a comma. The other one, a space or an apostrophe may separate
thousands, so `1,234` by itself could be either of two numbers.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{INFINITY}": "inf"})
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE)
_OTHER_MARK = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}


def _number_pattern(mark: str) -> re.Pattern[str]:
    """Compile the pattern of a number that has this decimal mark."""
    separator = f"[{_OTHER_MARK[mark]}' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\u2019]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{separator}\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_NUMBERS = {mark: _number_pattern(mark) for mark in _OTHER_MARK}
_PLAIN = {mark: re.compile(f"[0-9{mark}eE +-]+") for mark in _OTHER_MARK}
_NOT_DIGITS = re.compile(r"[^\d.eE+-]")


def marks_that_fit(cell: str) -> list[str]:
    """Return the decimal marks with which a cell reads as a number: both, one or none."""
    text = cell.strip().translate(_SIGNS)
    return [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(text)]


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """Work out a file's decimal mark, from the first cell that fits only one.

    If every cell with a mark fits both, as `1,234` does, take the mark that is usual with the
    delimiter, provided that those cells have no other. Otherwise return None, for a mark that is in
    doubt.
    """
    doubtful: set[str] = set()
    for cell in cells:
        if "." not in cell and "," not in cell:
            continue
        marks = marks_that_fit(cell)
        if len(marks) == 1:
            return marks[0]
        doubtful.update(mark for mark in marks if mark in cell)
    if not doubtful:
        return "."
    # Semicolons are for where the comma is the decimal mark, and there a point marks thousands.
    usual = "," if delimiter == ";" else "."
    return usual if doubtful == {usual} else None


def plain_numbers(cells: Collection[str], mark: str | None) -> list[float] | None:
    """Read a whole column quickly, if it has nothing but digits, signs and the decimal mark.

    Return None if it does not, so that each cell needs `read_number`.
    """
    if mark is None or not _PLAIN[mark].fullmatch("".join(cells)):
        return None
    if mark == ",":
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return list(map(float, cells))
    except ValueError:
        return None


def read_number(cell: str, mark: str | None) -> float:
    """Read one cell. `mark` is the file's decimal mark, or None if that is in doubt.

    Raises ValueError with a phrase that says what is wrong with the cell.
    """
    text = cell.strip() if cell.isascii() else cell.strip().translate(_SIGNS)
    if mark is None and marks_that_fit(text):
        for possible_mark, name in _NAMES.items():
            if possible_mark in text:
                raise ValueError(f"could have a decimal {name} or a thousands separator")
    mark = mark or "."
    if _NUMBERS[mark].fullmatch(text):
        with_point = text.replace(_OTHER_MARK[mark], "").replace(",", ".")
        return float(_NOT_DIGITS.sub("", with_point))
    if _NOT_FINITE.fullmatch(text):
        return float(text)
    if marks_that_fit(text):
        other = _NAMES[_OTHER_MARK[mark]]
        raise ValueError(f"has a decimal {other}, and other cells have a decimal {_NAMES[mark]}")
    raise ValueError("is not a number")
