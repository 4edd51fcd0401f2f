"""Reads a file of any supported format as documents."""

from __future__ import annotations

import gzip
import io
import itertools
import json
import os
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from pytest_failuremap._files.access import Tree, not_text, unreadable
from pytest_failuremap._files.limits import DOCUMENT_BYTES, FILE_BYTES, MB, file_too_large
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError

from .json_reader import read_json, read_json_lines

TextParser = Callable[[str, str], Mapping[str, Any] | None]
"""Reads a text format of a kind's own, given the text and its place. None if it is not one."""

REPORT_FORMAT = "pytest-failuremap-report"

_GZIP_MARK = b"\x1f\x8b"
# What `surrogateescape` makes of a byte that does not decode.
_UNDECODED = re.compile("[\udc80-\udcff]")
# How JSON data begins: `{"`, `{}` or `[`.
_JSON_START = re.compile(r'\s*(?:\[\s*)?(?:\{\s*["}]|\[|\])')
# One of our own JSON reports.
_REPORT_START = re.compile(rf'\{{\n\s*"format":\s*"{REPORT_FORMAT}"')
# How JSON that is not JSON Lines begins: `[`, or a `{` that ends its line.
_SPREAD_OUT_JSON_START = re.compile(r"\s*(?:\[|\{\s*\n)")
_YAML_KIND_LINE = re.compile(r"^(?:- +)?(?:failuremap|implementations):", re.M)
# An object on one line, and another that starts on the next.
_JSON_LINES_START = re.compile(r'\s*\{\s*"[^\n]*\}\s*\n\s*\{')


@contextmanager
def open_text(tree: Tree, path: Path) -> Iterator[TextIO]:
    """Open a file that is unzipped and decoded as it is read. Bad bytes become lone surrogates."""
    with ExitStack() as stack:
        stream: Any = stack.enter_context(tree.open(path))
        head = stream.read(4)
        stream.seek(0)
        if head.startswith(_GZIP_MARK):
            stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            head = stream.read(4)
            stream.seek(0)
        encoding = json.detect_encoding(head)
        yield stack.enter_context(io.TextIOWrapper(stream, encoding, "surrogateescape"))


def read_documents(
    tree: Tree, path: Path, place: str, parse_text: TextParser | None = None
) -> Iterator[Document | InputError]:
    """Yield every document in a file, and an error in place of each that cannot be read.

    `place` is the file's name in messages. The content decides the format, with the suffix as a
    hint. A text that does not look like JSON is offered to `parse_text` before it is read as YAML.
    """
    try:
        with open_text(tree, path) as stream:
            yield from _read_by_format(stream, path, place, parse_text)
    except InputError as error:
        yield error
    except MemoryError:
        remedy = "Split it, or use JSON Lines, which is read a line at a time."
        yield InputError("is too large for the memory that is left", remedy, place=place)
    except UnicodeError:
        yield not_text(place, 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        remedy = "Download or restore the whole file."
        yield InputError("the gzip data is cut off or damaged", remedy, place=place)
    except OSError as error:
        yield unreadable(place, error)


def _read_by_format(
    stream: TextIO, path: Path, place: str, parse_text: TextParser | None
) -> Iterator[Document | InputError]:
    """Tell the format from the file's first megabyte and its suffix, and read it in that format."""
    suffix = os.path.splitext(path.name.lower().removesuffix(".gz"))[1]
    head = stream.read(MB)
    # A large report of ours holds no contract, and may be over the limit for a document.
    if len(head) == MB and _REPORT_START.match(head):
        return
    if _is_json_lines(head, suffix):
        stream.seek(0)
        yield from read_json_lines(_read_lines(stream, place), path, place)
        return

    text = _read_rest(head, stream, place)
    if _JSON_START.match(head) and suffix not in (".yaml", ".yml"):
        yield from read_json(text, path, place)
        return
    data = parse_text(text, place) if parse_text else None
    if data is not None:
        yield Document(data, path, place)
    elif suffix == ".json" and not starts_a_yaml_contract(head):
        yield from read_json(text, path, place)
    else:
        from .yaml_reader import read_yaml

        yield from read_yaml(text, path, place)


def starts_a_yaml_contract(text: str) -> bool:
    """Whether a line of the text opens with `failuremap:` or `implementations:`, as in YAML."""
    return _YAML_KIND_LINE.search(text) is not None


def _is_json_lines(head: str, suffix: str) -> bool:
    """Whether a file that starts with `head` has one JSON value on each line."""
    if _JSON_LINES_START.match(head):
        return True
    # People also save a list, or an indented document, under this suffix.
    return suffix == ".jsonl" and not _SPREAD_OUT_JSON_START.match(head)


def _read_rest(head: str, stream: TextIO, place: str) -> str:
    """Return `head` with the rest of the file. Raises InputError if it is too large or not text."""
    parts = [head]
    size = _byte_count(head)
    while True:
        part = stream.read(MB)
        if not part:
            return _require_decoded("".join(parts), place, first_line=1)
        size += _byte_count(part)
        if size > FILE_BYTES:
            raise file_too_large(place)
        parts.append(part)


def _byte_count(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


def _read_lines(stream: TextIO, place: str) -> Iterator[str | None]:
    """Yield each line, or None for one that is too long to keep."""
    for number in itertools.count(1):
        line = stream.readline(DOCUMENT_BYTES + 1)
        if not line:
            return
        if len(line) <= DOCUMENT_BYTES:
            yield _require_decoded(line, place, number)
            continue
        yield None
        # Skip the rest of the long line. If that passes the limit for a whole file, give up.
        skipped = 0
        while line and not line.endswith("\n"):
            line = stream.readline(MB)
            skipped += len(line)
            if skipped > FILE_BYTES:
                return


def _require_decoded(text: str, place: str, first_line: int) -> str:
    """Return the text, or raise InputError at the first line with a byte that did not decode."""
    if text.isascii():
        return text
    bad_byte = _UNDECODED.search(text)
    if bad_byte:
        raise not_text(place, first_line + text.count("\n", 0, bad_byte.start()))
    return text
