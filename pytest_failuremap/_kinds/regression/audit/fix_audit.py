"""Judges one past fix by today's tests, with the trials of `prove`.

Its *likely tests* are those that came with it, and those that call the code which it changed. If
none of them catches the bug, the fix becomes a *suspect*, and waits for the whole suite.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from pytest_failuremap._kinds.regression.audit.findings import AuditedFix
from pytest_failuremap._kinds.regression.audit.suspects import Suspect, suspect_of
from pytest_failuremap._kinds.regression.change.fix import Fix
from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.change.piece import Piece
from pytest_failuremap._kinds.regression.change.remainder import has_other_order_or_mode, old_files
from pytest_failuremap._kinds.regression.change.split import SortedFiles, pieces_of
from pytest_failuremap._kinds.regression.child.request import RunRequest
from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python
from pytest_failuremap._kinds.regression.diffs.write import format_diff, make_diff
from pytest_failuremap._kinds.regression.prove.changed_tests import ChangedTests
from pytest_failuremap._kinds.regression.prove.earlier_code import trials_in_old_code
from pytest_failuremap._kinds.regression.prove.fresh import FreshFix
from pytest_failuremap._kinds.regression.prove.parts import is_new_helper, tried_runs
from pytest_failuremap._kinds.regression.prove.proof import Part, Proof
from pytest_failuremap._kinds.regression.prove.trials import FixTrials, UndoneFix
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.evidence import Evidence, Trial
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell
from pytest_failuremap._kinds.regression.run.pair import UnsteadyTest
from pytest_failuremap._kinds.regression.run.prover import Prover
from pytest_failuremap._kinds.regression.survey import SuiteSurvey

# The likely tests are tried in batches. The first has the fix's own tests, or else this many of the
# quickest. Each later one is `_BATCH_GROWTH` times as large, and no smaller than this.
_QUICKEST_TESTS = 25
_BATCH_GROWTH = 20


class FixAudit:
    """Undoes one past fix and its parts, tries tests, and writes what it finds to `audited`.

    It can show a fix to be guarded. Only the whole suite can show one to be unguarded.
    """

    def __init__(
        self,
        audited: AuditedFix,
        change: ProposedChange,
        files: SortedFiles,
        prover: Prover,
        survey: SuiteSurvey,
    ) -> None:
        self.audited = audited
        self._change = change
        self._files = files
        self._prover = prover
        self._survey = survey
        self._fresh = FreshFix(change, files, prover)
        self.fix = _fix_in(change, files)
        self._trials = FixTrials(self.fix, prover, self._fresh.doubt)
        """Takes the fix out of today's code. `_catch_in_old_code` replaces it if that succeeds."""
        self._whole: UndoneFix | None = None
        """The trial that caught it, once one has."""
        self._noticed_parts: list[Part] = []

    @property
    def changes_code(self) -> bool:
        return bool(self.fix.changes or self.fix.additions or self.fix.undoable)

    def try_likely_tests(self) -> list[Suspect]:
        """Try its own tests and those that reach it. Return what is left for the whole suite."""
        self._describe()
        if not self.fix.changes:
            self.audited.give_up("it edits no code, and only adds or removes some")
            return []
        trial = Trial()
        if self.fix.parts:
            undone = self._first_catch(self._try_whole, self._buggy)
            if undone.trial.catches:
                return self._record_catch(undone)
            trial = undone.trial
        if self.fix.obstacles:
            in_old_code = self._catch_in_old_code()
            if in_old_code:
                return self._record_catch(in_old_code)
            what = "a part had to stay in" if self.fix.parts else "it cannot be undone"
            first_obstacle = next(iter(self.fix.obstacles.values()))
            self.audited.give_up(f"{what}: {first_obstacle}")
            return []
        reason = _why_left_open(trial)
        if reason:
            self.audited.give_up(reason)
            return []
        return [suspect_of(self.audited, "", self._buggy, self._change.code)]

    def judge_by(self, part: str, tests: Sequence[str]) -> list[Suspect] | None:
        """Judge a part, or with no `part` the whole fix, by tests that failed in a shared run.

        Return the new suspects, which are the unnoticed parts of a fix that is now caught. None
        if the tests pass this time, and so settle nothing.
        """
        if part:
            whole = UndoneFix(self._buggy, Trial(), self._survey.run)
            trial = self._trials.part(self.fix.parts[part], tests, whole).trial
            if trial.catches or _why_left_open(trial):
                return []
            return None
        undone = self._try_whole(tests)
        if undone.trial.catches:
            return self._record_catch(undone)
        reason = _why_left_open(undone.trial)
        if reason:
            self.audited.give_up(reason)
            return []
        return None

    def conclude_unnoticed(self) -> None:
        """Give the verdict on a fix without which the whole suite passes.

        It is unguarded, unless a later change may have made it needless.
        """
        if self._may_be_needless():
            reason = "its own tests catch the bug only in the old code, so it may be needless now"
            self.audited.give_up(reason)
            return
        self.audited.reason = self._about_its_lines()
        self.audited.verdict = "unguarded"
        self.audited.unnoticed = list(self.audited.parts)

    def proof(self) -> Proof | None:
        """Return the proof that `--save` needs, for which each run of statements is tried too.

        None unless this object has seen the fix caught.
        """
        whole = self._whole
        if whole is None:
            return None
        parts = []
        for part in self._noticed_parts:
            pieces = self._trials.fix.parts[part.name]
            tests = [*whole.trial.catches, *part.catches]
            parts.append(replace(part, runs=tried_runs(part, pieces, self._trials, tests, whole)))
        fixed = self._trials.fix.change.today
        return Proof(whole.trial.evidence, self._survey.run, fixed, whole.buggy, parts=parts)

    @cached_property
    def _buggy(self) -> Variant:
        """Today's code with all of the fix undone that can be."""
        return self.fix.without(self.fix.undoable)

    @cached_property
    def _own_tests(self) -> list[str]:
        """The tests that came with the fix, and that pass today."""
        suite = self._survey.run
        tests = ChangedTests(self._change, self._files, self._prover, suite).own()
        return [node_id for node_id in dict.fromkeys(tests) if suite.has_passed(node_id)]

    def _describe(self) -> None:
        """Record the fix's place, its parts and its diff, which are shown whatever the verdict."""
        audited = self.audited
        fix = self.fix
        main_piece = min([*fix.changes, *fix.additions, *fix.undoable], key=_main_piece_first)
        audited.path = main_piece.path
        audited.line = main_piece.line
        audited.parts = list(dict.fromkeys(piece.part for piece in fix.changes))
        if fix.parts:
            audited.diff = format_diff(make_diff(self._change.today, self._buggy))
        elif fix.changes:
            audited.diff = format_diff(self._fresh.diff)

    def _try_whole(self, tests: Sequence[str]) -> UndoneFix:
        """Undo all of the fix, and try these tests up to the first catch."""
        return self._trials.whole(tests, self._survey.run, "a-catch")

    def _first_catch(
        self,
        try_tests: Callable[[Sequence[str]], UndoneFix],
        changed: Variant,
        first: Sequence[str] = (),
    ) -> UndoneFix:
        """Give `try_tests` the likely tests, a batch at a time, until one catches.

        They are those in `first`, the fix's own, and those that reach what `changed` changes.
        """
        evidence: dict[str, Evidence] = {}
        undone = UndoneFix(changed, Trial(), self._survey.run)
        for tests in self._batches([*first, *self._own_tests], changed):
            with suppress(UnsteadyTest):  # it needs other tests, which the whole suite will have
                undone = try_tests(tests)
                evidence.update(undone.trial.evidence)
                if undone.trial.catches:
                    break
        return replace(undone, trial=Trial(evidence))

    def _batches(self, first: Sequence[str], changed: Variant) -> Iterator[list[str]]:
        """Yield the `first` tests, and then those that reach the change, in growing batches.

        They are not all tried at once, as each run must collect all of its batch.
        """
        tests = list(dict.fromkeys([*first, *self._survey.reaching(changed)]))
        size = len(set(first)) or _QUICKEST_TESTS
        while tests:
            yield tests[:size]
            tests = tests[size:]
            size = max(size * _BATCH_GROWTH, _QUICKEST_TESTS)

    def _catch_in_old_code(self) -> UndoneFix | None:
        """Try the fix in its own code, put in place of today's. None unless a test catches it.

        After a catch, `_trials` uses that old code, so the parts are tried there too.
        """
        passing = self._survey.run
        trials = trials_in_old_code(self._change, self._files, self._fresh, self._prover, passing)
        if trials is None:
            return None
        old_contents = {}
        for piece in trials.fix.changes:
            if self._change.today.read(piece.path) is not None:
                old_contents[piece.path] = trials.fix.change.today.read(piece.path)

        def try_tests(tests: Sequence[str]) -> UndoneFix:
            return trials.whole_if_passing(tests, passing, "a-catch")

        undone = self._first_catch(try_tests, Variant(old_contents))
        if not undone.trial.catches:
            return None
        self._trials = trials
        return undone

    @property
    def _is_in_old_code(self) -> bool:
        """Whether the fix was caught in its old code, and not in today's."""
        return self._trials.fix is not self.fix

    def _record_catch(self, whole: UndoneFix) -> list[Suspect]:
        """Record the fix as guarded, and try its parts. Return those no likely test notices."""
        self._whole = whole
        audited = self.audited
        audited.verdict = "guarded"
        audited.reason = ""
        audited.tests = list(whole.trial.catches)
        audited.failure = whole.trial.catches[audited.tests[0]].headline
        audited.way = "old code" if self._is_in_old_code else "merged"
        audited.diff = format_diff(make_diff(self._trials.fix.change.today, whole.buggy))
        return self._try_parts(whole)

    def _try_parts(self, whole: UndoneFix) -> list[Suspect]:
        """Undo each part alone. Keep those that are noticed, and return the others as suspects."""
        fix = self._trials.fix
        suspects = []
        for name, pieces in fix.parts.items():
            if is_new_helper(pieces, fix):
                continue
            undone = whole if len(fix.parts) == 1 else self._try_part(pieces, whole)
            if undone.trial.catches:
                part = Part(
                    name, pieces[0].path, pieces[0].line, undone.buggy, undone.trial.catches
                )
                self._noticed_parts.append(part)
            elif not self._is_in_old_code and not _why_left_open(undone.trial):
                buggy = fix.without(pieces)
                suspects.append(suspect_of(self.audited, name, buggy, self._change.code))
        return suspects

    def _try_part(self, pieces: Sequence[Piece], whole: UndoneFix) -> UndoneFix:
        """Undo one part, and try the likely tests. In old code, only those that caught the bug."""

        def try_tests(tests: Sequence[str]) -> UndoneFix:
            return self._trials.part(pieces, tests, whole)

        catching = list(whole.trial.catches)
        if self._is_in_old_code:
            return try_tests(catching)
        return self._first_catch(try_tests, self.fix.without(pieces), first=catching)

    def _may_be_needless(self) -> bool:
        """Whether its own tests catch the bug in the code of its time, but not in today's.

        Later code may then prevent the bug in another way. This is asked only once the whole suite
        has passed without the fix.
        """
        if any(self._fresh.is_caught_by(node_id) for node_id in self._own_tests):
            return True
        if not self._files.tests:
            return False
        caught_then = list(self._fresh.own_trial.catches)
        if not caught_then:
            return False
        # They may only have been weakened or deleted since, so try them as they were.
        old_tests = Variant({path: self._change.after.read(path) for path in self._files.tests})
        prover = self._prover.at(old_tests, Caps())
        try:
            trials = FixTrials(self.fix, prover, self._fresh.doubt)
            undone = trials.whole(caught_then, prover.with_fix(caught_then), "a-catch")
        except CannotTell:
            return True
        return not undone.trial.catches

    def _about_its_lines(self) -> str:
        """Say whether any test runs the lines of an unguarded fix."""
        survey = self._survey
        lines = {path: survey.changed_lines(self._buggy, path) for path in self._buggy.paths}
        for path, numbers in lines.items():
            # Lines outside any function run on import, which the tracing below does not see.
            if path in survey.run.read and not self._has_line_in_a_function(path, numbers):
                return "tests load these lines, and none fails"
        tests = survey.reaching(self._buggy)
        if tests:
            request = RunRequest(tests, survey.run.positions(tests), watch="lines", lines=lines)
            run = self._prover.run(request, caps=Caps(survey.run))
            if any(outcome.reached for outcome in run.tests.values()):
                return "tests run these lines, and none fails"
        return "no test was seen to run these lines"

    def _has_line_in_a_function(self, path: str, lines: Sequence[int]) -> bool:
        for line in lines:
            definition = self._change.code.definition_at(path, line)
            if definition and definition.kind == "function":
                return True
        return False


