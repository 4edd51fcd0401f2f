"""Finds the commit that a branch is compared with, or says how to fetch it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import command

from .commands import ask, find_top, git


class Base(NamedTuple):
    """Where the working tree parted from a ref."""

    ref: str
    commit: str
    """The merge base of `ref` and HEAD."""
    top: Path
    """The top folder of the working tree."""


def find_base(folder: Path, ref: str, place: str) -> Base:
    """Find the merge base of `ref` and HEAD, or raise an InputError that says how to get it.

    `place` is the option that such an error names.
    """
    top = find_top(folder, place)
    tip = find_commit(top, ref, place)
    # During a merge the working tree already holds what the other side changed.
    heads = [name for name in ("HEAD", "MERGE_HEAD") if ask(top, "rev-parse", "--verify", name)]
    bases = ask(top, "merge-base", "--all", tip, *heads).split()
    if _is_shallow(top) and _may_hide_the_base(top, tip, heads, bases):
        problem = f"this shallow clone does not reach the merge base with `{ref}`"
        raise InputError(problem, f"Fetch the history: {_fetch_command(top, ref)}", place=place)
    if not bases:
        remedy = "Name the branch that this one was started from."
        raise InputError(f"`{ref}` and HEAD have no commit in common", remedy, place=place)
    if len(bases) > 1:
        # Each has changes that the other lacks, so neither shows all that this branch undid.
        problem = f"`{ref}` and HEAD have {len(bases)} merge bases"
        raise InputError(problem, f"Merge it first: {command('git', 'merge', ref)}", place=place)
    return Base(ref, bases[0], top)


def find_commit(top: Path, ref: str, place: str) -> str:
    """Find the one commit that `ref` names, or raise an InputError that names `place`."""
    if not ref.strip() or ref.startswith("-"):
        raise InputError(f"`{ref}` is not a ref", "Name one, such as origin/main.", place=place)
    done = git(top, "-c", "core.warnAmbiguousRefs", "rev-parse", "--verify", f"{ref}^{{commit}}")
    # git picks the tag and succeeds. Its warning is the only sign that there was a choice.
    if b"is ambiguous" in done.stderr:
        remedy = "Give its full name, such as refs/remotes/origin/main."
        raise InputError(f"more than one ref is called `{ref}`", remedy, place=place)
    if done.returncode or not re.fullmatch(rb"[0-9a-f]+\s*", done.stdout):
        remedy = f"Check the name, or fetch it: {_fetch_command(top, ref)}"
        raise InputError(f"git does not know `{ref}`", remedy, place=place)
    return done.stdout.decode().strip()


def is_trial_merge(base: Base) -> bool:
    """Whether HEAD merges a branch into a base that the branch itself does not contain.

    GitHub checks out such a commit for a pull request. On the branch, the merge base is older.
    """
    parents = ask(base.top, "rev-parse", "HEAD^@").split()
    if len(parents) != 2 or parents[0] != base.commit:
        return False
    return ask(base.top, "merge-base", *parents) != base.commit


def _may_hide_the_base(top: Path, tip: str, heads: list[str], bases: list[str]) -> bool:
    """Whether the true merge base may be missing from a shallow clone.

    `bases` are those that git found. A later one may lie beyond a commit whose parents were not
    fetched, if `tip` or `heads` lead to such a commit without passing through `bases`.
    """
    if not bases:
        return True
    if tip in bases or ask(top, "rev-parse", *heads) in bases:
        return False
    ends = ask(top, "rev-list", "--max-parents=0", tip, *heads, "--not", *bases, "--").split()
    # A commit at the cut has no parents for `rev-list`, but its own header still names them.
    for end in ends:
        header, _, _ = ask(top, "cat-file", "commit", end).partition("\n\n")
        if "\nparent " in header:
            return True
    return False


def _fetch_command(top: Path, ref: str) -> str:
    """Write the command that fetches `ref` and its history.

    It has a refspec, as a clone of one branch would otherwise keep no ref for what it fetched.
    """
    fetch = ["git", "fetch"]
    if _is_shallow(top):
        fetch.append("--unshallow")
    remotes = ask(top, "remote").split() or ["origin"]
    name = re.split(r"[~^]", ref)[0]  # `origin/main~2` needs `origin/main`
    name = name.removeprefix("refs/remotes/")
    remote, _, branch = name.partition("/")
    if remote in remotes and branch:
        return command(*fetch, remote, f"+refs/heads/{branch}:refs/remotes/{name}")

    remote = "origin" if "origin" in remotes else remotes[0]
    if re.fullmatch(r"[0-9a-f]{40,64}", name):  # a commit's own name
        return command(*fetch, remote, name)
    if name and not ask(top, "rev-parse", "--verify", name):
        return command(*fetch, remote, f"{name}:{name}")
    return command(*fetch, remote)


def _is_shallow(top: Path) -> bool:
    return ask(top, "rev-parse", "--is-shallow-repository") == "true"
