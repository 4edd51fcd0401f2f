"""Finds the commit that reports and evidence say they were made from."""

from __future__ import annotations

from pathlib import Path

from .commands import ask


def current_commit(folder: Path) -> str | None:
    """Return HEAD's commit: None outside a repository, before its first commit, or without git."""
    try:
        return ask(folder, "rev-parse", "--verify", "HEAD") or None
    except OSError:
        return None
