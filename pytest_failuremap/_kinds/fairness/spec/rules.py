"""Reads a contract's own rules, and refuses those that could not mean what they say."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import COUNTERS
from pytest_failuremap._kinds.fairness.engine.blocks.moves import COLUMNS, FLAGS
from pytest_failuremap._kinds.fairness.engine.rules.conditions import SIZE_KEYS, size_key_among
from pytest_failuremap._kinds.fairness.engine.rules.expressions import PREVIOUS, Expression
from pytest_failuremap._kinds.fairness.engine.rules.operations import AGGREGATES, Role
from pytest_failuremap._kinds.fairness.engine.rules.scope import TRUTHS
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.names import slug

from .amounts import Amounts, read_expression, refuse_unknown_names
from .code_ref import Form
from .sweep import Setup

# Each key of a rule that holds an expression, and what that expression has to give.
_ROLES: dict[str, Role] = {
    "when": "condition",
    "holds": "condition",
    "uniform": "value",
    "by": "value",
    "window": "number",
    "chunk": "number",
}
_EXCLUSIVE_KEYS = (
    ("window", "chunk"),
    ("uniform", "holds"),
    ("uniform", "window"),
    ("uniform", "chunk"),
)
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class OwnRule:
    """One of the contract's `rules`, compiled and checked."""

    parts: Mapping[str, Expression]
    """Its expressions, by the contract's keys: `holds`, `when`, `window` and so on."""
    shares: Mapping[str, float]
    """The weight of each value. Empty unless the rule lists them."""

    @property
    def texts(self) -> dict[str, str]:
        """The rule as text by key, from which `make_rules` makes it for each run."""
        texts = {key: expression.text for key, expression in self.parts.items()}
        if self.shares:
            texts["shares"] = json.dumps(self.shares)
        return texts

    @property
    def names(self) -> set[str]:
        """All the names that its expressions read."""
        names: set[str] = set()
        for expression in self.parts.values():
            names |= expression.names
        return names

    @property
    def is_uniform(self) -> bool:
        return "uniform" in self.parts

    @property
    def size_key(self) -> str:
        """`window`, `chunk`, or "" for a rule about single records."""
        return size_key_among(self.parts)

    @property
    def reads_earlier_records(self) -> bool:
        return bool(self.size_key) or any(name.startswith(PREVIOUS) for name in self.names)


def read_rules(
    document: Document, form: Form, setups: Sequence[Setup], built_in_checks: Collection[str]
) -> dict[str, OwnRule]:
    """Read and check the contract's `rules`. None may be named like a built-in check."""
    rules = {}
    for name, written in document.data.get("rules", {}).items():
        at = ("rules", name)
        remedy = "Give the rule a name of its own."
        if not name.strip():
            raise document.error("has no name", remedy, at=at)
        if slug(name) in built_in_checks:
            raise document.error(f"`{name}` is the name of a built-in check", remedy, at=at)
        _check_keys(document, at, written)
        keys = [key for key in _ROLES if key in written]
        parts = {key: read_expression(document, (*at, key), _ROLES[key]) for key in keys}
        rule = OwnRule(parts, _read_shares(document, (*at, "shares"), written))
        _check_window(document, at, rule, setups)
        for key in keys:
            if key not in SIZE_KEYS:
                _check_part(document, (*at, key), rule.parts[key], form)
        rules[name] = rule
    return rules


def fields_among(names: Collection[str], params: Collection[str]) -> set[str]:
    """Return the fields of records that these names read: `gap` for `gap` or `prev.gap`.

    Counters are not fields. Nor is a param, but `prev.PARAM` reads a field of that name.
    """
    fields = {name.removeprefix(PREVIOUS) for name in names if name not in (*params, *TRUTHS)}
    return fields.difference(COUNTERS)


def flag_needs(flag: str) -> str:
    """Return the key of the contract that a flag column is worked out from."""
    return "max_step" if flag == "large_move" else "continuation"


