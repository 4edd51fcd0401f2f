"""Sends imports that would reach the working tree to the scratch copy instead."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False  # every Python that a test starts loads this, so it spares them `typing`
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType


class ImportRedirect:
    """A finder that asks the other finders, and moves what they found into the copy.

    It does not matter how the import was set up: by `sys.path`, a `.pth` file or the import hook
    of an editable install.
    """

    def __init__(self, root: str, copy: str, environments: list[str]) -> None:
        self._root = root
        self._copy = copy
        self._environments = tuple(folder + os.sep for folder in environments)
        self._searching: set[str] = set()
        """The modules for which we are asking the other finders now."""

    def install(self) -> None:
        """Point `sys.path` at the copy, and become the first finder."""
        # pytest's own finder goes in front of ours, and looks at `sys.path` directly.
        sys.path[:] = [self._in_copy(entry) for entry in sys.path]
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._searching:  # another finder that wraps the rest is asking us back
            return None
        self._searching.add(name)
        try:
            spec = self._ask_later_finders(name, path, target)
        finally:
            self._searching.discard(name)
        if spec is None:
            return None
        return self._moved_to_copy(spec)

    def _ask_later_finders(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None
    ) -> ModuleSpec | None:
        """Return what the first of the finders after this one finds, or None if none finds it."""
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
                if spec:
                    return spec
        return None

    def _moved_to_copy(self, spec: ModuleSpec) -> ModuleSpec:
        """Return the spec with its file, and a package's folders, replaced by the copy's."""
        folders = list(spec.submodule_search_locations or ())
        moved_folders = [self._in_copy(folder) for folder in folders]
        if moved_folders != folders:
            spec.submodule_search_locations = moved_folders
        if not (spec.has_location and spec.origin):
            return spec
        origin = self._in_copy(spec.origin)
        if origin == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(spec.name, origin) or spec

    def _in_copy(self, path: str) -> str:
        """Return the copy's counterpart of a path in the working tree, and any other as it is."""
        if not os.path.isabs(path):
            return path
        real = os.path.realpath(path)
        if not (real + os.sep).startswith(self._root + os.sep):
            return path
        if (real + os.sep).startswith(self._environments):
            return path
        moved = self._copy + real[len(self._root) :]
        if os.path.realpath(moved) == real:
            return path  # what was linked rather than copied keeps its own path
        return moved
