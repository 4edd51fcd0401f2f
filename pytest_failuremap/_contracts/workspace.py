"""What subcommands share: common options, the project's settings, and finding contracts."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from .._files.access import Disk, absolute
from .._ledger.model import LEDGER_NAMES
from .._model.errors import InputError
from .._model.names import slug
from .._model.text import suggestion
from .._project.config import Project, find_project, read_configuration
from .._project.context import Context
from .._project.settings import ISOLATION_LEVELS
from .catalog import Catalog, DuplicateId, Kinds, only_contracts
from .contract import Contract

_Kind = TypeVar("_Kind", bound=Contract)


def add_cases_option(parser: argparse.ArgumentParser) -> None:
    text = "where to look (default: the ini key failuremap_paths, else cases/)"
    parser.add_argument("--cases", metavar="PATH", help=text)


def add_repairs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repairs", metavar="DIR", help="a folder of repairs, looked in first")


def add_limit_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--isolation", choices=ISOLATION_LEVELS, help="default: auto")
    parser.add_argument("--timeout", metavar="SECONDS", help="for each check (default: 5)")
    parser.add_argument("--memory", metavar="MB", help="for each process (default: 2048)")


class Workspace:
    """Reads these arguments, where a command has them: `cases` (an option or a positional path),
    `config`, `repairs`, `variants`, `isolation`, `timeout` and `memory`. Nothing is read until
    needed."""

    def __init__(self, args: argparse.Namespace, load_kinds: Callable[[], Kinds]) -> None:
        self._args = args
        self._load_kinds = load_kinds
        cases = getattr(args, "cases", None)
        self._cases = absolute(cases) if cases else None

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *exception: object) -> None:
        if "context" in vars(self):
            self.context.close()

    def at(self, path: str) -> Workspace:
        """A workspace with the same options, as if `path` had been given with --cases."""
        args = argparse.Namespace(**{**vars(self._args), "cases": path})
        return Workspace(args, self._load_kinds)

    @cached_property
    def project(self) -> Project:
        if not (name := getattr(self._args, "config", None)):
            return find_project(self._cases or Path.cwd())
        path = absolute(name)
        if not path.is_file():
            raise InputError(f"`{name}` is not a file", "Check the path.", place="--config")
        return read_configuration(Disk(), path) or Project(path.parent, {})

    @cached_property
    def context(self) -> Context:
        settings = self.project.settings(vars(self._args))
        reports_reads = getattr(self._args, "reports_reads", False)
        return Context(replace(settings, reports_reads=reports_reads))

    @cached_property
    def kinds(self) -> Kinds:
        return self._load_kinds()

    @cached_property
    def paths(self) -> list[Path]:
        if self._cases:
            return [self._cases]
        here = absolute("cases")
        default = here if here.exists() else self.project.root / "cases"
        return self.project.paths("failuremap_paths") or [default]

    def read(self) -> Iterator[Contract | InputError]:
        catalog = Catalog(self.context)
        # Paths may overlap, and a contract counts once.
        for path in dict.fromkeys(self.paths):
            if not any(other in path.parents for other in self.paths):
                yield from catalog.read_path(path, self.kinds)

    def contracts(self) -> Iterator[Contract]:
        """All of them, streamed. Raises the first InputError that it meets."""
        return only_contracts(self.read())

    def find(self, contract_id: str, kind: type[_Kind]) -> _Kind:
        """Find the contract with this id, which must be of this kind."""
        found = self.find_any(contract_id)
        if not isinstance(found, kind):
            raise InputError(f"{found.id} is a {found.kind} contract", f"Name a {kind.kind}.")
        return found

    def find_any(self, contract_id: str) -> Contract:
        """Find the contract with this id. Faults in other contracts do not stand in the way."""
        found, ids, errors = None, [], []
        for contract in self.read():
            if isinstance(contract, InputError):
                errors.append(contract)
            elif slug(contract.id) == slug(contract_id):
                found = contract
            else:
                ids.append(contract.id)
        for error in errors:
            if isinstance(error, DuplicateId) and error.name == slug(contract_id):
                raise error
        if found is None:
            where = ", ".join(map(self.context.show, self.paths))
            remedy = suggestion(contract_id, ids) or "Name its folder with --cases=PATH."
            remedy += f" One file could not be read: {errors[0]}" if errors else ""
            raise InputError(f"there is no contract {contract_id} in {where}", remedy)
        self.context.add_cleanup(found.close)
        return found

    def home_of(self, path: Path) -> Path:
        """The folder for a new ledger or `repairs/` that is to serve the file at `path`."""
        root = self.context.settings.root
        folders = (p for p in self.paths if p in path.parents and root in (p, *p.parents))
        return next(folders, path.parent)

    def ledger_for(self, path: Path) -> Path:
        """The ledger that governs the file at `path`, or where to start one."""
        return self.context.ledger_path(path.parent) or self.home_of(path) / LEDGER_NAMES[0]
