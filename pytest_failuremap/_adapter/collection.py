"""Turns files into items: one for each check, and one for each thing that cannot be read."""

from __future__ import annotations

import json
from collections.abc import Callable, Generator, Iterable, Iterator, KeysView, Sequence
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any, TypedDict

import pytest

from pytest_failuremap._contracts.catalog import Catalog, Kinds
from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.ledger_audit import MarkAudit
from pytest_failuremap._contracts.marks import standing_of
from pytest_failuremap._documents.discovery import has_known_suffix
from pytest_failuremap._files.access import absolute, relative
from pytest_failuremap._kinds.registry import kinds_from
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug, unique_names
from pytest_failuremap._model.verdict import info_to_json
from pytest_failuremap._project.context import Context

from .claims import belongs_to_others
from .document_store import DocumentStore
from .nodes import Branch, CheckItem, ContractFile, Node
from .options import Options, argument_paths
from .planned_contract import INVALID, Planned, PlannedContract, UnreadableInput


class CollectionAccount(TypedDict):
    """What the process that reports must know, and cannot learn from the items that run."""

    passed_over: int
    """How many files held no contract."""
    is_empty_shard: bool
    """Whether there are contracts, but all in other shards."""
    infos: list[Any]
    """The `ContractInfo` of all that was collected, as JSON. Empty unless verdicts are kept."""


