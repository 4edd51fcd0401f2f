"""Finds a name in a rule that could mean either a param or a record's field.

With the param `gap: 150` and records that have a field `gap`, the rule `gap >= 100` reads the
param, and would pass whatever the records hold. The same goes for `index` and `transition`.
"""

from collections.abc import Iterable

from pytest_failuremap._kinds.fairness.engine.blocks.block import COUNTERS, Block
from pytest_failuremap._kinds.fairness.engine.js_numbers import told_apart
from pytest_failuremap._kinds.fairness.engine.observation import Violation
from pytest_failuremap._kinds.fairness.engine.rules.expressions import PREVIOUS
from pytest_failuremap._kinds.fairness.engine.rules.operations import Values


def given_among(names: Iterable[str], params: Iterable[str]) -> set[str]:
    """Pick the names that are params, or the counters `index` and `transition`."""
    names = set(names)
    counters = {name.removeprefix(PREVIOUS) for name in names}.intersection(COUNTERS)
    return counters | names.intersection(params)


def find_ambiguity(block: Block, names: Iterable[str], params: Values) -> Violation | None:
    """Return a violation if a rule's param or counter differs from a field of the same name.

    `names` are all that the rule reads. Return None if no record in the block has such a field.
    """
    for name in sorted(given_among(names, params)):
        is_param = name in params
        for index, field_value in block.own_values(name):
            given = params[name] if is_param else block.counter(name, index)
            if field_value == given:
                continue
            noun = "param" if is_param else "counter"
            as_field, as_given = told_apart(field_value, given)
            message = (
                f"could not tell which `{name}` the rule means: at {block.place(index)} "
                f"the field is {as_field}, and the {noun} is {as_given}"
            )
            remedy = "Rename the param." if is_param else "Rename the field."
            details = [("remedy", remedy)]
            return Violation(
                place="", message=message, is_undefined=True, details=details, table=[]
            )
    return None
