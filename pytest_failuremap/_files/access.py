"""Reads files however they were saved, and writes them without ever losing one."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from pytest_failuremap._model.errors import InputError


class Tree(Protocol):
    """A project's files at one revision: on disk (`Disk`), or in a commit (`GitTree`).

    Either is read by the paths that the files have on disk.
    """

    def open(self, path: Path) -> BinaryIO: ...
    def is_file(self, path: Path) -> bool: ...
    def is_dir(self, path: Path) -> bool: ...
    def names(self, folder: Path) -> list[str]: ...
    def leads_elsewhere(self, path: Path) -> bool: ...


class Disk:
    """The files as they are now."""

    def open(self, path: Path) -> BinaryIO:
        return open(path, "rb")

    def is_file(self, path: Path) -> bool:
        return os.path.isfile(path)

    def is_dir(self, path: Path) -> bool:
        return os.path.isdir(path)

    def names(self, folder: Path) -> list[str]:
        """List what is in a folder. One that does not exist is empty."""
        return sorted(os.listdir(folder)) if self.is_dir(folder) else []

    def leads_elsewhere(self, path: Path) -> bool:
        """Whether it is a symbolic link."""
        return os.path.islink(path)


def absolute(path: str | Path) -> Path:
    """Make a path absolute and remove `..`. Symbolic links are kept, as pytest keeps them."""
    return Path(os.path.abspath(path))


def relative(path: Path, start: Path) -> str:
    """Spell a path from `start`, with forward slashes."""
    try:
        return os.path.relpath(path, start).replace(os.sep, "/")
    except ValueError:  # another drive
        return path.as_posix()


def decode(content: bytes, place: str) -> str:
    """Decode UTF-8, UTF-16 or UTF-32 into text with `\\n` line ends. Errors name `place`."""
    encoding = json.detect_encoding(content)  # by the first bytes, so it serves any text
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise not_text(place, line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def not_text(place: str, line: int) -> InputError:
    """Make the error for a file that cannot be decoded."""
    problem = "this is not UTF-8 or UTF-16 text"
    return InputError(problem, "Save the file as UTF-8.", place=f"{place}:{line}", line=line)


def unreadable(place: str, error: OSError) -> InputError:
    """Make the error for a file that cannot be opened or read."""
    problem = f"cannot be read: {error.strerror or error}"
    return InputError(problem, "Check the path and its permissions.", place=place)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole at `path` or not at all. Missing folders are made."""
    target = Path(os.path.realpath(path))  # so that a link stays a link
    draft = target.with_name(f".{target.name[:64]}.{os.urandom(4).hex()}.tmp")
    try:
        if target.exists() and not target.is_file():
            raise OSError("it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(draft, "xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        problem = f"cannot be written: {error.strerror or error}"
        remedy = "Check the path and its permissions."
        raise InputError(problem, remedy, place=relative(path, Path.cwd())) from None


def write_text(path: Path, text: str) -> None:
    """Replace a file with this text as UTF-8, whole or not at all."""
    with replacing(path) as stream:
        stream.write(text.encode("utf-8", "backslashreplace"))
