"""A case's web page, saved as text, read back into the published form."""

from __future__ import annotations

import ast
import json
import re
from typing import Any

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
    """None if this is no case page."""
    if "per implementation" not in text and "SHA-256" not in text:
        return None
    page = _Page(text, place)
    return page.record() if page.is_case_page else None


class _Page:
    """Reads the sections of a case's page that was saved as text."""

    def __init__(self, text: str, place: str) -> None:
        self._place = place
        self._raw = text.split("\n")
        self._lines = [" ".join(line.split()) for line in self._raw]
        self._starts = [at for at, line in enumerate(self._lines) if _STAGE.fullmatch(line)]

    @property
    def is_case_page(self) -> bool:
        """A YAML case may quote a page, but only in an indented block."""
        if any(line.startswith(("failuremap:", "implementations:")) for line in self._raw):
            return False
        return bool(self._starts or any(map(_COUNTS.search, self._lines)))

    def record(self) -> dict[str, Any]:
        end = len(self._lines)
        opening = self._starts[0] if self._starts else end
        at, header = self._need(_HEADER, 0, opening, "its first line, `ID / category / access`")
        self._need(_FIRST_STAGE, at, min(opening + 1, end), "the section `1 / The failure`")
        record: dict[str, Any] = {"id": header[1], "category": header[2]}
        intro = [line for line in self._lines[at + 1 : opening] if line]
        record.update(zip(("title", "abstract"), intro, strict=False))
        if counts := next(filter(None, map(_COUNTS.search, intro)), None):
            record.update(variant=int(counts[1]), checks=int(counts[2]))
        if approach := self._find(_APPROACH, at, opening):
            record["failed_approach"] = approach[1][1]
        record.update(implementations={}, verification={})
        for start, stop in zip(self._starts, [*self._starts[1:], end], strict=True):
            closing = self._add_stage(record, start, stop)
        record.update(self._sections(at, opening), **self._sections(closing, end))
        # A page that stops between two stages would otherwise pass for a case with only one.
        _, last_line = self._need(_CASE_DIGEST, closing, end, "its last line, `Case digest`")
        record["sha256"] = last_line[1]
        if recorded := self._find(_RECORDED, closing, end):
            record["provenance"] = {"python": recorded[1][1], "generated_at": recorded[1][2]}
        if "failed_approach" in record and "attempt" not in record["implementations"]:
            raise self._error("the page lacks the section `2 / The unsuccessful fix`", closing)
        return record

    def _add_stage(self, record: dict[str, Any], start: int, stop: int) -> int:
        """Returns the line on which the stage ends."""
        name = _STAGE_TITLES[self._need(_STAGE, start, stop, "a heading")[1][1].lower()]
        if name in record["implementations"]:
            raise self._error("this stage appears twice", start, "Keep one page to a file.")
        first, code = self._need(_EXIT, start, stop, f"the exit code of {name}")
        table, _ = self._need(_TABLE, first, stop, f"the table of {name}")
        last, sha256 = self._need(_DIGEST, table, stop, f"the SHA-256 of {name}")
        if stray := self._find(_TABLE, last, stop) or self._find(_DIGEST, last + 1, stop):
            raise self._error("this belongs to a stage whose heading is missing", stray[0])
        rows = [self._observation(at) for at in range(table + 1, last) if self._lines[at]]
        if not rows:
            raise self._error(f"the table of {name} is empty", table)
        source = _source(self._raw[first + 1 : table], sha256[1].lower())
        record["implementations"][name] = {"sha256": sha256[1], "source": source}
        passed = all(row["passed"] for row in rows)
        run = {"exit_code": int(code[1]), "observations": rows, "passed": passed}
        record["verification"][name] = run
        return last

    def _observation(self, at: int) -> dict[str, Any]:
        line = self._raw[at].strip()
        cells = [cell.strip() for cell in line.split("\t")]
        if len(cells) != 4:  # the tabs became spaces
            label, _, rest = line.partition("`")
            values, _, outcome = rest.rpartition("`")
            cells = [
                label.strip(),
                *(f"`{v}`" for v in _BETWEEN_CELLS.split(values)),
                outcome.strip(),
            ]
        if len(cells) != 4 or cells[3].lower() not in ("passed", "failed"):
            raise self._error("this row is not a label, two values and Passed or Failed", at)
        return {
            "check": cells[0],
            "actual": _value(cells[1]),
            "expected": _value(cells[2]),
            "passed": cells[3].lower() == "passed",
        }

    def _sections(self, start: int, stop: int) -> dict[str, str]:
        """Each known heading's paragraph."""
        sections = {}
        for at in range(start, stop):
            if key := _SECTIONS.get(self._lines[at].lower()):
                below = "\n".join(self._lines[at + 1 : stop]).lstrip("\n")
                sections[key] = below.partition("\n")[0]
        return sections

    def _find(
        self, pattern: re.Pattern[str], start: int, stop: int
    ) -> tuple[int, re.Match[str]] | None:
        found = ((at, pattern.fullmatch(self._lines[at])) for at in range(start, stop))
        return next(((at, match) for at, match in found if match), None)

    def _need(
        self, pattern: re.Pattern[str], start: int, stop: int, what: str
    ) -> tuple[int, re.Match[str]]:
        if found := self._find(pattern, start, stop):
            return found
        raise self._error(f"the page lacks {what}", start)

    def _error(self, problem: str, at: int, remedy: str = _SAVE_AGAIN) -> InputError:
        return InputError(problem, remedy, place=f"{self._place}:{at + 1}", line=at + 1)


def _source(lines: list[str], sha256: str) -> str:
    """Saving a page may alter white space, so the digest picks among the likely originals. If it
    fits none, the record's integrity check fails."""
    as_saved = "\n".join(lines).strip("\n")
    spaced = as_saved.replace("\xa0", " ")
    trimmed = "\n".join(line.rstrip() for line in spaced.split("\n")).strip("\n")
    texts = [as_saved, spaced, trimmed, trimmed.expandtabs(4)]
    candidates = [text + end for text in texts for end in ("\n", "")]
    return next((text for text in candidates if digest(text) == sha256), candidates[0])


def _value(cell: str) -> Any:
    """Cells spell JSON values as Python does. What reads as neither is text."""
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