class Collection:
    """The plugin that collects contracts, and audits the ledgers that govern them."""

    def __init__(self, config: pytest.Config, options: Options, context: Context) -> None:
        self._planned: list[Planned] = []
        """All that was collected for this shard, selected or not."""
        self.watchers: list[Callable[[Contract], None]] = []
        """Functions to call with every contract as it is read, whatever its shard."""
        self._has_other_shards = False
        self._config = config
        self._options = options
        self._context = context
        self._catalog = Catalog(context)
        self._audit = MarkAudit(context)
        self._store = DocumentStore()
        self._kinds: dict[Path, Kinds] = {}
        """The kinds that apply in each folder."""
        self._files: dict[Path, list[Node]] = {}
        """The nodes that were made of each file."""
        config.add_cleanup(self._store.close)
        if config.args_source != pytest.Config.ArgsSource.ARGS:
            self._add_ini_paths()

    @property
    def files(self) -> KeysView[Path]:
        """The files that were read."""
        return self._files.keys()

    @property
    def kinds(self) -> Kinds:
        """The kinds of all the folders that were read."""
        every_kind = chain.from_iterable(self._kinds.values())
        return list(dict.fromkeys(every_kind))

    def account(self) -> CollectionAccount:
        """Sum up what was collected, as data that an xdist worker can send."""
        planned = self._planned if self._options.keeps_verdicts else ()
        return {
            "passed_over": len(self._catalog.passed_over),
            "is_empty_shard": self._has_other_shards and not self._planned,
            "infos": [info_to_json(contract.info) for contract in planned],
        }

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """On an xdist worker, send the account to the controller."""
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput["failuremap"] = json.dumps(self.account())

    @pytest.hookimpl(wrapper=True)
    def pytest_collect_file(
        self, file_path: Path, parent: pytest.Collector
    ) -> Generator[None, list[Node], list[Node]]:
        """Add a node of ours for a file that may hold contracts, or for a ledger that was named."""
        others = yield
        named = parent.session.isinitpath(file_path)
        if file_path.suffix == ".py" or not (named or has_known_suffix(file_path)):
            return others
        if not self._options.anywhere and not _is_under(file_path, self._options.paths):
            return others
        if file_path.name in LEDGER_NAMES:
            if not named:
                return others
            children: Any = self._ledger_children
        elif others and belongs_to_others(file_path, self.kinds_at(parent.session, file_path)):
            return others
        else:
            children = partial(self._file_children, named=named)
        return [*others, self._file_node(parent, file_path, children)]

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[Node]
    ) -> Generator[None, object, object]:
        """Add failing items for faults in ledgers and marks, and keep them from being deselected.

        Only now that every contract has been read can we tell that a mark names none of them.
        """
        faults = list(self._faults_of_marks(session))
        items += faults
        outcome = yield
        # With its ledger at fault, a case that -k picks out could pass as a draft.
        if faults and any(isinstance(item, CheckItem) for item in items):
            selected = set(items)
            items += [item for item in faults if item not in selected]
        return outcome

    def _faults_of_marks(self, session: pytest.Session) -> Iterator[Node]:
        """Make failing items for faulty ledgers, misnamed ledgers and unknown marks in options."""
        folders = [path for path in self.arguments() if path.is_dir()]
        ini_paths = self._options.paths
        kinds = partial(self.kinds_at, session)
        covers_project = bool(ini_paths) and all(_is_under(p, self.arguments()) for p in ini_paths)
        for path in sorted(self._audit.ledgers_of(folders) - self._files.keys()):
            # An entry for an id that was not collected is a fault only if the run covers all that
            # the ledger governs.
            whole = covers_project or _is_under(path, folders)
            errors = self._audit.faults_of(path, kinds, whole=whole)
            file = self._file_node(session, path, _no_children)
            yield from self._failing_items(file, errors)
        for path, error in self._audit.misnamed_ledgers(self._catalog.like_ledgers).items():
            if self._files.get(path):  # it has failed already
                continue
            hooks = session.gethookproxy(path)
            if not hooks.pytest_ignore_collect(collection_path=path, config=self._config):
                file = self._file_node(session, path, _no_children)
                yield from self._failing_items(file, [("invalid", error)])
        marks = self._config.getoption("failuremap_expect_pass") or ()
        yield from self._failing_items(session, self._audit.unknown_options(marks, kinds))

    def _file_node(self, parent: pytest.Collector, path: Path, children: Any) -> ContractFile:
        """Make the node for a file. pytest calls `children` with it, to collect it."""
        file = ContractFile.from_parent(parent, path=path, children=children)
        file.add_marker("failuremap")
        return file

    def _ledger_children(self, file: ContractFile) -> list[Node]:
        """Make a failing item for each fault of a ledger that was named on the command line."""
        errors = self._audit.faults_of(file.path, partial(self.kinds_at, file.session), whole=True)
        self._files[file.path] = self._failing_items(file, errors)
        return self._files[file.path]

    def _file_children(self, file: ContractFile, named: bool) -> list[Node]:
        """Read a file, and make a node for each of its contracts that is in this shard."""
        if not self._files and self._config.getoption("lf", False):
            self._read_what_lf_skips(file.session)
        if file.path in self._files:  # overlapping arguments
            return self._files[file.path]
        kinds = self.kinds_at(file.session, file.path)
        nodes = []
        errors = []
        for entry in self._catalog.read(file.path, kinds, named=named):
            if isinstance(entry, InputError):
                errors.append(("invalid", entry))
                continue
            self._audit.see(entry)
            for watcher in self.watchers:
                watcher(entry)
            if self._options.shard.holds(entry.id):
                nodes.append(self._contract_node(file, entry))
            else:
                self._has_other_shards = True
        self._files[file.path] = nodes + self._failing_items(file, errors)
        return self._files[file.path]

    def _contract_node(self, file: ContractFile, contract: Contract) -> Node:
        """Make a contract's node: its single item, or a branch that leads to its checks."""
        planned = PlannedContract(contract, self._store)
        self._planned.append(planned)
        name = slug(contract.id)
        node: Node
        if self._options.item_per_contract:
            node = CheckItem.from_parent(file, name=name, contract=planned, check_id=None)
            if standing_of(contract) == "expected-pass":
                node.add_marker("expected_pass")
        else:
            node = Branch.from_parent(file, name=name, children=partial(_group_nodes, planned))
        for keyword in (contract.category, contract.family):  # so that -k can select by them
            if keyword:
                node.extra_keyword_matches.add(keyword)
        return node

    def _failing_items(
        self, parent: pytest.Collector, errors: Sequence[tuple[str, InputError]]
    ) -> list[Node]:
        """Make a failing item for each pair of an item's name and an error, if in this shard.

        Raising them as collection errors would stop the whole run.
        """
        path = relative(parent.path, self._context.settings.root)
        if not self._options.shard.holds(path):
            return []
        items: list[Node] = []
        names = unique_names(name for name, _ in errors)
        for name, (_, error) in zip(names, errors, strict=True):
            if name == "invalid" and name in self._catalog:  # a contract has this id
                name = "invalid-input"
            unreadable = UnreadableInput(error, name, path)
            self._planned.append(unreadable)
            item = CheckItem.from_parent(parent, name=name, contract=unreadable, check_id=INVALID)
            item.add_marker("failuremap")
            # It may be hiding a marked repair, and `-m expected_pass` must not pass without it.
            item.add_marker("expected_pass")
            items.append(item)
        return items

    def kinds_at(self, session: pytest.Session, path: Path) -> Kinds:
        """Return the kinds that apply to a file. A nested conftest.py may give its folder more."""
        if path.parent not in self._kinds:
            try:
                answers = session.gethookproxy(path).pytest_failuremap_kinds()
                self._kinds[path.parent] = kinds_from(answers)
            except InputError as error:
                raise pytest.UsageError(str(error)) from None
        return self._kinds[path.parent]

    def _read_what_lf_skips(self, session: pytest.Session) -> None:
        """Read every file under the run's paths, including those that --lf will not collect.

        A duplicate id fails only if the other contract with that id has been read too.
        """
        for argument in self.arguments():
            kinds = self.kinds_at(session, argument / "_")  # those of any file inside it
            for entry in self._catalog.read_path(argument, kinds):
                if isinstance(entry, Contract):
                    self._audit.see(entry)

    def arguments(self) -> list[Path]:
        """List where contracts are to be collected: pytest's paths, within `failuremap_paths`."""
        paths = argument_paths(self._config)
        if self._options.anywhere:
            return paths
        return overlap(paths, self._options.paths)

    def _add_ini_paths(self) -> None:
        """Have a run with no arguments collect `failuremap_paths` too."""
        start = self._config.invocation_params.dir
        if start == self._config.rootpath:
            covered = [absolute(start / word) for word in self._config.args]
            for path in self._options.paths:
                if not _is_under(path, covered):
                    self._config.args.append(str(path))


