"""What subcommands share: common options, the project's settings, and finding contracts."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar, overload

from pytest_failuremap._files.access import Disk, absolute
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import suggestion
from pytest_failuremap._project.config import Project, find_project, read_configuration
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import ISOLATION_LEVELS

from .catalog import Catalog, DuplicateId, Kinds, only_contracts
from .contract import Contract

_Kind = TypeVar("_Kind", bound=Contract)


def add_cases_option(parser: argparse.ArgumentParser) -> None:
    help_text = "where to look (default: the ini key failuremap_paths, else cases/)"
    parser.add_argument("--cases", metavar="PATH", help=help_text)


def add_repairs_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--repairs", metavar="DIR", help="a folder of repairs, looked in first")


def add_limit_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that confine the code under test: its isolation, time and memory."""
    parser.add_argument("--isolation", choices=ISOLATION_LEVELS, help="default: auto")
    parser.add_argument("--timeout", metavar="SECONDS", help="for each check (default: 5)")
    parser.add_argument("--memory", metavar="MB", help="for each process (default: 2048)")


class Workspace:
    """The project that a subcommand works in, and the contracts there.

    It follows these arguments, where a command has them: `cases` (an option or a positional
    path), `config`, `repairs`, `variants`, `isolation`, `timeout` and `memory`. No file is read
    until it is needed.
    """

    def __init__(self, args: argparse.Namespace, load_kinds: Callable[[Project], Kinds]) -> None:
        self._args = args
        self._load_kinds = load_kinds
        cases = getattr(args, "cases", None)
        self._cases = absolute(cases) if cases else None

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *exception: object) -> None:
        if "context" in vars(self):  # it is made on first use, which may never have come
            self.context.close()

    def at(self, path: str) -> Workspace:
        """Make a workspace with the same options, as if `path` had been given with --cases."""
        args = argparse.Namespace(**{**vars(self._args), "cases": path})
        return Workspace(args, self._load_kinds)

    @cached_property
    def project(self) -> Project:
        """The project that --config describes, or else the one that pytest would find."""
        config_file = getattr(self._args, "config", None)
        if not config_file:
            return find_project(self._cases or Path.cwd())
        path = absolute(config_file)
        if not path.is_file():
            raise InputError(f"`{config_file}` is not a file", "Check the path.", place="--config")
        return read_configuration(Disk(), path) or Project(path.parent, {})

    @cached_property
    def context(self) -> Context:
        """The context for this command's contracts, with the project's settings and the options."""
        settings = self.project.settings(vars(self._args))
        reports_reads = getattr(self._args, "reports_reads", False)
        return Context(replace(settings, reports_reads=reports_reads))

    @cached_property
    def kinds(self) -> Kinds:
        return self._load_kinds(self.project)

    @cached_property
    def paths(self) -> list[Path]:
        """Where contracts are looked for: --cases, else `failuremap_paths`, else `cases/`."""
        if self._cases:
            return [self._cases]
        configured = self.project.paths("failuremap_paths")
        if configured:
            return configured
        in_working_folder = absolute("cases")
        if in_working_folder.exists():
            return [in_working_folder]
        return [self.project.root / "cases"]

    def read(self) -> Iterator[Contract | InputError]:
        """Yield each contract, and an error in place of each that cannot be read."""
        catalog = Catalog(self.context)
        # Paths may overlap, and a contract counts once.
        for path in dict.fromkeys(self.paths):
            is_inside_another = any(other in path.parents for other in self.paths)
            if not is_inside_another:
                yield from catalog.read_path(path, self.kinds)

    def contracts(self) -> Iterator[Contract]:
        """Yield each contract. Raises InputError at the first that cannot be read."""
        return only_contracts(self.read())

    @overload
    def find(self, contract_id: str) -> Contract: ...
    @overload
    def find(self, contract_id: str, kind: type[_Kind]) -> _Kind: ...

    def find(self, contract_id: str, kind: type[Contract] | None = None) -> Contract:
        """Find the contract with this id, which must be of `kind` if that is given."""
        contract = self._with_id(contract_id)
        if kind and not isinstance(contract, kind):
            raise InputError(f"{contract.id} is a {contract.kind} contract", f"Name a {kind.kind}.")
        self.context.add_cleanup(contract.close)
        return contract

    def _with_id(self, contract_id: str) -> Contract:
        """Return the contract with this id. Raises InputError unless there is exactly one.

        Faults in other contracts do not stand in the way.
        """
        wanted = None
        other_ids = []
        errors = []
        for contract in self.read():
            if isinstance(contract, InputError):
                errors.append(contract)
            elif slug(contract.id) == slug(contract_id):
                wanted = contract
            else:
                other_ids.append(contract.id)
        for error in errors:
            if isinstance(error, DuplicateId) and error.name == slug(contract_id):
                raise error
        if wanted is None:
            where = ", ".join(self.context.show(path) for path in self.paths)
            remedy = suggestion(contract_id, other_ids) or "Name its folder with --cases=PATH."
            if errors:
                remedy += f" One file could not be read: {errors[0]}"
            raise InputError(f"there is no contract {contract_id} in {where}", remedy)
        return wanted

    def home_of(self, path: Path) -> Path:
        """Choose the folder for a new ledger or `repairs/` that is to serve the file at `path`.

        That is the first of `paths` that holds the file and is within the project, such as `cases/`
        for `cases/shop/PG-001.yaml`. Failing that, it is the file's own folder.
        """
        root = self.context.settings.root
        for folder in self.paths:
            if folder in path.parents and folder.is_relative_to(root):
                return folder
        return path.parent

    def ledger_for(self, path: Path) -> Path:
        """Return the path of the ledger that governs the file at `path`, or where to start one."""
        return self.context.ledger_path(path.parent) or self.home_of(path) / LEDGER_NAMES[0]
