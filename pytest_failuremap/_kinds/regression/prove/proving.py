"""Proves one change, from choosing its tests to the verdict."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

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
    """Run the named tests, or else the changed ones, with the change's fix and without it.

    The changed tests are tried in rounds, the likeliest first, until one round settles the answer.
    Raises CannotTell if there is no answer that can be trusted.
    """
    files = sort_files(change)
    changed_tests = ChangedTests(change, files, prover)
    progress.step("choosing the tests")
    rounds: Iterable[Sequence[str]] = [named_tests] if named_tests else changed_tests.rounds()
    tests: dict[str, Evidence] = {}
    last_round = None
    for selectors in rounds:
        progress.step("running the tests with the fix")
        passing = prover.with_fix(selectors, changed_tests.collected)
        check_that_pytest_ran(passing)
        progress.step("running the tests without the fix")
        last_round = _Round(change, files.as_seen_in(passing, change), selectors, passing, prover)
        tests.update(last_round.evidence)
        if last_round.is_final:
            break
    if last_round is None:  # no test changed
        last_round = _Round(change, files, [], PytestResults(), prover)
    if changed_tests.gone and not tests and last_round.fix.undoable:
        problem = f"the test that came with the fix is gone: {changed_tests.gone[0]}"
        raise CannotTell(problem, "Name today's tests with --test.")
    proof = last_round.proof(tests, progress, needs_every_part=needs_every_part)
    return replace(proof, gone_tests=changed_tests.gone)


class _Way(NamedTuple):
    """One way of taking the fix out, and what the tests said without all of it."""

    trials: FixTrials
    whole: UndoneFix


class _Round:
    """Tries one set of tests on each way of taking the fix out, until one gives a catch.

    The ways are, in order: out of today's code, out of an earlier fix's own old code, and by
    putting whole files back as they were.
    """

    def __init__(
        self,
        change: ProposedChange,
        files: SortedFiles,
        selectors: Sequence[str],
        passing: PytestResults,
        prover: Prover,
    ) -> None:
        """`passing` is the run of these tests with the fix."""
        self._change = change
        self._files = files
        self._selectors = selectors
        self._passing = passing
        self._prover = prover
        self._fresh = FreshFix(change, files, prover)
        self._if_later = self._fresh.doubt if change.is_earlier else no_doubt
        """For an earlier fix, the doubt that refuses misfits of its old code in today's."""
        prover.check_origin(passing, files.code)
        self._pieces = pieces_of(change, files, passing)
        self.fix = Fix(self._pieces, change)

    @property
    def evidence(self) -> dict[str, Evidence]:
        """What each test says, by node id. The first use runs them without the fix."""
        if self._way:
            return dict(self._way.whole.trial.evidence)
        if self.fix.additions:
            if_passing = Evidence("no-evidence", "there is no fix to take out")
        else:
            if_passing = Evidence("passes-either-way")
        evidence = {}
        for node_id, outcome in self._passing.tests.items():
            evidence[node_id] = evidence_with_fix(outcome) or if_passing
        return evidence

    @property
    def is_final(self) -> bool:
        """Whether other tests could not change the answer."""
        if self._way is None:
            return True
        words = {evidence.word for evidence in self.evidence.values()}
        return "catches" in words or "fails-with-fix" in words

    def proof(
        self, tests: dict[str, Evidence], progress: Progress, *, needs_every_part: bool
    ) -> Proof:
        """Reach the verdict. `tests` has the evidence of this round and of those before it."""
        proof = Proof(tests, needs_every_part=needs_every_part, passing=self._passing)
        if self._way and self._way.whole.trial.catches:
            return self._with_a_catch(proof, self._way, progress)
        return self._without_a_catch(proof)

    def _with_a_catch(self, proof: Proof, way: _Way, progress: Progress) -> Proof:
        """Complete the proof of a bug that is caught, by trying each part alone."""
        fix = way.trials.fix
        if fix.obstacles and proof.needs_every_part:
            raise _cannot_take_out("a part of the fix", fix)
        is_old_code = fix.change.today is not self._change.today
        return replace(
            proof,
            fixed=fix.change.today,
            buggy=way.whole.buggy,
            parts=tried_parts(way.trials, way.whole, progress),
            obstacles=fix.obstacles,
            way="old code" if is_old_code else "merged",
        )

    def _without_a_catch(self, proof: Proof) -> Proof:
        """Complete a proof with no catch. Raises CannotTell if the tests had no fair chance."""
        fix = self.fix
        failing = proof.with_word("fails-with-fix")
        if fix.obstacles and not fix.parts:
            raise _cannot_take_out("the fix", fix)
        if not failing:
            if fix.obstacles and proof.tests:
                raise _cannot_take_out("a part of the fix", fix)
            self._check_that_old_code_ran()
        if not fix.undoable:
            return replace(proof, nothing_to_prove=self._what_changed())
        if failing and failing == proof.tests:
            return proof  # no test could notice a part
        return replace(proof, parts=untried_parts(fix, self._passing), obstacles=fix.obstacles)

    @cached_property
    def _way(self) -> _Way | None:
        """The way that gave a catch, or else the first that was tried. None if none could be."""
        if not self._selectors:
            return None
        first = None
        for try_way in (self._try_merged, self._try_in_old_code, self._try_whole_files):
            way = try_way()
            if way and way.whole.trial.catches:
                return way
            if first is None:
                first = way
        return first

    def _try_merged(self) -> _Way | None:
        """Take the fix out of today's code. None if nothing of it can be taken out."""
        if not self.fix.undoable:
            return None
        trials = FixTrials(self.fix, self._prover, self._if_later)
        return _Way(trials, trials.whole(self._selectors, self._passing))

    def _try_in_old_code(self) -> _Way | None:
        """Try an earlier fix that does not merge in its own code. None unless a test catches it."""
        passing = self._passing
        if not (self._change.is_earlier and self.fix.obstacles):
            return None
        trials = trials_in_old_code(self._change, self._files, self._fresh, self._prover, passing)
        if trials is None:
            return None
        whole = trials.whole_if_passing(self._selectors, passing)
        if not whole.trial.catches:
            return None
        return _Way(trials, whole)

    def _try_whole_files(self) -> _Way | None:
        """Put whole files back, for what is in no part, such as the order of statements.

        None if no file differs in such a way, or no test is left to try.
        """
        change = self._change
        pieces = old_files(change, self._files, self._pieces)
        if self.fix.undoable or self.fix.obstacles:
            # The parts cover the edits, so only a file whose statements changed order, or whose
            # mode changed, is worth a run.
            pieces = [piece for piece in pieces if has_other_order_or_mode(change, piece.path)]
            pieces = [piece for piece in pieces if not piece.obstacle]
        if not pieces:
            return None
        whole_files = Fix([*pieces, *self.fix.additions], change)
        if whole_files.obstacles:
            raise _cannot_take_out("the change", whole_files)
        # Skip the tests in those files: a doctest would go back to its old text with the file.
        paths = {piece.path for piece in pieces}
        selectors = [selector for selector in self._selectors if path_of(selector) not in paths]
        if not selectors:
            return None
        trials = FixTrials(whole_files, self._prover, self._if_later)
        return _Way(trials, trials.whole(selectors, self._passing))

    def _check_that_old_code_ran(self) -> None:
        """Raise CannotTell if the tests said nothing only because old code did not fit.

        A test that only misses the fix's new interface did run, and is not meant here.
        """
        if self._way is None or (self.fix.undoable and not self._change.is_earlier):
            return
        for evidence in self._way.whole.trial.misfits:
            misses_the_interface = evidence.reason.startswith(("it only missed", "it only needs"))
            if evidence.failure and not misses_the_interface:
                how = evidence.failure.headline
                raise CannotTell(f"the old code does not fit: {evidence.reason} ({how})", BY_HAND)

    def _what_changed(self) -> str:
        """Say what a change with no fix did change, as in "only tests and new code changed"."""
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
        if not changed:
            return "nothing changed"
        return f"only {' and '.join(changed)} changed"


def _cannot_take_out(what: str, fix: Fix) -> CannotTell:
    """Make the error for a fix that has obstacles. It names the first of them."""
    first, *others = fix.obstacles.values()
    more = f" (and {len(others)} more)" if others else ""
    return CannotTell(f"{what} cannot be taken out: {first}{more}", BY_HAND)
