"""Reads the tests that `--test` names."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from pytest_failuremap._files.access import Disk, absolute, relative
from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._kinds.regression.child.selectors import path_of, without_parameters
from pytest_failuremap._kinds.regression.run.prover import Prover
from pytest_failuremap._kinds.regression.suite.layout import SuiteLayout
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import suggestion


def named_tests(names: Sequence[str], root: Path, prover: Prover) -> list[str]:
    """Turn the values of `--test` into selectors from the rootdir, and run those with the fix.

    Raises InputError for one that is outside the project, or does not exist.
    """
    if not names:
        return []
    selectors = list(dict.fromkeys(_from_root(name, root) for name in names))
    missing = prover.with_fix(selectors).missing(selectors)
    if missing:
        remedy = _suggest_a_test(missing[0], root, prover) or "Give a node id, as pytest prints it."
        raise InputError(f"there is no test {missing[0]}", remedy, place="--test")
    return selectors


def _from_root(name: str, root: Path) -> str:
    """Respell a test from the rootdir.

    As written, its path starts at the current folder, as with pytest, or else at the rootdir.
    """
    written = path_of(name)
    file = absolute(written) if Path(written).exists() else absolute(root / written)
    path = relative(file.parent.resolve() / file.name, root)
    if not written or path.partition("/")[0] in (".", ".."):
        remedy = "Give a node id, such as tests/test_lists.py::test_join."
        raise InputError(f"`{name}` is not a test inside the project", remedy, place="--test")
    return path + name[len(written) :]


def _suggest_a_test(selector: str, root: Path, prover: Prover) -> str:
    """Word a suggestion of the test that a wrong selector may mean. Empty if none is close."""
    path = path_of(selector)
    if not (root / path).exists():
        modules = SuiteLayout(RootedTree(Disk(), root)).modules
        inside = selector[len(path) :]
        return suggestion(selector, [module + inside for module in modules])
    node_ids = list(prover.collect([path]).tests)
    if selector == without_parameters(selector):
        node_ids = [without_parameters(node_id) for node_id in node_ids]
    return suggestion(selector, node_ids)
