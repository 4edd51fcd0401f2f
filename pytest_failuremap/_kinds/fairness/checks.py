"""Lists a fairness contract's checks. Each judges runs that it shares with the others."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pytest_failuremap._contracts.contract import Check
from pytest_failuremap._model.result import Result

from .judges.determinism import judge_determinism
from .judges.evidence import judge_evidence
from .judges.extremes import judge_extremes
from .judges.known_bad import judge_known_bad
from .judges.player import judge_player
from .judges.rules import judge_consistency, judge_rule
from .runs import FairnessRuns
from .spec.sweep import Setup


def checks(runs: FairnessRuns) -> Iterator[Check]:
    """Yield every check, wrapped so that its result also carries what the gate needs."""
    for check in _checks(runs):
        yield replace(check, judge=partial(_with_uses, runs, check))


def _with_uses(runs: FairnessRuns, check: Check) -> Result:
    """Judge a check, and add to its result the files and functions that the runs have used."""
    result = check.judge()
    return runs.uses.added_to(result)


def _checks(runs: FairnessRuns) -> Iterator[Check]:
    """Yield the fixture's checks, then each sweep point's, then those of `must_catch`."""
    spec = runs.spec
    yield from _checks_of_rules(runs, spec.fixture)
    if spec.subject.is_trace:
        yield Check("fixture", "consistency", partial(judge_consistency, runs))
    else:
        yield Check("fixture", "determinism", partial(judge_determinism, runs))
    if spec.searches:
        yield Check("fixture", "extremes", partial(judge_extremes, runs))
    if spec.evidence:
        yield Check("fixture", "evidence", partial(judge_evidence, runs, spec.evidence))
    for setup in spec.setups[1:]:
        yield from _checks_of_rules(runs, setup)
    for name in spec.must_catch:
        yield Check("must-catch", name, partial(judge_known_bad, runs, name))


def _checks_of_rules(runs: FairnessRuns, setup: Setup) -> Iterator[Check]:
    """Yield a check of each rule, and the player's checks, for one setup."""
    for name in runs.spec.rule_names:
        yield Check(setup.group, name, partial(judge_rule, runs, setup, name))
    for name in runs.spec.player_checks:
        yield Check(setup.group, name, partial(judge_player, runs, setup, name))
