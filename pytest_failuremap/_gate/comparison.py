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

_ReadContract = Contract | InvalidContract
"""A contract as it was read from a file."""


class Comparison:
    """Compares a run's contracts with the base: `see` each of them, then `finish`.

    A file that has not changed is not parsed again: its documents serve for the base too, and only
    what they depend on, such as the ledger, is read from there.
    """

    def __init__(self, revisions: BaseAndHead, is_wanted: Callable[[str], bool]) -> None:
        """`is_wanted` tells from a contract's id whether it is in this run's shard."""
        self._revisions = revisions
        self._tree = revisions.tree
        self._is_wanted = is_wanted
        self._seen: set[str] = set()
        """The slug of each contract of this run, in any shard."""
        self._kinds: set[type[Contract]] = set()
        self._folders: set[Path] = set()
        """The folders whose ledgers may hold a waiver."""
        self._unpaired: dict[str, Version | None] = {}
        """The run's contracts in changed files, by slug, until the base's of that id is found.

        None stands for one that is in another shard.
        """
        self._differences: list[Difference] = []

    def see(self, contract: Contract) -> None:
        """Compare a contract of this run now if its file is unchanged, or keep it for `finish`."""
        name = slug(contract.id)
        is_wanted = self._is_wanted(contract.id)
        self._seen.add(name)
        self._kinds.add(type(contract))
        self._folders.add(contract.path.parent)
        if not self._tree.is_unchanged(contract.path):
            self._unpaired[name] = self._version_as_run(contract) if is_wanted else None
        elif is_wanted:
            self._compare(self._version_at_base(contract), self._version_as_run(contract))

    def finish(
        self,
        paths: Sequence[Path],
        paths_at_base: Sequence[Path],
        read: Collection[Path],
        kinds_at: KindsAt,
    ) -> Compared:
        """Pair what is left, note what is new or absent, and return all the differences.

        The run was asked to collect `paths`, and did `read` these files. At the base, the same
        command would have collected `paths_at_base` too.
        """
        self._folders.update([*paths, *paths_at_base])
        base_files = {file for file in read if self._tree.is_file(file)}
        for path in (*paths, *paths_at_base):
            base_files.update(self._revisions.files_under(path))
        # `see` has dealt with the files that were read and are unchanged.
        uncompared = []
        for file in sorted(base_files):
            if file not in read or not self._tree.is_unchanged(file):
                uncompared.append(file)

        absent: dict[str, _ReadContract] = {}
        for old in self._read_base(uncompared, kinds_at):
            was_paired = self._pair(old)
            if not was_paired and slug(old.id) not in self._seen:
                absent.setdefault(slug(old.id), old)
        left_behind = self._pair_moved_in(base_files, kinds_at) if self._unpaired else {}
        self._note_absent(absent, left_behind, kinds_at)
        for new in self._unpaired.values():
            if new is not None:
                self._compare(None, new)

        differences = sorted(self._differences, key=lambda difference: difference.id)
        paths_from_root = [relative(path, self._revisions.root) for path in paths]
        return Compared(differences, self._new_waivers(), paths_from_root, self._conftests())

    def spent_waivers(self) -> list[Waiver]:
        """List the base's waivers. They count no more, or each could excuse its change twice."""
        return stored_waivers(self._revisions.before, self._folders)

    def _new_waivers(self) -> list[Waiver]:
        """List the working tree's waivers that the base does not have."""
        spent = set(self.spent_waivers())
        waivers = stored_waivers(self._revisions.after, self._folders)
        return [waiver for waiver in waivers if waiver not in spent]

    def _conftests(self) -> dict[str, str]:
        """Return the path of each conftest.py that defines a kind, by the kind's name."""
        conftests = {}
        for kind in self._kinds:
            source = source_of(kind)
            if source.name == "conftest.py":
                conftests[kind.kind] = relative(source, self._revisions.root)
        return conftests

    def _pair(self, old: _ReadContract) -> bool:
        """Compare a contract of the base with the run's of that id. False if none is waiting."""
        if slug(old.id) not in self._unpaired:
            return False
        after = self._unpaired.pop(slug(old.id))
        if after is not None:
            self._compare(self._version_at_base(old), after)
        return True

    def _pair_moved_in(self, done: set[Path], kinds_at: KindsAt) -> dict[str, _ReadContract]:
        """Pair the contracts that look new with any that left another part of the repository.

        `done` are the base's files that have been searched. Where a whole folder moved, this
        returns its contracts that did not come along, by slug.
        """
        elsewhere = [file for file in self._revisions.own_files() if file not in done]
        changed = [file for file in elsewhere if not self._tree.is_unchanged(file)]
        stayed = {(contract.path, contract.id) for contract in self._read_now(changed, kinds_at)}
        at_base = self._read_base(changed, kinds_at)
        departed = [old for old in at_base if (old.path, old.id) not in stayed]

        moved_folders = set()
        for old in departed:
            if self._pair(old):
                folder = _vanished_with(old.path)
                if folder is not None:
                    moved_folders.add(folder)
        left_behind = {}
        for old in departed:
            if slug(old.id) not in self._seen and _vanished_with(old.path) in moved_folders:
                left_behind[slug(old.id)] = old
        return left_behind

    def _note_absent(
        self,
        absent: dict[str, _ReadContract],
        left_behind: dict[str, _ReadContract],
        kinds_at: KindsAt,
    ) -> None:
        """Record the base's contracts that are not in this run, each with where it is now.

        `absent` are those under the run's own paths. `left_behind` are from a folder that moved
        into those paths, and count only if they no longer exist anywhere.
        """
        not_in_run = left_behind | absent
        missing = [old for old in not_in_run.values() if self._is_wanted(old.id)]
        if not missing:
            return
        # If one still exists, it is in a file that has changed, or else where it was.
        files = []
        for file in working_files(self._revisions.top):
            if may_hold_contracts(file) and not self._tree.is_unchanged(file):
                files.append(file)
        files += [old.path for old in missing]
        existing = self._read_now(dict.fromkeys(files), kinds_at)
        places = {slug(contract.id): contract for contract in existing}
        for old in missing:
            place = places.get(slug(old.id))
            # One that was left behind but exists belongs to another run: a folder may be split.
            if place is None or slug(old.id) in absent:
                before = self._version_at_base(old)
                self._differences.append(absence(self._revisions, before, place))

    def _read_base(self, files: Sequence[Path], kinds_at: KindsAt) -> Iterable[_ReadContract]:
        """Yield the contracts that these files hold at the base."""
        self._tree.prefetch(files)
        for file in files:
            contracts = read_file(self._revisions.before, file, kinds_at(file))
            if contracts:
                yield from contracts
                continue
            name = self._tree.missing_filter(file)
            if name:  # the file may hold contracts that only this filter can decrypt
                shown = self._revisions.before.show(file)
                raise HarnessError(f"the base's {shown} needs git's filter `{name}`. Set it up.")

    def _read_now(self, files: Iterable[Path], kinds_at: KindsAt) -> Iterable[_ReadContract]:
        """Yield the contracts that these files hold in the working tree."""
        for file in files:
            if file.is_file():
                yield from read_file(self._revisions.after, file, kinds_at(file))

    def _version_as_run(self, contract: Contract) -> Version:
        """Like `_version_now`, but invalid if an option of this run takes its mark off."""
        after = self._version_now(contract)
        is_marked = isinstance(after, ContractSnapshot) and after.standing == "expected-pass"
        if is_marked and standing_of(contract) != "expected-pass":
            problem = "an option of this run takes its mark off"
            return _invalid(contract, InputError(problem, "Drop the -o that sets our ini key."))
        return after

    def _version_now(self, contract: Contract) -> Version:
        """Load a contract's document against the working tree's files and stored settings."""
        try:
            return ContractSnapshot.of(contract, self._revisions.after)
        except InputError as error:
            return _invalid(contract, error)

    def _version_at_base(self, old: _ReadContract) -> Version:
        """Load a contract's document against the base's files and stored settings."""
        self._folders.add(old.path.parent)
        if isinstance(old, InvalidContract):
            return old
        try:
            return ContractSnapshot.of(old, self._revisions.before)
        except InputError:
            # Something that it needs, such as the ledger, may be broken at the base. Try it with
            # today's files: as an invalid contract, its document could be changed freely.
            return self._version_now(old)

    def _compare(self, before: Version | None, after: Version) -> None:
        """Record how two versions differ, if they do. `before` is None for a new contract."""
        difference = difference_between(self._revisions, before, after)
        if difference:
            self._differences.append(difference)


def _invalid(contract: Contract, error: InputError) -> InvalidContract:
    return InvalidContract(contract.id, contract.path, contract.document.line, contract.kind, error)


def _vanished_with(path: Path) -> Path | None:
    """Return the topmost part of a path that no longer exists. None if the file still does.

    For `a/b/c.yaml`, that is `a/b` if `a` is still there and `b` is not.
    """
    for candidate in (*reversed(path.parents), path):
        if not os.path.lexists(candidate):
            return candidate
    return None
