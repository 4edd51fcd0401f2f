"""Turns a stored blob into the file that a checkout would have written, as Git LFS's filter does.

The *base* is the commit that is being read: see `tree.py`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from pytest_failuremap._isolation.scratch_folder import ScratchFolder
from pytest_failuremap._model.errors import HarnessError

from .commands import BatchProcess, ask, git

ATTRIBUTES_FILE = ".gitattributes"

# The attributes that change more than a file's line ends.
_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")
_FIELDS_PER_ATTRIBUTE = 3  # `git check-attr` gives a path, a name and a value


class Filters:
    """Applies git's filters to one repository's blobs, as the base's attributes ask.

    git reads attributes from a working tree, and the real one may no longer have the base's. So
    they are copied to a temporary folder, which git is given as its working tree.
    """

    def __init__(self, top: Path) -> None:
        self._top = top
        self._scratch = ScratchFolder()
        self._folder = self._scratch.path
        self._variables = {
            "GIT_DIR": ask(top, "rev-parse", "--absolute-git-dir"),
            "GIT_WORK_TREE": str(self._folder),
            "GIT_INDEX_FILE": str(self._folder / "no-index"),
            "GIT_FLUSH": "1",
        }
        self._check_attr = BatchProcess(
            self._folder, "check-attr", "--stdin", "-z", *_ATTRIBUTES, variables=self._variables
        )

    def close(self) -> None:
        self._check_attr.close()
        self._scratch.close()

    def add_attributes(self, folder: Path, content: bytes) -> None:
        """Take the base's attributes file in `folder`, before any file below it is asked for."""
        copy = self._folder / folder.relative_to(self._top) / ATTRIBUTES_FILE
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)

    def apply(self, file: Path, blob: str) -> bytes | None:
        """Return the content of `file` after its filters, or None if it has none."""
        path = file.relative_to(self._top).as_posix()
        attributes = self._attributes_of(path)
        if not attributes:
            return None
        words = ["cat-file", "--filters", f"--path={path}", blob]
        driver = attributes.get("filter", "")
        if self._has_command(driver):
            # Otherwise git passes the blob on as it is when the command fails.
            words = ["-c", f"filter.{driver}.required=true", *words]
        if attributes == self._present_attributes_of(path):
            # Use the real working tree if possible: the filter's command may be a script there.
            done = git(self._top, *words)
        else:
            done = git(self._folder, *words, variables=self._variables)
        if done.returncode:
            first_line = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise HarnessError(f"git's filters failed on the base's {path}: {first_line}")
        return done.stdout

    def missing_filter(self, file: Path) -> str:
        """Name the filter that `file` needs and this clone has no command for. Otherwise empty."""
        path = file.relative_to(self._top).as_posix()
        driver = self._attributes_of(path).get("filter", "")
        return "" if self._has_command(driver) else driver

    def _attributes_of(self, path: str) -> Mapping[str, str]:
        """Return the attributes that the base sets for a path."""
        try:
            answer = self._check_attr.send(os.fsencode(path) + b"\0")
            fields = [_read_field(answer) for _ in range(_FIELDS_PER_ATTRIBUTE * len(_ATTRIBUTES))]
            return _parse_attributes(fields)
        except OSError:
            raise HarnessError(f"git cannot give the base's attributes of {path}") from None

    def _present_attributes_of(self, path: str) -> Mapping[str, str]:
        """Return the attributes that the working tree sets for a path."""
        # Without the index, on which `check-attr` would fall back and `cat-file` would not.
        variables = {"GIT_INDEX_FILE": self._variables["GIT_INDEX_FILE"]}
        answer = git(self._top, "check-attr", "-z", *_ATTRIBUTES, "--", path, variables=variables)
        return _parse_attributes(answer.stdout.split(b"\0")[:-1])

    def _has_command(self, driver: str) -> bool:
        """Whether this clone's configuration says how to run the filter with this name."""
        keys = (f"filter.{driver}.smudge", f"filter.{driver}.process")
        return bool(driver) and any(ask(self._top, "config", "--get", key) for key in keys)


def _parse_attributes(fields: list[bytes]) -> dict[str, str]:
    """Return the value of each attribute that is set, from the fields of `git check-attr`."""
    attributes = {}
    for name, value in zip(fields[1::3], fields[2::3], strict=True):
        if value not in (b"unspecified", b"unset"):
            attributes[name.decode()] = os.fsdecode(value)
    return attributes


def _read_field(stream: IO[bytes]) -> bytes:
    """Read up to the next zero byte."""
    field = b""
    while True:
        byte = stream.read(1)
        if byte == b"\0":
            return field
        if not byte:
            raise OSError("the answer is cut off")
        field += byte
