"""Names for the project's own code: `pkg.module:name` or `path/to/file.py:name`."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pytest_failuremap._files.access import absolute

# `$` is for JavaScript's names.
_DOTTED = r"[^\W\d][\w$]*(?:\.[^\W\d][\w$]*)*"
_NAMED = re.compile(rf"(?P<target>.+?)::?(?P<name>{_DOTTED})")
_FILE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")


@dataclass(frozen=True)
class Reference:
    """A name in a module or in a file.

    Exactly one of `module` and `file` is set. `name` is empty if the text gave none.
    """

    name: str
    module: str = ""
    file: Path | None = None

    @classmethod
    def parse(cls, text: str, folder: Path) -> Reference:
        """Read a reference. A file's path starts at `folder`."""
        target = text.strip()
        name = ""
        match = _NAMED.fullmatch(target)
        if match:
            target = match["target"]
            name = match["name"]
        is_file = os.path.splitext(target)[1].lower() in _FILE_SUFFIXES
        if not is_file and re.fullmatch(_DOTTED, target):
            return cls(name, module=target)
        return cls(name, file=absolute(folder / target.replace("\\", "/")))
