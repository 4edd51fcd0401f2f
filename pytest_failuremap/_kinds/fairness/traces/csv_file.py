"""Reads a CSV trace as people save it, a block of rows at a time.

"Our own" columns are the `COLUMNS` that a generator's CSV file has, such as `next_y`. Any others
are "further" columns, which rules and a player can read as fields.
"""

from __future__ import annotations

import csv
import io
import itertools
import json
import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import Any, BinaryIO, NamedTuple

from pytest_failuremap._files.access import unreadable
from pytest_failuremap._kinds.fairness.engine.blocks.block import BLOCK
from pytest_failuremap._kinds.fairness.engine.blocks.moves import COLUMNS, FLAGS
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import clip, suggestion

from .csv_numbers import decimal_mark, marks_that_fit, plain_numbers, read_number

MOST_TRANSITIONS = 10_000_000
REQUIRED = ("previous_y", "next_y")

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 100
_LONGEST_LINE = 1 << 20
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
# What engines write for the position before the first.
_NOTHING = frozenset({"null", "none", "nil", "undefined", "nan", "na", "n/a", "#n/a", "-"})
_UNITS = frozenset({"", "px", "pixels", "m", "cm", "mm", "s", "ms", "units"})
_UNIT_OR_PUNCTUATION = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|[\W_]")
_COLUMN_BY_KEY = {column.replace("_", ""): column for column in COLUMNS}


class TraceRows(NamedTuple):
    """A block of a trace, by column."""

    rows: Sequence[int]
    """Each row's number, as a text editor counts lines and a spreadsheet counts rows."""
    columns: Mapping[str, Sequence[Any]]
    """Those of our `COLUMNS` that the file has. A blank cell is None, and never in `REQUIRED`."""
    further: Mapping[str, Sequence[str]]
    """The other columns by heading, still as text."""

    def head(self, count: int) -> TraceRows:
        """Return the first `count` rows."""
        columns = {name: cells[:count] for name, cells in self.columns.items()}
        further = {name: cells[:count] for name, cells in self.further.items()}
        return TraceRows(self.rows[:count], columns, further)


class _Header(NamedTuple):
    """A trace's header row: where it is, and which column is at which place in a row."""

    line: int
    delimiter: str
    columns: dict[str, int]
    """The place of each of our `COLUMNS` that the file has."""
    further: list[tuple[str, int]]
    """The heading and the place of each other column that has a heading."""
    width: int


