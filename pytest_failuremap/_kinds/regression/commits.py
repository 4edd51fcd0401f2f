"""Reads a project's files and changes from git. Nothing here writes, not even to the index."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from pytest_failuremap._files.access import Disk, relative
from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._git.commands import ask, git
from pytest_failuremap._git.merge_base import Base
from pytest_failuremap._git.tree import GitTree
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._model.errors import HarnessError, InputError

FETCH_HISTORY = "Fetch the history: git fetch --unshallow"

# The modes by which git tells what a path is. These two are a symbolic link and a submodule.
_LINK_MODES = (b"120000", b"160000")
_PLAIN = b"100644"
_EXECUTABLE = b"100755"
_ABSENT = b"000000"


class CommitFiles(RootedTree):
    """A project's files in one commit. Each is asked of git only once. Close it after use."""

    _tree: GitTree

    def __init__(self, top: Path, commit: str, root: Path) -> None:
        super().__init__(GitTree(Base(commit, commit, top)), root)
        self._contents: dict[str, bytes] = {}

    def close(self) -> None:
        self._tree.close()

    def read(self, path: str) -> bytes | None:
        if path not in self._contents and self._tree.is_file(self._root / path):
            with self._tree.open(self._root / path) as stream:
                self._contents[path] = stream.read()
        return self._contents.get(path)

    def differs_on_disk(self, path: str) -> bool:
        """Whether the working tree's file differs, by more than line ends that git gave it."""
        stored = self.read(path)
        current = RootedTree(Disk(), self._root).read(path)
        if stored == current:
            return False
        if stored is None or current is None:
            return True
        if stored.replace(b"\r\n", b"\n") != current.replace(b"\r\n", b"\n"):
            return True
        return not self._tree.would_be_stored_unchanged(self._root / path)


@dataclass(frozen=True)
class Differences:
    """What one of git's raw diffs lists. Paths start at the rootdir."""

    paths: list[str] = field(default_factory=list)
    links: set[str] = field(default_factory=set)
    """Those that are symbolic links or submodules, on either side."""
    old_modes: dict[str, bool] = field(default_factory=dict)
    """Whether a file was executable, if it has another mode now, or was so and is gone."""


def differences(top: Path, root: Path, command: str, *words: str) -> Differences:
    """Run `git diff-index` or `git diff-tree` with these arguments, and read what it lists."""
    options = ("-z", "--raw", "--no-renames", "--ignore-submodules=untracked")
    fields = git_output(top, command, *options, *words, "--").split(b"\0")
    listed = Differences()
    # Each file has two fields: `:OLD_MODE NEW_MODE OLD_BLOB NEW_BLOB STATUS`, and its name.
    for status, name in zip(fields[::2], fields[1::2], strict=False):
        path = relative(top / os.fsdecode(name), root)
        listed.paths.append(path)
        old_mode, new_mode = status.lstrip(b":").split()[:2]
        if old_mode in _LINK_MODES or new_mode in _LINK_MODES:
            listed.links.add(path)
        elif old_mode == _EXECUTABLE and new_mode in (_PLAIN, _ABSENT):
            listed.old_modes[path] = True
        elif (old_mode, new_mode) == (_PLAIN, _EXECUTABLE):
            listed.old_modes[path] = False
    listed.paths.sort()
    return listed


def untracked_files(top: Path, root: Path) -> list[str]:
    """List the files that git neither tracks nor ignores, by their paths from the rootdir."""
    names = git_output(top, "ls-files", "-z", "--others", "--exclude-standard").split(b"\0")
    return [relative(top / os.fsdecode(name), root) for name in names if name]


def variant_at(root: Path, commit: str, then: RootedTree, today: RootedTree) -> Variant:
    """Return what turns today's project into that of a commit, whose files are `then`.

    Links, submodules and all that lies outside the rootdir stay as they are.
    """
    top = Path(ask(root, "rev-parse", "--show-toplevel"))
    listed = differences(top, root, "diff-index", commit)
    files = {}
    for path in listed.paths:
        if not path.startswith("../") and path not in listed.links:
            content = then.read(path)
            if content != today.read(path):
                files[path] = content
    modes = {path: mode for path, mode in listed.old_modes.items() if not path.startswith("../")}
    return Variant(files, modes)


def require_history(top: Path, work: str) -> None:
    """Raise InputError in a shallow clone. `work` is what needs the history."""
    if ask(top, "rev-parse", "--is-shallow-repository") == "true":
        raise InputError(f"{work} needs the history, and this clone is shallow", FETCH_HISTORY)


def git_output(top: Path, *words: str) -> bytes:
    """Run git and return its output. Raise HarnessError if it fails."""
    done = git(top, *words)
    if done.returncode:
        raise HarnessError(f"git {words[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
