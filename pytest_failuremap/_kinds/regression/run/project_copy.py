"""The scratch copy of the project, in which diffs are applied and tests run."""

from __future__ import annotations

import glob
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from ...._isolation.child.scratch import remove
from ...._isolation.scratch_folder import PREFIX
from .outcomes import CannotTell, Files

_CACHES = (".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache")
# With `.git` in the copy, a test that runs git could change the index.
_LEFT_OUT = frozenset({".git", "__pycache__", *_CACHES})
_LINKED_FOLDERS = frozenset({"node_modules", ".tox", ".nox"})
_LINKED_BYTES = 32 << 20
_MOST_FILES = 200_000

_Stamp = tuple[int, int, int, int]
_FOLDER: _Stamp = (0, 0, 0, 0)


class ProjectCopy:
    """A copy of the rootdir, with ignored and uncommitted files, that can be put back as it was.

    Environments and very large files are linked rather than copied. So are the rootdir's
    neighbours, for tests that reach them through `..`.
    """

    def __init__(self, root: Path, folder: Path) -> None:
        self.root = root
        self.path = _link_neighbours(root, folder)
        self._stamps: dict[str, _Stamp] = {}
        self._copy("")

    def apply(self, files: Files) -> None:
        """Make the copy equal to the working tree with these changes, whatever tests left in it."""
        self._restore()
        for name, content in files.items():
            target = self._target(name)
            mode = target.stat().st_mode if target.is_file() else None
            _delete(str(target))
            if content is not None:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
                if mode is not None:
                    target.chmod(mode)

    def was_written_to(self) -> bool:
        """Whether the tests have changed anything but caches. Ask after a run with no diff."""
        return not all(name.startswith(_CACHES) for name in self._restore())

    def _target(self, name: str) -> Path:
        """Where to write a file, such that no link leads the write out of the copy."""
        path = self.path / name
        for candidate in (path.resolve(), path.parent.resolve() / path.name):
            if candidate.is_relative_to(self.path):
                return candidate
        problem = f"{name} lies outside the project, in an environment or behind a link"
        raise CannotTell(problem, "Change only the project's own files.")

    def _restore(self) -> list[str]:
        """Undo every change, and name the files and folders that had one."""
        intact: set[str] = set()
        changed = self._delete_what_changed("", intact)
        for name in list(self._stamps):  # a folder comes before what it holds
            if name not in intact and not os.path.lexists(self.path / name):
                _delete(str(self.path / name))  # for its bytecode
                self._copy(name)
                changed.append(name)
        return changed

    def _delete_what_changed(self, folder: str, intact: set[str]) -> list[str]:
        deleted = []
        with os.scandir(os.path.join(self.path, folder)) as listing:
            entries = [entry for entry in listing if entry.name != "__pycache__"]
        for entry in entries:
            name = os.path.join(folder, entry.name)
            stamp = _stamp(entry.path)
            if stamp != self._stamps.get(name):
                _delete(entry.path)
                deleted.append(name)
                continue
            intact.add(name)
            if stamp == _FOLDER:
                deleted += self._delete_what_changed(name, intact)
        return deleted

    def _copy(self, name: str) -> None:
        """Copy one entry of the working tree, with all that it holds."""
        if len(self._stamps) > _MOST_FILES:
            problem = f"the rootdir {self.root} has more than {_MOST_FILES:,} files to copy"
            raise CannotTell(problem, "Put a pytest configuration file in the project's folder.")
        source, target = self.root / name, self.path / name
        try:
            if source.is_symlink():
                target.symlink_to(self._link_target(source), source.is_dir())
            elif name and _is_only_linked(source):
                target.symlink_to(source, source.is_dir())
            elif source.is_dir():
                self._copy_folder(name)
                return
            elif source.is_file():
                shutil.copy2(source, target)
            else:
                return  # a socket or a pipe
        except (FileNotFoundError, PermissionError):
            return  # the tests could not read it in the working tree either
        self._stamps[name] = _stamp(str(target))

    def _copy_folder(self, name: str) -> None:
        (self.path / name).mkdir(exist_ok=True)
        self._stamps[name] = _FOLDER
        for entry in os.listdir(self.root / name):
            if entry not in _LEFT_OUT and not entry.startswith(PREFIX):
                self._copy(os.path.join(name, entry))

    def _link_target(self, link: Path) -> Path:
        real = Path(os.path.realpath(link))
        return self.path / real.relative_to(self.root) if real.is_relative_to(self.root) else real


def repository_top(root: Path) -> Path:
    """The top of the checkout that holds the rootdir, or else the rootdir."""
    return next((folder for folder in [root, *root.parents] if (folder / ".git").exists()), root)


def _link_neighbours(root: Path, folder: Path) -> Path:
    """Mirror the folders from just above the checkout down to the rootdir. Return its place."""
    source = repository_top(root).parent
    folder.mkdir()
    for step in root.relative_to(source).parts:
        with suppress(OSError):  # the folder cannot be listed, or Windows allows no links
            for entry in os.listdir(source):
                if entry not in (step, ".git") and not entry.startswith(PREFIX):
                    os.symlink(source / entry, folder / entry)
        source, folder = source / step, folder / step
        folder.mkdir()
    return folder


def _is_only_linked(path: Path) -> bool:
    if not path.is_dir():
        return path.stat().st_size > _LINKED_BYTES
    is_environment = (path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()
    return is_environment or path.name in _LINKED_FOLDERS


def _stamp(path: str) -> _Stamp:
    """Differs once a file has been written, replaced or given another mode."""
    status = os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return _FOLDER
    return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _delete(path: str) -> None:
    """Delete a file with its bytecode, which Python would trust if size and second were equal."""
    if os.path.isdir(path) and not os.path.islink(path):
        remove(path)
        return
    folder, name = os.path.split(path)
    doomed = [path]
    if name.endswith(".py"):
        stem = os.path.join(folder, "__pycache__", name.removesuffix(".py"))
        doomed += glob.glob(f"{glob.escape(stem)}.*.pyc")
    for file in doomed:
        with suppress(FileNotFoundError):
            os.unlink(file)
