"""The commit that reports and evidence say they were made from."""

from __future__ import annotations

import subprocess
from pathlib import Path


def current_commit(folder: Path) -> str | None:
    """None outside a git repository, before its first commit, or without git."""
    try:
        git = subprocess.run(
            ["git", "rev-parse", "--verify", "HEAD"], cwd=folder, capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return git.stdout.decode().strip()
