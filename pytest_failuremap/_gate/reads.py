"""Compares the files that a contract's own code read in this run with the base's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from .._contracts.contract import Change
from .._files.access import Disk, Tree, absolute, relative
from .._git.commands import is_ignored
from .._git.tree import GitTree
from .._model.result import Result
from .._source.fingerprint import module_digest
from .difference import ABSENT, Difference
from .snapshot import digest_of


@dataclass
class ChangedReads:
    """What differs among the files that one contract read."""

    changes: list[Change] = field(default_factory=list)
    before: dict[str, str] = field(default_factory=dict)
    after: dict[str, str] = field(default_factory=dict)
    """The digest of each file that differs, by its path. `before` has the base's."""
    unseen: list[str] = field(default_factory=list)
    """Files that git ignores, of which the base can have no copy."""

    def add(self, name: str, text: str, before: str, after: str) -> None:
        if name not in self.after:
            self.changes.append(Change(text))
            self.before[name], self.after[name] = before, after


class ReadsComparison:
    """Compares what contracts read, as `Result.reads` and `Result.imports` give it."""

    def __init__(self, tree: GitTree, top: Path, root: Path) -> None:
        self._tree = tree
        self._root = root
        # Many contracts may read one file, and each of these starts git.
        self._is_ignored = cache(partial(is_ignored, top))
        self._is_unchanged = cache(tree.would_be_stored_unchanged)

    def of(self, difference: Difference, results: Iterable[Result]) -> ChangedReads:
        reads: set[str] = set()
        imports: set[str] = set()
        for result in results:
            reads.update(result.reads)
            imports.update(result.imports)
        changed = ChangedReads()
        for name in sorted(reads | imports):
            path = absolute(self._root / name)
            if name.endswith("/") or self._is_lost_folder(path, difference):
                self._compare_folder(path, difference, changed)
            else:
                self._compare_file(path, difference, changed, is_module=name not in reads)
        return changed

    def _is_lost_folder(self, path: Path, difference: Difference) -> bool:
        return not os.path.lexists(path) and self._tree.is_dir(self._path_at_base(path, difference))

    def _compare_file(
        self, path: Path, difference: Difference, changed: ChangedReads, is_module: bool
    ) -> None:
        old_path, name = self._path_at_base(path, difference), relative(path, self._root)
        if old_path == path and self._is_unchanged(path):
            return
        before = _digest(self._tree, old_path, is_module)
        after = _digest(Disk(), path, is_module)
        if before == after:
            return
        what = f"{name}, which it {'imports' if is_module else 'reads'},"
        if before != ABSENT:
            changed.add(
                name, f"{what} {'is gone' if after == ABSENT else 'changed'}", before, after
            )
        elif self._is_ignored(path):
            changed.unseen.append(name)
        elif not _is_named_by(difference, path):
            changed.add(name, f"{what} is new", before, after)

    def _compare_folder(self, folder: Path, difference: Difference, changed: ChangedReads) -> None:
        before = set(self._tree.names(self._path_at_base(folder, difference)))
        after = set(Disk().names(folder))
        for entry in sorted(before ^ after):
            path = folder / entry
            name = relative(path, self._root)
            if entry in before:
                changed.add(name, f"{name} is gone from a folder that it lists", "listed", ABSENT)
            elif self._could_be_committed(path) and not _is_named_by(difference, path):
                content = _digest(Disk(), path, is_module=False) if path.is_file() else "listed"
                changed.add(name, f"{name} is new in a folder that it lists", ABSENT, content)

    def _could_be_committed(self, path: Path) -> bool:
        """Whether a fresh checkout could have this too: git keeps no folder without a file."""
        if path.name == ".git" or self._is_ignored(path):
            return False
        if path.is_dir() and not path.is_symlink():
            return any(map(self._could_be_committed, path.iterdir()))
        return True

    def _path_at_base(self, path: Path, difference: Difference) -> Path:
        """Where the base has this file. It may have moved along with the contract."""
        if difference.old_path:
            from_contract = relative(path, (self._root / difference.path).parent)
            beside = absolute((self._root / difference.old_path).parent / from_contract)
            if self._tree.is_file(beside) or self._tree.is_dir(beside):
                return beside
        return path


def _is_named_by(difference: Difference, path: Path) -> bool:
    """Whether the change to the contract itself names this file, as a new check that reads it does.

    Any other new file may alter what the old checks see.
    """
    words = set(re.findall(r"\w+", path.stem))
    return bool(words) and words.issubset(difference.new_words)


def _digest(tree: Tree, path: Path, is_module: bool) -> str:
    if not tree.is_file(path):
        return ABSENT
    with tree.open(path) as stream:
        content = stream.read()
    if is_module:
        return module_digest(content)
    # A checkout may change the line ends of text, which git too tells by its having no NUL.
    return digest_of(content if b"\0" in content else content.replace(b"\r\n", b"\n"))
