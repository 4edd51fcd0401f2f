"""Watches what one contract's functions use, for the gate."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from pytest_failuremap._kinds.shadow.spec import NamedCode, ShadowSpec
from pytest_failuremap._model.document import FieldPath
from pytest_failuremap._model.result import Result
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.locate import FunctionSite
from pytest_failuremap._usage.child.uses import Role, Use
from pytest_failuremap._usage.child.watcher import Account, watcher_of_this_process
from pytest_failuremap._usage.project_files import ProjectUses

# The functions under these keys only name or show moves and states, so the gate ignores them.
_NOT_WATCHED = ("kind_of", "show")


class _ProcessWatch:
    """Holds the watcher, and what modules used as they loaded, for all contracts to share.

    A module loads only for the first contract that imports it, but the others depend on it too.
    """

    def __init__(self, root: Path) -> None:
        # `Context.shared` passes the root, which is not needed here.
        self.watcher = watcher_of_this_process()
        self.while_loading: list[Use] = []


class ContractWatch:
    """Gives each function of a contract its role, and gathers what is used in each role."""

    def __init__(
        self, spec: ShadowSpec, context: Context, judges: Mapping[FieldPath, FunctionSite]
    ) -> None:
        self.uses = ProjectUses(context, spec.document.path.parent)
        self._judges = judges
        self._shared = context.shared(_ProcessWatch)
        self._accounts: dict[Role, Account] = {}
        self._pending: list[Use] = []

    def role_of(self, name: NamedCode) -> Role | None:
        """Say on whose behalf a function runs. None if it is not watched."""
        if name.at[0] in _NOT_WATCHED:
            return None
        if name.at[0] == "must_catch":
            return "known-bad"
        return "judge" if name.at in self._judges else "tested"

    def watching_misses(self) -> AbstractContextManager[None]:
        """Return a context in which a search for a missing file or module is noticed too."""
        return self._shared.watcher.watching_misses()

    def load(self, load: Callable[[], Any]) -> Any:
        """Import a module under watch."""
        return self._shared.watcher.call(self._account("tested"), load)

    def watched(self, name: NamedCode, code: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a Python function, so that what it uses is put down to its role."""
        role = self.role_of(name)
        if role is None:
            return code
        return self._shared.watcher.watched(self._account(role), code)

    def note_named(self, name: NamedCode, file: str) -> None:
        """Note that the contract names a function, which was loaded from the module `file`.

        For a judge, also note where it is defined, as a `hold`: the terms hold a digest of it.
        """
        role = self.role_of(name)
        if role is None:
            return
        self._pending.append(Use(role, "name", file, name.reference.name))
        site = self._judges.get(name.at)
        if site and site.file:
            self._pending.append(Use(role, "hold", str(site.file), site.name))

    def added_to(self, result: Result) -> Result:
        """Return the result with all that the contract's code has used so far."""
        self.uses.add([*self._pending, *self._shared.while_loading])
        self._pending.clear()
        return self.uses.added_to(result)

    def _account(self, role: Role) -> Account:
        if role not in self._accounts:
            self._accounts[role] = Account(role, self._on_use)
        return self._accounts[role]

    def _on_use(self, use: Use) -> None:
        if use.role == "loading":
            self._shared.while_loading.append(use)
        else:
            self._pending.append(use)
