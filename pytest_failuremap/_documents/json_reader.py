"""JSON and JSON Lines, one document at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from .._files.limits import DOCUMENT_BYTES, NESTING, too_deep, too_large
from .._model.document import Document
from .._model.errors import InputError

_SPACE = re.compile(r"\s*")
_STRAY_CHARACTERS = {
    "`": "it has a Markdown code fence",
    "/": "it has a comment",
    "#": "it has a comment",
    "\xa0": "it has a no-break space",
}


class _JsonReader:
    def __init__(self, path: Path, place: str) -> None:
        self._path = path
        self._place = place
        self._repeated: list[str] = []
        self._decoder = json.JSONDecoder(object_pairs_hook=self._mapping)

    def value_at(self, text: str, start: int, line: int) -> tuple[Document, int]:
        """The value that begins at `start`, which is on `line`, and where it ends."""
        self._repeated.clear()
        # A window keeps an oversized document from being built in memory.
        oversized = len(text) - start > DOCUMENT_BYTES and not self._ends_in_window(text, start)
        if oversized:
            raise too_large(self._place, line)
        try:
            data, end = self._decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cut_off = error.msg.startswith("Unterminated") or not text[error.pos :].strip()
            line += text.count("\n", start, error.pos)
            raise self.malformed(line, "" if cut_off else _reason(error)) from None
        except RecursionError:
            raise too_deep(self._place, line) from None
        except ValueError:
            raise self.malformed(line, "a number has too many digits") from None
        return Document(data, self._path, self._place, line, defect=self._defect(data, line)), end

    def malformed(self, line: int, reason: str) -> InputError:
        place = f"{self._place}:{line}"
        if not reason:
            remedy = "Download or restore the whole file."
            return InputError("the JSON is cut off", remedy, place=place, line=line)
        problem = f"this is not valid JSON: {reason[0].lower()}{reason[1:]}"
        return InputError(
            problem, "Mend it, or leave it out with --ignore.", place=place, line=line
        )

    def _ends_in_window(self, text: str, start: int) -> bool:
        """Also true of a value that is malformed early on, which parsing will then report."""
        size = 1 << 15
        while True:
            window = text[start : start + size]
            try:
                json.JSONDecoder().raw_decode(window)
            except json.JSONDecodeError as error:
                if error.msg.startswith("Unterminated") or error.pos > len(window) - 16:
                    if size >= DOCUMENT_BYTES:
                        return False
                    size = min(size * 8, DOCUMENT_BYTES)
                    continue
            except (ValueError, RecursionError):
                pass
            return True

    def _defect(self, data: Any, line: int) -> InputError | None:
        if self._repeated:
            problem = f"the key `{self._repeated[0]}` appears twice in one object"
            return InputError(problem, "Remove one.", place=f"{self._place}:{line}", line=line)
        return too_deep(self._place, line) if _is_too_deep(data) else None

    def _mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            seen: set[str] = set()
            self._repeated += [key for key, _ in pairs if key in seen or seen.add(key)]  # type: ignore[func-returns-value]
        return mapping


def read_json(text: str, path: Path, place: str) -> Iterator[Document | InputError]:
    """Each value in the text, with the members of a top-level list taken one by one."""
    reader = _JsonReader(path, place)
    position, line = 0, 1

    def advance(to: int) -> str:
        """Move to the first character that is not space, and return it."""
        nonlocal position, line
        to = _SPACE.match(text, to).end()  # type: ignore[union-attr]
        line += text.count("\n", position, to)
        position = to
        return text[to : to + 1]

    try:
        if not advance(0):
            raise reader.malformed(line, "")
        while character := advance(position):
            if character != "[":
                document, end = reader.value_at(text, position, line)
                yield document
                advance(end)
                continue
            character = "]" if advance(position + 1) == "]" else ","
            while character == ",":
                document, end = reader.value_at(text, position, line)
                yield document
                if (character := advance(end)) == ",":
                    advance(position + 1)
            if character != "]":
                raise reader.malformed(line, character and "expecting `,` or `]`")
            advance(position + 1)
    except InputError as error:
        yield error


def read_json_lines(
    lines: Iterable[str | None], path: Path, place: str
) -> Iterator[Document | InputError]:
    """A bad line spoils only itself. None stands for a line that was too long to keep."""
    reader = _JsonReader(path, place)
    for number, line in enumerate(lines, 1):
        if line is None:
            yield too_large(place, number)
        # Files joined with `cat` keep their byte order marks.
        elif text := line.lstrip("\ufeff").strip():
            try:
                document, end = reader.value_at(text, 0, number)
                if end < len(text):
                    raise reader.malformed(number, "there is more than one value on the line")
            except InputError as error:
                yield error
            else:
                yield document


def _reason(error: json.JSONDecodeError) -> str:
    found = error.doc[error.pos]
    if found in "]}" and error.doc[max(error.pos - 200, 0) : error.pos].rstrip().endswith(","):
        return "it has a trailing comma"
    return _STRAY_CHARACTERS.get(found) or error.msg.removesuffix(" at")


def _is_too_deep(data: Any) -> bool:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
