"""Reads from git the change that is to be proven. Nothing here writes, not even to the index."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from pytest_failuremap._files.access import Disk
from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._git.commands import ask, find_top, git
from pytest_failuremap._git.merge_base import find_base, find_commit
from pytest_failuremap._kinds.regression.commits import (
    FETCH_HISTORY,
    CommitFiles,
    Differences,
    differences,
    git_output,
    untracked_files,
    variant_at,
)
from pytest_failuremap._kinds.regression.diffs.files import (
    Variant,
    holds_copies,
    is_python,
    text_lines,
)
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.suite.layout import SuiteLayout, folders_above
from pytest_failuremap._model.errors import InputError

_LEAST_SHARED_LINES = 0.5  # git's own threshold for a rename


@dataclass(frozen=True)
class ProposedChange:
    """The project before a change and after it, and as it is today. Paths start at the rootdir."""

    root: Path
    before: RootedTree
    after: RootedTree
    code: Today
    """Today's files, parsed. They are `after` itself, unless the change is an earlier commit."""
    layout: SuiteLayout
    """Which of today's files are tests."""
    differences: Differences
    subject: str
    """What its commit message says, if it has one."""
    commit: str = ""
    """The commit that `after` is, unless it is the working tree."""
    untracked: frozenset[str] = frozenset()
    """The new files that have not been added to git."""

    @property
    def today(self) -> RootedTree:
        """Today's files."""
        return self.code.project

    @property
    def paths(self) -> list[str]:
        """The files that differ. Those outside the rootdir start with `../`."""
        return self.differences.paths

    @property
    def links(self) -> set[str]:
        """The changed paths that are symbolic links or submodules."""
        return self.differences.links

    @property
    def old_modes(self) -> dict[str, bool]:
        """For each file whose mode changed, whether it was executable before."""
        return self.differences.old_modes

    @property
    def is_earlier(self) -> bool:
        """Whether today's files are not `after` itself, as when the change is a past commit."""
        return self.after is not self.today

    def old_content(self, path: str) -> bytes | None:
        """Return what a file held before the change, under whatever name. None if it is new."""
        return self.before.read(self.old_paths.get(path, path))

    def seen_in(self, project: RootedTree) -> ProposedChange:
        """Return the same change, with another project as today's."""
        return replace(self, code=Today(project), layout=SuiteLayout(project))

    def back_to_commit(self) -> Variant:
        """Return what turns today's project into that of the commit."""
        return variant_at(self.root, self.commit, self.after, self.today)

    @cached_property
    def old_paths(self) -> dict[str, str]:
        """For each Python file that the change renamed, its path before."""
        python_files = [path for path in self.paths if is_python(path)]
        deleted = [path for path in python_files if self.after.read(path) is None]
        old_paths = {}
        for path in python_files:
            if deleted and self.before.read(path) is None:
                share, old_path = max((self._shared_lines(old, path), old) for old in deleted)
                if share >= _LEAST_SHARED_LINES:
                    old_paths[path] = old_path
                    deleted.remove(old_path)
        return old_paths

    def _shared_lines(self, old_path: str, new_path: str) -> float:
        """Return the share of lines that a deleted file and a new one have in common, 0 to 1."""
        old_lines = text_lines(self.before.read(old_path))
        new_lines = text_lines(self.after.read(new_path))
        if not old_lines or not new_lines:
            return 0
        return SequenceMatcher(None, old_lines, new_lines).quick_ratio()


@contextmanager
def change_since(root: Path, ref: str) -> Iterator[ProposedChange]:
    """Read the working tree's change since its merge base with `ref`, committed or not."""
    base = find_base(Path.cwd(), ref, "--base")
    today = RootedTree(Disk(), root)
    listed = differences(base.top, root, "diff-index", base.commit)
    untracked = {path for path in untracked_files(base.top, root) if not _is_a_copy(path, today)}
    with closing(CommitFiles(base.top, base.commit, root)) as before:
        paths = []
        # The index may take a file for changed that is not, so contents are compared.
        for path in sorted({*listed.paths, *untracked}):
            if path in listed.links or path in listed.old_modes or before.differs_on_disk(path):
                paths.append(path)
        yield ProposedChange(
            root=root,
            before=before,
            after=today,
            code=Today(today),
            layout=SuiteLayout(today),
            differences=replace(listed, paths=paths),
            subject=_only_subject(base.top, f"{base.commit}..HEAD"),
            untracked=frozenset(untracked),
        )


@contextmanager
def change_in(root: Path, revision: str) -> Iterator[ProposedChange]:
    """Read what an earlier commit changed against its first parent, or what a range `A..B` did."""
    top = find_top(Path.cwd(), "--commit")
    if ".." in revision:
        start, end = re.split(r"\.{2,3}", revision, maxsplit=1)
        commit = find_commit(top, end or "HEAD", "--commit")
        parent = ask(top, "merge-base", find_commit(top, start or "HEAD", "--commit"), commit)
        if parent in ("", commit):
            remedy = "Give the commit before the fix, and then its last, as in main..topic."
            raise InputError(f"`{revision}` holds no change", remedy, place="--commit")
    else:
        commit = find_commit(top, revision, "--commit")
        parent = first_parent(top, commit, revision)
    today = RootedTree(Disk(), root)
    with change_between(top, root, parent, commit, Today(today), SuiteLayout(today)) as change:
        yield change


@contextmanager
def change_between(
    top: Path, root: Path, parent: str, commit: str, today: Today, layout: SuiteLayout
) -> Iterator[ProposedChange]:
    """Read what changed from one commit to a later one."""
    listed = differences(top, root, "diff-tree", "-r", parent, commit)
    subject = _only_subject(top, f"{parent}..{commit}")
    subject = subject or ask(top, "log", "-1", "--no-show-signature", "--format=%s", commit)
    with (
        closing(CommitFiles(top, parent, root)) as before,
        closing(CommitFiles(top, commit, root)) as after,
    ):
        yield ProposedChange(root, before, after, today, layout, listed, subject, commit)


def first_parent(top: Path, commit: str, revision: str) -> str:
    """Return a commit's first parent. Raise InputError if it has none, or this clone lacks it.

    `revision` is the user's name for the commit.
    """
    # The commit's own header names its parents even where a shallow clone lacks them.
    header, _, _ = git_output(top, "cat-file", "commit", commit).partition(b"\n\n")
    lines = header.split(b"\n")
    parents = [line.split()[1].decode() for line in lines if line.startswith(b"parent ")]
    if not parents:
        problem = f"`{revision}` is a root commit, so there is no code from before it"
        raise InputError(problem, "Name the commit that fixed the bug.", place="--commit")
    if git(top, "cat-file", "-e", parents[0]).returncode:
        problem = f"this shallow clone does not have the commit before `{revision}`"
        raise InputError(problem, FETCH_HISTORY, place="--commit")
    return parents[0]


def _only_subject(top: Path, commits: str) -> str:
    """Return the subject of the one commit in a range. Empty if it has none or several."""
    options = ("--no-merges", "--no-show-signature", "--max-count=2", "--format=%s")
    subjects = ask(top, "log", *options, commits, "--").split("\n")
    return subjects[0] if len(subjects) == 1 else ""


def _is_a_copy(path: str, project: RootedTree) -> bool:
    """Whether it lies in an environment, a cache or build output that git does not ignore."""
    for folder in folders_above(path):
        if folder and holds_copies(posixpath.basename(folder), project.names(folder)):
            return True
    return False
