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

# On a line of its own, as a `.pth` file may have printed something.
_PRINT_PATH = "import sys; print(); print(ascii(sys.path))"


@dataclass(frozen=True)
class Installed:
    libraries: tuple[str, ...]
    """Folders that hold nothing but installed packages."""
    projects: tuple[str, ...]
    """Other folders on the import path, such as those of editable installs."""
    linked_packages: tuple[str, ...]
    """Packages and modules that lie elsewhere, behind a link in a library folder."""


@cache
def find_installed() -> Installed:
    libraries, projects, linked = list[str](), list[str](), list[str]()
    standard = os.path.dirname(os.__file__)
    for entry in _fresh_import_path():
        if os.path.basename(entry) in SITE_FOLDERS:
            libraries += [entry, *_unpacked_wheels(entry)]
            projects += _editable_projects(entry)
            linked += [str(path) for path in _children(entry, "*") if path.is_symlink()]
        elif Path(entry).is_relative_to(standard):
            libraries.append(entry)
        else:
            projects.append(entry)
    return Installed(tuple(libraries), tuple(projects), tuple(linked))


def _fresh_import_path() -> list[str]:
    """Ask a new interpreter, since a `.pth` file can run code, and pytest has added to ours."""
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
    """Where the packages really lie, if an installer linked their files from its cache."""
    for metadata in _children(site, "*.dist-info/METADATA"):
        if metadata.is_symlink() or metadata.parent.is_symlink():
            real = metadata.resolve()
            if real.parent.suffix == ".dist-info":
                yield str(real.parent.parent)


def _editable_projects(site: str) -> Iterator[str]:
    """An editable install may use an import hook, and so be missing from the import path."""
    for path in _children(site, "*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            origin = json.loads(path.read_bytes())
            if origin["dir_info"]["editable"]:
                yield unquote(urlsplit(origin["url"]).path)


def _children(folder: str, pattern: str) -> list[Path]:
    return sorted(Path(folder).glob(pattern)) if os.access(folder, os.R_OK | os.X_OK) else []
