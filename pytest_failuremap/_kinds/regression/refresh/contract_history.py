"""Asks git's history about a contract: how its diffs failed at first, and the code of the time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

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


class ContractHistory:
    """The past of one contract, as far as `HEAD` has it."""

    def __init__(self, spec: RegressionSpec, runs: SharedRuns) -> None:
        self._spec = spec
        self._runs = runs
        self._root = runs.prover.root
        self._first_trials: dict[str, Trial] = {}

    def may_fail_so(self, bug: KnownBug) -> Doubt:
        """Accept any failure, but a misfit only if the diff failed so when the contract was new."""

        def doubt(node_id: str, failure: Failure) -> str | None:
            if not later_code(bug.fails_with, bug.missed_names)(node_id, failure):
                return None
            return later_code_as_in(self._trial_at_first(bug))(node_id, failure)

        return doubt

    def files_at(self, commit: str) -> closing[CommitFiles]:
        return closing(CommitFiles(self._top, commit, self._root))

    def states_of(self, paths: Sequence[str]) -> list[str]:
        """The last commit of each state that these files have been in, the newest first."""
        literal = [f":(literal){path}" for path in paths]
        options = ("--full-history", "--no-show-signature", "--format=%P")
        parents = ask(self._root, "log", *options, "HEAD", "--", *literal).split()
        head = ask(self._root, "rev-parse", "--verify", "HEAD").split()
        return list(dict.fromkeys(head + parents))

    def never_committed(self, definitions: Sequence[OldDefinition]) -> list[OldDefinition]:
        """Those of the definitions that no commit has in their files."""
        missing = []
        for path in dict.fromkeys(old.path for old in definitions):
            wanted = [old for old in definitions if old.path == path]
            log = ("rev-list", "--full-history", "HEAD", "--", f":(literal){path}")
            for commit in ask(self._root, *log).split():
                content = git(self._root, "cat-file", "blob", f"{commit}:./{path}").stdout
                present = outline(text_lines(content)) or []
                wanted = [old for old in wanted if not _is_among(old.definition, present)]
                if not wanted:
                    break
            missing += wanted
        return missing

    @cached_property
    def first_commit(self) -> tuple[str, list[str]] | None:
        """The commit that added the contract, under any file name, and the tests that it listed."""
        contract_id = self._spec.document.data["id"]
        pattern = re.sub(r"[^\w-]", ".", contract_id)
        search = ("log", "--reverse", "--no-show-signature", "--format=%x00%H", "--name-only", "-z")
        log = ask(self._root, *search, f"-Gid.?: *.?{pattern}", "HEAD", "--", *_CONTRACT_FILES)
        for entry in log.strip("\0").split("\0\0"):
            commit, *names = (field.strip("\n") for field in entry.split("\0"))
            for name in names:
                content = git(self._top, "cat-file", "blob", f"{commit}:{name}").stdout
                if tests := _tests_listed(content, contract_id):
                    return commit, tests
        return None

    def _trial_at_first(self, bug: KnownBug) -> Trial:
        """How the diff failed at the commit that added the contract."""
        if bug.name not in self._first_trials and self.first_commit:
            self._first_trials[bug.name] = Trial()
            commit, tests = self.first_commit
            trials = self._runs.trials
            with self.files_at(commit) as files, suppress(CannotTell):
                then = trials.at(
                    variant_at(self._root, commit, files, trials.today.project), Caps()
                )
                # A misspelt name may be the bug, so it does not make the diff stale here.
                bare = replace(bug, old_code={}, fails_with=("NameError",))
                tried = then.try_bug(bare, tests, then.prover.with_fix(tests), expected=no_doubt)
                self._first_trials[bug.name] = tried.trial
        return self._first_trials.get(bug.name, Trial())

    @cached_property
    def _top(self) -> Path:
        return find_top(self._root, relative(self._spec.document.path, Path.cwd()))


def _is_among(definition: Definition, present: Sequence[Definition]) -> bool:
    if definition.kind == "import":
        statements = {name.statement for name in imported_names(present).values()}
        return all(name.statement in statements for name in imported_names([definition]).values())
    namesakes = [each for each in present if each.full_name == definition.full_name]
    return any(map(definition.does_the_same_as, namesakes))


def _tests_listed(content: bytes, contract_id: str) -> list[str]:
    """The tests of the contract with this id in a file. None if the file has no such contract."""
    with suppress(yaml.YAMLError, ValueError):
        for document in yaml.safe_load_all(content):
            for data in document if isinstance(document, list) else [document]:
                if isinstance(data, dict) and str(data.get("id")) == contract_id:
                    tests = data.get("tests")
                    return list(map(str, tests)) if isinstance(tests, list) else []
    return []
