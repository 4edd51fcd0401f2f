"""Saves a proof as a regression contract."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...._contracts.contract import Contract
from ...._contracts.workspace import Workspace
from ...._documents.yaml_writer import to_yaml
from ...._files.access import write_text
from ...._ledger.model import LEDGER_NAMES
from ...._model.errors import InputError
from ...._model.names import slug, unique_names
from ..diffs.files import Files, ProjectFiles
from ..diffs.fit import fit_diff
from ..diffs.results import Fitted
from ..diffs.unified import parse_diff
from ..diffs.write import format_diff, make_diff
from ..run.outcomes import CannotTell, Failure
from ..run.prover import Prover
from ..suite.fingerprint import without_parameters
from .history import ProposedChange
from .proof import Part, Proof

_LONGEST_ID = 200
_LONGEST_MADE_ID = 50


def free_path(contract_id: str, workspace: Workspace) -> Path:
    """Where the contract would go. Raises InputError if that would replace or clash with one."""
    name = slug(contract_id)
    is_reserved = name.startswith(".") or f"{name.lower()}.yaml" in LEDGER_NAMES
    if name != contract_id or is_reserved or not 0 < len(name.encode()) <= _LONGEST_ID:
        remedy = "Use letters, digits and hyphens, as in empty-list."
        raise InputError(f"`{contract_id}` cannot name a contract", remedy, place="--id")
    folder = next((path for path in workspace.paths if not path.is_file()), None)
    if folder is None:
        raise InputError("a new contract needs a folder", "Name one with --cases=DIR.")
    path = folder / f"{name}.yaml"
    if os.path.lexists(path):
        place = workspace.context.show(path)
        raise InputError("this file already exists", "Choose another id with --id.", place=place)
    for found in workspace.read() if folder.is_dir() else ():
        if isinstance(found, Contract) and slug(found.id) == name:
            raise found.document.error(f"the id {found.id} is taken", "Choose another with --id.")
    return path


def save(
    proof: Proof,
    change: ProposedChange,
    contract_id: str | None,
    workspace: Workspace,
    prover: Prover,
) -> Path:
    """Write the contract, once it has been seen to hold as it will be run."""
    title = change.subject or _in_words(next(iter(proof.with_word("catches"))))
    contract_id = contract_id or _id_from(title)
    path = free_path(contract_id, workspace)
    noticed = [part for part in proof.parts if part.catches and part.files != proof.files]
    halves = noticed if len(proof.parts) > 1 else []
    tests = _functions([*proof.with_word("catches"), *_needed_for(halves, proof)])
    _check_passing(tests, prover)

    broken = _diff_text(change.today, proof.files)
    expected = {each.failure.word for each in proof.with_word("catches").values() if each.failure}
    catches = _catches(broken, expected, tests, change.today, prover)
    if not catches:
        problem = "the tests that catch the bug no longer do when they run without the others"
        raise CannotTell(problem, "Make them independent of other tests. Nothing was saved.")
    contract: dict[str, Any] = {
        "failuremap": "regression",
        "id": contract_id,
        "title": title,
        "tests": tests,
        "broken": broken,
        "fails_with": sorted({failure.word for failure in catches}),
    }
    diffs = [_diff_text(change.today, part.files) for part in halves]
    names = unique_names(["broken", *map(_short_name, halves)])[1:]
    attempts = {
        name: diff
        for name, diff in zip(names, diffs, strict=True)
        if _catches(diff, (), tests, change.today, prover)
    }
    write_text(path, to_yaml({**contract, "attempts": attempts} if attempts else contract))
    return path


def _needed_for(parts: list[Part], proof: Proof) -> list[str]:
    """The tests that notice a part which none that catches the whole bug does."""
    listed = _functions(proof.with_word("catches"))
    alone = [part for part in parts if set(_functions(part.catches)).isdisjoint(listed)]
    return [node_id for part in alone for node_id in part.catches]


def _check_passing(tests: list[str], prover: Prover) -> None:
    for node_id, outcome in prover.with_fix(tests).tests.items():
        if outcome.is_failure:
            problem = f"{node_id} fails with the fix when only the contract's tests are run"
            raise CannotTell(problem, "Make it pass. Nothing was saved.")


def _catches(
    diff: str, fails_with: Iterable[str], tests: list[str], project: ProjectFiles, prover: Prover
) -> list[Failure]:
    """Try a diff as its contract will: read back from its text, and with these tests alone."""
    fitted = fit_diff(parse_diff(diff), project, list(fails_with))
    if not isinstance(fitted, Fitted):
        return []

    def excuse(failure: Failure) -> str | None:
        return fitted.vanished.explain(failure) or fitted.added.excuse(failure)

    return list(prover.without_fix(tests, fitted.files, excuse).catches.values())


def _diff_text(project: ProjectFiles, files: Files) -> str:
    return format_diff(make_diff(project, files))


def _functions(node_ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(without_parameters, node_ids)))


def _short_name(part: Part) -> str:
    return part.name[len(part.path) + 1 :] or posixpath.basename(part.path)


def _in_words(node_id: str) -> str:
    """`Empty list` for `tests/test_lists.py::test_empty_list`."""
    name = without_parameters(node_id).rpartition("::")[2]
    return (name.removeprefix("test").replace("_", " ").strip() or name).capitalize()


def _id_from(title: str) -> str:
    """The title's first words."""
    first, *rest = re.findall(r"[^\W_]+", title.lower()) or ["fix"]
    name = first[:_LONGEST_MADE_ID]
    for word in rest:
        if len(name) + len(word) >= _LONGEST_MADE_ID:
            break
        name += f"-{word}"
    return slug(name)
