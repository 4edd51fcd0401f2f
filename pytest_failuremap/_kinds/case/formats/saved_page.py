"""Reads a case's web page, saved as text, back into the published form."""

from __future__ import annotations

import ast
import json
import re
from typing import Any, NamedTuple

from pytest_failuremap._model.errors import InputError
from pytest_failuremap._source.parsing import parse_expression

from .stages import digest

_STAGE_TITLES = {"failure": "broken", "unsuccessful fix": "attempt", "repair": "fixed"}
_SECTIONS = {
    "root cause": "root_cause",
    "case contract": "contract",
    "why this case matters": "relevance",
    "verification & scope": "limitations",
}
_HEADER = re.compile(r"([\w.-]+) / (.+) / [^/]+")
_STAGE = re.compile(r"\d / the (?:verified )?(failure|unsuccessful fix|repair)", re.I)
_FIRST_STAGE = re.compile(r"\d / the failure", re.I)
_COUNTS = re.compile(r"Variant (\d{1,9})\W+(\d{1,9}) checks? per implementation")
_EXIT = re.compile(r"Exit (-?\d{1,9})")
_TABLE = re.compile(r"Boundary fixture Actual Expected Outcome", re.I)
_DIGEST = re.compile(r"SHA-256 / ([0-9a-fA-F]{64})")
_APPROACH = re.compile(r"Unsuccessful approach: (.+)")
_RECORDED = re.compile(r"Observations recorded using Python (\S+) at (\S+?)\.?")
_CASE_DIGEST = re.compile(r"Case digest / ([0-9a-fA-F]{64})")
_BETWEEN_CELLS = re.compile(r"`\s+`")
_SAVE_AGAIN = "Save the whole page again as text, or download its JSON."


def read_page(text: str, place: str) -> dict[str, Any] | None:
    """Return the published record that a page shows. None if the text is no case page."""
    if "per implementation" not in text and "SHA-256" not in text:
        return None
    page = _Page(text, place)
    return page.record() if page.is_case_page else None


class _LineMatch(NamedTuple):
    """A line of the page that matched a pattern."""

    line: int
    match: re.Match[str]


