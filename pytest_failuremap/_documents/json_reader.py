"""Reads JSON and JSON Lines, one document at a time."""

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
# What has probably gone wrong when the parser stops at one of these characters.
_STRAY_CHARACTERS = {
    "`": "it has a Markdown code fence",
    "/": "it has a comment",
    "#": "it has a comment",
    "\xa0": "it has a no-break space",
}


class _JsonReader:
    """Parses the values of one file, one at a time, and puts its errors into words."""

    def __init__(self, path: Path, place: str) -> None:
        self._path = path
        self._place = place
        self._repeated_keys: list[str] = []
        self._decoder = json.JSONDecoder(object_pairs_hook=self._build_mapping)

    def value_at(self, text: str, start: int, line: int) -> tuple[Document, int]:
        """Parse the value that begins at `start`, on `line`. Returns it, and where it ends."""
        self._repeated_keys.clear()
        try:
            data, end = self._decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            line += text.count("\n", start, error.pos)
            if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
                raise self.cut_off(line) from None
            raise self.malformed(line, _likely_slip(error)) from None
        except RecursionError:
            raise too_deep(self._place, line) from None
        except ValueError:  # Python limits the digits that it turns into an integer
            raise self.malformed(line, "a number has too many digits") from None
        if end - start > DOCUMENT_BYTES:
            raise too_large(self._place, line)
        defect = self._find_defect(data, line)
        return Document(data, self._path, self._place, line, defect=defect), end

    def cut_off(self, line: int) -> InputError:
        """Make the error for a text that ends in the middle of a value."""
        return self._error(line, "the JSON is cut off", "Download or restore the whole file.")

    def malformed(self, line: int, reason: str) -> InputError:
        """Make the error for a text that is not JSON."""
        problem = f"this is not valid JSON: {reason[0].lower()}{reason[1:]}"
        return self._error(line, problem, "Mend it, or leave it out with --ignore.")

    def _error(self, line: int, problem: str, remedy: str) -> InputError:
        return InputError(problem, remedy, place=f"{self._place}:{line}", line=line)

    def _find_defect(self, data: Any, line: int) -> InputError | None:
        """Return the error for a repeated key or too deep a nesting in the last value, or None."""
        if self._repeated_keys:
            problem = f"the key `{self._repeated_keys[0]}` appears twice in one object"
            return self._error(line, problem, "Remove one.")
        return too_deep(self._place, line) if _is_too_deep(data) else None

    def _build_mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Make a JSON object's dict, and note any repeated key, which `json` would let pass."""
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            counts = Counter(key for key, _ in pairs)
            self._repeated_keys += [key for key, count in counts.items() if count > 1]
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
        """Yield each value of the text, or for a list, each of its members."""
        if not self._next_character:
            raise self._reader.cut_off(self._line)
        while self._next_character:
            if self._take("["):
                yield from self._list_members()
            else:
                yield self._next_value()

    def _list_members(self) -> Iterator[Document]:
        """Yield the members of the list whose `[` was just taken, and step over its `]`."""
        if self._take("]"):
            return
        yield self._next_value()
        while self._take(","):
            yield self._next_value()
        if not self._next_character:
            raise self._reader.cut_off(self._line)
        if not self._take("]"):
            raise self._reader.malformed(self._line, "expecting `,` or `]`")

    def _next_value(self) -> Document:
        document, end = self._reader.value_at(self._text, self._position, self._line)
        self._move_to(end)
        return document

    @property
    def _next_character(self) -> str:
        """The next character, which is empty at the end of the text."""
        return self._text[self._position : self._position + 1]

    def _take(self, character: str) -> bool:
        """Step over this character if it comes next, and return whether it did."""
        if self._next_character != character:
            return False
        self._move_to(self._position + 1)
        return True

    def _move_to(self, position: int) -> None:
        """Move to the first character from `position` on that is not space."""
        match = _NOT_SPACE.search(self._text, position)
        position = match.start() if match else len(self._text)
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

    In `lines`, None stands for a line that was too long to keep.
    """
    reader = _JsonReader(path, place)
    for number, line in enumerate(lines, 1):
        if line is None:
            yield too_large(place, number)
            continue
        # Files joined with `cat` keep their byte order marks.
        text = line.lstrip("\ufeff").strip()
        if not text:
            continue
        try:
            document, end = reader.value_at(text, start=0, line=number)
            if end < len(text):
                raise reader.malformed(number, "there is more than one value on the line")
        except InputError as error:
            yield error
        else:
            yield document


def _likely_slip(error: json.JSONDecodeError) -> str:
    """Name the likely mistake, such as a trailing comma. Failing that, give the parser's words."""
    character = error.doc[error.pos]
    text_before = error.doc[max(error.pos - 200, 0) : error.pos]
    if character in "]}" and text_before.rstrip().endswith(","):
        return "it has a trailing comma"
    return _STRAY_CHARACTERS.get(character) or error.msg.removesuffix(" at")


def _is_too_deep(data: Any) -> bool:
    """Whether lists and mappings nest beyond the limit. It goes down a level at a time."""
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
