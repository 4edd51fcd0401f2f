"""The scratch copy of the project, in which diffs are applied and tests run.

The tests run code that is known to be wrong. So no path in the copy leads to a file of the user's,
unless the operating system refuses to write there.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._isolation.scratch_folder import PREFIX
from pytest_failuremap._kinds.regression.diffs.files import Variant

from .child.write_guard import can_refuse_writes
from .file_copies import copy_file, delete
from .folders import Bulk, is_environment, is_within, measure, reached_through, repository_top
from .git_copy import ignored_entries, make_repository
from .outcomes import CannotTell

_CACHES = (".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache")
_NEVER_COPIED = frozenset({".git", "__pycache__", *_CACHES})
_MOST_FILES = 200_000
# *Optional* files are those that git ignores, or that lie beside the rootdir or outside the
# checkout. They are copied until they add up to this, which takes about a second.
_SPARE_BYTES = 256 << 20
_SPARE_FILES = 5_000

_Stamp = tuple[int, int, int, int]
"""A file's inode, size and two times. A plain tuple, as one is made for each file in each run."""
_FOLDER: _Stamp = (0, 0, 0, 0)
"""The stamp of every folder."""


class _Copied(NamedTuple):
    """One file, folder or link of the copy."""

    source: str
    """What it is a copy of. Empty for a folder that only leads to files from `add_files`."""
    stamp: _Stamp


