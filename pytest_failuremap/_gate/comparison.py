"""Pairs the contracts of a run with those of the base, by id."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.ledger_audit import KindsAt
from pytest_failuremap._contracts.marks import standing_of
from pytest_failuremap._files.access import relative
from pytest_failuremap._git.commands import working_files
from pytest_failuremap._ledger.model import Waiver
from pytest_failuremap._model.errors import HarnessError, InputError
from pytest_failuremap._model.names import slug

from .changes import Version, absence, difference_between, source_of
from .difference import Compared, Difference
from .revisions import BaseAndHead, may_hold_contracts
from .snapshot import ContractSnapshot, InvalidContract, read_file
from .waivers import stored_waivers

_Found = Contract | InvalidContract


class Comparison:
    """Compares a run's contracts with the base: `see` each of them, then `finish`.

    A file that has not changed is not parsed again: its documents serve for the base too, and only
    what they depend on, such as the ledger, is read from there.
    """

    def __init__(self, revisions: BaseAndHead, is_wanted: Callable[[str], bool]) -> None:
        self._revisions = revisions
        self._tree = revisions.tree
        self._is_wanted = is_wanted
        self._seen: set[str] = set()
        self._kinds: set[type[Contract]] = set()
        self._folders: set[Path] = set()
        """Those whose ledgers may hold a waiver."""
        self._unpaired: dict[str, Version | None] = {}
        """Contracts in changed files. The value is None for those that are not wanted."""
        self._differences: list[Difference] = []

    def see(self, contract: Contract) -> None:
        name, is_wanted = slug(contract.id), self._is_wanted(contract.id)
        self._seen.add(name)
        self._kinds.add(type(contract))
        self._folders.add(contract.path.parent)
        if not self._tree.is_unchanged(contract.path):
            self._unpaired[name] = self._as_run(contract) if is_wanted else None
        elif is_wanted:
            self._compare(self._before(contract), self._as_run(contract))

    def finish(
        self,
        paths: Sequence[Path],
        paths_at_base: Sequence[Path],
        read: Collection[Path],
        kinds_at: KindsAt,
    ) -> Compared:
        """Pair what is left. The run was asked to collect `paths`, and did `read` these files."""
        revisions = self._revisions
        self._folders.update([*paths, *paths_at_base])
        files = {file for path in (*paths, *paths_at_base) for file in revisions.files_under(path)}
        files.update(file for file in read if self._tree.is_file(file))
        differing = [f for f in sorted(files) if f not in read or not self._tree.is_unchanged(f)]

        absent: dict[str, _Found] = {}
        for old in self._read_base(differing, kinds_at):
            if not self._pair(old) and slug(old.id) not in self._seen:
                absent.setdefault(slug(old.id), old)
        left_behind = self._pair_moved_in(files, kinds_at) if self._unpaired else {}
        self._note_absent(absent, left_behind, kinds_at)
        for after in filter(None, self._unpaired.values()):
            self._compare(None, after)

        spent = set(self.spent_waivers())
        waivers = stored_waivers(revisions.after, self._folders)
        return Compared(
            sorted(self._differences, key=lambda difference: difference.id),
            [waiver for waiver in waivers if waiver not in spent],
            [relative(path, revisions.root) for path in paths],
            self._conftests(),
        )

    def spent_waivers(self) -> list[Waiver]:
        """List the base's waivers. They count no more, or each could excuse its change twice."""
        return stored_waivers(self._revisions.before, self._folders)

    def _conftests(self) -> dict[str, str]:
        sources = {kind.kind: source_of(kind) for kind in self._kinds}
        root = self._revisions.root
        return {name: relative(f, root) for name, f in sources.items() if f.name == "conftest.py"}

    def _pair(self, old: _Found) -> bool:
        """Compare a contract of the base with the run's of that id. False if none is waiting."""
        if slug(old.id) not in self._unpaired:
            return False
        if after := self._unpaired.pop(slug(old.id)):
            self._compare(self._before(old), after)
        return True

    def _pair_moved_in(self, done: set[Path], kinds_at: KindsAt) -> dict[str, _Found]:
        """Pair the contracts that look new with any that left another part of the repository.

        Where a whole folder moved, this returns its contracts that did not come along.
        """
        elsewhere = [file for file in self._revisions.own_files() if file not in done]
        changed = [file for file in elsewhere if not self._tree.is_unchanged(file)]
        stayed = {(each.path, each.id) for each in self._read_now(changed, kinds_at)}
        olds = self._read_base(changed, kinds_at)
        departed = [old for old in olds if (old.path, old.id) not in stayed]

        moved_folders = set()
        for old in departed:
            if self._pair(old) and (folder := _vanished_with(old.path)):
                moved_folders.add(folder)
        left_behind = {}
        for old in departed:
            if slug(old.id) not in self._seen and _vanished_with(old.path) in moved_folders:
                left_behind[slug(old.id)] = old
        return left_behind

    def _note_absent(
        self, absent: dict[str, _Found], left_behind: dict[str, _Found], kinds_at: KindsAt
    ) -> None:
        """Record the base's contracts that are not in this run, each with where it is now."""
        olds = [old for old in {**left_behind, **absent}.values() if self._is_wanted(old.id)]
        if not olds:
            return
        candidates = filter(may_hold_contracts, working_files(self._revisions.top))
        files = [file for file in candidates if not self._tree.is_unchanged(file)]
        files += [old.path for old in olds]
        places = {slug(each.id): each for each in self._read_now(dict.fromkeys(files), kinds_at)}
        for old in olds:
            place = places.get(slug(old.id))
            # What stayed behind and still exists is another run's: a folder may be split in two.
            if place is None or slug(old.id) in absent:
                self._differences.append(absence(self._revisions, self._before(old), place))

    def _read_base(self, files: Sequence[Path], kinds_at: KindsAt) -> Iterable[_Found]:
        self._tree.prefetch(files)
        for file in files:
            found = read_file(self._revisions.before, file, kinds_at(file))
            if not found and (name := self._tree.missing_filter(file)):
                # What git stores may be the contracts in cipher.
                shown = self._revisions.before.show(file)
                raise HarnessError(f"the base's {shown} needs git's filter `{name}`. Set it up.")
            yield from found

    def _read_now(self, files: Iterable[Path], kinds_at: KindsAt) -> Iterable[_Found]:
        for file in filter(Path.is_file, files):
            yield from read_file(self._revisions.after, file, kinds_at(file))

    def _as_run(self, contract: Contract) -> Version:
        """Take a contract of this run, which must be judged as strictly as its files ask."""
        after = self._after(contract)
        is_marked = isinstance(after, ContractSnapshot) and after.standing == "expected-pass"
        if is_marked and standing_of(contract) != "expected-pass":
            problem = "an option of this run takes its mark off"
            return _invalid(contract, InputError(problem, "Drop the -o that sets our ini key."))
        return after

    def _after(self, contract: Contract) -> Version:
        try:
            return ContractSnapshot.of(contract, self._revisions.after)
        except InputError as error:
            return _invalid(contract, error)

    def _before(self, old: _Found) -> Version:
        self._folders.add(old.path.parent)
        if isinstance(old, InvalidContract):
            return old
        try:
            return ContractSnapshot.of(old, self._revisions.before)
        except InputError:
            # Mending the base's ledger, say, must not be a licence to change the document itself.
            return self._after(old)

    def _compare(self, before: Version | None, after: Version) -> None:
        if difference := difference_between(self._revisions, before, after):
            self._differences.append(difference)


def _invalid(contract: Contract, error: InputError) -> InvalidContract:
    return InvalidContract(contract.id, contract.path, contract.document.line, contract.kind, error)


def _vanished_with(path: Path) -> Path | None:
    """The highest folder above a file, or the file itself, that the working tree no longer has."""
    for candidate in (*reversed(path.parents), path):
        if not os.path.lexists(candidate):
            return candidate
    return None
