"""Finds the folders from which this interpreter loads installed code."""

from __future__ import annotations

import ast
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

SITE_FOLDERS = frozenset({"site-packages", "dist-packages"})

# Prints `sys.path` on a line of its own, since a `.pth` file may have printed something first.
_PRINT_PATH = "import sys; print(); print(ascii(sys.path))"


@dataclass(frozen=True)
class Installed:
    """Where this interpreter finds installed code, sorted by how much of it a sandbox may open."""

    libraries: tuple[str, ...]
    """Folders that hold nothing but installed packages."""
    projects: tuple[str, ...]
    """Other folders on the import path, such as those of editable installs."""
    linked_packages: tuple[str, ...]
    """Packages and modules that lie elsewhere, behind a link in a library folder."""


@cache
def find_installed() -> Installed:
    """Sort the folders of a new interpreter's import path, and those that its packages lead to."""
    libraries: list[str] = []
    projects: list[str] = []
    linked: list[str] = []
    standard_library = os.path.dirname(os.__file__)
    for entry in _fresh_import_path():
        if os.path.basename(entry) in SITE_FOLDERS:
            libraries += [entry, *_unpacked_wheels(entry)]
            projects += _editable_projects(entry)
            linked += [str(path) for path in _matching(entry, "*") if path.is_symlink()]
        elif Path(entry).is_relative_to(standard_library):
            libraries.append(entry)
        else:
            projects.append(entry)
    return Installed(tuple(libraries), tuple(projects), tuple(linked))


def _fresh_import_path() -> list[str]:
    """Return the `sys.path` of a new interpreter.

    Ours will not do, as pytest has added to it. Nor will reading `.pth` files, which can run code.
    """
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    answer = subprocess.run(
        [sys.executable, "-B", "-c", _PRINT_PATH],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    last_line = answer.stdout.rstrip().rpartition(b"\n")[2]
    try:
        entries: list[str] = ast.literal_eval(last_line.decode())
    except (SyntaxError, ValueError):
        return []  # nor will a server start, and its probe says why
    return [entry for entry in entries if entry and os.path.exists(entry)]


def _unpacked_wheels(site: str) -> Iterator[str]:
    """Yield where packages really lie, if an installer linked their files from its cache."""
    for metadata in _matching(site, "*.dist-info/METADATA"):
        if metadata.is_symlink() or metadata.parent.is_symlink():
            real = metadata.resolve()
            if real.parent.suffix == ".dist-info":
                yield str(real.parent.parent)


def _editable_projects(site: str) -> Iterator[str]:
    """Yield the folder of each editable install in a `site-packages`.

    One may use an import hook, and so be missing from the import path.
    """
    for path in _matching(site, "*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            origin = json.loads(path.read_bytes())
            if origin["dir_info"]["editable"]:
                yield unquote(urlsplit(origin["url"]).path)


def _matching(folder: str, pattern: str) -> list[Path]:
    """List the paths in a folder that match a glob. Empty if we may not read the folder."""
    if not os.access(folder, os.R_OK | os.X_OK):
        return []
    return sorted(Path(folder).glob(pattern))
