"""Asks git's history about a contract: how its diffs failed at first, and the code of the time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import yaml

from pytest_failuremap._files.access import relative
from pytest_failuremap._git.commands import ask, find_top, git
from pytest_failuremap._kinds.regression.commits import CommitFiles, variant_at
from pytest_failuremap._kinds.regression.diffs.files import text_lines
from pytest_failuremap._kinds.regression.diffs.imports import imported_names
from pytest_failuremap._kinds.regression.diffs.old_code import OldDefinition
from pytest_failuremap._kinds.regression.diffs.outline import Definition, outline
from pytest_failuremap._kinds.regression.doubts import later_code, later_code_as_in
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.evidence import Doubt, Trial, no_doubt
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell, Failure
from pytest_failuremap._kinds.regression.shared_runs import SharedRuns
from pytest_failuremap._kinds.regression.spec import KnownBug, RegressionSpec

_CONTRACT_FILES = [f":(top,glob)**/*.{suffix}" for suffix in ("yaml", "yml", "json", "jsonl")]


class FirstCommit(NamedTuple):
    """The commit that added a contract, and the tests that the contract listed then."""

    commit: str
    tests: list[str]


class ContractHistory:
    """The past of one contract, as far as `HEAD` has it."""

    def __init__(self, spec: RegressionSpec, runs: SharedRuns) -> None:
        self._spec = spec
        self._runs = runs
        self._root = runs.prover.root
        self._first_trials: dict[str, Trial] = {}

    def may_fail_so(self, bug: KnownBug) -> Doubt:
        """Return the doubt that decides which failures count as catches while a diff is renewed.

        Any failure counts but a misfit, which may only mean that old code no longer fits. A misfit
        counts if the contract records it, or the diff failed so at the commit that added the
        contract.
        """

        def doubt(node_id: str, failure: Failure) -> str | None:
            if not later_code(bug.fails_with, bug.missed_names)(node_id, failure):
                return None  # no doubt, so the slow trial at the first commit is not needed
            return later_code_as_in(self._trial_at_first(bug))(node_id, failure)

        return doubt

    def files_at(self, commit: str) -> closing[CommitFiles]:
        """Return a commit's files, for a `with` statement."""
        return closing(CommitFiles(self._top, commit, self._root))

    def states_of(self, paths: Sequence[str]) -> list[str]:
        """List one commit for each version that these files have had, the newest first.

        Each is the last to have that version: `HEAD`, or a parent of a commit that changed a file.
        """
        literal = [f":(literal){path}" for path in paths]
        options = ("--full-history", "--no-show-signature", "--format=%P")
        parents = ask(self._root, "log", *options, "HEAD", "--", *literal).split()
        head = ask(self._root, "rev-parse", "--verify", "HEAD").split()
        return list(dict.fromkeys(head + parents))

    def never_committed(self, definitions: Sequence[OldDefinition]) -> list[OldDefinition]:
        """Return those of the definitions that no commit has in their files."""
        missing = []
        for path in dict.fromkeys(old.path for old in definitions):
            unseen = [old for old in definitions if old.path == path]
            commits = ask(
                self._root, "rev-list", "--full-history", "HEAD", "--", f":(literal){path}"
            )
            for commit in commits.split():
                content = git(self._root, "cat-file", "blob", f"{commit}:./{path}").stdout
                present = outline(text_lines(content)) or []
                unseen = [old for old in unseen if not _is_among(old.definition, present)]
                if not unseen:
                    break
            missing += unseen
        return missing

    @cached_property
    def first_commit(self) -> FirstCommit | None:
        """The commit that added the contract, under any file name. None if none has yet."""
        contract_id = self._spec.document.data["id"]
        # List the commits that add or remove a line like `id: ID`, the oldest first.
        id_pattern = re.sub(r"[^\w-]", ".", contract_id)
        options = ("--reverse", "--no-show-signature", "--format=%x00%H", "--name-only", "-z")
        search = f"-Gid.?: *.?{id_pattern}"
        log = ask(self._root, "log", *options, search, "HEAD", "--", *_CONTRACT_FILES)
        for entry in log.strip("\0").split("\0\0"):
            commit, *file_names = [field.strip("\n") for field in entry.split("\0")]
            for name in file_names:
                content = git(self._top, "cat-file", "blob", f"{commit}:{name}").stdout
                tests = _tests_listed(content, contract_id)
                if tests:
                    return FirstCommit(commit, tests)
        return None

    def _trial_at_first(self, bug: KnownBug) -> Trial:
        """Return how a diff failed at the commit that added the contract. Empty if unknown."""
        if bug.name not in self._first_trials:
            self._first_trials[bug.name] = Trial()
            if self.first_commit:
                with suppress(CannotTell):
                    self._first_trials[bug.name] = self._try_at(self.first_commit, bug)
        return self._first_trials[bug.name]

    def _try_at(self, first: FirstCommit, bug: KnownBug) -> Trial:
        """Run a commit's listed tests on its own code with the diff, and accept any failure."""
        trials = self._runs.trials
        with self.files_at(first.commit) as files:
            then = trials.at(
                variant_at(self._root, first.commit, files, trials.today.project), Caps()
            )
            # With `NameError`, a diff that leaves a name undefined still fits. That may be the bug.
            bare = replace(bug, old_code={}, fails_with=("NameError",))
            passing = then.prover.with_fix(first.tests)
            return then.try_bug(bare, first.tests, passing, expected=no_doubt).trial

    @cached_property
    def _top(self) -> Path:
        return find_top(self._root, relative(self._spec.document.path, Path.cwd()))


def _is_among(definition: Definition, present: Sequence[Definition]) -> bool:
    """Whether a file with the `present` definitions has the same code, or the same imports."""
    if definition.kind == "import":
        statements = {name.statement for name in imported_names(present).values()}
        return all(name.statement in statements for name in imported_names([definition]).values())
    namesakes = [other for other in present if other.full_name == definition.full_name]
    return any(definition.does_the_same_as(namesake) for namesake in namesakes)


def _tests_listed(content: bytes, contract_id: str) -> list[str]:
    """Return the tests of the contract with this id in a file. Empty if it has no such contract."""
    with suppress(yaml.YAMLError, ValueError):
        for document in yaml.safe_load_all(content):
            contracts = document if isinstance(document, list) else [document]
            for data in contracts:
                if isinstance(data, dict) and str(data.get("id")) == contract_id:
                    tests = data.get("tests")
                    if not isinstance(tests, list):
                        return []
                    return [str(test) for test in tests]
    return []
