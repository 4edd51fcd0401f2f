"""How contracts differ from the base, as plain data that an xdist worker can send on."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

from pytest_failuremap._contracts.contract import Change
from pytest_failuremap._ledger.model import Waiver

ABSENT = "absent"
"""In place of a digest, for something that a revision does not have."""


@dataclass(frozen=True)
class Difference:
    """How one contract differs from the base. Paths start at the project's root."""

    id: str
    kind: str
    path: str
    line: int
    changes: Sequence[Change] = ()
    old_path: str = ""
    """Where the base has it, if that is elsewhere."""
    is_new: bool = False
    """Whether the base has no such contract, or has one that does not load."""
    before: Sequence[str] = ("",)
    """Its digests at the base. A waiver must hold one of them, and a new one takes the first."""
    after: str = ""
    """Its digest now, or `ABSENT`. This and `before` are blank if nothing in it has changed."""
    remedy: str = ""
    """What to do, where a waiver is not the answer."""
    is_waivable: bool = True
    new_words: Sequence[str] = ()
    """The words that its terms gained. A new file or helper that they name is free to add."""
    code_edits: Sequence[str] = ()
    """The texts of the changes that are dropped if only the code under test has changed."""

    @property
    def weakenings(self) -> list[str]:
        """The texts of the changes that need a waiver."""
        return [change.text for change in self.changes if change.weakens]


@dataclass(frozen=True)
class Compared:
    """All that can be learnt from the two revisions before any contract has run."""

    differences: Sequence[Difference]
    waivers: Sequence[Waiver]
    """Those that are new since the base."""
    paths: Sequence[str]
    """Where the run collected contracts."""
    conftests: Mapping[str, str]
    """The conftest.py that gives a kind, by the kind's name."""

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Compared:
        data = json.loads(text)
        differences = []
        for fields in data["differences"]:
            changes = [
                Change(change["text"], change["weakens"], tuple(change["unless_passed"]))
                for change in fields["changes"]
            ]
            differences.append(Difference(**{**fields, "changes": changes}))
        waivers = [Waiver(*fields) for fields in data["waivers"]]
        return cls(differences, waivers, data["paths"], data["conftests"])
