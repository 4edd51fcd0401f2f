"""Turns a stored blob into the file that a checkout of the base would have written."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from pytest_failuremap._isolation.scratch_folder import ScratchFolder
from pytest_failuremap._model.errors import HarnessError

from .commands import BatchProcess, ask, git

ATTRIBUTES_FILE = ".gitattributes"

# Those that change more than line ends.
_ATTRIBUTES = ("filter", "working-tree-encoding", "ident")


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
        if self._has_command(driver := attributes.get("filter", "")):
            # Otherwise git passes the blob on as it is when the command fails.
            words = ["-c", f"filter.{driver}.required=true", *words]
        if attributes == self._present_attributes_of(path):
            # The filter's command may be a script in the working tree.
            done = git(self._top, *words)
        else:
            done = git(self._folder, *words, variables=self._variables)
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise HarnessError(f"git's filters failed on the base's {path}: {said}")
        return done.stdout

    def missing_filter(self, file: Path) -> str:
        """Name the filter that `file` is stored through, if this clone has no command for it."""
        driver = self._attributes_of(file.relative_to(self._top).as_posix()).get("filter", "")
        return "" if self._has_command(driver) else driver

    def _attributes_of(self, path: str) -> Mapping[str, str]:
        try:
            answer = self._check_attr.send(os.fsencode(path) + b"\0")
            return _parse_attributes([_read_field(answer) for _ in range(3 * len(_ATTRIBUTES))])
        except OSError:
            raise HarnessError(f"git cannot give the base's attributes of {path}") from None

    def _present_attributes_of(self, path: str) -> Mapping[str, str]:
        # Without the index, on which `check-attr` would fall back and `cat-file` would not.
        variables = {"GIT_INDEX_FILE": self._variables["GIT_INDEX_FILE"]}
        answer = git(self._top, "check-attr", "-z", *_ATTRIBUTES, "--", path, variables=variables)
        return _parse_attributes(answer.stdout.split(b"\0")[:-1])

    def _has_command(self, driver: str) -> bool:
        keys = (f"filter.{driver}.smudge", f"filter.{driver}.process")
        return bool(driver) and any(ask(self._top, "config", "--get", key) for key in keys)


def _parse_attributes(fields: list[bytes]) -> dict[str, str]:
    """Keep the attributes that are set. git gives a path, a name and a value for each."""
    attributes = {}
    for name, value in zip(fields[1::3], fields[2::3], strict=True):
        if value not in (b"unspecified", b"unset"):
            attributes[name.decode()] = os.fsdecode(value)
    return attributes


def _read_field(stream: IO[bytes]) -> bytes:
    field = b""
    while (byte := stream.read(1)) != b"\0":
        if not byte:
            raise OSError("the answer is cut off")
        field += byte
    return field
