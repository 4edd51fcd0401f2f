"""Compares the files and the code that a contract's judges used in this run with the base's."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from pytest_failuremap._files.access import Disk, absolute, relative
from pytest_failuremap._git.tree import GitTree
from pytest_failuremap._model.result import Result
from pytest_failuremap._usage.child.uses import Use
from pytest_failuremap._usage.project_files import CODE_SUFFIXES, as_read

from .changed_reads import ChangedReads, file_digest
from .code_changes import add_code_changes
from .definitions import BothOutlines, JudgingCodeComparison
from .difference import ABSENT, Difference
from .unversioned import IgnoredFiles

# In place of a digest, for an entry of a folder of which only the name counts.
_LISTED = "listed"


class ReadsComparison:
    """Compares what contracts read, as `Result.reads` and `Result.imports` give it."""

    def __init__(self, tree: GitTree, top: Path, root: Path, started: float) -> None:
        """`started` is when the checks began to run, by `time.time`."""
        self._tree = tree
        self._root = root
        self._ignored = IgnoredFiles(top, started)
        self._outlines = BothOutlines(tree, self._ignored)
        # Many contracts may read one file, and each question starts git.
        self._is_unchanged = cache(tree.would_be_stored_unchanged)

    def of(self, difference: Difference, results: Iterable[Result]) -> ChangedReads:
        """Find what has changed among the code, files and folders that these results used.

        `difference` is that of the results' contract. It says whether the contract is new or has
        moved, and which words its terms have gained.
        """
        reads: set[str] = set()
        imports: set[str] = set()
        uses: set[Use] = set()
        for result in results:
            uses.update(Use(*fields) for fields in result._uses)
            reads.update(result.reads)
            imports.update(result.imports)
        changed = ChangedReads()
        if uses:
            comparison = self._compare_code(uses, difference, changed)
            for use in comparison.code.further_reads():
                if use.how == "miss":  # an import looked for this file in vain
                    imports.add(as_read(use))
                else:
                    reads.add(as_read(use))
            for module, text in comparison.code.names_of_unseen_reads():
                reads.update(self._files_named_by(module, text))
        for name in sorted(reads | imports):
            path = absolute(self._root / name)
            if name.endswith("/") or self._is_lost_folder(path, difference):
                self._compare_folder(path, difference, changed)
            else:
                self._compare_file(path, difference, changed, is_module=name not in reads)
        return changed

    def _compare_code(
        self, uses: set[Use], difference: Difference, changed: ChangedReads
    ) -> JudgingCodeComparison:
        """Add to `changed` what differs in the code that judged, and return that comparison."""
        at_base = partial(self._path_at_base, difference=difference)
        comparison = JudgingCodeComparison(
            self._outlines, self._root, uses, at_base, difference.new_words
        )
        for file in sorted(comparison.files):
            if comparison.is_ignored(comparison.source_of(file)) and not comparison.is_traced(file):
                self._note_ignored(file, changed)
        if not difference.is_new:
            add_code_changes(comparison, difference, self._root, changed)
        return comparison

    def _note_ignored(self, path: Path, changed: ChangedReads) -> None:
        """Record that an ignored file could not be compared, unless this run wrote it."""
        if self._ignored.was_written_by_the_run(path):
            return
        names = changed.built if self._ignored.is_build_output(path) else changed.ignored
        name = relative(path, self._root)
        if name not in names:
            names.append(name)

    def _files_named_by(self, module: Path, text: str) -> list[str]:
        """Find the data files that a string in a module may name, such as "limits.json".

        That is the file beside the module, or else every file in git whose path ends so.
        """
        suffix = os.path.splitext(text)[1]
        if not suffix or suffix in CODE_SUFFIXES or "\0" in text:
            return []
        ending = "/" + text.lstrip("./")
        files = [file for file in self._ignored.versioned if file.as_posix().endswith(ending)]
        if os.path.isfile(module.parent / text):
            files = [absolute(module.parent / text)]
        return [relative(file, self._root) for file in files]

    def _is_lost_folder(self, path: Path, difference: Difference) -> bool:
        """Whether a path was a folder at the base, and is gone."""
        return not os.path.lexists(path) and self._tree.is_dir(self._path_at_base(path, difference))

    def _compare_file(
        self, path: Path, difference: Difference, changed: ChangedReads, *, is_module: bool
    ) -> None:
        """Add a change to `changed` if a file that was read or imported differs from the base's."""
        old_path = self._path_at_base(path, difference)
        if old_path == path and self._is_unchanged(path):
            return
        before = file_digest(self._tree, old_path, is_module=is_module)
        after = file_digest(Disk(), path, is_module=is_module)
        if before == after:
            return
        name = relative(path, self._root)
        verb = "imports" if is_module else "reads"
        subject = f"{name}, which it {verb},"
        if after == ABSENT:
            changed.add(name, f"{subject} is gone", before, after)
        elif before != ABSENT:
            changed.add(name, f"{subject} changed", before, after)
        elif self._ignored.holds(path):
            self._note_ignored(path, changed)
        elif not _is_named_by(difference, path):
            changed.add(name, f"{subject} is new", before, after)

    def _compare_folder(self, folder: Path, difference: Difference, changed: ChangedReads) -> None:
        """Add a change to `changed` for each entry that a listed folder has gained or lost."""
        before = set(self._tree.names(self._path_at_base(folder, difference)))
        after = set(Disk().names(folder))
        for entry in sorted(before ^ after):
            path = folder / entry
            name = relative(path, self._root)
            if entry in before:
                changed.add(name, f"{name} is gone from a folder that it lists", _LISTED, ABSENT)
            elif self._could_be_committed(path) and not _is_named_by(difference, path):
                content = file_digest(Disk(), path, is_module=False) if path.is_file() else _LISTED
                changed.add(name, f"{name} is new in a folder that it lists", ABSENT, content)

    def _could_be_committed(self, path: Path) -> bool:
        """Whether a fresh checkout could have this too: git keeps no folder without a file."""
        if path.name == ".git" or self._ignored.holds(path):
            return False
        if path.is_dir() and not path.is_symlink():
            return any(self._could_be_committed(entry) for entry in path.iterdir())
        return True

    def _path_at_base(self, path: Path, difference: Difference) -> Path:
        """Return where the base has this file. It may have moved along with the contract."""
        if difference.old_path:
            from_contract = relative(path, (self._root / difference.path).parent)
            beside = absolute((self._root / difference.old_path).parent / from_contract)
            if self._tree.is_file(beside) or self._tree.is_dir(beside):
                return beside
        return path


def _is_named_by(difference: Difference, path: Path) -> bool:
    """Whether the contract's terms have gained every word of this file's name, less its suffix.

    So a new check that reads `leap.json` may bring that file along. Any other new file may alter
    what the old checks see.
    """
    words = set(re.findall(r"\w+", path.stem))
    return bool(words) and words.issubset(difference.new_words)
