"""Reads the blobs and trees of a repository."""

from __future__ import annotations

import io
import os
import tempfile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pytest_failuremap._files.limits import DOCUMENT_BYTES, MB
from pytest_failuremap._model.errors import HarnessError
from pytest_failuremap._model.text import command

from .commands import BatchProcess, git


class ListedObject(NamedTuple):
    """One entry of a folder in git."""

    mode: bytes
    """What it is, such as `100644` for a plain file."""
    name: str
    """The name that git gives its content: a hash."""


Listing = dict[str, ListedObject]
"""A folder's entries, by their file names."""


class Objects:
    """One repository's objects. Blobs are all read through one process.

    Faults are HarnessErrors, since an OSError would pass for a fault in the base's own file.
    """

    def __init__(self, top: Path) -> None:
        self.top = top
        self._cat_file = BatchProcess(top, "cat-file", "--batch")

    def read(self, name: str) -> bytes:
        with self.open(name) as stream:
            return stream.read()

    def list_tree(self, name: str, *, with_subtrees: bool = False) -> dict[str, Listing]:
        """List a tree, and with `with_subtrees` all below it. Return the listings by tree name."""
        self.require_checkout()
        options = ["-r", "-t"] if with_subtrees else []
        done = git(self.top, "ls-tree", "-z", "--full-tree", *options, name)
        if done.returncode:
            raise self._unreadable(name)
        listings: dict[str, Listing] = {name: {}}
        by_folder = {"": listings[name]}
        for entry in done.stdout.split(b"\0")[:-1]:
            fields, _, raw_path = entry.partition(b"\t")
            mode, kind, raw_name = fields.split()
            listed = ListedObject(mode, raw_name.decode())
            path = os.fsdecode(raw_path)
            folder, _, file_name = path.rpartition("/")
            by_folder[folder][file_name] = listed
            if with_subtrees and kind == b"tree":
                # git lists a folder before what is in it.
                by_folder[path] = listings[listed.name] = {}
        return listings

    def require_checkout(self) -> None:
        """Raise HarnessError if this is a submodule that has not been checked out."""
        if not os.path.exists(self.top / ".git"):
            problem = f"the base has a submodule at {self.top}, which is not checked out"
            raise HarnessError(f"{problem}. Fetch it: git submodule update --init")

    def open(self, name: str) -> BinaryIO:
        """Return a copy of a blob: in memory or, if it is large, in a temporary file."""
        self.require_checkout()
        try:
            return self._request(name)
        except (OSError, IndexError, ValueError):
            raise self._unreadable(name) from None

    def close(self) -> None:
        self._cat_file.close()

    def _unreadable(self, name: str) -> HarnessError:
        fetch = command("git", "-C", str(self.top), "fetch")
        return HarnessError(f"git cannot read {name}. Fetch it: {fetch}")

    def _request(self, name: str) -> BinaryIO:
        """Copy out git's answer: a line `NAME TYPE SIZE`, the content, and a line end."""
        answer = self._cat_file.send(f"{name}\n".encode())
        left = int(answer.readline().split()[2])
        stream = io.BytesIO() if left <= DOCUMENT_BYTES else tempfile.TemporaryFile()  # noqa: SIM115
        while left:
            part = answer.read(min(left, MB))
            if not part:
                break
            left -= stream.write(part)
        if answer.read(1) != b"\n":
            stream.close()
            raise OSError("the object is cut off")
        stream.seek(0)
        return stream
