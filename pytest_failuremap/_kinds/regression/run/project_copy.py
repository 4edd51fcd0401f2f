"""The scratch copy of the project, in which diffs are applied and tests run.

The tests run code that is known to be wrong. So no path in the copy leads to a file of the user's,
unless the operating system refuses to write there.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._isolation.scratch_folder import PREFIX
from pytest_failuremap._kinds.regression.diffs.files import Variant

from .child.write_guard import can_refuse_writes
from .file_copies import bytes_stored, copy_file, delete
from .git_copy import ignored_entries, make_repository
from .outcomes import CannotTell

_CACHES = (".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache")
_NEVER_COPIED = frozenset({".git", "__pycache__", *_CACHES})
_MOST_FILES = 200_000
# What is not the project's own is copied until it adds up to this, which takes about a second.
_SPARE_BYTES = 256 << 20
_SPARE_FILES = 5_000

_Stamp = tuple[int, int, int, int]
_FOLDER: _Stamp = (0, 0, 0, 0)


class _Copied(NamedTuple):
    """One file, folder or link of the copy."""

    source: str
    stamp: _Stamp


class ProjectCopy:
    """A copy of the checkout, with ignored and uncommitted files, that can be put back as it was.

    Python environments are left out, as the tests use them where they are. A bulky folder that
    git ignores is linked if it can be made read-only, until a test tries to write to it.
    """

    def __init__(self, root: Path, folder: Path, announce: Callable[[str], None]) -> None:
        """`announce` is told of a copy that will take long, and how to avoid it."""
        self.root = root
        self.top = repository_top(root)
        self._folder = folder / "files"
        checkout = self._folder / (self.top.name or "checkout")
        self.path = checkout / root.relative_to(self.top)
        """The copy of the rootdir."""
        self.environments: set[str] = set()
        self.links: dict[str, str] = {}
        """By its path in the copy, each of the user's files and folders that is only linked."""
        self.read_only: set[str] = set()
        """All that those links lead to, also by way of other links."""
        self._announce = announce
        self._entries: dict[str, _Copied] = {}
        self._places = {str(self.top): str(checkout)}
        """By its real path, where each folder that a symbolic link may lead into is in the copy."""
        self._is_bulky: dict[str, bool] = {}
        self._bytes_left, self._files_left = _SPARE_BYTES, _SPARE_FILES
        self._ignored: set[str] = set()
        self._applied: dict[str, tuple[bytes, _Stamp]] = {}
        """The files that the last variant wrote."""

        self._folder.mkdir(parents=True)
        repository = folder / "repository"
        has_git = (self.top / ".git").exists() and bool(shutil.which("git"))
        if has_git and make_repository(self.top, repository):
            self._ignored = ignored_entries(self.top)
        self._copy(str(self.top), str(checkout))
        if repository.exists():
            self._copy(str(repository), str(checkout / ".git"))

    def apply(self, variant: Variant) -> None:
        """Make the copy equal to the working tree with these changes, whatever tests left in it."""
        contents = {str(self._target(name)): each for name, each in variant.files.items()}
        # A file that is right already stays, and so keeps its bytecode.
        kept = {}
        for path, (content, stamp) in self._applied.items():
            if contents.get(path) == content and os.path.exists(path) and _stamp(path) == stamp:
                kept[path] = (content, stamp)
        self._applied = kept
        self._restore()
        for path, new_content in contents.items():
            if path not in kept or not os.path.exists(path):
                self._write(Path(path), new_content)
        for name, is_executable in variant.executable.items():
            if (target := self._target(name)).is_file():
                target.chmod(0o755 if is_executable else 0o644)

    def _write(self, target: Path, content: bytes | None) -> None:
        mode = target.stat().st_mode if target.is_file() else None
        delete(str(target))
        if content is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            if mode is not None:
                target.chmod(mode)
            self._applied[str(target)] = (content, _stamp(str(target)))

    def was_written_to(self) -> bool:
        """Whether the tests have changed anything but caches. Ask after a run with no diff."""
        return not all(os.path.basename(path) in _CACHES for path in self._restore())

    def copy_links_to(self, paths: Iterable[str]) -> bool:
        """Put a copy in place of each link that leads to one of these paths. False if none does."""
        wanted: set[str] = set()
        for path in paths:
            wanted.update(link for link in self.links if _is_within(path, link))
        for link in wanted:
            source = self.links.pop(link)
            self._is_bulky[source] = False
            os.unlink(link)
            self._announce(f"Copying {source}, since a test writes to it.")
            self._copy(source, link)
        return bool(wanted)

    def add_files(self, paths: Iterable[str]) -> bool:
        """Copy those of these files that lie near the rootdir, and are missing. False if none."""
        count = len(self._entries)
        for path in paths:
            if not os.path.isfile(path) or not _is_within(path, str(self.top.parent)):
                continue
            if "site-packages" in path or _is_within(path, str(self._folder.parent.parent)):
                continue
            source, target = self.top.parent, self._folder
            for step in Path(path).relative_to(source).parts:
                source, target = source / step, target / step
                if os.path.lexists(target):
                    continue
                if source.is_dir():
                    target.mkdir()
                    self._entries[str(target)] = _Copied("", _FOLDER)
                else:
                    self._copy(os.path.realpath(source), str(target))
        return len(self._entries) > count

    def _target(self, name: str) -> Path:
        """Where to write a file, such that no link leads the write out of the copy."""
        self.copy_links_to([str(self.path / name)])
        target = (self.path / name).resolve()
        if not target.is_relative_to(self.path):
            problem = f"{name} lies outside the project, behind a link"
            raise CannotTell(problem, "Change only the project's own files.")
        return target

    def _restore(self) -> list[str]:
        """Undo every change, and name the files and folders that had one."""
        intact: set[str] = set()
        changed = self._delete_what_changed(str(self._folder), intact)
        for target, entry in list(self._entries.items()):  # a folder comes before what it holds
            if target in intact or os.path.lexists(target):
                continue
            delete(target)  # for its bytecode
            if entry.source:
                self._copy(entry.source, target)
            else:
                os.mkdir(target)
            changed.append(target)
        return changed

    def _delete_what_changed(self, folder: str, intact: set[str]) -> list[str]:
        deleted = []
        with os.scandir(folder) as listing:
            paths = [found.path for found in listing if found.name != "__pycache__"]
        for path in paths:
            if path in self._applied:
                continue
            stamp = _stamp(path)
            if path not in self._entries or stamp != self._entries[path].stamp:
                delete(path)
                deleted.append(path)
                continue
            intact.add(path)
            if stamp == _FOLDER:
                deleted += self._delete_what_changed(path, intact)
        return deleted

    def _copy(self, source: str, target: str) -> None:
        """Copy one file, folder or link, with all that it holds."""
        if len(self._entries) > _MOST_FILES:
            problem = f"the rootdir {self.root} has more than {_MOST_FILES:,} files to copy"
            remedy = "Have git ignore what is not the project's, or move it out of that folder."
            raise CannotTell(problem, remedy)
        try:
            mode = os.lstat(source).st_mode
            if stat.S_ISLNK(mode):
                self._copy_link(source, target)
            elif stat.S_ISDIR(mode) and _is_environment(source) and self._may_leave_out(source):
                self.environments.add(source)
            elif self._is_optional(source) and self._exceeds_budget(source):
                self._stand_in_for(source, target)
            else:
                self._copy_content(source, target)
        except (FileNotFoundError, PermissionError):
            return  # the tests could not read it in the working tree either

    def _copy_content(self, source: str, target: str) -> None:
        if os.path.isdir(source):
            os.mkdir(target)
            self._entries[target] = _Copied(source, _FOLDER)
            for name in os.listdir(source):
                if name not in _NEVER_COPIED and not name.startswith(PREFIX):
                    self._copy(os.path.join(source, name), os.path.join(target, name))
        elif os.path.isfile(source):  # and not a socket or a pipe
            copy_file(source, target)
            self._entries[target] = _Copied(source, _stamp(target))

    def _copy_link(self, link: str, target: str) -> None:
        """Link to the copy of what a link leads to. If that has no copy yet, this is its place."""
        real = os.path.realpath(link)
        for folder, place in self._places.items():
            if _is_within(real, folder) and place != target:
                try:
                    self._link(link, target, place + real[len(folder) :])
                except OSError:  # Windows allows no links by default
                    if not _is_within(link, real):
                        self._copy_content(real, target)
                return
        if not _is_within(str(self.top), real):
            self._places[real] = target
            self._copy(real, target)

    def _link(self, source: str, target: str, destination: str) -> None:
        os.symlink(destination, target, os.path.isdir(source))
        self._entries[target] = _Copied(source, _stamp(target))

    def _may_leave_out(self, source: str) -> bool:
        return not _is_within(str(self.root), source)

    def _is_optional(self, source: str) -> bool:
        """Whether git ignores it, or it lies beside the rootdir or outside the checkout."""
        is_foreign = source in self._ignored or source in self._places
        return (is_foreign or self._is_beside_root(source)) and self._may_leave_out(source)

    def _is_beside_root(self, source: str) -> bool:
        folder = os.path.dirname(source)
        is_above_root = folder != str(self.root) and _is_within(str(self.root), folder)
        return is_above_root and _is_within(folder, str(self.top))

    def _exceeds_budget(self, source: str) -> bool:
        """Whether it is too much to copy. What is not comes off the budget."""
        if source not in self._is_bulky:
            size, count = _measure(source, self._bytes_left, self._files_left)
            is_bulky = size > self._bytes_left or count > self._files_left
            self._is_bulky[source] = is_bulky
            if not is_bulky:
                # Enough always remains for a small file, such as a generated module.
                self._bytes_left = max(self._bytes_left - size, _SPARE_BYTES // 100)
                self._files_left = max(self._files_left - count, _SPARE_FILES // 100)
        return self._is_bulky[source]

    def _stand_in_for(self, source: str, target: str) -> None:
        """Deal with what is too much to copy: leave it out, link it, or copy it after all."""
        if self._is_beside_root(source):
            return  # `add_files` brings what the tests turn out to need
        if can_refuse_writes():
            reached = _reached_through(source)
            if not any(_is_within(target, path) for path in reached):
                self._link(source, target, source)
                self.links[target] = source
                self.read_only.update(reached)
                return
        self._announce(f"Copying {source}, which is large. To save that time, keep it elsewhere.")
        self._is_bulky[source] = False
        self._copy_content(source, target)


def repository_top(root: Path) -> Path:
    """The top of the checkout that holds the rootdir, or else the rootdir."""
    for folder in [root, *root.parents]:
        if (folder / ".git").exists():
            return folder
    return root


def _is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def _is_environment(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, name)) for name in ("pyvenv.cfg", "conda-meta"))


def _measure(path: str, most_bytes: int, most_files: int) -> tuple[int, int]:
    """The bytes and files that a copy would take. Counting stops at either limit."""
    size = count = 0
    waiting = [path]
    while waiting and size <= most_bytes and count <= most_files:
        path = waiting.pop()
        count += 1
        try:
            status = os.lstat(path)
            if not stat.S_ISDIR(status.st_mode):
                size += bytes_stored(status)
            elif not _is_environment(path):
                waiting += [os.path.join(path, name) for name in os.listdir(path)]
        except OSError:
            continue
    return size, count


def _reached_through(source: str) -> list[str]:
    """A file or folder, and each one outside it that its links lead to, however indirectly."""
    reached = [source]
    waiting = [source]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as listing:
            for entry in listing:
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                elif entry.is_symlink():
                    real = os.path.realpath(entry.path)
                    is_known = any(_is_within(real, path) for path in reached)
                    if not is_known and not real.startswith("/dev/"):
                        reached.append(real)
                        waiting.append(real)
    return reached


def _stamp(path: str) -> _Stamp:
    """Differs once a file has been written, replaced or given another mode."""
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
