"""The smallest units in which a change can be undone."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.today import Edit

Role = Literal["fix", "new", "removed"]
"""What a piece is to the change.

`fix` changes what existing code does. `new` is new code, which stays in when the fix is taken out.
`removed` is old code that nothing uses now, and comes back if other old code needs it.
"""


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
    interface: frozenset[str] = frozenset()
    """The names that other code may find missing, or with another signature, once it is undone."""
    fixed_words: frozenset[str] = frozenset()
    """The words in its code with the fix."""
    buggy_words: frozenset[str] = frozenset()
    """The words in its code without the fix."""
    text: str = ""
    """For new code, its source."""

    edits: tuple[Edit, ...] = ()
    """For a definition, the edits that undo it."""
    whole_files: Variant = field(default_factory=Variant)
    """For a file that goes back whole, its old content and mode."""
    drop_import: str = ""
    """For an import, the key of the name that undoing it drops."""
    add_import: str = ""
    """For an import, the old statement that undoing it brings back."""
    old_imports: Mapping[str, str] = field(default_factory=dict)
    """By name, the import statements that its file had before, which the old code may need."""
    missed_names: frozenset[str] = frozenset()
    """The names that were undefined in its file before the fix. Their lack may be the bug."""

    obstacle: str = ""
    """Why it cannot be undone, if it cannot."""

    @property
    def part(self) -> str:
        """The name under which reports show it: `path:name`, or `path`. Pieces may share one."""
        return f"{self.path}:{self.name}" if self.name else self.path

    @property
    def is_import(self) -> bool:
        return bool(self.drop_import or self.add_import)
