"""The project's files as a diff sees them: by path from the rootdir, and as lines of text."""

from __future__ import annotations

import io
import os
import tokenize
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

Files = Mapping[str, bytes | None]
"""New contents by path. None stands for a file that is deleted."""

_NOT_SOURCE_FOLDERS = frozenset({"__pycache__", "build", "dist", "node_modules", "site-packages"})


class ProjectFiles(Protocol):
    """A project at one revision. Paths start at the rootdir and use `/`."""

    def read(self, path: str) -> bytes | None:
        """The file's content, or None if there is no such file."""

    def python_files(self) -> Iterable[str]:
        """Where to look for a definition that has moved."""


class DiskFiles:
    """The working tree."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def read(self, path: str) -> bytes | None:
        try:
            return (self._root / path).read_bytes()
        except OSError:
            return None

    def python_files(self) -> Iterator[str]:
        for folder, subfolders, names in os.walk(self._root):
            subfolders[:] = sorted(name for name in subfolders if _holds_source(Path(folder, name)))
            for name in sorted(filter(is_python, names)):
                yield Path(folder, name).relative_to(self._root).as_posix()


def _holds_source(folder: Path) -> bool:
    """False for hidden folders, environments and build output, which hold copies."""
    if folder.name in _NOT_SOURCE_FOLDERS:
        return os.path.exists(folder / "__init__.py")
    return not folder.name.startswith(".") and not os.path.exists(folder / "pyvenv.cfg")


def is_python(path: str) -> bool:
    return path.endswith(".py")


def is_binary(content: bytes | None) -> bool:
    return content is not None and b"\0" in content


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, a form feed ends no line."""
    return io.StringIO(text, newline="\n").readlines()


@dataclass(frozen=True)
class TextFile:
    """A file's lines, ending in `\\n`, and what it takes to write others in the same way."""

    lines: list[str]
    encoding: str = "utf-8"
    line_end: str = "\n"

    @classmethod
    def decode(cls, content: bytes) -> TextFile:
        try:
            encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        except SyntaxError:
            encoding = "utf-8"
        text = content.decode(encoding, "surrogateescape")
        line_end = "\r\n" if "\r\n" in text else "\n"
        return cls(split_lines(text.replace("\r\n", "\n")), encoding, line_end)

    def encode(self, lines: Sequence[str]) -> bytes:
        text = "".join(lines).replace("\n", self.line_end)
        try:
            return text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError:
            return text.encode(self.encoding, "backslashreplace")


def lines_of(content: bytes | None) -> list[str]:
    return TextFile.decode(content or b"").lines