class _Page:
    """Reads the sections of a case's page that was saved as text.

    A page has an introduction, a section for each stage, and closing notes. Lines are counted from
    0, and a search from `start` to `stop` leaves `stop` out.
    """

    def __init__(self, text: str, place: str) -> None:
        self._place = place
        self._raw_lines = text.split("\n")
        self._lines = [" ".join(line.split()) for line in self._raw_lines]
        """With each run of white space as one space."""
        self._stage_starts = [at for at, line in enumerate(self._lines) if _STAGE.fullmatch(line)]

    @property
    def is_case_page(self) -> bool:
        """Whether the text has a stage's heading or the count of checks, and is no YAML case."""
        # A YAML case may quote a page, but only in an indented block.
        if any(line.startswith(("failuremap:", "implementations:")) for line in self._raw_lines):
            return False
        return bool(self._stage_starts) or any(_COUNTS.search(line) for line in self._lines)

    def record(self) -> dict[str, Any]:
        """Read the whole page. Raises InputError if a part is missing or malformed."""
        end = len(self._lines)
        intro_end = self._stage_starts[0] if self._stage_starts else end
        header = self._require(_HEADER, 0, intro_end, "its first line, `ID / category / access`")
        past_heading = min(intro_end + 1, end)
        self._require(_FIRST_STAGE, header.line, past_heading, "the section `1 / The failure`")
        record = self._introduction(header, intro_end)
        record.update(implementations={}, verification={})
        stage_stops = [*self._stage_starts[1:], end]
        for start, stop in zip(self._stage_starts, stage_stops, strict=True):
            closing = self._add_stage(record, start, stop)
        record.update(self._sections(header.line, intro_end))
        record.update(self._sections(closing, end))
        # A page that stops between two stages would otherwise pass for a case with only one.
        last_line = self._require(_CASE_DIGEST, closing, end, "its last line, `Case digest`")
        record["sha256"] = last_line.match[1]
        recorded = self._find(_RECORDED, closing, end)
        if recorded:
            record["provenance"] = {"python": recorded.match[1], "generated_at": recorded.match[2]}
        if "failed_approach" in record and "attempt" not in record["implementations"]:
            raise self._error("the page lacks the section `2 / The unsuccessful fix`", closing)
        return record

    def _introduction(self, header: _LineMatch, stop: int) -> dict[str, Any]:
        """Read the fields above the first stage, but for those under a heading of their own."""
        fields: dict[str, Any] = {"id": header.match[1], "category": header.match[2]}
        lines = [line for line in self._lines[header.line + 1 : stop] if line]
        fields.update(zip(("title", "abstract"), lines, strict=False))
        for line in lines:
            counts = _COUNTS.search(line)
            if counts:
                fields.update(variant=int(counts[1]), checks=int(counts[2]))
                break
        approach = self._find(_APPROACH, header.line, stop)
        if approach:
            fields["failed_approach"] = approach.match[1]
        return fields

    def _add_stage(self, record: dict[str, Any], start: int, stop: int) -> int:
        """Add one stage's source and observations to the record. Return the stage's last line."""
        heading = self._require(_STAGE, start, stop, "a heading")
        name = _STAGE_TITLES[heading.match[1].lower()]
        if name in record["implementations"]:
            raise self._error("this stage appears twice", start, "Keep one page to a file.")
        exit_code = self._require(_EXIT, start, stop, f"the exit code of {name}")
        table = self._require(_TABLE, exit_code.line, stop, f"the table of {name}")
        last = self._require(_DIGEST, table.line, stop, f"the SHA-256 of {name}")
        stray = self._find(_TABLE, last.line, stop) or self._find(_DIGEST, last.line + 1, stop)
        if stray:
            raise self._error("this belongs to a stage whose heading is missing", stray.line)
        rows = [self._observation(at) for at in range(table.line + 1, last.line) if self._lines[at]]
        if not rows:
            raise self._error(f"the table of {name} is empty", table.line)
        sha256 = last.match[1]
        source = _original_source(self._raw_lines[exit_code.line + 1 : table.line], sha256.lower())
        record["implementations"][name] = {"sha256": sha256, "source": source}
        record["verification"][name] = {
            "exit_code": int(exit_code.match[1]),
            "observations": rows,
            "passed": all(row["passed"] for row in rows),
        }
        return last.line

    def _observation(self, at: int) -> dict[str, Any]:
        """Read one row of a stage's table."""
        cells = _cells(self._raw_lines[at].strip())
        if len(cells) != 4 or cells[3].lower() not in ("passed", "failed"):
            raise self._error("this row is not a label, two values and Passed or Failed", at)
        label, actual, expected, outcome = cells
        return {
            "check": label,
            "actual": _value(actual),
            "expected": _value(expected),
            "passed": outcome.lower() == "passed",
        }

    def _sections(self, start: int, stop: int) -> dict[str, str]:
        """Return the first paragraph under each heading of `_SECTIONS`, by the record's key."""
        sections = {}
        for at in range(start, stop):
            key = _SECTIONS.get(self._lines[at].lower())
            if key:
                below = "\n".join(self._lines[at + 1 : stop]).lstrip("\n")
                sections[key] = below.partition("\n")[0]
        return sections

    def _find(self, pattern: re.Pattern[str], start: int, stop: int) -> _LineMatch | None:
        """Return the first line that a pattern matches as a whole."""
        for at in range(start, stop):
            match = pattern.fullmatch(self._lines[at])
            if match:
                return _LineMatch(at, match)
        return None

    def _require(self, pattern: re.Pattern[str], start: int, stop: int, what: str) -> _LineMatch:
        """Like `_find`, but if there is none, raise InputError: the page lacks `what`."""
        line = self._find(pattern, start, stop)
        if line is None:
            raise self._error(f"the page lacks {what}", start)
        return line

    def _error(self, problem: str, at: int, remedy: str = _SAVE_AGAIN) -> InputError:
        return InputError(problem, remedy, place=f"{self._place}:{at + 1}", line=at + 1)


def _cells(row: str) -> list[str]:
    """Split a row of a table at its tabs, or if those became spaces, at its values' backticks."""
    cells = [cell.strip() for cell in row.split("\t")]
    if len(cells) == 4:
        return cells
    label, _, rest = row.partition("`")
    values, _, outcome = rest.rpartition("`")
    quoted = [f"`{value}`" for value in _BETWEEN_CELLS.split(values)]
    return [label.strip(), *quoted, outcome.strip()]


def _original_source(lines: list[str], sha256: str) -> str:
    """Undo what saving the page did to white space: return the likely original with this digest.

    If none has it, the lines are taken as saved, and the record's integrity check fails.
    """
    as_saved = "\n".join(lines).strip("\n")
    spaced = as_saved.replace("\xa0", " ")
    trimmed = "\n".join(line.rstrip() for line in spaced.split("\n")).strip("\n")
    for text in (as_saved, spaced, trimmed, trimmed.expandtabs(4)):
        for source in (text + "\n", text):
            if digest(source) == sha256:
                return source
    return as_saved + "\n"


def _value(cell: str) -> Any:
    """Read a cell, which spells a JSON value as Python does. Anything else is kept as text."""
    text = cell.removeprefix("`").removesuffix("`")
    try:
        tree = _NonFinite().visit(parse_expression(text.strip()))
        return json.loads(json.dumps(ast.literal_eval(tree)))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, Warning):
        return text


class _NonFinite(ast.NodeTransformer):
    """Turns the names `inf` and `nan` into numbers, so that a value can be read as a literal."""

    def visit_Name(self, node: ast.Name) -> ast.expr:
        is_number = node.id.lower() in ("inf", "infinity", "nan")
        return ast.Constant(float(node.id)) if is_number else node
