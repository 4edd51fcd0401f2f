"""JSON and JSON Lines, one document at a time."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pytest_failuremap._files.limits import DOCUMENT_BYTES, NESTING, too_deep, too_large
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError

_NOT_SPACE = re.compile(r"\S")
_STRAY_CHARACTERS = {
    "`": "it has a Markdown code fence",
    "/": "it has a comment",
    "#": "it has a comment",
    "\xa0": "it has a no-break space",
}


class _JsonReader:
    """Parses single values of one file, and words its errors."""

    def __init__(self, path: Path, place: str) -> None:
        self._path = path
        self._place = place
        self._repeated: list[str] = []
        self._decoder = json.JSONDecoder(object_pairs_hook=self._mapping)

    def value_at(self, text: str, start: int, line: int) -> tuple[Document, int]:
        """Parse the value that begins at `start`, on `line`. Returns it, and where it ends."""
        self._repeated.clear()
        try:
            data, end = self._decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            line += text.count("\n", start, error.pos)
            if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
                raise self.cut_off(line) from None
            raise self.malformed(line, _reason(error)) from None
        except RecursionError:
            raise too_deep(self._place, line) from None
        except ValueError:
            raise self.malformed(line, "a number has too many digits") from None
        if end - start > DOCUMENT_BYTES:
            raise too_large(self._place, line)
        return Document(data, self._path, self._place, line, defect=self._defect(data, line)), end

    def cut_off(self, line: int) -> InputError:
        return self._error(line, "the JSON is cut off", "Download or restore the whole file.")

    def malformed(self, line: int, reason: str) -> InputError:
        problem = f"this is not valid JSON: {reason[0].lower()}{reason[1:]}"
        return self._error(line, problem, "Mend it, or leave it out with --ignore.")

    def _error(self, line: int, problem: str, remedy: str) -> InputError:
        return InputError(problem, remedy, place=f"{self._place}:{line}", line=line)

    def _defect(self, data: Any, line: int) -> InputError | None:
        if self._repeated:
            problem = f"the key `{self._repeated[0]}` appears twice in one object"
            return self._error(line, problem, "Remove one.")
        return too_deep(self._place, line) if _is_too_deep(data) else None

    def _mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            self._repeated += [key for key, count in counts.items() if count > 1]
        return mapping


class _Cursor:
    """Steps through a text's values, and keeps count of lines."""

    def __init__(self, text: str, reader: _JsonReader) -> None:
        self._text = text
        self._reader = reader
        self._position = 0
        self._line = 1
        self._move_to(0)

    def documents(self) -> Iterator[Document]:
        if not self._character:
            raise self._reader.cut_off(self._line)
        while self._character:
            if self._take("["):
                yield from self._members()
            else:
                yield self._value()

    def _members(self) -> Iterator[Document]:
        if self._take("]"):
            return
        yield self._value()
        while self._take(","):
            yield self._value()
        if not self._character:
            raise self._reader.cut_off(self._line)
        if not self._take("]"):
            raise self._reader.malformed(self._line, "expecting `,` or `]`")

    def _value(self) -> Document:
        document, end = self._reader.value_at(self._text, self._position, self._line)
        self._move_to(end)
        return document

    @property
    def _character(self) -> str:
        """The next character, which is empty at the end of the text."""
        return self._text[self._position : self._position + 1]

    def _take(self, character: str) -> bool:
        """Step over this character if it comes next."""
        if self._character != character:
            return False
        self._move_to(self._position + 1)
        return True

    def _move_to(self, position: int) -> None:
        """Move to the first character from `position` on that is not space."""
        found = _NOT_SPACE.search(self._text, position)
        position = found.start() if found else len(self._text)
        self._line += self._text.count("\n", self._position, position)
        self._position = position


def read_json(text: str, path: Path, place: str) -> Iterator[Document | InputError]:
    """Read each value in the text. The members of a top-level list are taken one by one."""
    try:
        yield from _Cursor(text, _JsonReader(path, place)).documents()
    except InputError as error:
        yield error


def read_json_lines(
    lines: Iterable[str | None], path: Path, place: str
) -> Iterator[Document | InputError]:
    """Read a value from each line. A bad line spoils only itself.

    None stands for a line that was too long to keep.
    """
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
    """Name the slip that a person made, where the parser only says what it expected."""
    found = error.doc[error.pos]
    if found in "]}" and error.doc[max(error.pos - 200, 0) : error.pos].rstrip().endswith(","):
        return "it has a trailing comma"
    return _STRAY_CHARACTERS.get(found) or error.msg.removesuffix(" at")


def _is_too_deep(data: Any) -> bool:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(NESTING):
        below = []
        for parent in level:
            children = parent.values() if type(parent) is dict else parent
            below += [child for child in children if type(child) in (dict, list)]
        if not below:
            return False
        level = below
    return True
