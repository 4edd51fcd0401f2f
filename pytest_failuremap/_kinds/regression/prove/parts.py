"""Takes each part of a fix out alone, and then each run of changed statements in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from pytest_failuremap._kinds.regression.change.fix import Fix
from pytest_failuremap._kinds.regression.change.piece import Piece
from pytest_failuremap._kinds.regression.change.statement_runs import statement_runs
from pytest_failuremap._kinds.regression.diffs.files import is_python
from pytest_failuremap._kinds.regression.progress import Progress
from pytest_failuremap._kinds.regression.prove.proof import Part
from pytest_failuremap._kinds.regression.prove.trials import FixTrials, UndoneFix
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults

_NOT_LOADED = "no test loads its file"


def untried_parts(fix: Fix, passing: PytestResults) -> list[Part]:
    """The parts of a fix that no test catches, even when it is taken out whole."""
    parts = []
    for name, pieces in fix.parts.items():
        is_unused = bool(passing.tests) and not _is_loaded(pieces, passing)
        parts.append(
            Part(name, pieces[0].path, pieces[0].line, note=_NOT_LOADED if is_unused else "")
        )
    return parts


def tried_parts(trials: FixTrials, whole: UndoneFix, progress: Progress) -> list[Part]:
    """Try the tests on each part. Those that catch the whole bug go first."""
    others = [node_id for node_id, found in whole.trial.evidence.items() if found.word != "catches"]
    tests = [*whole.trial.catches, *others]
    fix_parts = trials.fix.parts
    parts = []
    for done, (name, pieces) in enumerate(fix_parts.items()):
        progress.step(f"without {name}", done, len(fix_parts))
        part = Part(name, pieces[0].path, pieces[0].line)
        if len(fix_parts) == 1:
            part = replace(part, buggy=whole.buggy, catches=whole.trial.catches)
        elif not _is_loaded(pieces, whole.passing):
            part = replace(part, note=_NOT_LOADED)
        else:
            part = _tried(part, trials.part(pieces, tests, whole))
        if part.catches:
            part = replace(part, runs=tried_runs(part, pieces, trials, tests, whole))
        if part.catches or not (part.note and is_new_helper(pieces, trials.fix)):
            parts.append(part)
    return parts


def is_new_helper(pieces: Sequence[Piece], fix: Fix) -> bool:
    """Whether the fix added it to a class for another of its pieces to use."""
    others = [other for other in [*fix.changes, *fix.additions] if other not in pieces]
    used = frozenset[str]().union(*(other.fixed_words for other in others))
    return all(piece.added & used for piece in pieces)


def _tried(part: Part, undone: UndoneFix) -> Part:
    part = replace(part, buggy=undone.buggy, catches=undone.trial.catches)
    if part.catches:
        return part
    for evidence in undone.trial.evidence.values():
        if evidence.word == "no-evidence" and evidence.failure:
            return replace(part, note=evidence.reason.replace("the fix it", "it, a test"))
    return part


def tried_runs(
    part: Part, pieces: Sequence[Piece], trials: FixTrials, tests: Sequence[str], whole: UndoneFix
) -> list[Part]:
    """The runs of statements that can be undone alone. One that only gives a misfit cannot."""
    runs = []
    for run in statement_runs(pieces[0], trials.fix.change.code) if len(pieces) == 1 else ():
        if trials.fix.can_stand_alone(run):
            tried = _tried(Part(part.name, run.path, run.line), trials.part([run], tests, whole))
            if not tried.note:
                runs.append(tried)
    return runs


def _is_loaded(pieces: Sequence[Piece], passing: PytestResults) -> bool:
    return any(not is_python(piece.path) or piece.path in passing.read for piece in pieces)
