"""Waivers: each excuses one change, from one content to another, in one pull request."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from .._ledger.model import Waiver
from .._model.errors import InputError
from .._model.names import slug
from .._project.context import Context
from .comparison import ContractDifference
from .revisions import BaseAndHead
from .snapshot import ContractSnapshot, Invalid, digest_of

_ABSENT = "absent"


class Waivers:
    def __init__(self, revisions: BaseAndHead, paths: Sequence[Path]) -> None:
        self._revisions = revisions
        self._paths = paths

    def make(self, difference: ContractDifference, reason: str) -> Waiver:
        before, after = self._before_digests(difference)[0], _after_digest(difference)
        return Waiver(difference.latest.id, reason, before, after)

    def of(self, difference: ContractDifference) -> list[Waiver]:
        """The contract's waivers that are new since the base. One that has been merged is spent,
        or it would excuse the same change again once that had been undone."""
        spent = self.spent(difference)
        return [w for w in self._stored(self._revisions.after, difference) if w not in spent]

    def spent(self, difference: ContractDifference) -> list[Waiver]:
        return self._stored(self._revisions.before, difference)

    def excusing(self, difference: ContractDifference) -> Waiver | None:
        if isinstance(difference.after, Invalid):
            return None
        befores, after = self._before_digests(difference), _after_digest(difference)
        fitting = (w for w in reversed(self.of(difference)) if w.before in befores)
        return next((waiver for waiver in fitting if waiver.after == after), None)

    def _before_digests(self, difference: ContractDifference) -> list[str]:
        """Without its kind, a contract has no terms, and its file's content stands for them."""
        before = difference.before
        assert before is not None
        if isinstance(before, ContractSnapshot) and difference.after:
            return [before.digest]
        with self._revisions.tree.open(before.path) as stream:
            of_file = digest_of(stream.read())
        return [before.digest, of_file] if isinstance(before, ContractSnapshot) else [of_file]

    def _stored(self, context: Context, difference: ContractDifference) -> list[Waiver]:
        versions = filter(None, (difference.before, difference.after))
        folders = dict.fromkeys([*self._paths, *(version.path.parent for version in versions)])
        name = slug(difference.latest.id)
        return [w for f in folders for w in _waivers_at(context, f) if slug(w.id) == name]


def _waivers_at(context: Context, folder: Path) -> Iterable[Waiver]:
    try:
        ledger = context.ledger(folder)
    except InputError:  # the run reports it
        return ()
    return ledger.waivers if ledger else ()


def _after_digest(difference: ContractDifference) -> str:
    return difference.after.digest if isinstance(difference.after, ContractSnapshot) else _ABSENT
