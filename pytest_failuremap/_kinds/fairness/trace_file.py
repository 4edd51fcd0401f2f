"""Reads a CSV trace as people save it, a row at a time."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import BinaryIO, NamedTuple

from ..._core.errors import InputError
from ..._core.files import encoding_of, unreadable
from ..._core.text import clip
from ..._worker.fairness.moves import COLUMNS, FLAGS
from .cells import decimal_mark, plain_numbers, read_number

MOST_TRANSITIONS = 10_000_000
REQUIRED = ("previous_y", "next_y")

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 100
_LONGEST_LINE = 1 << 20
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_NOTHING = frozenset({"null", "none", "nil", "undefined", "nan", "na", "n/a", "#n/a", "-"})
_UNITS = frozenset({"", "px", "pixels", "m", "cm", "mm", "s", "ms", "units"})
_UNIT_OR_PUNCTUATION = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]")
_COLUMN_BY_KEY = {column.replace("_", ""): column for column in COLUMNS}


class Record(NamedTuple):
    row: int
    """As a text editor counts lines, which is how a spreadsheet counts rows."""
    cells: dict[str, float]
    """By column, without the blank ones."""


class _Header(NamedTuple):
    line: int
    delimiter: str
    columns: dict[str, int]
    width: int


class TraceFile:
    def __init__(self, open_file: Callable[[], BinaryIO], place: str) -> None:
        self._open = open_file
        self.place = place

    def records(self) -> Iterator[Record]:
        """Raises InputError at the first row that cannot be read, or if there is none."""
        header = self._header()
        with closing(self._rows(header)) as rows:
            cells = (cell for _, row in rows for cell in row.values())
            mark = decimal_mark(cells, header.delimiter)
        count = 0
        for count, (line, row) in enumerate(self._rows(header), 1):
            if count > MOST_TRANSITIONS:
                problem = "is over the limit of 10 million transitions a run"
                raise InputError(problem, "Split the trace.", place=self.place)
            yield Record(line, self._numbers(line, row, mark))
        if not count:
            raise self._error(
                header.line, "there are no transitions under the header", "Record some."
            )

    def _lines(self) -> Iterator[str]:
        try:
            with self._open() as stream:
                encoding = encoding_of(stream.read(4))
            # Numbers are ASCII, so a title or a note in some legacy encoding does no harm.
            with io.TextIOWrapper(self._open(), encoding, errors="replace") as text:
                for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
                    if len(line) == _LONGEST_LINE:
                        problem = "this line is over the limit of 1 MB"
                        raise self._error(number, problem, "Write one transition a line.")
                    yield line
        except OSError as error:
            raise unreadable(self.place, error) from None
        except UnicodeError:
            raise self._error(1, "this is not text", "Save the trace as CSV in UTF-8.") from None

    def _header(self) -> _Header:
        nearest: tuple[int, list[str]] = (1, [])
        for line, text in enumerate(itertools.islice(self._lines(), _LINES_ABOVE_HEADER), 1):
            for delimiter in _DELIMITERS:
                try:
                    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                except csv.Error:
                    continue
                names = [_COLUMN_BY_KEY.get(_key(cell), "") for cell in cells]
                known = list(filter(None, names))
                if all(name in known for name in REQUIRED):
                    for name in known:
                        if known.count(name) > 1:
                            raise self._error(line, f"two columns are named {name}", "Remove one.")
                    return _Header(line, delimiter, {n: names.index(n) for n in known}, len(cells))
                if len(known) > len(nearest[1]):
                    nearest = (line, known)
        missing = " or ".join(name for name in REQUIRED if name not in nearest[1])
        remedy = "Start the trace with a row such as `previous_y,next_y`, and save it as CSV."
        raise self._error(nearest[0], f"no header row has a column {missing}", remedy)

    def _rows(self, header: _Header) -> Generator[tuple[int, dict[str, str]]]:
        lines = itertools.islice(self._lines(), header.line, None)
        # Strict, or a quote that is never closed would swallow the rest of the trace.
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        line = header.line + 1
        try:
            for cells in reader:
                if _is_data(cells, is_under_header=line == header.line + 1):
                    if any(cell.strip() for cell in cells[header.width :]):
                        problem = (
                            f"row {line} has {len(cells)} cells, and the header {header.width}"
                        )
                        remedy = "Quote a cell that has the separator in it, or name its column."
                        raise self._error(line, problem, remedy)
                    cells += [""] * (header.width - len(cells))
                    yield line, {name: cells[index] for name, index in header.columns.items()}
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            raise self._error(
                line, f"row {line} is not CSV: {error}", "Check its quotes."
            ) from None

    def _numbers(self, line: int, row: dict[str, str], mark: str | None) -> dict[str, float]:
        if plain := plain_numbers(row.values(), mark):
            return dict(zip(row, plain, strict=True))
        numbers = {}
        for column, cell in row.items():
            word = cell.strip().lower()
            if not word or (column == "previous_previous_y" and word in _NOTHING):
                if column in REQUIRED:
                    raise self._bad_cell(line, column, "the cell is blank")
            elif column in FLAGS and word in _TRUTHS:
                numbers[column] = _TRUTHS[word]
            else:
                try:
                    numbers[column] = read_number(cell, mark)
                except ValueError as error:
                    raise self._bad_cell(line, column, f"`{clip(cell, 40)}` {error}") from None
        return numbers

    def _bad_cell(self, line: int, column: str, problem: str) -> InputError:
        remedy = "Write a plain number, such as 1234.5, or remove the row."
        return self._error(line, f"row {line}, column {column}: {problem}", remedy)

    def _error(self, line: int, problem: str, remedy: str) -> InputError:
        return InputError(problem, remedy, place=f"{self.place}:{line}", line=line)


def _is_data(cells: list[str], *, is_under_header: bool) -> bool:
    """Not a blank row, a comment, the end of a Markdown fence or a row of units."""
    if not "".join(cells).strip(" \t\x1a\xa0`") or cells[0].startswith("# "):
        return False
    return not (is_under_header and all(cell.strip(" -()[]").lower() in _UNITS for cell in cells))


def _key(cell: str) -> str:
    """`Previous Y (px)`, `previousY` and `previous_y` come out alike."""
    return _UNIT_OR_PUNCTUATION.sub("", cell).lower()
