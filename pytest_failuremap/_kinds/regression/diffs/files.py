"""Describes changes to a project's files, lists its own files, and reads them as lines."""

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
    """How one version of the project differs from another: in files' contents, and modes."""

    files: Files = field(default_factory=dict)
    executable: Mapping[str, bool] = field(default_factory=dict)
    """By path, whether a file may be run, where that differs too."""

    @property
    def paths(self) -> list[str]:
        """The paths whose content or mode differs, each once."""
        return list({**self.files, **self.executable})

    def then(self, other: Variant) -> Variant:
        """Return these changes with the other's made after them."""
        return Variant({**self.files, **other.files}, {**self.executable, **other.executable})


def only_changed(files: Files, project: RootedTree) -> dict[str, bytes | None]:
    """Keep the files whose content differs from the project's."""
    return {path: content for path, content in files.items() if content != project.read(path)}


def own_files(project: RootedTree, folder: str = "") -> Iterator[str]:
    """Yield the files under a folder, but none in hidden folders, environments or build output."""
    for name in project.names(folder):
        path = posixpath.join(folder, name)
        inside = [] if is_python(name) else project.names(path)
        if not inside:  # a file, a link or an empty folder
            yield path
        elif not holds_copies(name, inside):
            yield from own_files(project, path)


def holds_copies(folder_name: str, inside: Collection[str]) -> bool:
    """Whether a folder is not the project's own source: hidden, an environment or build output.

    `inside` is the names of what is in it.
    """
    if folder_name in _NOT_SOURCE_FOLDERS or folder_name.endswith(".egg-info"):
        return "__init__.py" not in inside  # a package may be called `build`
    return folder_name.startswith(".") or "pyvenv.cfg" in inside or "conda-meta" in inside


def is_python(path: str) -> bool:
    return path.endswith(".py")


def is_binary(content: bytes | None) -> bool:
    return content is not None and b"\0" in content


def split_lines(text: str) -> list[str]:
    """Split text into lines with their ends. Unlike `str.splitlines`, not at a form feed."""
    return io.StringIO(text, newline="\n").readlines()


def margin_of(line: str) -> str:
    """Return the spaces and tabs with which a line starts."""
    return line[: len(line) - len(line.lstrip())]


@dataclass(frozen=True)
class TextFile:
    """A file's lines, with plain `\\n` ends, and the encoding and line end that it had."""

    lines: list[str]
    encoding: str = "utf-8"
    line_end: str = "\n"

    @classmethod
    def decode(cls, content: bytes) -> TextFile:
        """Read bytes as Python would read source. Those that do not decode are kept as they are."""
        try:
            encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        except SyntaxError:
            encoding = "utf-8"
        text = content.decode(encoding, "surrogateescape")
        line_end = "\r\n" if "\r\n" in text else "\n"
        return cls(split_lines(text.replace("\r\n", "\n")), encoding, line_end)

    def encode(self, lines: Sequence[str]) -> bytes:
        """Return the bytes of other lines, in this file's encoding and with its line end."""
        text = "".join(lines).replace("\n", self.line_end)
        try:
            return text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError:
            return text.encode(self.encoding, "backslashreplace")


def text_lines(content: bytes | None) -> list[str]:
    """Return a file's lines, with their ends. A missing file (None) has none."""
    return TextFile.decode(content or b"").lines
