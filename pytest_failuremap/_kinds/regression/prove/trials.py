"""Runs tests without a fix, and without each of its parts, under the rules for misfits."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from pytest_failuremap._kinds.regression.change.fix import Fix
from pytest_failuremap._kinds.regression.change.piece import Piece
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.doubts import (
    BuggySide,
    LeftIn,
    any_doubt,
    names_in,
    one_part,
    other_interface,
)
from pytest_failuremap._kinds.regression.run.evidence import (
    Doubt,
    Evidence,
    Trial,
    evidence_with_fix,
    no_doubt,
)
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults
from pytest_failuremap._kinds.regression.run.pair import Until
from pytest_failuremap._kinds.regression.run.prover import Prover


@dataclass(frozen=True)
class UndoneFix:
    """One buggy side, and what the tests said of it."""

    buggy: Variant
    trial: Trial
    passing: PytestResults
    """The run of the tests on the fixed side."""


class FixTrials:
    """Tries tests on the buggy sides of one fix.

    `if_later` is the doubt about old code in later code, if the fix is an earlier commit's.
    """

    def __init__(self, fix: Fix, prover: Prover, if_later: Doubt = no_doubt) -> None:
        self.fix = fix
        self._prover = prover
        self._if_later = if_later

    def whole(
        self, selectors: Sequence[str], passing: PytestResults, until: Until = "the-end"
    ) -> UndoneFix:
        """Undo all of the fix. If the tests then only miss its interface, leave that in."""
        pieces = self.fix.undoable
        first = latest = self.without(pieces, selectors, passing, until)
        while not latest.trial.catches and (needed := _interface_missed(latest.trial, pieces)):
            pieces = [piece for piece in pieces if piece not in needed]
            if not any(piece.role == "fix" for piece in pieces):
                break
            misfitting = [node for node, found in latest.trial.evidence.items() if found.is_misfit]
            latest = self.without(pieces, misfitting, passing, until)
        if not latest.trial.catches:
            return first
        return replace(latest, trial=Trial({**first.trial.evidence, **latest.trial.evidence}))

    def whole_if_passing(
        self, selectors: Sequence[str], today: PytestResults, until: Until = "the-end"
    ) -> UndoneFix:
        """Like `whole`, for a fixed side that is not the working tree, where `today` was run."""
        node_ids = today.named(*selectors)
        evidence = {}
        for node_id in node_ids:
            if found := evidence_with_fix(today.tests[node_id]):
                evidence[node_id] = found
        candidates = [node_id for node_id in node_ids if node_id not in evidence]
        passing = self._prover.with_fix(candidates, today) if candidates else PytestResults()
        for node_id in candidates:
            if not passing.has_passed(node_id):
                evidence[node_id] = Evidence("no-evidence", "it does not pass with the old code")
        undone = self.whole([each for each in candidates if each not in evidence], passing, until)
        return replace(undone, trial=Trial({**undone.trial.evidence, **evidence}))

    def without(
        self,
        pieces: Sequence[Piece],
        selectors: Sequence[str],
        passing: PytestResults,
        until: Until,
    ) -> UndoneFix:
        """Undo these pieces, and count a failure that the interface does not explain."""
        side = self._side_without(pieces)
        doubt = any_doubt(other_interface(side), self._if_later)
        return self._try(side.variant, doubt, selectors, passing, until)

    def part(
        self,
        pieces: Sequence[Piece],
        selectors: Sequence[str],
        whole: UndoneFix,
    ) -> UndoneFix:
        """Undo one part, or one run of statements in it. The first catch settles it."""
        side = self._side_without(pieces)
        if side.variant == whole.buggy and whole.trial.catches:
            return whole
        own = {(piece.path, piece.name) for piece in pieces}
        alone = replace(side, left_in=LeftIn(side.left_in.additions))
        doubt = any_doubt(other_interface(alone), one_part(side, own, whole.trial), self._if_later)
        return self._try(side.variant, doubt, selectors, whole.passing, "a-catch")

    def _try(
        self,
        buggy: Variant,
        doubt: Doubt,
        selectors: Sequence[str],
        passing: PytestResults,
        until: Until,
    ) -> UndoneFix:
        trial = self._prover.without_fix(selectors, buggy, doubt, until=until, passing=passing)
        return UndoneFix(buggy, trial, passing)

    def _side_without(self, undone: Collection[Piece]) -> BuggySide:
        fix = self.fix
        undone_parts = {piece.part for piece in undone}
        parts = [piece for piece in fix.changes if piece.part not in undone_parts]
        additions = {(piece.path, piece.name) for piece in fix.additions if not piece.is_import}
        definitions = {(piece.path, piece.name) for piece in parts if piece.name}
        names: set[str] = set().union(*(piece.interface for piece in parts))
        left_in = LeftIn(additions, definitions, names)
        return BuggySide(fix.change.today, fix.without(undone), fix.change.layout, left_in)


def _interface_missed(trial: Trial, pieces: Sequence[Piece]) -> list[Piece]:
    """The pieces that the misfits name. If they name none, all that change an interface."""
    if not trial.misfits:
        return []
    mentioned: set[str] = set()
    for evidence in trial.misfits:
        for misfit in evidence.failure.misfits if evidence.failure else ():
            mentioned |= names_in(misfit)
    changing = [piece for piece in pieces if piece.interface]
    return [piece for piece in changing if piece.interface & mentioned] or changing
