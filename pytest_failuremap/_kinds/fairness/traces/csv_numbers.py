"""Numbers as engines and spreadsheets write them in a CSV file, with either decimal mark."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

_SIGNS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{INFINITY}": "inf"})
_NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE)
_OTHER_MARK = {".": ",", ",": "."}
_NAMES = {".": "point", ",": "comma"}


def _number(mark: str) -> re.Pattern[str]:
    separator = f"[{_OTHER_MARK[mark]}' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\u2019]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{separator}\d{{3}})+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?", re.ASCII)


_NUMBERS = {mark: _number(mark) for mark in _OTHER_MARK}
_PLAIN = {mark: re.compile(f"[0-9{mark}eE +-]+") for mark in _OTHER_MARK}
_NOT_DIGITS = re.compile(r"[^\d.eE+-]")


def marks_that_fit(cell: str) -> list[str]:
    text = cell.strip().translate(_SIGNS)
    return [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(text)]


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The mark that the first telling cell shows. None if `1,234` or `1.234` is in doubt."""
    doubtful: set[str] = set()
    for cell in cells:
        marks = marks_that_fit(cell) if "." in cell or "," in cell else []
        if len(marks) == 1:
            return marks[0]
        doubtful.update(mark for mark in marks if mark in cell)
    if not doubtful:
        return "."
    # Semicolons are for where the comma is the decimal mark, and there a point marks thousands.
    usual = "," if delimiter == ";" else "."
    return usual if doubtful == {usual} else None


def plain_numbers(cells: Collection[str], mark: str | None) -> list[float] | None:
    """A short cut for cells with nothing but digits, signs and the decimal mark. Else None."""
    if mark is None or not _PLAIN[mark].fullmatch("".join(cells)):
        return None
    try:
        return list(map(float, cells if mark == "." else [c.replace(",", ".") for c in cells]))
    except ValueError:
        return None


def read_number(cell: str, mark: str | None) -> float:
    """Raises ValueError with a phrase that says what is wrong with the cell."""
    text = cell.strip() if cell.isascii() else cell.strip().translate(_SIGNS)
    if mark is None and marks_that_fit(text):
        for found, name in _NAMES.items():
            if found in text:
                raise ValueError(f"could have a decimal {name} or a thousands separator")
    mark = mark or "."
    if _NUMBERS[mark].fullmatch(text):
        return float(_NOT_DIGITS.sub("", text.replace(_OTHER_MARK[mark], "").replace(",", ".")))
    if _NOT_FINITE.fullmatch(text):
        return float(text)
    if marks_that_fit(text):
        other = _NAMES[_OTHER_MARK[mark]]
        raise ValueError(f"has a decimal {other}, and other cells have a decimal {_NAMES[mark]}")
    raise ValueError("is not a number")
