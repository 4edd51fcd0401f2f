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

_LONGEST_ID = 200  # in bytes, as it names a file
_LONGEST_MADE_ID = 50  # of one that is made from a title


def contracts_folder(workspace: Workspace) -> Path:
    """Return the folder for a new contract: the first of the workspace's paths that is no file."""
    for path in workspace.paths:
        if not path.is_file():
            return path
    raise InputError("a new contract needs a folder", "Name one with --cases=DIR.")


def free_path(contract_id: str, workspace: Workspace) -> Path:
    """Return the path for a new contract with this id.

    Raises InputError if the id cannot name a file, or if that file or that id exists already.
    """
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
    if not folder.is_dir():
        return path
    for other in workspace.read():
        if isinstance(other, Contract) and slug(other.id) == name:
            raise other.document.error(f"the id {other.id} is taken", "Choose another with --id.")
    return path


def save(
    proof: Proof,
    subject: str,
    contract_id: str | None,
    workspace: Workspace,
    runs: SharedRuns,
    named_tests: Collection[str] = (),
) -> Path:
    """Write a proof's contract once it has been seen to hold as it will be run. Return its path.

    `subject` is that of the commit, if there is one, and becomes the title.
    """
    first_catch = next(iter(proof.with_word("catches")))
    title = subject or _title_from(first_catch)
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
    """Return the tests and diffs of a proof's contract, each tried as the contract will try it.

    Raises CannotTell if the whole bug is then not caught. An attempt that is not is left out.
    """
    assert proof.fixed is not None
    half_fixes = _half_fixes(proof)
    catching = list(proof.with_word("catches"))
    for part in half_fixes:
        # Each attempt needs a listed test that catches it.
        if set(catching).isdisjoint(part.catches):
            catching += part.catches
    listed = _run_as_listed(spelling_of(catching, proof.passing, named_tests), runs)

    catches = Trial(proof.tests).catches
    broken = _verified_bug(BROKEN, _diff_text(proof.fixed, proof.buggy), catches, listed, runs)
    if broken is None:
        problem = "the tests that catch the bug no longer do when they run without the others"
        raise CannotTell(problem, "Make them independent of other tests. Nothing was saved.")

    attempts = []
    short_names = [_short_name(part) for part in half_fixes]
    _, *names = unique_names([BROKEN, *short_names])
    for name, part in zip(names, half_fixes, strict=True):
        text = _diff_text(proof.fixed, part.buggy)
        attempt = _verified_bug(name, text, part.catches, listed, runs)
        if attempt:
            attempts.append(attempt)
    return _as_fields(listed.all, broken, attempts)


def _as_fields(tests: list[str], broken: KnownBug, attempts: list[KnownBug]) -> dict[str, Any]:
    """Lay out tests and diffs as the keys of a contract's document."""
    fields: dict[str, Any] = {
        "tests": tests,
        BROKEN: broken.text,
        "fails_with": list(broken.fails_with),
    }
    if attempts:
        fields["attempts"] = {bug.name: bug.text for bug in attempts}
        fields[ATTEMPTS_FAIL_WITH] = {bug.name: list(bug.fails_with) for bug in attempts}
    for bug in [broken, *attempts]:
        if bug.missed_names is not None:
            fields.setdefault(MISSED_NAMES, {})[bug.name] = list(bug.missed_names)
    return fields


def _half_fixes(proof: Proof) -> list[Part]:
    """List the noticed parts and runs of statements, which become the contract's attempts.

    One is left out if it gives the same code as the whole bug, or as an earlier one.
    """
    half_fixes = []
    seen = [proof.buggy]
    for part in proof.parts_and_runs:
        if part.catches and part.buggy not in seen:
            half_fixes.append(part)
            seen.append(part.buggy)
    return half_fixes


def _run_as_listed(tests: Sequence[str], runs: SharedRuns) -> ListedTests:
    """Run just the contract's tests on the working tree. Raises CannotTell if one fails.

    A test whose id changes from run to run is replaced by its function.
    """
    listed = runs.run_tests(tests)
    if listed.failing:
        problem = f"{listed.failing[0]} fails with the fix when only the contract's tests are run"
        raise CannotTell(problem, "Make it pass. Nothing was saved.")
    return listed


def _verified_bug(
    name: str, text: str, catches: Mapping[str, Failure], listed: ListedTests, runs: SharedRuns
) -> KnownBug | None:
    """Try a diff as its contract will: read back from its text, and with these tests alone.

    `catches` is how it failed in the proof. Return it with the ways in which it failed now, or
    None if it was not caught.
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
    """Write the diff from the project to its buggy variant. Raises CannotTell if that is empty."""
    diff = make_diff(project, buggy)
    if not diff.files:
        problem = "the fix is only in line ends or an encoding, which a diff cannot hold"
        raise CannotTell(problem, "Prove it without --save.")
    return format_diff(diff)


def _short_name(part: Part) -> str:
    """Return `Cart.add` for the part `shop/cart.py:Cart.add`, and a whole file's own name."""
    return part.name[len(part.path) + 1 :] or posixpath.basename(part.path)


def _title_from(node_id: str) -> str:
    """Make the title `Empty list` of `tests/test_lists.py::test_empty_list`."""
    name = without_parameters(node_id).rpartition("::")[2]
    return (name.removeprefix("test").replace("_", " ").strip() or name).capitalize()


def id_from(title: str) -> str:
    """Make an id of the title's first words: `empty-list` of `Empty list`."""
    first, *rest = re.findall(r"[^\W_]+", title.lower()) or ["fix"]
    name = first[:_LONGEST_MADE_ID]
    for word in rest:
        if len(name) + len(word) >= _LONGEST_MADE_ID:
            break
        name += f"-{word}"
    return slug(name)
