"""Gives the scratch copy a repository of its own, so that a test's git cannot touch the user's."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from pytest_failuremap._git.commands import ask, git

# What is copied from git's folder: what all worktrees share, and what each has for itself.
_SHARED = ("config", "info", "packed-refs", "refs", "reftable", "shallow")
_OF_THE_WORKTREE = ("HEAD", "index", "sharedindex.*")


def make_repository(top: Path, target: Path) -> bool:
    """Copy the refs, settings and index of the checkout at `top`. False if git cannot read it.

    The objects are borrowed: git reads those of an alternate, and writes new ones to its own.
    """
    folders = ask(top, "rev-parse", "--git-common-dir", "--git-dir").splitlines()
    if len(folders) != 2:
        return False
    shared = top / folders[0]
    of_the_worktree = top / folders[1]
    (target / "objects/info").mkdir(parents=True)
    (target / "objects/info/alternates").write_bytes(os.fsencode(shared / "objects") + b"\n")
    sources = [shared / name for name in _SHARED]
    for pattern in _OF_THE_WORKTREE:
        sources += of_the_worktree.glob(pattern)
    for source in sources:
        if source.is_dir():
            shutil.copytree(source, target / source.name)
        elif source.is_file():
            shutil.copy2(source, target / source.name)
    configure = ("config", "--file", str(target / "config"))
    git(top, *configure, "--unset-all", "core.worktree")  # it would lead to the user's files
    git(top, *configure, "core.bare", "false")  # a worktree's main repository may be bare
    return True


def ignored_entries(top: Path) -> set[str]:
    """Return the absolute paths of the topmost files and folders that git ignores."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    names = git(top, "ls-files", *options).stdout.split(b"\0")
    return {str(top / os.fsdecode(name)) for name in names if name}
