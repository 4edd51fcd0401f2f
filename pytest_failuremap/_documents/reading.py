"""Reads a file of any supported format as documents."""

from __future__ import annotations

import gzip
import io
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

REPORT_FORMAT = "pytest-failuremap-report"

_GZIP_MARK = b"\x1f\x8b"
_UNDECODED = re.compile("[\udc80-\udcff]")
_JSON_START = re.compile(r'\s*(?:\[\s*)?(?:\{\s*["}]|\[|\])')
_REPORT_START = re.compile(rf'\{{\n\s*"format":\s*"{REPORT_FORMAT}"')
_SPREAD_OUT_JSON_START = re.compile(r"\s*(?:\[|\{\s*\n)")
_YAML_KIND_LINE = re.compile(r"^(?:- +)?(?:failuremap|implementations):", re.M)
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

    The content decides the format. `parse_text` gets the first look at what is not JSON.
    """
    try:
        with open_text(tree, path) as stream:
            yield from _read(stream, path, place, parse_text)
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


def _read(
    stream: TextIO, path: Path, place: str, parse_text: TextParser | None
) -> Iterator[Document | InputError]:
    suffix = os.path.splitext(path.name.lower().removesuffix(".gz"))[1]
    head = stream.read(MB)
    if len(head) == MB and _REPORT_START.match(head):  # it may be over the limit for a document
        return
    if _is_json_lines(head, suffix):
        stream.seek(0)
        yield from read_json_lines(_lines(stream, place), path, place)
        return
    text = _whole(head, stream, place)
    if _JSON_START.match(head) and suffix not in (".yaml", ".yml"):
        yield from read_json(text, path, place)
    elif parse_text and (data := parse_text(text, place)) is not None:
        yield Document(data, path, place)
    elif suffix == ".json" and not starts_a_yaml_contract(head):
        yield from read_json(text, path, place)
    else:
        from .yaml_reader import read_yaml

        yield from read_yaml(text, path, place)


def starts_a_yaml_contract(text: str) -> bool:
    """Whether a contract in YAML's block style begins at the margin, whatever the file's suffix."""
    return _YAML_KIND_LINE.search(text) is not None


def _is_json_lines(head: str, suffix: str) -> bool:
    if _JSON_LINES_START.match(head):
        return True
    # People also save a list, or an indented document, under this suffix.
    return suffix == ".jsonl" and not _SPREAD_OUT_JSON_START.match(head)


def _whole(head: str, stream: TextIO, place: str) -> str:
    """Read the rest of a file, within the limit on its size."""
    parts, size = [head], _size(head)
    while part := stream.read(MB):
        size += _size(part)
        if size > FILE_BYTES:
            raise file_too_large(place)
        parts.append(part)
    return _checked("".join(parts), place, 1)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


def _lines(stream: TextIO, place: str) -> Iterator[str | None]:
    """Yield each line, or None for one that is too long to keep."""
    number = 0
    while line := stream.readline(DOCUMENT_BYTES + 1):
        number += 1
        if len(line) <= DOCUMENT_BYTES:
            yield _checked(line, place, number)
            continue
        yield None
        skipped = 0
        while line and not line.endswith("\n"):
            line = stream.readline(MB)
            if (skipped := skipped + len(line)) > FILE_BYTES:
                return


def _checked(text: str, place: str, first_line: int) -> str:
    """Return the text, or raise InputError at the first line with a byte that did not decode."""
    if not text.isascii() and (found := _UNDECODED.search(text)):
        raise not_text(place, first_line + text.count("\n", 0, found.start()))
    return text
