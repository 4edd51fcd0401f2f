"""Saves a proof as a regression contract."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._documents.yaml_writer import to_yaml
from pytest_failuremap._files.access import write_text
from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._kinds.regression.child.selectors import without_parameters
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.unified import parse_diff
from pytest_failuremap._kinds.regression.diffs.write import format_diff, make_diff
from pytest_failuremap._kinds.regression.listing import spelling_of
from pytest_failuremap._kinds.regression.run.evidence import Trial
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell, Failure, failure_words
from pytest_failuremap._kinds.regression.shared_runs import ListedTests, SharedRuns
from pytest_failuremap._kinds.regression.spec import (
    ATTEMPTS_FAIL_WITH,
    BROKEN,
    MISSED_NAMES,
    KnownBug,
)
from pytest_failuremap._ledger.model import LEDGER_NAMES
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug, unique_names

from .proof import Part, Proof

_LONGEST_ID = 200
_LONGEST_MADE_ID = 50


def contracts_folder(workspace: Workspace) -> Path:
    """Where a new contract goes."""
    for path in workspace.paths:
        if not path.is_file():
            return path
    raise InputError("a new contract needs a folder", "Name one with --cases=DIR.")


def free_path(contract_id: str, workspace: Workspace) -> Path:
    """Where the contract would go. Raises InputError if that would replace or clash with one."""
    name = slug(contract_id)
    is_reserved = name.startswith(".") or f"{name.lower()}.yaml" in LEDGER_NAMES
    if name != contract_id or is_reserved or not 0 < len(name.encode()) <= _LONGEST_ID:
        remedy = "Use letters, digits and hyphens, as in empty-list."
        raise InputError(f"`{contract_id}` cannot name a contract", remedy, place="--id")
    folder = contracts_folder(workspace)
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
    subject: str,
    contract_id: str | None,
    workspace: Workspace,
    runs: SharedRuns,
    named_tests: Collection[str] = (),
) -> Path:
    """Write the contract, once it has been seen to hold as it will be run."""
    title = subject or _in_words(next(iter(proof.with_word("catches"))))
    contract_id = contract_id or id_from(title)
    path = free_path(contract_id, workspace)
    write_contract(path, contract_id, title, verified_fields(proof, runs, named_tests))
    return path


def write_contract(path: Path, contract_id: str, title: str, fields: Mapping[str, Any]) -> None:
    head = {"failuremap": "regression", "id": contract_id, "title": title}
    write_text(path, to_yaml({**head, **fields}))


def verified_fields(
    proof: Proof, runs: SharedRuns, named_tests: Collection[str] = ()
) -> dict[str, Any]:
    """The tests and diffs of a proof's contract. Raises CannotTell if it would not hold."""
    assert proof.fixed is not None
    halves = _halves(proof)
    catching = list(proof.with_word("catches"))
    for part in halves:
        if set(catching).isdisjoint(part.catches):
            catching += part.catches
    listed = _listed(spelling_of(catching, proof.passing, named_tests), runs)

    whole = Trial(proof.with_word("catches")).catches
    broken = _tried(BROKEN, _diff_text(proof.fixed, proof.buggy), whole, listed, runs)
    if broken is None:
        problem = "the tests that catch the bug no longer do when they run without the others"
        raise CannotTell(problem, "Make them independent of other tests. Nothing was saved.")
    fields: dict[str, Any] = {
        "tests": listed.all,
        BROKEN: broken.text,
        "fails_with": list(broken.fails_with),
    }
    bugs = [broken]
    names = unique_names([BROKEN, *map(_short_name, halves)])[1:]
    for name, part in zip(names, halves, strict=True):
        text = _diff_text(proof.fixed, part.buggy)
        if attempt := _tried(name, text, part.catches, listed, runs):
            fields.setdefault("attempts", {})[name] = attempt.text
            fields.setdefault(ATTEMPTS_FAIL_WITH, {})[name] = list(attempt.fails_with)
            bugs.append(attempt)
    for bug in bugs:
        if bug.missed_names is not None:
            fields.setdefault(MISSED_NAMES, {})[bug.name] = list(bug.missed_names)
    return fields


def _halves(proof: Proof) -> list[Part]:
    """Each noticed part and run of statements that is not all of the fix."""
    halves: list[Part] = []
    for part in proof.parts:
        for each in [part, *part.runs]:
            known = [proof.buggy, *(half.buggy for half in halves)]
            if each.catches and each.buggy not in known:
                halves.append(each)
    return halves


def _listed(tests: Sequence[str], runs: SharedRuns) -> ListedTests:
    """Run the tests as the contract will. An id that keeps changing gives way to its function."""
    listed = runs.run_tests(tests)
    if listed.failing:
        problem = f"{listed.failing[0]} fails with the fix when only the contract's tests are run"
        raise CannotTell(problem, "Make it pass. Nothing was saved.")
    return listed


def _tried(
    name: str, text: str, catches: Mapping[str, Failure], listed: ListedTests, runs: SharedRuns
) -> KnownBug | None:
    """Try a diff as its contract will: read back from its text, and with these tests alone.

    Gives it with the ways in which it failed, or None if it was not caught.
    """
    words = sorted(failure_words(catches.values()))
    bug = KnownBug(name, text, parse_diff(text), tuple(words))
    tried = runs.try_bug(bug, listed)
    if not tried.catches:
        return None
    bug = replace(bug, fails_with=tuple(sorted(tried.trial.failure_words)))
    if any(failure.misfits for failure in tried.catches.values()):
        return replace(bug, missed_names=tuple(sorted(tried.trial.missed_names)))
    return bug


def _diff_text(project: RootedTree, buggy: Variant) -> str:
    diff = make_diff(project, buggy)
    if not diff.files:
        problem = "the fix is only in line ends or an encoding, which a diff cannot hold"
        raise CannotTell(problem, "Prove it without --save.")
    return format_diff(diff)


def _short_name(part: Part) -> str:
    return part.name[len(part.path) + 1 :] or posixpath.basename(part.path)


def _in_words(node_id: str) -> str:
    """`Empty list` for `tests/test_lists.py::test_empty_list`."""
    name = without_parameters(node_id).rpartition("::")[2]
    return (name.removeprefix("test").replace("_", " ").strip() or name).capitalize()


def id_from(title: str) -> str:
    """The title's first words."""
    first, *rest = re.findall(r"[^\W_]+", title.lower()) or ["fix"]
    name = first[:_LONGEST_MADE_ID]
    for word in rest:
        if len(name) + len(word) >= _LONGEST_MADE_ID:
            break
        name += f"-{word}"
    return slug(name)