class _Written(NamedTuple):
    """A file of the copy that has a variant's content, and not the working tree's."""

    content: bytes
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
        """The Python environments that were left out."""
        self.links: dict[str, str] = {}
        """By its path in the copy, each of the user's files and folders that is only linked."""
        self.read_only: set[str] = set()
        """All that those links lead to, also by way of other links."""
        self._announce = announce
        self._entries: dict[str, _Copied] = {}
        """All that the copy should hold, by its path there."""
        self._places = {str(self.top): str(checkout)}
        """By its real path, where each folder that a symbolic link may lead into is in the copy."""
        self._is_bulky: dict[str, bool] = {}
        """For each optional file or folder that was measured, whether it is too much to copy."""
        self._budget = Bulk(_SPARE_BYTES, _SPARE_FILES)
        """How much more may be copied of what is optional."""
        self._ignored: set[str] = set()
        self._applied: dict[str, _Written] = {}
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
        contents = {str(self._target(name)): content for name, content in variant.files.items()}
        # A file that is right already stays, and so keeps its bytecode.
        kept = {}
        for path, written in self._applied.items():
            is_wanted = contents.get(path) == written.content
            if is_wanted and os.path.exists(path) and _stamp(path) == written.stamp:
                kept[path] = written
        self._applied = kept
        self._restore()
        for path, content in contents.items():
            if path not in kept or not os.path.exists(path):
                self._write(Path(path), content)
        for name, is_executable in variant.executable.items():
            target = self._target(name)
            if target.is_file():
                target.chmod(0o755 if is_executable else 0o644)

    def _write(self, target: Path, content: bytes | None) -> None:
        """Replace a file of the copy and keep its mode, or delete it if `content` is None."""
        mode = target.stat().st_mode if target.is_file() else None
        delete(str(target))
        if content is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
            if mode is not None:
                target.chmod(mode)
            self._applied[str(target)] = _Written(content, _stamp(str(target)))

    def was_written_to(self) -> bool:
        """Restore the copy, and say whether the tests had changed anything but caches.

        Ask only after a run with no diff.
        """
        changed = self._restore()
        return any(os.path.basename(path) not in _CACHES for path in changed)

    def copy_links_to(self, paths: Iterable[str]) -> bool:
        """Put a copy in place of each link that leads to one of these paths. False if none does."""
        wanted: set[str] = set()
        for path in paths:
            wanted.update(link for link in self.links if is_within(path, link))
        for link in wanted:
            source = self.links.pop(link)
            self._is_bulky[source] = False
            os.unlink(link)
            self._announce(f"Copying {source}, since a test writes to it.")
            self._copy(source, link)
        return bool(wanted)

    def add_files(self, paths: Iterable[str]) -> bool:
        """Copy those of these files that lie beside the checkout or in it, if the copy lacks them.

        Return whether any was added.
        """
        count_before = len(self._entries)
        scratch_folder = str(self._folder.parent.parent)
        for path in paths:
            if not os.path.isfile(path) or not is_within(path, str(self.top.parent)):
                continue
            if "site-packages" in path or is_within(path, scratch_folder):
                continue
            self._add_file(Path(path))
        return len(self._entries) > count_before

    def _add_file(self, path: Path) -> None:
        """Copy one file, and make the folders on the way to it, with nothing else in them."""
        source = self.top.parent
        target = self._folder
        for step in path.relative_to(source).parts:
            source /= step
            target /= step
            if os.path.lexists(target):
                continue
            if source.is_dir():
                target.mkdir()
                self._entries[str(target)] = _Copied("", _FOLDER)
            else:
                self._copy(os.path.realpath(source), str(target))

    def _target(self, name: str) -> Path:
        """Return where in the copy to write a file, such that no link leads the write out of it."""
        self.copy_links_to([str(self.path / name)])
        target = (self.path / name).resolve()
        if not target.is_relative_to(self.path):
            problem = f"{name} lies outside the project, behind a link"
            raise CannotTell(problem, "Change only the project's own files.")
        return target

    def _restore(self) -> list[str]:
        """Undo every change but for those in `_applied`, and list the paths that had one."""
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
        """Delete and list all that is new or changed under a folder. Add the rest to `intact`."""
        deleted = []
        with os.scandir(folder) as listing:
            paths = [entry.path for entry in listing if entry.name != "__pycache__"]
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
        """Bring one file, folder or link into the copy, or leave it out if it need not be there."""
        if len(self._entries) > _MOST_FILES:
            problem = f"the rootdir {self.root} has more than {_MOST_FILES:,} files to copy"
            remedy = "Have git ignore what is not the project's, or move it out of that folder."
            raise CannotTell(problem, remedy)
        try:
            mode = os.lstat(source).st_mode
            if stat.S_ISLNK(mode):
                self._copy_link(source, target)
            elif stat.S_ISDIR(mode) and is_environment(source) and self._may_leave_out(source):
                self.environments.add(source)
            elif self._is_optional(source) and self._exceeds_budget(source):
                self._take_bulky(source, target)
            else:
                self._copy_content(source, target)
        except (FileNotFoundError, PermissionError):
            return  # the tests could not read it in the working tree either

    def _copy_content(self, source: str, target: str) -> None:
        """Copy a file, or make a folder and `_copy` what it holds."""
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
        """Reproduce a symbolic link at `target`, so that it leads to the copy of its destination.

        If the destination has no copy yet, it is copied to `target` in place of the link. A link to
        a folder above the checkout is left out.
        """
        real = os.path.realpath(link)
        for folder, place in self._places.items():
            if is_within(real, folder) and place != target:
                try:
                    self._link(link, target, place + real[len(folder) :])
                except OSError:  # Windows allows no links by default
                    if not is_within(link, real):
                        self._copy_content(real, target)
                return
        if not is_within(str(self.top), real):
            self._places[real] = target
            self._copy(real, target)

    def _link(self, source: str, target: str, destination: str) -> None:
        """Make a link at `target` to `destination`, which stands for the user's `source`."""
        os.symlink(destination, target, os.path.isdir(source))
        self._entries[target] = _Copied(source, _stamp(target))

    def _may_leave_out(self, source: str) -> bool:
        """Whether the copy can do without it: it is neither the rootdir nor a folder above that."""
        return not is_within(str(self.root), source)

    def _is_optional(self, source: str) -> bool:
        """Whether git ignores it, or it lies beside the rootdir or outside the checkout."""
        is_foreign = source in self._ignored or source in self._places
        return (is_foreign or self._is_beside_root(source)) and self._may_leave_out(source)

    def _is_beside_root(self, source: str) -> bool:
        """Whether it lies directly in a folder of the checkout that is above the rootdir.

        In a monorepo whose rootdir is `apps/shop`, `apps/blog` and `docs` do.
        """
        folder = os.path.dirname(source)
        is_above_root = folder != str(self.root) and is_within(str(self.root), folder)
        return is_above_root and is_within(folder, str(self.top))

    def _exceeds_budget(self, source: str) -> bool:
        """Whether it is too much to copy. If it is not, its size comes off the budget."""
        if source not in self._is_bulky:
            bulk = measure(source, self._budget)
            self._is_bulky[source] = bulk.exceeds(self._budget)
            if not self._is_bulky[source]:
                # Enough always remains for a small file, such as a generated module.
                size_left = max(self._budget.size - bulk.size, _SPARE_BYTES // 100)
                files_left = max(self._budget.files - bulk.files, _SPARE_FILES // 100)
                self._budget = Bulk(size_left, files_left)
        return self._is_bulky[source]

    def _take_bulky(self, source: str, target: str) -> None:
        """Deal with what is too much to copy: leave it out, link it, or copy it after all."""
        if self._is_beside_root(source):
            return  # `add_files` brings what the tests turn out to need
        if can_refuse_writes():
            reached = reached_through(source)
            would_protect_the_copy = any(is_within(target, path) for path in reached)
            if not would_protect_the_copy:
                self._link(source, target, source)
                self.links[target] = source
                self.read_only.update(reached)
                return
        self._announce(f"Copying {source}, which is large. To save that time, keep it elsewhere.")
        self._is_bulky[source] = False
        self._copy_content(source, target)


def _stamp(path: str) -> _Stamp:
    """Return a value that differs once a file has been written, replaced or given another mode."""
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
