"""Sparse checkouts and partial clones, which hold only some of a repository's files."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from .commands import ask, git


def left_out_files(top: Path) -> dict[Path, str]:
    """Find the tracked files that a sparse checkout did not write, each with its blob's name."""
    left_out = {}
    for entry in git(top, "ls-files", "-z", "-t", "--stage").stdout.split(b"\0"):
        if entry.startswith(b"S "):  # as in `S MODE BLOB STAGE`, a tab, and the path
            fields, _, name = entry.partition(b"\t")
            path = top / os.fsdecode(name)
            if not os.path.lexists(path):
                left_out[path] = fields.split()[2].decode()
    return left_out


def fetch_blobs(top: Path, commit: str, blobs: Collection[str]) -> None:
    """Fetch, in one request, those of a commit's blobs that a partial clone lacks.

    git would fetch each by itself as it is read. If this fails, the read reports it.
    """
    if len(blobs) < 2:
        return
    remote = _promisor_remote(top)
    if not remote:
        return
    listed = ask(top, "rev-list", "--objects", "--no-walk", "--missing=print", commit)
    missing = {line[1:] for line in listed.splitlines() if line.startswith("?")}
    wanted = missing.intersection(blobs)
    if wanted:
        # The request that git itself makes for a missing object.
        git(
            top,
            *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--stdin", "--filter=blob:none"),
            *("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--", remote),
            stdin="".join(f"{blob}\n" for blob in wanted).encode(),
        )


def _promisor_remote(top: Path) -> str:
    """Name the remote from which a partial clone gets what it lacks. Empty for a full clone."""
    keys = ask(top, "config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$", "true")
    remote = keys.partition("\n")[0].removeprefix("remote.").removesuffix(".promisor")
    return remote or ask(top, "config", "--get", "extensions.partialClone")