def _check_keys(document: Document, at: FieldPath, written: Collection[str]) -> None:
    """Refuse a rule that lacks a key, or has keys that do not go together."""
    if "holds" not in written and "uniform" not in written:
        remedy = "Add `holds: CONDITION`, or `uniform: FIELD` for a test of equal shares."
        raise document.error("`holds` is missing", remedy, at=at)
    for key in ("by", "shares"):
        if key in written and "uniform" not in written:
            raise document.error(f"`{key}` goes with `uniform`", "Remove it.", at=(*at, key))
    for one, other in _EXCLUSIVE_KEYS:
        if one in written and other in written:
            problem = f"a rule has `{one}` or `{other}`, not both"
            raise document.error(problem, "Write a rule for each.", at=(*at, other))


def _read_shares(document: Document, at: FieldPath, rule: Mapping[str, Any]) -> dict[str, float]:
    """Read the weight of each value in a rule's `shares`. The result is empty if it has none."""
    shares = {}
    for key in rule.get("shares", {}):
        weight = Amounts(document, point={}, params={}).number(*at, key)
        if not _LEAST_WEIGHT <= weight <= 1 / _LEAST_WEIGHT:
            remedy = "Give a weight from 1e-6 to 1e6, or leave out a value that must never come."
            raise document.error(f"{weight:g} is not a weight", remedy, at=(*at, key))
        shares[key] = weight
    return shares


def _check_window(
    document: Document, at: tuple[str, str], rule: OwnRule, setups: Sequence[Setup]
) -> None:
    """Refuse a rule whose aggregates, such as `sum(gap)`, do not fit its `window` or `chunk`.

    A rule must have both or neither. The size must be a whole number from 1 up, in every setup.
    """
    aggregates: list[str] = []
    for expression in rule.parts.values():
        aggregates += expression.aggregates
    if aggregates and not rule.size_key:
        problem = f"`{aggregates[0]}` ranges over several records"
        raise document.error(problem, "Add `window: N` or `chunk: N`.", at=at)
    if not rule.size_key:
        return
    if not aggregates:
        problem = f"nothing in this rule ranges over its {rule.size_key}"
        remedy = f"Use {', '.join(AGGREGATES)}; or remove `{rule.size_key}`."
        raise document.error(problem, remedy, at=at)
    for setup in setups:
        Amounts(document, setup.point, setup.params).count(*at, rule.size_key)


def _check_part(document: Document, at: FieldPath, expression: Expression, form: Form) -> None:
    """Refuse an expression that reads an unknown name, or is no condition where one is needed.

    Also refuse one that reads a flag column, such as `large_move`, that the contract has no limit
    for.
    """
    params = document.data.get("params", {})
    fields = fields_among(expression.names, params)
    if form == "generator":  # only a run can tell which fields a sequence or a trace has
        earlier = [PREVIOUS + column for column in (*COLUMNS, "index")]
        names = expression.names.difference(earlier, TRUTHS)
        refuse_unknown_names(document, at, names, [*COLUMNS, "index", *params])

    # `flags` are the names that can be a condition by themselves, as in `when: large_move`. Any
    # field of the user's own may be true or false. Of our columns, only the `FLAGS` are.
    flags = fields
    if form != "sequence":
        flags = fields.difference(COLUMNS).union(FLAGS)
        for flag in sorted(fields.intersection(FLAGS)):
            needed = flag_needs(flag)
            if needed not in document.data:
                problem = f"`{flag}` is always 0 without `{needed}`"
                raise document.error(problem, f"Add `{needed}`.", at=at)
    previous_flags = {PREVIOUS + flag for flag in flags}
    _check_conditions(document, at, expression, flags.difference(params) | previous_flags)


def _check_conditions(
    document: Document, at: FieldPath, expression: Expression, flags: Collection[str]
) -> None:
    """Refuse a `when`, a `holds` or an argument of `count` that does not give true or false."""
    remedy = "Make each part of it a comparison, such as `delta_y >= 0`."
    for function, argument in expression.aggregates.values():
        if function == "count" and not argument.is_condition(flags):
            raise document.error(f"`{argument.normal_form}` is not a condition", remedy, at=at)
    if at[-1] in ("when", "holds") and not expression.is_condition(flags):
        raise document.error(f"`{expression.text}` is not a condition", remedy, at=at)
