"""Tells which files need Node, and finds it."""

import os
import shutil
from pathlib import Path

SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")


def needs_node(file: Path | None) -> bool:
    """Whether a file is JavaScript or TypeScript."""
    return file is not None and file.suffix.lower() in SUFFIXES


def find_node() -> str | None:
    """Return the absolute path of the `node` on PATH, or None if there is none."""
    found = shutil.which("node")
    return os.path.abspath(found) if found else None
