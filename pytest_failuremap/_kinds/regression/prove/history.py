"""Reads from git the change that is to be proven. Nothing here writes, not even to the index."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from ...._files.access import relative
from ...._git.commands import ask, find_top, git
from ...._git.merge_base import Base, find_base, find_commit
from ...._git.tree import GitTree
from ...._model.errors import HarnessError, InputError
from ..diffs.files import DiskFiles, ProjectFiles, holds_copies, is_python, lines_of
from ..suite.layout import folders_above

_LINK_MODES = (b"120000", b"160000")
_LEAST_SHARED_LINES = 0.5  # git's own threshold for a rename


@dataclass(frozen=True)
class ProposedChange:
    """The project before a change and after it, and as it is today. Paths start at the rootdir."""

    root: Path
    before: ProjectFiles
    after: ProjectFiles
    today: ProjectFiles
    """The working tree. It is `after` itself, unless the change is an earlier commit."""
    paths: list[str]
    """The files that differ. Those outside the rootdir start with `../`."""
    links: frozenset[str]
    """Those of them that are symbolic links or submodules."""
    untracked: frozenset[str]
    subject: str
    """What its commit message says, if it has one."""
    name: str
    """How messages refer to it."""

    @property
    def is_earlier(self) -> bool:
        return self.after is not self.today

    @cached_property
    def old_paths(self) -> dict[str, str]:
        """For each Python file that the change renamed, its path before."""
        python_files = list(filter(is_python, self.paths))
        gone = [path for path in python_files if self.after.read(path) is None]
        old_paths = {}
        for path in python_files if gone else ():
            if self.before.read(path) is None and gone:
                share, old = max((self._shared_lines(old, path), old) for old in gone)
                if share >= _LEAST_SHARED_LINES:
                    old_paths[path] = old
                    gone.remove(old)
        return old_paths

    def _shared_lines(self, old: str, new: str) -> float:
        lines = lines_of(self.before.read(old)), lines_of(self.after.read(new))
        return SequenceMatcher(None, *lines).quick_ratio() if all(lines) else 0


class CommitFiles:
    """A project's files in one commit."""

    def __init__(self, top: Path, commit: str, root: Path) -> None:
        self._tree = GitTree(Base(commit, commit, top))
        self._root = root
        self._contents: dict[str, bytes] = {}

    def close(self) -> None:
        self._tree.close()

    def read(self, path: str) -> bytes | None:
        if path not in self._contents and self._tree.is_file(self._root / path):
            with self._tree.open(self._root / path) as stream:
                self._contents[path] = stream.read()
        return self._contents.get(path)

    def names(self, folder: str) -> list[str]:
        path = self._root / folder
        return [] if folder and self._tree.leads_elsewhere(path) else self._tree.names(path)


@contextmanager
def change_since(root: Path, ref: str) -> Iterator[ProposedChange]:
    """The working tree's change since its merge base with `ref`, committed or not."""
    base = find_base(Path.cwd(), ref, "--base")
    today = DiskFiles(root)
    # The index may take a file for changed that is not, so contents are compared below.
    listed, links = _differences(base.top, root, "diff-index", base.commit)
    others = _output(base.top, "ls-files", "-z", "--others", "--exclude-standard").split(b"\0")
    untracked = {_from_root(name, base.top, root) for name in others if name}
    untracked = {path for path in untracked if not _is_a_copy(path, today)}
    commits = ask(base.top, "log", "--no-merges", "--format=%s", f"{base.commit}..HEAD").split("\n")
    with closing(CommitFiles(base.top, base.commit, root)) as before:
        paths = [
            path
            for path in sorted(listed | untracked)
            if path in links or _plain(before.read(path)) != _plain(today.read(path))
        ]
        subject = commits[0] if len(commits) == 1 else ""
        name = f"the change since {ref}"
        yield ProposedChange(
            root, before, today, today, paths, links, frozenset(untracked), subject, name
        )


@contextmanager
def change_in(root: Path, revision: str) -> Iterator[ProposedChange]:
    """What one earlier commit changed."""
    top = find_top(Path.cwd(), "--commit")
    commit = find_commit(top, revision, "--commit")
    parent = _only_parent(top, commit, revision)
    paths, links = _differences(top, root, "diff-tree", "-r", parent, commit)
    subject = ask(top, "log", "-1", "--no-show-signature", "--format=%s", commit)
    with ExitStack() as stack:
        before = stack.enter_context(closing(CommitFiles(top, parent, root)))
        after = stack.enter_context(closing(CommitFiles(top, commit, root)))
        name = f"commit {commit[:7]}"
        yield ProposedChange(
            root, before, after, DiskFiles(root), sorted(paths), links, frozenset(), subject, name
        )


def _only_parent(top: Path, commit: str, revision: str) -> str:
    # The commit's own header names its parents even where a shallow clone lacks them.
    header = _output(top, "cat-file", "commit", commit).partition(b"\n\n")[0].split(b"\n")
    parents = [line.split()[1].decode() for line in header if line.startswith(b"parent ")]
    if not parents:
        problem = f"`{revision}` is a root commit, so there is no code from before it"
        raise InputError(problem, "Name the commit that fixed the bug.", place="--commit")
    if len(parents) > 1:
        remedy = f"Name the commit that fixed the bug. `git log {commit[:7]}^-` lists those merged."
        raise InputError(f"`{revision}` is a merge commit", remedy, place="--commit")
    if git(top, "cat-file", "-e", parents[0]).returncode:
        problem = f"this shallow clone does not have the commit before `{revision}`"
        raise InputError(problem, "Fetch the history: git fetch --unshallow", place="--commit")
    return parents[0]


def _differences(
    top: Path, root: Path, command: str, *words: str
) -> tuple[set[str], frozenset[str]]:
    """The paths that one of git's raw diffs lists, and those of them that are links."""
    options = ("-z", "--raw", "--no-renames", "--ignore-submodules=untracked")
    fields = _output(top, command, *options, *words, "--").split(b"\0")
    paths, links = set(), set()
    for status, name in zip(fields[::2], fields[1::2], strict=False):
        path = _from_root(name, top, root)
        paths.add(path)
        if any(mode in _LINK_MODES for mode in status.lstrip(b":").split()[:2]):
            links.add(path)
    return paths, frozenset(links)


def _output(top: Path, *words: str) -> bytes:
    done = git(top, *words)
    if done.returncode:
        raise HarnessError(f"git {words[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _from_root(name: bytes, top: Path, root: Path) -> str:
    return relative(top / os.fsdecode(name), root)


def _is_a_copy(path: str, project: ProjectFiles) -> bool:
    """Whether it lies in an environment, a cache or build output that git does not ignore."""
    folders = filter(None, folders_above(path))
    return any(holds_copies(posixpath.basename(each), project.names(each)) for each in folders)


def _plain(content: bytes | None) -> bytes | None:
    return content and content.replace(b"\r\n", b"\n")
