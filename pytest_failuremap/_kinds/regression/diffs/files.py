"""The project's files as a diff sees them: by path from the rootdir, and as lines of text."""

from __future__ import annotations

import io
import posixpath
import tokenize
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pytest_failuremap._files.rooted import RootedTree

Files = Mapping[str, bytes | None]
"""New contents by path. None stands for a file that is deleted."""

_NOT_SOURCE_FOLDERS = frozenset({"__pycache__", "build", "dist", "node_modules", "site-packages"})


@dataclass(frozen=True)
class Variant:
    """How one version of the project differs from another."""

    files: Files = field(default_factory=dict)
    executable: Mapping[str, bool] = field(default_factory=dict)
    """By path, whether a file may be run, where that differs too."""

    @property
    def paths(self) -> list[str]:
        return list({**self.files, **self.executable})

    def then(self, other: Variant) -> Variant:
        """These changes, with the other's made after them."""
        return Variant({**self.files, **other.files}, {**self.executable, **other.executable})


def own_files(project: RootedTree, folder: str = "") -> Iterator[str]:
    """The files under a folder, but not those in hidden folders, environments or build output."""
    for name in project.names(folder):
        path = posixpath.join(folder, name)
        inside = [] if is_python(name) else project.names(path)
        if not inside:
            yield path
        elif not holds_copies(name, inside):
            yield from own_files(project, path)


def holds_copies(folder_name: str, inside: Collection[str]) -> bool:
    """Whether a folder with these entries is hidden, an environment or build output."""
    if folder_name in _NOT_SOURCE_FOLDERS or folder_name.endswith(".egg-info"):
        return "__init__.py" not in inside
    return folder_name.startswith(".") or "pyvenv.cfg" in inside or "conda-meta" in inside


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


def text_lines(content: bytes | None) -> list[str]:
    return TextFile.decode(content or b"").lines
