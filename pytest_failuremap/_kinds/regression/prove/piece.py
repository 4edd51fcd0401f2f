"""The smallest units in which a change can be undone."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from ..diffs.files import Files
from ..diffs.today import Edit

Role = Literal["fix", "unclear", "new", "removed"]
"""`fix` changes what existing code does, and `unclear` only might, as an annotation or a new
decorated function might. `new` is new code, and `removed` is old code that nothing uses now."""


@dataclass(frozen=True, eq=False)
class Piece:
    """One definition, imported name or file that the change touched, and how to undo that today."""

    role: Role
    path: str
    """Where it is today."""
    name: str = ""
    """`Class.method`, or the name of a function, a class or a variable. Otherwise empty."""
    line: int = 1
    added: frozenset[str] = frozenset()
    """The names that exist only with it."""
    removed: frozenset[str] = frozenset()
    """The names that exist only without it."""
    fixed_words: frozenset[str] = frozenset()
    buggy_words: frozenset[str] = frozenset()
    """The words in its code, with the fix and without it."""

    edits: tuple[Edit, ...] = ()
    files: Files = field(default_factory=dict)
    drop_import: str = ""
    add_import: str = ""
    old_imports: dict[str, str] = field(default_factory=dict)
    """By name, the import statements that its file had before, which the old code may need."""
    missed_names: frozenset[str] = frozenset()
    """The names that its file used and did not have before. Their lack may be the bug."""

    obstacle: str = ""
    """Why it cannot be undone, if it cannot."""

    @property
    def part(self) -> str:
        """The part of the fix that it belongs to."""
        return f"{self.path}:{self.name}" if self.name else self.path

    @property
    def is_import(self) -> bool:
        return bool(self.drop_import or self.add_import)
