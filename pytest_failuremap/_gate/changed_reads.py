"""What differs among the files and the code that one contract's judges used."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._files.access import Tree
from pytest_failuremap._gate.difference import ABSENT
from pytest_failuremap._gate.snapshot import digest_of
from pytest_failuremap._source.digests.python import module_digest


@dataclass
class ChangedReads:
    """What differs among the files that one contract read."""

    changes: list[Change] = field(default_factory=list)
    before: dict[str, str] = field(default_factory=dict)
    """The digest at the base of each file that differs, by its path."""
    after: dict[str, str] = field(default_factory=dict)
    """The digest of each of those files now."""
    ignored: list[str] = field(default_factory=list)
    """The files that git ignores, of which the base can have no copy. They fail the gate."""
    built: list[str] = field(default_factory=list)
    """Ignored files that a build wrote, from a source that is not known. They only warn."""
    harmless_edits: Sequence[str] = ()
    """All of `Difference.code_edits` if the run shows that no judge changed, or else none."""

    def add(self, name: str, text: str, before: str, after: str) -> None:
        """Record a change to the file `name`, with its two digests, unless it has one already."""
        if name not in self.after:
            self.changes.append(Change(text))
            self.before[name] = before
            self.after[name] = after


def file_digest(tree: Tree, path: Path, *, is_module: bool) -> str:
    """Digest a file at one revision, or return `ABSENT`. Waivers are bound to this.

    A module is digested as code, so that a change of its layout or comments does not count.
    """
    if not tree.is_file(path):
        return ABSENT
    with tree.open(path) as stream:
        content = stream.read()
    if is_module:
        return module_digest(content)
    # A checkout may change the line ends of text, which git too tells by its having no NUL.
    if b"\0" not in content:
        content = content.replace(b"\r\n", b"\n")
    return digest_of(content)
