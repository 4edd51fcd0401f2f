"""Proves one change, from choosing its tests to the verdict."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from pytest_failuremap._kinds.regression.change.fix import Fix
from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.change.remainder import has_other_order_or_mode, old_files
from pytest_failuremap._kinds.regression.change.split import SortedFiles, pieces_of, sort_files
from pytest_failuremap._kinds.regression.child.selectors import path_of
from pytest_failuremap._kinds.regression.progress import Progress
from pytest_failuremap._kinds.regression.prove.changed_tests import ChangedTests
from pytest_failuremap._kinds.regression.prove.earlier_code import trials_in_old_code
from pytest_failuremap._kinds.regression.prove.fresh import FreshFix
from pytest_failuremap._kinds.regression.prove.parts import tried_parts, untried_parts
from pytest_failuremap._kinds.regression.prove.proof import Proof
from pytest_failuremap._kinds.regression.prove.trials import FixTrials, UndoneFix
from pytest_failuremap._kinds.regression.run.evidence import Evidence, evidence_with_fix, no_doubt
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell, PytestResults
from pytest_failuremap._kinds.regression.run.prover import Prover, check_that_pytest_ran

BY_HAND = "Put the bug back by hand, and write a contract with that diff."


def prove(
    change: ProposedChange,
    named_tests: Sequence[str],
    prover: Prover,
    progress: Progress,
    *,
    needs_every_part: bool,
) -> Proof:
    """Raises CannotTell if there is no answer that can be trusted."""
    files = sort_files(change)
    changed_tests = ChangedTests(change, files, prover)
    progress.step("choosing the tests")
    rounds: Iterable[Sequence[str]] = [named_tests] if named_tests else changed_tests.rounds()
    tests: dict[str, Evidence] = {}
    attempt = None
    for selectors in rounds:
        progress.step("running the tests with the fix")
        passing = prover.with_fix(selectors, changed_tests.collected)
        check_that_pytest_ran(passing)
        progress.step("running the tests without the fix")
        attempt = _Round(change, files.as_seen_in(passing, change), selectors, passing, prover)
        tests.update(attempt.evidence)
        if attempt.is_final:
            break
    if attempt is None:
        attempt = _Round(change, files, [], PytestResults(), prover)
    if changed_tests.gone and not tests and attempt.fix.undoable:
        problem = f"the test that came with the fix is gone: {changed_tests.gone[0]}"
        raise CannotTell(problem, "Name today's tests with --test.")
    proof = attempt.proof(tests, progress, needs_every_part=needs_every_part)
    return replace(proof, gone_tests=changed_tests.gone)


class _Round:
    """One set of tests, tried on each way of taking the fix out until one of them catches."""

    def __init__(
        self,
        change: ProposedChange,
        files: SortedFiles,
        selectors: Sequence[str],
        passing: PytestResults,
        prover: Prover,
    ) -> None:
        self._change = change
        self._files = files
        self._selectors = selectors
        self._passing = passing
        self._prover = prover
        self._fresh = FreshFix(change, files, prover)
        self._if_later = self._fresh.doubt if change.is_earlier else no_doubt
        prover.check_origin(passing, files.code)
        self._pieces = pieces_of(change, files, passing)
        self.fix = Fix(self._pieces, change)

    @property
    def evidence(self) -> dict[str, Evidence]:
        if self._tried:
            return dict(self._tried[1].trial.evidence)
        if_passing = Evidence("passes-either-way")
        if self.fix.additions:
            if_passing = Evidence("no-evidence", "there is no fix to take out")
        outcomes = self._passing.tests.items()
        return {node_id: evidence_with_fix(outcome) or if_passing for node_id, outcome in outcomes}

    @property
    def is_final(self) -> bool:
        """Whether other tests could not change the answer."""
        words = {evidence.word for evidence in self.evidence.values()}
        return not self._tried or not words.isdisjoint(["catches", "fails-with-fix"])

    def proof(
        self, tests: dict[str, Evidence], progress: Progress, *, needs_every_part: bool
    ) -> Proof:
        fix = self.fix
        proof = Proof(tests, needs_every_part=needs_every_part, passing=self._passing)
        if self._tried and self._tried[1].trial.catches:
            trials, whole = self._tried
            fix = trials.fix
            if fix.obstacles and needs_every_part:
                raise _cannot_take_out("a part of the fix", fix)
            parts = tried_parts(trials, whole, progress)
            is_old_code = fix.change.today is not self._change.today
            return replace(
                proof,
                fixed=fix.change.today,
                buggy=whole.buggy,
                parts=parts,
                obstacles=fix.obstacles,
                way="old code" if is_old_code else "merged",
            )
        is_failing = bool(proof.with_word("fails-with-fix"))
        if fix.obstacles and not fix.parts:
            raise _cannot_take_out("the fix", fix)
        if fix.obstacles and tests and not is_failing:
            raise _cannot_take_out("a part of the fix", fix)
        self._check_that_old_code_ran(tests)
        if not fix.undoable:
            return replace(proof, nothing_to_prove=self._what_changed())
        if is_failing and proof.with_word("fails-with-fix") == tests:
            return proof  # no test could notice a part
        return replace(proof, parts=untried_parts(fix, self._passing), obstacles=fix.obstacles)

    @cached_property
    def _tried(self) -> tuple[FixTrials, UndoneFix] | None:
        """The way that gave a catch, or else the first that was tried."""
        first = None
        for way in (self._merged, self._in_old_code, self._whole_files):
            tried = way() if self._selectors else None
            if tried and tried[1].trial.catches:
                return tried
            first = first or tried
        return first

    def _merged(self) -> tuple[FixTrials, UndoneFix] | None:
        if not self.fix.undoable:
            return None
        trials = FixTrials(self.fix, self._prover, self._if_later)
        return trials, trials.whole(self._selectors, self._passing)

    def _in_old_code(self) -> tuple[FixTrials, UndoneFix] | None:
        """For an earlier fix that does not merge. A test must pass on the working tree too."""
        passing = self._passing
        if not (self._change.is_earlier and self.fix.obstacles):
            return None
        trials = trials_in_old_code(self._change, self._files, self._fresh, self._prover, passing)
        if trials is None:
            return None
        whole = trials.whole_if_passing(self._selectors, passing)
        return (trials, whole) if whole.trial.catches else None

    def _whole_files(self) -> tuple[FixTrials, UndoneFix] | None:
        """Put back what is in no part. Beside parts, only another order or mode is worth a run."""
        change, fix = self._change, self.fix
        pieces = old_files(change, self._files, self._pieces)
        if fix.undoable or fix.obstacles:
            pieces = [piece for piece in pieces if has_other_order_or_mode(change, piece.path)]
            pieces = [piece for piece in pieces if not piece.obstacle]
        if not pieces:
            return None
        whole_files = Fix([*pieces, *fix.additions], change)
        if whole_files.obstacles:
            raise _cannot_take_out("the change", whole_files)
        # A docstring that goes back takes its doctest with it.
        paths = {piece.path for piece in pieces}
        selectors = [each for each in self._selectors if path_of(each) not in paths]
        if not selectors:
            return None
        trials = FixTrials(whole_files, self._prover, self._if_later)
        return trials, trials.whole(selectors, self._passing)

    def _check_that_old_code_ran(self, tests: dict[str, Evidence]) -> None:
        """Raise CannotTell if the tests said nothing only because old code did not fit."""
        if not self._tried or (self.fix.undoable and not self._change.is_earlier):
            return
        if any(evidence.word == "fails-with-fix" for evidence in tests.values()):
            return
        for evidence in self._tried[1].trial.misfits:
            failure = evidence.failure
            if failure and not evidence.reason.startswith(("it only missed", "it only needs")):
                problem = f"the old code does not fit: {evidence.reason} ({failure.headline})"
                raise CannotTell(problem, BY_HAND)

    def _what_changed(self) -> str:
        files = self._files
        with_new_code = {piece.path for piece in self.fix.additions}
        outside = [path for path in files.ancillary if path.startswith("../")]
        kinds = {
            "tests": files.tests,
            "docs or packaging": set(files.ancillary) - set(outside),
            "files outside the rootdir": outside,
            "new code": with_new_code,
            "comments, layout or types": set(files.code) - with_new_code,
        }
        changed = [kind for kind, paths in kinds.items() if paths]
        return f"only {' and '.join(changed)} changed" if changed else "nothing changed"


def _cannot_take_out(what: str, fix: Fix) -> CannotTell:
    first, *others = fix.obstacles.values()
    more = f" (and {len(others)} more)" if others else ""
    return CannotTell(f"{what} cannot be taken out: {first}{more}", BY_HAND)