class TraceFile:
    """A CSV trace, which is read afresh for each pass. `place` names it in errors."""

    def __init__(self, open_file: Callable[[], BinaryIO], place: str) -> None:
        self._open = open_file
        self.place = place

    def blocks(self) -> Iterator[TraceRows]:
        """Yield the rows in blocks, with our own columns as numbers.

        Raises InputError at a row that cannot be read, or if there is none.
        """
        header = self._header
        mark = self.decimal_mark()
        count = 0
        for text in self._text_blocks(header):
            count += len(text.rows)
            if count > MOST_TRANSITIONS:
                problem = "is over the limit of 10 million transitions a run"
                raise InputError(problem, "Split the trace.", place=self.place)
            yield self._parse_block(text, mark)
        if not count:
            raise self._error(
                header.line, "there are no transitions under the header", "Record some."
            )

    def decimal_mark(self, further: Sequence[str] = ()) -> str | None:
        """Work out whether the file writes 1.5 or 1,5, and return `.`, `,` or None if in doubt.

        It looks at our own columns, and at those whose headings are in `further`.
        """
        with closing(self._text_blocks(self._header)) as texts:
            return decimal_mark(_cells_by_row(texts, further), self._header.delimiter)

    @property
    def further_headings(self) -> list[str]:
        return [heading for heading, _ in self._header.further]

    def has_heading_for(self, field: str) -> bool:
        """Tell whether a further column has this name, however it is spelt."""
        return any(
            _heading_key(heading) == _heading_key(field) for heading in self.further_headings
        )

    def heading_of(self, field: str) -> str:
        """Return the heading of the column that a rule's name means: `Gap (px)` for `gap`.

        An exact match comes first. Raises InputError if no column matches, or several do.
        """
        headings = self.further_headings
        matches = [heading for heading in headings if heading == field]
        if not matches:
            matches = [
                heading for heading in headings if _heading_key(heading) == _heading_key(field)
            ]
        if len(matches) > 1:
            raise self._error(self._header.line, f"two columns are named {field}", "Remove one.")
        if not matches:
            remedy = suggestion(field, [*headings, *COLUMNS]) or "Add the column, or a param."
            raise self._error(self._header.line, f"`{field}` is not a column or a param", remedy)
        return matches[0]

    def _lines(self) -> Iterator[str]:
        """Yield the file's lines, in whichever Unicode encoding its first bytes show."""
        try:
            with self._open() as stream:
                encoding = json.detect_encoding(stream.read(4))
            # Numbers are ASCII, so a title or a note in some legacy encoding does no harm.
            with io.TextIOWrapper(self._open(), encoding, errors="replace") as text:
                read_line = partial(text.readline, _LONGEST_LINE)
                for number, line in enumerate(iter(read_line, ""), 1):
                    if len(line) == _LONGEST_LINE:
                        problem = "this line is over the limit of 1 MB"
                        raise self._error(number, problem, "Write one transition a line.")
                    yield line
        except OSError as error:
            raise unreadable(self.place, error) from None
        except UnicodeError:
            raise self._error(1, "this is not text", "Save the trace as CSV in UTF-8.") from None

    @cached_property
    def _header(self) -> _Header:
        """The first line that has the required columns, with any of the delimiters."""
        # The line that is most like a header, for the error if none is one.
        nearest_line = 1
        nearest_names: list[str] = []
        for line, text in enumerate(itertools.islice(self._lines(), _LINES_ABOVE_HEADER), 1):
            for delimiter in _DELIMITERS:
                try:
                    (cells,) = csv.reader([text], delimiter=delimiter, skipinitialspace=True)
                except csv.Error:
                    continue
                keys = [_heading_key(cell) for cell in cells]
                known = [_COLUMN_BY_KEY[key] for key in keys if key in _COLUMN_BY_KEY]
                if all(name in known for name in REQUIRED):
                    return self._read_header(line, delimiter, cells)
                if len(known) > len(nearest_names):
                    nearest_line = line
                    nearest_names = known
        missing = " or ".join(name for name in REQUIRED if name not in nearest_names)
        remedy = "Start the trace with a row such as `previous_y,next_y`, and save it as CSV."
        raise self._error(nearest_line, f"no header row has a column {missing}", remedy)

    def _read_header(self, line: int, delimiter: str, cells: list[str]) -> _Header:
        """Sort the header's cells into our own columns and further ones."""
        columns: dict[str, int] = {}
        further = []
        for place, cell in enumerate(cells):
            name = _COLUMN_BY_KEY.get(_heading_key(cell))
            if name in columns:
                raise self._error(line, f"two columns are named {name}", "Remove one.")
            if name:
                columns[name] = place
            elif cell.strip():
                further.append((cell.strip(), place))
        return _Header(line, delimiter, columns, further, len(cells))

    def _text_blocks(self, header: _Header) -> Generator[TraceRows]:
        """Yield the rows in blocks whose cells are still text."""
        rows = self._rows(header)
        while True:
            block = list(itertools.islice(rows, BLOCK))
            if not block:
                return
            lines, cells = zip(*block, strict=True)
            columns = list(zip(*cells, strict=True))
            ours = {name: columns[place] for name, place in header.columns.items()}
            further = {heading: columns[place] for heading, place in header.further}
            yield TraceRows(lines, ours, further)

    def _rows(self, header: _Header) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and the cells of each row that holds a transition."""
        lines = itertools.islice(self._lines(), header.line, None)
        # Strict, or a quote that is never closed would swallow the rest of the trace.
        reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        line = header.line + 1
        try:
            for cells in reader:
                if len(cells) == header.width and cells[0][:1].isdigit():  # the usual row
                    yield line, cells
                elif _is_data(cells, header, line):
                    yield line, self._fit_to_header(cells, header.width, line)
                line = header.line + reader.line_num + 1
        except csv.Error as error:
            raise self._error(
                line, f"row {line} is not CSV: {error}", "Check its quotes."
            ) from None

    def _fit_to_header(self, cells: list[str], width: int, line: int) -> list[str]:
        """Pad or cut a row to the header's width. Raises InputError if that would lose a cell."""
        if any(cell.strip() for cell in cells[width:]):
            problem = f"row {line} has {len(cells)} cells, and the header {width}"
            remedy = "Quote a cell that has the separator in it, or name its column."
            raise self._error(line, problem, remedy)
        return cells[:width] + [""] * (width - len(cells))

    def _parse_block(self, text: TraceRows, mark: str | None) -> TraceRows:
        """Parse the cells of our own columns. Raises InputError at the first bad one."""
        columns: dict[str, list[Any]] = {}
        irregular = []
        for name, cells in text.columns.items():
            numbers = plain_numbers(cells, mark)
            if numbers is None:
                numbers = []
                irregular.append(name)
            columns[name] = numbers
        if not irregular:
            return text._replace(columns=columns)
        # Row by row, so that the first bad cell is the one named.
        for index, line in enumerate(text.rows):
            for name in irregular:
                try:
                    columns[name].append(_read_cell(name, text.columns[name][index], mark))
                except ValueError as error:
                    remedy = "Write a plain number, such as 1234.5, or remove the row."
                    raise self._error(line, f"row {line}, column {name}: {error}", remedy) from None
        return text._replace(columns=columns)

    def _error(self, line: int, problem: str, remedy: str) -> InputError:
        return InputError(problem, remedy, place=f"{self.place}:{line}", line=line)


