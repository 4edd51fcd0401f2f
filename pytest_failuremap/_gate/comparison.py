"""Pairs the contracts of a run with those of the base, by id."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._contracts.contract import Change, Contract
from .._contracts.ledger_audit import KindsAt
from .._git.commands import working_files
from .._model.errors import InputError
from .._model.names import slug
from .revisions import BaseAndHead, may_hold_contracts
from .snapshot import ContractSnapshot, Invalid, changes_between, read_file


@dataclass(frozen=True)
class ContractDifference:
    before: ContractSnapshot | Invalid | None
    after: ContractSnapshot | Invalid | None
    """None if the contract is not in this run."""
    changes: Sequence[Change]
    left_at: Contract | Invalid | None = None
    """Where the working tree still has a contract that is not in this run."""

    @property
    def latest(self) -> ContractSnapshot | Invalid:
        latest = self.after or self.before
        assert latest is not None
        return latest

    @property
    def weakenings(self) -> list[str]:
        return [change.text for change in self.changes if change.weakens]


class Comparison:
    """`see` each contract of the run, then ask for the `differences`.

    A file that has not changed is not parsed again: its documents serve for the base too, and only
    what they depend on, such as the ledger, is read from there.
    """

    def __init__(self, revisions: BaseAndHead, wanted: Callable[[str], bool]) -> None:
        self._revisions = revisions
        self._wanted = wanted
        self._seen: set[str] = set()
        self._unpaired: dict[str, ContractSnapshot | Invalid | None] = {}
        """Contracts in changed files. The value is None for those that are not `wanted`."""
        self._differences: list[ContractDifference] = []

    def see(self, contract: Contract) -> None:
        name, is_wanted = slug(contract.id), self._wanted(contract.id)
        self._seen.add(name)
        if not self._revisions.tree.is_unchanged(contract.path):
            self._unpaired[name] = self._after(contract) if is_wanted else None
        elif is_wanted:
            self._compare(self._before(contract), self._after(contract))

    def differences(
        self, paths: Sequence[Path], read: Collection[Path], kinds_at: KindsAt
    ) -> list[ContractDifference]:
        """`paths` are what the run was asked to collect, and `read` the files that it did read."""
        revisions, tree = self._revisions, self._revisions.tree
        files = {file for path in paths for file in revisions.files_under(path)}
        files.update(file for file in read if tree.is_file(file))
        absent: dict[str, Contract | Invalid] = {}
        for file in sorted(files):
            if file not in read or not tree.is_unchanged(file):
                for old in read_file(revisions.before, file, kinds_at(file)):
                    if not self._pair(old) and slug(old.id) not in self._seen:
                        absent.setdefault(slug(old.id), old)
        left_behind = self._pair_moved_in(files, kinds_at) if self._unpaired else {}
        self._note_absent(absent, left_behind, kinds_at)
        for after in filter(None, self._unpaired.values()):
            self._compare(None, after)
        return sorted(self._differences, key=lambda difference: difference.latest.id)

    def _pair(self, old: Contract | Invalid) -> bool:
        if slug(old.id) not in self._unpaired:
            return False
        if after := self._unpaired.pop(slug(old.id)):
            self._compare(self._before(old), after)
        return True

    def _pair_moved_in(self, done: set[Path], kinds_at: KindsAt) -> dict[str, Contract | Invalid]:
        """A contract that looks new may have come from elsewhere in the repository. If its whole
        folder moved, this returns the contracts that did not come along."""
        revisions = self._revisions
        departed: list[Contract | Invalid] = []
        for file in revisions.own_files():
            if file not in done and not revisions.tree.is_unchanged(file):
                stayed = {each.id for each in self._read_now(file, kinds_at)}
                olds = read_file(revisions.before, file, kinds_at(file))
                departed += [old for old in olds if old.id not in stayed]
        moved = {_vanished_with(old.path) for old in departed if self._pair(old)}
        return {
            slug(old.id): old
            for old in departed
            if slug(old.id) not in self._seen and _vanished_with(old.path) in moved - {None}
        }

    def _note_absent(
        self,
        absent: dict[str, Contract | Invalid],
        left_behind: dict[str, Contract | Invalid],
        kinds_at: KindsAt,
    ) -> None:
        olds = {n: old for n, old in {**left_behind, **absent}.items() if self._wanted(old.id)}
        places = {slug(c.id): c for c in self._search(olds.values(), kinds_at)} if olds else {}
        for name, old in olds.items():
            place = places.get(name)
            if place is None or name in absent:  # a folder may be split between two runs
                change = Change(self._absence(old, place))
                self._differences.append(
                    ContractDifference(self._before(old), None, [change], place)
                )

    def _search(
        self, olds: Collection[Contract | Invalid], kinds_at: KindsAt
    ) -> Iterator[Contract | Invalid]:
        files = filter(may_hold_contracts, working_files(self._revisions.top))
        changed = [file for file in files if not self._revisions.tree.is_unchanged(file)]
        for file in dict.fromkeys([*changed, *(old.path for old in olds)]):
            yield from self._read_now(file, kinds_at)

    def _read_now(self, file: Path, kinds_at: KindsAt) -> list[Contract | Invalid]:
        return read_file(self._revisions.after, file, kinds_at(file)) if file.is_file() else []

    def _absence(self, old: Contract | Invalid, place: Contract | Invalid | None) -> str:
        show = self._revisions.after.show
        if place is None:
            return f"it is gone from {show(old.path)}"
        if isinstance(place, Invalid):
            return f"it does not load, so it is not in this run: {place.error.headline}"
        if place.path == old.path:
            return f"{show(place.path)} still has it, but this run did not collect it"
        return f"it moved to {show(place.path)}, which this run did not collect"

    def _after(self, contract: Contract) -> ContractSnapshot | Invalid:
        try:
            return ContractSnapshot.of(contract, self._revisions.after)
        except InputError as error:
            return Invalid(contract.id, contract.path, contract.document.line, contract.kind, error)

    def _before(self, old: Contract | Invalid) -> ContractSnapshot | Invalid:
        if isinstance(old, Invalid):
            return old
        try:
            return ContractSnapshot.of(old, self._revisions.before)
        except InputError:
            # Mending the base's ledger, say, must not be a licence to change the document itself.
            return self._after(old)

    def _compare(
        self, before: ContractSnapshot | Invalid | None, after: ContractSnapshot | Invalid
    ) -> None:
        if changes := _changes(before, after):
            self._differences.append(ContractDifference(before, after, changes))


def _changes(
    before: ContractSnapshot | Invalid | None, after: ContractSnapshot | Invalid
) -> list[Change]:
    if isinstance(after, Invalid):
        return [Change(f"it cannot be compared with the base: {after.error.headline}")]
    if before is None:
        marked = ", marked expected-pass" if after.standing == "expected-pass" else ""
        return [Change(f"a new {after.kind.kind} contract{marked}", weakens=False)]
    if isinstance(before, ContractSnapshot):
        return changes_between(before, after)
    if before.kind_name not in ("", after.kind.kind):
        return [Change(f"its kind changed from {before.kind_name} to {after.kind.kind}")]
    text = f"mended, and counted as new, since the base's does not load: {before.error.problem}"
    return [Change(text, weakens=False)]


def _vanished_with(path: Path) -> Path | None:
    """The highest folder above a file, or the file itself, that the working tree no longer has."""
    return next((p for p in (*reversed(path.parents), path) if not os.path.lexists(p)), None)
