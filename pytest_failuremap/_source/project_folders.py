"""Finds the folders of a project in which a top-level module or package may lie."""

from __future__ import annotations

import re
from collections import deque
from functools import cached_property
from importlib.metadata import Distribution, distributions
from pathlib import Path

from pytest_failuremap._files.modules import subfolders_and_files

_PACKAGING_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
# These hold copies of the source, or other people's code.
_NOT_SOURCE = frozenset({"build", "dist", "node_modules", "site-packages", "__pycache__"})
_MARKS_OF_AN_ENVIRONMENT = frozenset({"pyvenv.cfg", "conda-meta"})
# How far the search goes: in levels below the root, and in folders.
_DEEPEST = 4
_MOST_FOLDERS = 2000


class ProjectFolders:
    """Looks through the folders under `root` once, on first need. No layout is assumed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._is_dependency: dict[tuple[Path, str], bool] = {}

    def holding(self, name: str) -> list[Path]:
        """List the folders that hold a module or a folder of this name, the shallowest first."""
        return self._folders_by_name.get(name, [])

    def is_dependency(self, folder: Path, name: str) -> bool:
        """Whether a top-level module was installed into `folder` by another project than this."""
        if (folder, name) not in self._is_dependency:
            owners = _owners(folder, name)
            is_ours = any(self._is_ours(owner) for owner in owners)
            self._is_dependency[folder, name] = bool(owners) and not is_ours
        return self._is_dependency[folder, name]

    def is_leftover(self, folder: Path, name: str) -> bool:
        """Whether this project installed a top-level module into `folder`, and now has none."""
        if self.holding(name):
            return False
        return any(self._is_ours(owner) for owner in _owners(folder, name))

    def _is_ours(self, distribution: Distribution) -> bool:
        """Whether it was built from this folder, or has a name that a packaging file here gives."""
        origin = distribution.read_text("direct_url.json") or ""
        if f'"{self._root.resolve().as_uri()}"' in origin:
            return True
        # In the name of a distribution, `-`, `_` and `.` are all the same.
        words = re.split(r"[-_.]+", distribution.metadata["Name"] or "")
        name = "[-_.]+".join(re.escape(word) for word in words)
        declaration = re.compile(rf"""\bname\s*=\s*["']?{name}(?![-.\w])""", re.IGNORECASE)
        for file_name in _PACKAGING_FILES:
            for folder in self.holding(file_name.removesuffix(".py")):
                file = folder / file_name
                if file.is_file() and declaration.search(file.read_text("utf-8", "replace")):
                    return True
        return False

    @cached_property
    def _folders_by_name(self) -> dict[str, list[Path]]:
        """By the name of a file (without `.py`) or of a subfolder, the folders that have one."""
        folders_by_name: dict[str, list[Path]] = {}
        waiting = deque([(self._root, 0)])
        for _ in range(_MOST_FOLDERS):
            if not waiting:
                break
            folder, depth = waiting.popleft()
            subfolders, files = subfolders_and_files(folder)
            if depth > 0 and not _may_be_an_import_root(folder, subfolders, files):
                continue
            for name in (*subfolders, *files):
                folders_by_name.setdefault(name.removesuffix(".py"), []).append(folder)
            for name in sorted(subfolders):
                if depth < _DEEPEST and not name.startswith(".") and name not in _NOT_SOURCE:
                    waiting.append((folder / name, depth + 1))
        return folders_by_name


def _may_be_an_import_root(folder: Path, subfolders: list[str], files: list[str]) -> bool:
    """Whether a folder is neither a package, nor an environment, nor another checkout."""
    is_environment = not _MARKS_OF_AN_ENVIRONMENT.isdisjoint(subfolders + files)
    if is_environment or "__init__.py" in files:
        return False
    return not (".git" in files and _is_linked_worktree(folder))


def _is_linked_worktree(folder: Path) -> bool:
    """Whether a folder with a `.git` file is another checkout, as opposed to a submodule."""
    try:
        link = (folder / ".git").read_text("utf-8", "replace")
    except OSError:
        return False
    return Path(link.strip()).parent.name == "worktrees"


def _owners(folder: Path, name: str) -> list[Distribution]:
    """List the distributions that installed a top-level module into a folder."""
    installed = distributions(path=[str(folder)])
    return [distribution for distribution in installed if _provides(distribution, name)]


def _provides(distribution: Distribution, name: str) -> bool:
    """Whether a distribution's metadata lists a top-level module or package of this name."""
    if name in (distribution.read_text("top_level.txt") or "").split():
        return True
    record = "\n" + (distribution.read_text("RECORD") or "")
    return f"\n{name}/" in record or f"\n{name}." in record