def _cells_by_row(texts: Iterator[TraceRows], further: Sequence[str]) -> Iterator[str]:
    """Yield the cells of our own columns and of the `further` ones so headed, row by row."""
    for text in texts:
        columns = list(text.columns.values())
        columns += [text.further[heading] for heading in further]
        for row in zip(*columns, strict=True):
            yield from row


def _read_cell(column: str, cell: str, mark: str | None) -> float | None:
    """Parse a cell of one of our own columns. A blank is None. Raises ValueError if it is bad."""
    word = cell.strip().lower()
    if not word and column in REQUIRED:
        raise ValueError("the cell is blank")
    if not word or (column == "previous_previous_y" and word in _NOTHING):
        return None
    if column in FLAGS and word in _TRUTHS:
        return _TRUTHS[word]
    try:
        return read_number(cell, mark)
    except ValueError as error:
        raise ValueError(f"`{clip(cell, 40)}` {error}") from None


def _is_data(cells: list[str], header: _Header, line: int) -> bool:
    """Tell whether a row holds a transition.

    A blank row, a comment, the end of a Markdown fence and a row of units do not.
    """
    # Besides spaces, these are DOS's end-of-file mark and a fence's backticks.
    if not "".join(cells).strip(" \t\x1a\xa0`"):
        return False
    if cells[0].startswith("# "):
        # This is a comment, unless the first column is not one of ours and the row has a number
        # for `next_y`. Then it may be a label such as `# 3`, and a transition must never be lost.
        starts_with_label = 0 not in header.columns.values()
        place = header.columns["next_y"]
        has_position = place < len(cells) and bool(marks_that_fit(cells[place]))
        return starts_with_label and has_position
    is_under_header = line == header.line + 1
    if is_under_header:
        return not all(cell.strip(" -()[]").lower() in _UNITS for cell in cells)
    return True


def _heading_key(cell: str) -> str:
    """Reduce a heading so that `Previous Y (px)`, `previousY` and `previous_y` come out alike."""
    return _UNIT_OR_PUNCTUATION.sub("", cell).lower()
