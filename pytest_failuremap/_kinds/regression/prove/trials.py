"""Runs tests without a fix, and without each of its parts, under the rules in `doubts.py`.

A *part* is what the fix did to one definition, or to one file that is not Python. It is made of
*pieces*, the smallest changes that can be undone.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from pytest_failuremap._kinds.regression.change.fix import Fix
from pytest_failuremap._kinds.regression.change.piece import Piece
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.doubts import (
    BuggySide,
    DefinitionName,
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
    """The project with a fix or some of it taken out, and what the tests said of that."""

    buggy: Variant
    trial: Trial
    passing: PytestResults
    """The run of the tests on the fixed side."""


class FixTrials:
    """Takes one fix out, whole or in part, and tries tests on what is left.

    If the fix is an earlier commit's, `if_later` is the doubt that refuses a misfit which may only
    mean that its old code does not fit today's.
    """

    def __init__(self, fix: Fix, prover: Prover, if_later: Doubt = no_doubt) -> None:
        self.fix = fix
        self._prover = prover
        self._if_later = if_later

    def whole(
        self, selectors: Sequence[str], passing: PytestResults, until: Until = "the-end"
    ) -> UndoneFix:
        """Undo all of the fix, and try the tests. `passing` is their run with the fix.

        If none catches, and some only miss a member or a signature that the fix added, that is
        left in and those tests are tried again. With no catch at all, the first try is returned.
        """
        pieces = self.fix.undoable
        first = self._without(pieces, selectors, passing, until)
        latest = first
        while not latest.trial.catches:
            needed = _interface_missed(latest.trial, pieces)
            pieces = [piece for piece in pieces if piece not in needed]
            if not needed or not any(piece.role == "fix" for piece in pieces):
                return first
            evidence = latest.trial.evidence
            misfitting = [node_id for node_id in evidence if evidence[node_id].is_misfit]
            latest = self._without(pieces, misfitting, passing, until)
        return replace(latest, trial=Trial({**first.trial.evidence, **latest.trial.evidence}))

    def whole_if_passing(
        self, selectors: Sequence[str], today: PytestResults, until: Until = "the-end"
    ) -> UndoneFix:
        """Do as `whole` does, where the fixed side is old code and not the working tree.

        Only the tests that pass on both are tried. `today` is their run on the working tree.
        """
        not_passing = {}
        candidates = []
        for node_id in today.named(*selectors):
            evidence = evidence_with_fix(today.tests[node_id])
            if evidence:
                not_passing[node_id] = evidence
            else:
                candidates.append(node_id)

        passing = self._prover.with_fix(candidates, today) if candidates else PytestResults()
        passing_on_both = []
        for node_id in candidates:
            if passing.has_passed(node_id):
                passing_on_both.append(node_id)
            else:
                not_passing[node_id] = Evidence("no-evidence", "it does not pass with the old code")

        undone = self.whole(passing_on_both, passing, until)
        return replace(undone, trial=Trial({**undone.trial.evidence, **not_passing}))

    def _without(
        self,
        pieces: Sequence[Piece],
        selectors: Sequence[str],
        passing: PytestResults,
        until: Until,
    ) -> UndoneFix:
        """Undo these pieces and try the tests. A failure counts unless a doubt refuses it."""
        side = self._side_without(pieces)
        doubt = any_doubt(other_interface(side), self._if_later)
        return self._try(side.variant, doubt, selectors, passing, until)

    def part(
        self, pieces: Sequence[Piece], selectors: Sequence[str], whole: UndoneFix
    ) -> UndoneFix:
        """Undo one part, or one run of statements in it, and try the tests up to the first catch.

        `whole` is the trial without all of the fix.
        """
        side = self._side_without(pieces)
        if side.variant == whole.buggy and whole.trial.catches:
            return whole
        definitions = {_name_of(piece) for piece in pieces}
        # Whether a misfit is for want of the other parts is for `one_part` to say.
        without_other_parts = replace(side, left_in=LeftIn(side.left_in.additions))
        doubt = any_doubt(
            other_interface(without_other_parts),
            one_part(side, definitions, whole.trial),
            self._if_later,
        )
        return self._try(side.variant, doubt, selectors, whole.passing, "a-catch")

    def _try(
        self,
        buggy: Variant,
        doubt: Doubt,
        selectors: Sequence[str],
        passing: PytestResults,
        until: Until,
    ) -> UndoneFix:
        """Run the tests on one buggy side, under this doubt."""
        trial = self._prover.without_fix(selectors, buggy, doubt, until=until, passing=passing)
        return UndoneFix(buggy, trial, passing)

    def _side_without(self, undone: Collection[Piece]) -> BuggySide:
        """Return the project with these pieces undone, and with a note of what is left in."""
        fix = self.fix
        undone_parts = {piece.part for piece in undone}
        remaining = [piece for piece in fix.changes if piece.part not in undone_parts]
        names: set[str] = set()
        for piece in remaining:
            names |= piece.interface
        additions = {_name_of(piece) for piece in fix.additions if not piece.is_import}
        parts = {_name_of(piece) for piece in remaining if piece.name}
        left_in = LeftIn(additions, parts, names)
        return BuggySide(fix.change.today, fix.without(undone), fix.change.layout, left_in)


def _name_of(piece: Piece) -> DefinitionName:
    return DefinitionName(piece.path, piece.name)


def _interface_missed(trial: Trial, pieces: Sequence[Piece]) -> list[Piece]:
    """List the pieces that the tests may have failed for want of, such as a new parameter.

    They are those that add or change a name which the trial's misfits mention, or if there are
    none, all that change an interface. Empty if the trial had no misfit.
    """
    if not trial.misfits:
        return []
    mentioned: set[str] = set()
    for evidence in trial.misfits:
        if evidence.failure:
            for misfit in evidence.failure.misfits:
                mentioned |= names_in(misfit)
    changing = [piece for piece in pieces if piece.interface]
    named = [piece for piece in changing if piece.interface & mentioned]
    return named or changing
