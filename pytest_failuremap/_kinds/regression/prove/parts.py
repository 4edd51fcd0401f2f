"""Takes each part of a fix out alone, and then each run of changed statements in it.

A *part* is what the fix did to one definition, or to one file that is not Python. It is made of
*pieces*, the smallest changes that can be undone.
"""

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
    """List a fix's parts as unnoticed, with no run, since no test catches even the whole bug."""
    parts = []
    for name, pieces in fix.parts.items():
        is_unused = bool(passing.tests) and not _is_loaded(pieces, passing)
        note = _NOT_LOADED if is_unused else ""
        parts.append(Part(name, pieces[0].path, pieces[0].line, note=note))
    return parts


def tried_parts(trials: FixTrials, whole: UndoneFix, progress: Progress) -> list[Part]:
    """Take each part out alone, and return the parts with what the tests said.

    `whole` is the trial without all of the fix. The tests that caught that are tried first.
    """
    others = [node for node, evidence in whole.trial.evidence.items() if evidence.word != "catches"]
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
            part = _with_trial(part, trials.part(pieces, tests, whole))
        if part.catches:
            part = replace(part, runs=tried_runs(part, pieces, trials, tests, whole))
        elif part.note and is_new_helper(pieces, trials.fix):
            continue  # it only serves another part, so it is not reported as unnoticed
        parts.append(part)
    return parts


def is_new_helper(pieces: Sequence[Piece], fix: Fix) -> bool:
    """Whether a part is a member that the fix added to a class, for its other code to use."""
    used_elsewhere: set[str] = set()
    for other in [*fix.changes, *fix.additions]:
        if other not in pieces:
            used_elsewhere |= other.fixed_words
    return all(piece.added & used_elsewhere for piece in pieces)


def _with_trial(part: Part, undone: UndoneFix) -> Part:
    """Fill in a part's catches from its trial, or else why a failure there did not count."""
    part = replace(part, buggy=undone.buggy, catches=undone.trial.catches)
    if part.catches:
        return part
    for evidence in undone.trial.evidence.values():
        if evidence.word == "no-evidence" and evidence.failure:
            # "without the fix it did not load" becomes "without it, a test did not load".
            return replace(part, note=evidence.reason.replace("the fix it", "it, a test"))
    return part


def tried_runs(
    part: Part, pieces: Sequence[Piece], trials: FixTrials, tests: Sequence[str], whole: UndoneFix
) -> list[Part]:
    """Take each of a part's runs of changed statements out alone, and return them as parts.

    A run is left out if it cannot be undone alone, as when that only gives a misfit.
    """
    if len(pieces) != 1:
        return []
    runs = []
    for piece in statement_runs(pieces[0], trials.fix.change.code):
        if trials.fix.can_stand_alone(piece):
            undone = trials.part([piece], tests, whole)
            run = _with_trial(Part(part.name, piece.path, piece.line), undone)
            if not run.note:
                runs.append(run)
    return runs


def _is_loaded(pieces: Sequence[Piece], passing: PytestResults) -> bool:
    """Whether the tests may use a part: they imported its module, or it is not Python."""
    return any(not is_python(piece.path) or piece.path in passing.read for piece in pieces)
