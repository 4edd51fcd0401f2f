"""Puts an earlier fix's own definitions in place of today's, so that it can be taken out of them.

This is the way for a fix whose code has been rewritten since, and no longer merges.
"""

from __future__ import annotations

from pytest_failuremap._files.rooted import Overlay
from pytest_failuremap._kinds.regression.change.fix import Fix
from pytest_failuremap._kinds.regression.change.history import ProposedChange
from pytest_failuremap._kinds.regression.change.split import SortedFiles, pieces_of
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.old_code import old_fixed_side
from pytest_failuremap._kinds.regression.prove.fresh import FreshFix
from pytest_failuremap._kinds.regression.prove.trials import FixTrials
from pytest_failuremap._kinds.regression.run.caps import Caps
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults
from pytest_failuremap._kinds.regression.run.prover import Prover


def trials_in_old_code(
    change: ProposedChange,
    files: SortedFiles,
    fresh: FreshFix,
    prover: Prover,
    passing: PytestResults,
) -> FixTrials | None:
    """Return trials whose fixed side has the commit's own definitions.

    None if those have no place in today's code, or leave nothing that can be taken out.
    """
    fixed = old_fixed_side(fresh.diff, [], change.code)
    if not isinstance(fixed, Variant) or not fixed.paths:
        return None
    in_old_code = change.seen_in(Overlay(change.today, fixed.files))
    fix = Fix(pieces_of(in_old_code, files), in_old_code)
    if not fix.parts:
        return None
    return FixTrials(fix, prover.at(fixed, Caps(passing)), fresh.doubt)
