"""Judges one past fix by today's tests, with the trials of `prove`."""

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

_QUICKEST_TESTS = 25


class FixAudit:
    """Writes what it finds out into `audited`. Only the whole suite can show it to be unguarded."""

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
        pieces = pieces_of(change, files)
        self.fix = Fix(pieces, change)
        if not self.fix.changes:
            others = old_files(change, files, pieces)
            moved = [each for each in others if has_other_order_or_mode(change, each.path)]
            if moved:
                self.fix = Fix([*moved, *self.fix.additions], change)
        self._trials = FixTrials(self.fix, prover, self._fresh.doubt)
        self._whole: UndoneFix | None = None
        """The trial that caught it, once one has."""
        self._parts: list[Part] = []

    @property
    def changes_code(self) -> bool:
        return bool(self.fix.changes or self.fix.additions or self.fix.undoable)

    def try_likely_tests(self) -> list[Suspect]:
        """Try its own tests and those that reach it. Gives what is left for the whole suite."""
        self._describe()
        if not self.fix.changes:
            self.audited.give_up("it edits no code, and only adds or removes some")
            return []
        trial = Trial()
        if self.fix.parts:
            undone = self._first_catch(self._try_whole, self._buggy)
            if undone.trial.catches:
                return self._guarded(undone)
            trial = undone.trial
        if self.fix.obstacles and (undone_in_old_code := self._catch_in_old_code()):
            return self._guarded(undone_in_old_code)
        if self.fix.obstacles:
            what = "a part had to stay in" if self.fix.parts else "it cannot be undone"
            self.audited.give_up(f"{what}: {next(iter(self.fix.obstacles.values()))}")
        elif reason := _doubt_in(trial):
            self.audited.give_up(reason)
        else:
            return [suspect_of(self.audited, "", self._buggy, self._change.code)]
        return []

    def explain(self, part: str, tests: Sequence[str]) -> list[Suspect] | None:
        """Judge it or a part by tests that failed in a shared run. None if they pass now."""
        if part:
            whole = UndoneFix(self._buggy, Trial(), self._survey.run)
            trial = self._trials.part(self.fix.parts[part], tests, whole).trial
            return [] if trial.catches or _doubt_in(trial) else None
        undone = self._try_whole(tests)
        if undone.trial.catches:
            return self._guarded(undone)
        if reason := _doubt_in(undone.trial):
            self.audited.give_up(reason)
            return []
        return None

    def conclude_unnoticed(self) -> None:
        """The whole suite passes without it. That leaves it unguarded, if it still matters."""
        if self._may_be_needless():
            reason = "its own tests catch the bug only in the old code, so it may be needless now"
            self.audited.give_up(reason)
            return
        self.audited.reason = self._about_its_lines()
        self.audited.verdict, self.audited.unnoticed = "unguarded", list(self.audited.parts)

    def proof(self) -> Proof | None:
        """What `--save` needs, if it has just been caught."""
        whole = self._whole
        if whole is None:
            return None
        parts = []
        for part in self._parts:
            pieces = self._trials.fix.parts[part.name]
            tests = [*whole.trial.catches, *part.catches]
            parts.append(replace(part, runs=tried_runs(part, pieces, self._trials, tests, whole)))
        fixed = self._trials.fix.change.today
        return Proof(whole.trial.evidence, self._survey.run, fixed, whole.buggy, parts=parts)

    @cached_property
    def _buggy(self) -> Variant:
        return self.fix.without(self.fix.undoable)

    @cached_property
    def _own_tests(self) -> list[str]:
        known = self._survey.run
        tests = ChangedTests(self._change, self._files, self._prover, known).own()
        return list(filter(known.has_passed, dict.fromkeys(tests)))

    def _describe(self) -> None:
        audited, fix = self.audited, self.fix
        pieces = sorted([*fix.changes, *fix.additions, *fix.undoable], key=_is_minor)
        audited.path, audited.line = pieces[0].path, pieces[0].line
        audited.parts = list(dict.fromkeys(piece.part for piece in fix.changes))
        if fix.parts:
            audited.diff = format_diff(make_diff(self._change.today, self._buggy))
        elif fix.changes:
            audited.diff = format_diff(self._fresh.diff)

    def _try_whole(self, tests: Sequence[str]) -> UndoneFix:
        return self._trials.whole(tests, self._survey.run, "a-catch")

    def _first_catch(
        self,
        attempt: Callable[[Sequence[str]], UndoneFix],
        changed: Variant,
        first: Sequence[str] = (),
    ) -> UndoneFix:
        """Try the likely tests in growing batches, as each run must collect all of its batch."""
        evidence: dict[str, Evidence] = {}
        undone = UndoneFix(changed, Trial(), self._survey.run)
        for tests in self._batches([*first, *self._own_tests], changed):
            with suppress(UnsteadyTest):  # it needs other tests, which the whole suite will have
                undone = attempt(tests)
                evidence.update(undone.trial.evidence)
                if undone.trial.catches:
                    break
        return replace(undone, trial=Trial(evidence))

    def _batches(self, own: Sequence[str], changed: Variant) -> Iterator[list[str]]:
        tests = list(dict.fromkeys([*own, *self._survey.reaching(changed)]))
        size = len(set(own)) or _QUICKEST_TESTS
        while tests:
            yield tests[:size]
            tests, size = tests[size:], max(size * 20, _QUICKEST_TESTS)

    def _catch_in_old_code(self) -> UndoneFix | None:
        passing = self._survey.run
        trials = trials_in_old_code(self._change, self._files, self._fresh, self._prover, passing)
        if trials is None:
            return None
        today, old = self._change.today, trials.fix.change.today
        paths = {piece.path for piece in trials.fix.changes}
        fixed = Variant({path: old.read(path) for path in paths if today.read(path) is not None})
        undone = self._first_catch(
            lambda tests: trials.whole_if_passing(tests, passing, "a-catch"), fixed
        )
        if not undone.trial.catches:
            return None
        self._trials = trials
        return undone

    def _guarded(self, whole: UndoneFix) -> list[Suspect]:
        """Note the catch, and try each part. Gives those that no likely test notices."""
        audited, fix = self.audited, self._trials.fix
        self._whole = whole
        audited.verdict, audited.reason = "guarded", ""
        audited.tests = list(whole.trial.catches)
        audited.failure = whole.trial.catches[audited.tests[0]].headline
        audited.way = "merged" if fix is self.fix else "old code"
        audited.diff = format_diff(make_diff(fix.change.today, whole.buggy))
        suspects = []
        for name, pieces in fix.parts.items():
            if is_new_helper(pieces, fix):
                continue
            undone = whole if len(fix.parts) == 1 else self._try_part(pieces, whole)
            if catches := undone.trial.catches:
                self._parts.append(
                    Part(name, pieces[0].path, pieces[0].line, undone.buggy, catches)
                )
            elif fix is self.fix and not _doubt_in(undone.trial):
                suspects.append(suspect_of(audited, name, fix.without(pieces), self._change.code))
        return suspects

    def _try_part(self, pieces: Sequence[Piece], whole: UndoneFix) -> UndoneFix:
        catching = list(whole.trial.catches)
        if self._trials.fix is not self.fix:
            return self._trials.part(pieces, catching, whole)
        buggy = self.fix.without(pieces)
        return self._first_catch(
            lambda tests: self._trials.part(pieces, tests, whole), buggy, catching
        )

    def _may_be_needless(self) -> bool:
        """Whether its own tests catch the bug in the code of its time, but not in today's."""
        if any(map(self._fresh.is_caught_by, self._own_tests)):
            return True
        tests = list(self._fresh.own_trial.catches) if self._files.tests else []
        if not tests:
            return False
        # They may only have been weakened or deleted since.
        old_tests = Variant({path: self._change.after.read(path) for path in self._files.tests})
        prover = self._prover.at(old_tests, Caps())
        with suppress(CannotTell):
            trials = FixTrials(self.fix, prover, self._fresh.doubt)
            return not trials.whole(tests, prover.with_fix(tests), "a-catch").trial.catches
        return True

    def _about_its_lines(self) -> str:
        survey, code = self._survey, self._change.code
        lines = {path: survey.changed_lines(self._buggy, path) for path in self._buggy.paths}
        for path, numbers in lines.items():
            definitions = filter(None, (code.definition_at(path, line) for line in numbers))
            is_in_functions = is_python(path) and any(
                each.kind == "function" for each in definitions
            )
            if not is_in_functions and path in survey.run.read:
                return "tests load these lines, and none fails"
        if tests := survey.reaching(self._buggy):
            request = RunRequest(tests, survey.run.positions(tests), watch="lines", lines=lines)
            run = self._prover.run(request, caps=Caps(survey.run))
            if any(outcome.reached for outcome in run.tests.values()):
                return "tests run these lines, and none fails"
        return "no test was seen to run these lines"


def _is_minor(piece: Piece) -> tuple[bool, bool, bool]:
    """Sorts first the piece that best stands for a fix."""
    return piece.role != "fix", not is_python(piece.path), piece.is_import or not piece.name


def _doubt_in(trial: Trial) -> str:
    """Why a trial with no catch does not show that the tests pass either."""
    for node_id, evidence in trial.evidence.items():
        if evidence.leaves_it_open:
            how = f" ({evidence.failure.headline})" if evidence.failure else ""
            return f"{node_id} is no evidence: {evidence.reason}{how}"
    return ""
