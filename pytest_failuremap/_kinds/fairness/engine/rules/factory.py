"""Makes the rules for one run. They remember earlier records, so no two runs can share them."""

from collections.abc import Mapping
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.moves import Limits

from .conditions import ConditionRule
from .limits import built_in_rules
from .operations import Values
from .rule import Rule
from .uniform import UniformRule

FALSE_ALARMS = 1e-6
"""The most that a whole contract may risk of failing a fair generator on `uniform`."""


def make_rules(
    limits: Limits, own_rules: Mapping[str, Mapping[str, str]], params: Values, runs: int = 1
) -> list[Rule[Any]]:
    """Make the built-in rules, and then the contract's own from their texts.

    `runs` counts the contract's seeded runs. Each `uniform` rule in each of them gets an equal
    part of `FALSE_ALARMS`.
    """
    rules = built_in_rules(limits)
    tests_of_shares = runs * sum("uniform" in texts for texts in own_rules.values())
    for name, texts in own_rules.items():
        if "uniform" in texts:
            rules.append(UniformRule(name, texts, params, FALSE_ALARMS / tests_of_shares))
        else:
            rules.append(ConditionRule(name, texts, params))
    return rules
