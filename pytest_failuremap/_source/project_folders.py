"""The folders of a project in which a top-level module or package may lie."""

from __future__ import annotations

import os
import re
from collections import deque
from functools import cached_property
from importlib.metadata import Distribution, distributions
from pathlib import Path

_PACKAGING_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
# These hold copies of the source, or other people's code.
_NOT_SOURCE = frozenset({"build", "dist", "node_modules", "site-packages", "__pycache__"})
_MARKS_OF_AN_ENVIRONMENT = frozenset({"pyvenv.cfg", "conda-meta"})
_DEEPEST = 4
_MOST_FOLDERS = 2000


class ProjectFolders:
    """Looks through the folders under `root` once, on first need. No layout is assumed."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._is_dependency: dict[tuple[Path, str], bool] = {}

    def holding(self, name: str) -> list[Path]:
        """The folders with a module or a folder of this name, the shallowest first."""
        return self._folders_by_name.get(name, [])

    def is_dependency(self, folder: Path, name: str) -> bool:
        """Whether a top-level module was installed into `folder` by another project than this."""
        if (folder, name) not in self._is_dependency:
            owners = _owners(folder, name)
            self._is_dependency[folder, name] = bool(owners) and not any(map(self._is_ours, owners))
        return self._is_dependency[folder, name]

    def is_leftover(self, folder: Path, name: str) -> bool:
        """Whether this project installed a top-level module into `folder`, and now has none."""
        return not self.holding(name) and any(map(self._is_ours, _owners(folder, name)))

    def _is_ours(self, distribution: Distribution) -> bool:
        """Whether it was built from this folder, or has a name that a packaging file here gives."""
        origin = distribution.read_text("direct_url.json") or ""
        if f'"{self._root.resolve().as_uri()}"' in origin:
            return True
        words = re.split(r"[-_.]+", distribution.metadata["Name"] or "")
        name = "[-_.]+".join(map(re.escape, words))
        declaration = re.compile(rf"""\bname\s*=\s*["']?{name}(?![-.\w])""", re.IGNORECASE)
        for file_name in _PACKAGING_FILES:
            for folder in self.holding(file_name.removesuffix(".py")):
                file = folder / file_name
                if file.is_file() and declaration.search(file.read_text("utf-8", "replace")):
                    return True
        return False

    @cached_property
    def _folders_by_name(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        waiting = deque([(self._root, 0)])
        for _ in range(_MOST_FOLDERS):
            if not waiting:
                break
            folder, depth = waiting.popleft()
            _, subfolders, files = next(os.walk(folder), ("", [], []))
            is_environment = not _MARKS_OF_AN_ENVIRONMENT.isdisjoint([*subfolders, *files])
            if depth > 0 and (is_environment or "__init__.py" in files):
                continue
            if depth > 0 and ".git" in files and _is_linked_worktree(folder):
                continue
            for name in (*subfolders, *files):
                found.setdefault(name.removesuffix(".py"), []).append(folder)
            for name in sorted(subfolders):
                if depth < _DEEPEST and not name.startswith(".") and name not in _NOT_SOURCE:
                    waiting.append((folder / name, depth + 1))
        return found


def _is_linked_worktree(folder: Path) -> bool:
    """Whether a folder with a `.git` file is another checkout, as opposed to a submodule."""
    try:
        link = (folder / ".git").read_text("utf-8", "replace")
    except OSError:
        return False
    return Path(link.strip()).parent.name == "worktrees"


def _owners(folder: Path, name: str) -> list[Distribution]:
    return [each for each in distributions(path=[str(folder)]) if _provides(each, name)]


def _provides(distribution: Distribution, name: str) -> bool:
    if name in (distribution.read_text("top_level.txt") or "").split():
        return True
    record = "\n" + (distribution.read_text("RECORD") or "")
    return f"\n{name}/" in record or f"\n{name}." in record
