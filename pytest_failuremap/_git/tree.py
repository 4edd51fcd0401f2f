"""Reads the project's files as they are in one commit, the base, such as the gate's merge base."""

from __future__ import annotations

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pytest_failuremap._files.access import absolute
from pytest_failuremap._files.limits import MB
from pytest_failuremap._model.errors import HarnessError

from .commands import ask, git
from .filters import ATTRIBUTES_FILE, Filters
from .merge_base import Base
from .objects import Listing, Objects
from .partial import fetch_blobs, left_out_files

# The modes by which git tells what an entry is.
_FOLDER = b"040000"
_LINK = b"120000"
_SUBMODULE = b"160000"

_MOST_LINKS = 40
"""How many symbolic links a path may lead through, so that a circle of them ends."""
_LFS_POINTER = b"version https://git-lfs."


class _TreeEntry(NamedTuple):
    """A file or folder of the base."""

    real: Path
    """Its path, with the base's symbolic links followed."""
    is_dir: bool
    objects: Objects | None = None
    """None outside the repository, where no commit changes anything and the disk is read."""
    name: str = ""
    """git's name for its blob or tree, such as a hash. Not its file name."""


class GitTree:
    """Reads the base's files by their paths on disk, through symbolic links and submodules.

    Folders are listed on first need, so the size of the repository does not matter.
    """

    def __init__(self, base: Base) -> None:
        self._base = base
        self._objects: list[Objects] = []
        self._filters: dict[Path, Filters] = {}
        """By the top folder of a repository, of which each submodule is one."""
        self._attribute_folders: set[Path] = set()
        """The folders whose `.gitattributes` the filters have been given."""
        self._entries: dict[Path, _TreeEntry | None] = {}
        self._listings: dict[str, Listing] = {}
        """By the name of a tree."""
        self._listed_whole: set[str] = set()
        """The trees below which everything has been listed."""
        self._unchanged: dict[Path, bool] = {}
        self._hash = "sha1" if len(base.commit) == 40 else "sha256"

    def close(self) -> None:
        while self._objects:
            self._objects.pop().close()
        while self._filters:
            _, filters = self._filters.popitem()
            filters.close()

    def is_file(self, path: Path) -> bool:
        entry = self._find(path)
        return entry is not None and not entry.is_dir

    def is_dir(self, path: Path) -> bool:
        entry = self._find(path)
        return entry is not None and entry.is_dir

    def open(self, path: Path) -> BinaryIO:
        """Open a file as a checkout of the base would have it, but for its line ends."""
        entry = self._find(path)
        if entry is None or entry.is_dir:
            raise FileNotFoundError(path)
        if entry.objects is None:
            return open(entry.real, "rb")
        filtered = self._filters_for(entry.objects, entry.real).apply(entry.real, entry.name)
        stream = entry.objects.open(entry.name) if filtered is None else io.BytesIO(filtered)
        if stream.read(len(_LFS_POINTER)) == _LFS_POINTER:
            stream.close()
            name = entry.real.relative_to(entry.objects.top).as_posix()
            raise HarnessError(f"the base's {name} is in Git LFS. Fetch it: git lfs fetch --all")
        stream.seek(0)
        return stream

    def missing_filter(self, path: Path) -> str:
        """Name the filter that a file of the base needs, if this clone cannot run it."""
        entry = self._find(path)
        if entry is None or entry.objects is None:
            return ""
        return self._filters_for(entry.objects, entry.real).missing_filter(entry.real)

    def prefetch(self, paths: Iterable[Path]) -> None:
        """Have a partial clone fetch these files together, since they are about to be opened."""
        entries = [self._find(path) for path in paths]
        blobs = {entry.name for entry in entries if entry}
        fetch_blobs(self._base.top, self._base.commit, blobs)

    def names(self, folder: Path) -> list[str]:
        """List what is in a folder. One that does not exist is empty."""
        entry = self._find(folder)
        if entry is None or not entry.is_dir:
            return []
        if entry.objects is None:
            return sorted(os.listdir(entry.real))
        return sorted(self._listing(entry.objects, entry.name))

    def leads_elsewhere(self, path: Path) -> bool:
        """Whether it is a symbolic link or a submodule."""
        parent = self._find(path.parent)
        if parent is None or parent.objects is None:
            return False
        listed = self._listing(parent.objects, parent.name).get(path.name)
        return listed is not None and listed.mode in (_LINK, _SUBMODULE)

    def walk(self, folder: Path, skips: Callable[[Path], bool]) -> Iterator[Path]:
        """Yield the files under a folder, following symbolic links, but never in circles."""
        # Each path waits with the real folders through which it was reached.
        waiting: list[tuple[Path, tuple[Path, ...]]] = [(folder, ())]
        while waiting:
            path, above = waiting.pop()
            entry = self._find(path)
            if entry and not entry.is_dir:
                yield path
            elif entry and entry.real not in above:
                self._list_whole(entry)
                for name in reversed(self.names(path)):
                    if not skips(path / name):
                        waiting.append((path / name, (*above, entry.real)))

    def is_unchanged(self, path: Path) -> bool:
        """Whether the file on disk has exactly the bytes that the base stores.

        git's index can be told to overlook a file, so the content decides.
        """
        if path not in self._unchanged:
            entry = self._find(path)
            if entry and entry.objects is None:
                # Outside the repository, only a link that now leads elsewhere can change it.
                self._unchanged[path] = entry.real == Path(os.path.realpath(path))
            else:
                self._unchanged[path] = entry is not None and entry.name == self._blob_name(path)
        return self._unchanged[path]

    def would_be_stored_unchanged(self, path: Path) -> bool:
        """Whether committing the file on disk would store what the base does.

        This applies git's filters and line-end rules, and so is far slower than `is_unchanged`.
        """
        entry = self._find(path)
        if entry is None or entry.objects is None or self.is_unchanged(path):
            return self.is_unchanged(path)
        return ask(entry.objects.top, "hash-object", "--", os.path.realpath(path)) == entry.name

    def edited_files(self) -> list[Path]:
        """List the base's files that git sees to have changed or gone in the working tree."""
        options = ("-z", "--name-only", "--no-renames", "--diff-filter=DM")
        listed = git(self._base.top, "diff-index", *options, self._base.commit).stdout
        return [self._base.top / os.fsdecode(name) for name in listed.split(b"\0") if name]

    def is_left_out(self, path: Path) -> bool:
        """Whether the file is still tracked, but a sparse checkout did not write it."""
        return not os.path.lexists(path) and Path(os.path.realpath(path)) in self._left_out

    @cached_property
    def _left_out(self) -> dict[Path, str]:
        return left_out_files(self._base.top)

    def _filters_for(self, objects: Objects, file: Path) -> Filters:
        """Return the filters of a file's repository, with the attributes that apply to the file."""
        if objects.top not in self._filters:
            objects.require_checkout()
            self._filters[objects.top] = Filters(objects.top)
        filters = self._filters[objects.top]
        for folder in file.parents:
            if folder.is_relative_to(objects.top) and folder not in self._attribute_folders:
                self._attribute_folders.add(folder)
                attributes = self._find(folder / ATTRIBUTES_FILE)
                if attributes and attributes.objects and not attributes.is_dir:
                    filters.add_attributes(folder, attributes.objects.read(attributes.name))
        return filters

    def _blob_name(self, path: Path) -> str | None:
        """Return the hash that git would give a file on disk. None if there is no such file."""
        if not os.path.isfile(path):
            return self._left_out.get(Path(os.path.realpath(path)))
        try:
            with open(path, "rb") as stream:
                header = b"blob %d\0" % os.fstat(stream.fileno()).st_size
                digest = hashlib.new(self._hash, header, usedforsecurity=False)
                part = stream.read(MB)
                while part:
                    digest.update(part)
                    part = stream.read(MB)
        except OSError:
            return None
        return digest.hexdigest()

    def _find(self, path: Path, links: int = 0) -> _TreeEntry | None:
        """Find what a path led to at the base. `links` counts those followed so far."""
        if path not in self._entries:
            if links > _MOST_LINKS:
                return None
            self._entries[path] = self._look_up(path, links)
        return self._entries[path]

    def _look_up(self, path: Path, links: int) -> _TreeEntry | None:
        """Find a path's parent, and then its last name there. None if the base has no such path."""
        if not path.name:  # the root of the file system
            return self._on_disk(path, links)
        parent = self._find(path.parent, links)
        if parent is None or not parent.is_dir:
            return None
        if path.name == "..":
            return self._find(parent.real.parent, links)
        if parent.objects is None:
            return self._on_disk(parent.real / path.name, links)
        listed = self._listing(parent.objects, parent.name).get(path.name)
        if listed is None:
            return None
        mode, name = listed
        real = parent.real / path.name
        if mode == _LINK:
            target = os.fsdecode(parent.objects.read(name))
            return self._find(parent.real / target, links + 1)
        if mode == _SUBMODULE:
            return self._repository(real, name)
        return _TreeEntry(real, is_dir=mode == _FOLDER, objects=parent.objects, name=name)

    def _on_disk(self, path: Path, links: int) -> _TreeEntry | None:
        """Look on disk for a path outside the repository. At its top, switch to the commit."""
        if os.path.islink(path):
            return self._find(absolute(path.parent / os.readlink(path)), links + 1)
        if not os.path.isdir(path):
            return _TreeEntry(path, is_dir=False) if os.path.isfile(path) else None
        if os.path.samefile(path, self._base.top):
            return self._repository(path, self._base.commit)
        return _TreeEntry(path, is_dir=True)

    def _repository(self, top: Path, commit: str) -> _TreeEntry:
        """Open the repository or a submodule, and return its top folder as a commit has it."""
        objects = Objects(top)
        self._objects.append(objects)
        return _TreeEntry(top, is_dir=True, objects=objects, name=f"{commit}^{{tree}}")

    def _listing(self, objects: Objects, name: str) -> Listing:
        if name not in self._listings:
            self._listings.update(objects.list_tree(name))
        return self._listings[name]

    def _list_whole(self, folder: _TreeEntry) -> None:
        """List all that is below a folder with one command, and not one for each folder."""
        if folder.objects and folder.name not in self._listed_whole:
            listings = folder.objects.list_tree(folder.name, with_subtrees=True)
            self._listings.update(listings)
            self._listed_whole.update(listings)
