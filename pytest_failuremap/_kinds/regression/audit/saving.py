"""Saves a contract for each guarded fix that has none yet."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._files.access import relative
from pytest_failuremap._kinds.regression.audit.findings import AuditedFix
from pytest_failuremap._kinds.regression.audit.fix_audit import FixAudit
from pytest_failuremap._kinds.regression.contract import RegressionContract
from pytest_failuremap._kinds.regression.diffs.compare import changed_lines
from pytest_failuremap._kinds.regression.diffs.unified import parse_diff
from pytest_failuremap._kinds.regression.prove.save import (
    contracts_folder,
    id_from,
    verified_fields,
    write_contract,
)
from pytest_failuremap._kinds.regression.shared_runs import SharedRuns
from pytest_failuremap._kinds.regression.spec import BROKEN
from pytest_failuremap._model.errors import InputError


class ContractSaver:
    """Writes a contract for each guarded fix that it is given, unless the fix has one.

    Each id ends in its commit, which is how a later audit knows that.
    """

    def __init__(self, workspace: Workspace, runs: SharedRuns) -> None:
        self._workspace = workspace
        self._runs = runs
        self._folder = contracts_folder(workspace)
        self.problems: list[str] = []
        """Why some were not saved."""

    def save(self, fix_audit: FixAudit) -> None:
        """Save the contract for a fix that has just been caught, or add to `problems`."""
        audited = fix_audit.audited
        contract_id = f"{id_from(audited.past.subject)}-{audited.short_commit}"
        path = self._folder / f"{contract_id}.yaml"
        if path.exists() or not self._existing_marks.isdisjoint(_marks_of(audited)):
            return
        try:
            proof = fix_audit.proof()
            assert proof is not None
            fields = verified_fields(proof, self._runs)
            write_contract(path, contract_id, audited.past.subject, fields)
        except InputError as error:
            self.problems.append(f"{audited.short_commit} was not saved: {error.problem}")
            return
        audited.saved = relative(path, Path.cwd())

    @cached_property
    def _existing_marks(self) -> set[str]:
        """The strings that identify the existing contracts' fixes. See `_marks_of`."""
        marks: set[str] = set()
        if not self._folder.is_dir():
            return marks
        for contract in self._workspace.read():
            if isinstance(contract, RegressionContract):
                diff = contract.spec.bugs[BROKEN].diff
                marks.add(contract.id.rpartition("-")[2])
                marks.add(repr(changed_lines(diff)))
                marks.update(f"{contract.title} in {path}" for path in diff.paths)
        return marks


def _marks_of(audited: AuditedFix) -> set[str]:
    """Return strings that identify a fix: its commit, its title and file, its changed lines.

    A contract that shares any one of them is taken to be for this fix. They have nothing to do with
    the ledger's marks.
    """
    marks = {audited.short_commit, f"{audited.past.subject} in {audited.path}"}
    if audited.diff:
        marks.add(repr(changed_lines(parse_diff(audited.diff))))
    return marks