def _no_children(file: ContractFile) -> list[Node]:
    return []


def _group_nodes(planned: PlannedContract, branch: Branch) -> Iterator[Node]:
    """Plan a contract's checks, and make a branch for each group of them, such as `fixed`."""
    check_ids = planned.plan()
    planned.release()
    for name, members in groupby(check_ids, lambda check_id: check_id.group):
        children = partial(_check_items, planned, list(members))
        yield Branch.from_parent(branch, name=name, children=children)


def _check_items(
    planned: PlannedContract, check_ids: list[CheckId], group: Branch
) -> Iterator[Node]:
    """Make an item for each check of one group."""
    expected_pass = pytest.mark.expected_pass
    for check_id in check_ids:
        item = CheckItem.from_parent(group, name=check_id.name, contract=planned, check_id=check_id)
        if check_id.standing == "expected-pass" or check_id == INVALID:
            item.add_marker(expected_pass)
        yield item


def overlap(some: Sequence[Path], others: Sequence[Path]) -> list[Path]:
    """List the paths that both lists cover: those of either that lie under one of the other.

    `[tests]` and `[tests/cases, docs]` give `[tests/cases]`.
    """
    paths = [path for path in some if _is_under(path, others)]
    paths += [path for path in others if _is_under(path, some)]
    return paths


def _is_under(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