def _fix_in(change: ProposedChange, files: SortedFiles) -> Fix:
    """Return a change's fix.

    If it edits no definition, the fix is made of the whole files whose statements changed order or
    whose mode changed, if there are any.
    """
    pieces = pieces_of(change, files)
    fix = Fix(pieces, change)
    if fix.changes:
        return fix
    whole_files = old_files(change, files, pieces)
    reordered = [piece for piece in whole_files if has_other_order_or_mode(change, piece.path)]
    if not reordered:
        return fix
    return Fix([*reordered, *fix.additions], change)


def _main_piece_first(piece: Piece) -> tuple[bool, bool, bool]:
    """A sort key: first the piece that best stands for a fix, an edit of a named definition."""
    is_no_edit = piece.role != "fix"
    is_unnamed = piece.is_import or not piece.name
    return is_no_edit, not is_python(piece.path), is_unnamed


def _why_left_open(trial: Trial) -> str:
    """Say why a trial with no catch is inconclusive, as when a failure did not count.

    Empty if it is not, so that the tests can be said not to notice the bug.
    """
    for node_id, evidence in trial.evidence.items():
        if evidence.leaves_it_open:
            how = f" ({evidence.failure.headline})" if evidence.failure else ""
            return f"{node_id} is no evidence: {evidence.reason}{how}"
    return ""
