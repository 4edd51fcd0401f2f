"""Reads a contract's own rules, and refuses those that could not mean what they say."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_failuremap._kinds.fairness.engine.blocks.block import COUNTERS
from pytest_failuremap._kinds.fairness.engine.blocks.moves import COLUMNS, FLAGS
from pytest_failuremap._kinds.fairness.engine.rules.expressions import PREVIOUS, Expression
from pytest_failuremap._kinds.fairness.engine.rules.operations import AGGREGATES, Role
from pytest_failuremap._kinds.fairness.engine.rules.scope import TRUTHS
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.names import slug

from .amounts import Amounts, read_expression, refuse_unknown_names
from .code_ref import Form
from .sweep import Setup

_ROLES: dict[str, Role] = {
    "when": "condition",
    "holds": "condition",
    "uniform": "value",
    "by": "value",
    "window": "number",
    "chunk": "number",
}
_SIZES = ("window", "chunk")
_LEAST_WEIGHT = 1e-6


@dataclass(frozen=True)
class OwnRule:
    parts: Mapping[str, Expression]
    """By the contract's keys: `holds`, `when`, `window` and so on."""
    shares: Mapping[str, float]
    """The weight of each value. Empty unless the rule lists them."""

    @property
    def texts(self) -> dict[str, str]:
        texts = {key: expression.text for key, expression in self.parts.items()}
        if self.shares:
            texts["shares"] = json.dumps(self.shares)
        return texts

    @property
    def names(self) -> set[str]:
        return {name for expression in self.parts.values() for name in expression.names}

    @property
    def is_uniform(self) -> bool:
        return "uniform" in self.parts

    @property
    def size_key(self) -> str:
        """`window`, `chunk`, or "" for a rule about single records."""
        return next((key for key in _SIZES if key in self.parts), "")

    @property
    def reads_earlier_records(self) -> bool:
        return bool(self.size_key) or any(name.startswith(PREVIOUS) for name in self.names)


def read_rules(
    document: Document, form: Form, setups: Sequence[Setup], taken: Collection[str]
) -> dict[str, OwnRule]:
    """`taken` holds the names of the built-in checks."""
    rules = {}
    for name, written in document.data.get("rules", {}).items():
        at = ("rules", name)
        if slug(name) in taken or not name.strip():
            problem = f"`{name}` is the name of a built-in check" if name.strip() else "has no name"
            raise document.error(problem, "Give the rule a name of its own.", at=at)
        _check_keys(document, at, written)
        keys = [key for key in _ROLES if key in written]
        parts = {key: read_expression(document, (*at, key), _ROLES[key]) for key in keys}
        rule = rules[name] = OwnRule(parts, _read_shares(document, (*at, "shares"), written))
        _check_window(document, at, rule, setups)
        for key in keys:
            if key not in _SIZES:
                _check_part(document, (*at, key), rule.parts[key], form)
    return rules


def fields_among(names: Collection[str], params: Collection[str]) -> set[str]:
    """The fields of records that these names read. A param is none, but `prev.PARAM` is."""
    fields = {name.removeprefix(PREVIOUS) for name in names if name not in (*params, *TRUTHS)}
    return fields.difference(COUNTERS)


def flag_needs(flag: str) -> str:
    """The key that a flag column is worked out from."""
    return "max_step" if flag == "large_move" else "continuation"


def _check_keys(document: Document, at: FieldPath, written: Collection[str]) -> None:
    if "holds" not in written and "uniform" not in written:
        remedy = "Add `holds: CONDITION`, or `uniform: FIELD` for a test of equal shares."
        raise document.error("`holds` is missing", remedy, at=at)
    for key in ("by", "shares"):
        if key in written and "uniform" not in written:
            raise document.error(f"`{key}` goes with `uniform`", "Remove it.", at=(*at, key))
    for one, other in (_SIZES, *(("uniform", key) for key in ("holds", *_SIZES))):
        if one in written and other in written:
            problem = f"a rule has `{one}` or `{other}`, not both"
            raise document.error(problem, "Write a rule for each.", at=(*at, other))


def _read_shares(document: Document, at: FieldPath, rule: Mapping[str, Any]) -> dict[str, float]:
    shares = {}
    for key in rule.get("shares", {}):
        weight = shares[key] = Amounts(document, {}, {}).number(*at, key)
        if not _LEAST_WEIGHT <= weight <= 1 / _LEAST_WEIGHT:
            remedy = "Give a weight from 1e-6 to 1e6, or leave out a value that must never come."
            raise document.error(f"{weight:g} is not a weight", remedy, at=(*at, key))
    return shares


def _check_window(
    document: Document, at: tuple[str, str], rule: OwnRule, setups: Sequence[Setup]
) -> None:
    aggregates = [text for part in rule.parts.values() for text in part.aggregates]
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
    params = document.data.get("params", {})
    fields = fields_among(expression.names, params)
    if form == "generator":  # only a run can tell which fields a sequence or a trace has
        earlier = [PREVIOUS + column for column in (*COLUMNS, "index")]
        names = expression.names.difference(earlier, TRUTHS)
        refuse_unknown_names(document, at, names, [*COLUMNS, "index", *params])

    flags = fields
    if form != "sequence":
        flags = fields.difference(COLUMNS).union(FLAGS)
        for flag in sorted(fields.intersection(FLAGS)):
            if (needed := flag_needs(flag)) not in document.data:
                problem = f"`{flag}` is always 0 without `{needed}`"
                raise document.error(problem, f"Add `{needed}`.", at=at)
    flags = flags.difference(params) | {PREVIOUS + flag for flag in flags}
    conditions = [a.argument for a in expression.aggregates.values() if a.function == "count"]
    if at[-1] in ("when", "holds"):
        conditions.append(expression)
    for condition in conditions:
        if not condition.is_condition(flags):
            text = expression.text if condition is expression else condition.normal_form
            remedy = "Make each part of it a comparison, such as `delta_y >= 0`."
            raise document.error(f"`{text}` is not a condition", remedy, at=at)
