"""What reports show of a fairness contract: its description and its terms."""

from __future__ import annotations

from pytest_failuremap._model.exhibits import Exhibit, Table, Text

from .engine.js_numbers import brief, js_number
from .spec.player import Player
from .spec.read import FairnessSpec
from .spec.rules import OwnRule
from .spec.sweep import Setup


def describe(spec: FairnessSpec) -> list[Exhibit]:
    """List the description, and a table for each part of the contract that it has."""
    exhibits: list[Exhibit] = []
    description = spec.document.data.get("description", "").strip()
    if description:
        exhibits.append(Text("Description", description))
    exhibits.append(Table("Fixture", ("setting", "value"), _settings(spec)))
    rules = _rules(spec)
    if rules:
        exhibits.append(Table("Rules", ("rule", "holds", "when"), rules))
    if spec.player:
        exhibits.append(Table("Player", ("setting", "value"), _player(spec.player, spec.fixture)))
    written = spec.document.data.get("params")
    if written:
        rows = []
        for name, value in spec.fixture.params.items():
            rows.append((name, str(written[name]), brief(value)))
        exhibits.append(Table("Params", ("param", "as written", "in the fixture"), rows))
    return exhibits


def _settings(spec: FairnessSpec) -> list[tuple[str, str]]:
    """List what is run and how, with the sweep and the known-bad code."""
    fixture = spec.fixture
    rows: list[tuple[str, str]] = [(spec.subject.form, spec.subject.text)]
    if not spec.subject.is_trace:
        rows += [("seed", str(fixture.seed)), ("transitions", f"{spec.transitions:,}")]
    if spec.subject.form == "generator" and fixture.start is not None:
        rows.append(("start", brief(fixture.start)))
    if spec.subject.form != "sequence":
        rows.append(("tolerance", js_number(fixture.limits.tolerance)))
    for name, values in spec.document.data.get("sweep", {}).items():
        rows.append((f"sweep of {name}", ", ".join(js_number(value) for value in values)))
    for name, known_bad in spec.must_catch.items():
        rows.append((f"must catch {name}", known_bad.text))
    return rows


def _rules(spec: FairnessSpec) -> list[tuple[str, str, str]]:
    """List the built-in rules and then the contract's own: name, what holds, and when."""
    limits = spec.fixture.limits
    rows = []
    if limits.low is not None and limits.high is not None:
        rows.append(("bounds", f"{brief(limits.low)} <= next_y <= {brief(limits.high)}", "always"))
    if limits.max_step is not None:
        rows.append(("max-step", f"abs(delta_y) <= {brief(limits.max_step)}", "always"))
    if limits.severe_move is not None and limits.continuation is not None:
        when = f"after more than {brief(limits.severe_move)} in the same direction"
        rows.append(("continuation", f"abs(delta_y) <= {brief(limits.continuation)}", when))
    if limits.draws is not None:
        rows.append(("draws", f"calls of random() == {limits.draws}", "always"))
    for name, rule in spec.rules.items():
        holds, when = _own_rule(rule)
        rows.append((name, holds, when))
    return rows


def _own_rule(rule: OwnRule) -> tuple[str, str]:
    """Say what holds, and when."""
    texts = rule.texts
    when = []
    if rule.size_key:
        when.append(f"each {rule.size_key} of {texts[rule.size_key]}")
    if "by" in texts:
        when.append(f"within each value of {texts['by']}")
    if "when" in texts:
        when.append(texts["when"])
    if rule.shares:
        weights = ", ".join(f"{key} {brief(weight)}" for key, weight in rule.shares.items())
        holds = f"shares of {texts['uniform']}: {weights}"
    elif rule.is_uniform:
        holds = f"equal shares of {texts['uniform']}"
    else:
        holds = texts["holds"]
    return holds, ", ".join(when) or "always"


def _player(player: Player, setup: Setup) -> list[tuple[str, str]]:
    """List the player's functions, inputs and limits."""
    rows = [(role, code.text) for role, code in player.functions.items()]
    rows.append(("inputs", ", ".join(str(given) for given in player.inputs)))
    for name, value in player.limits[setup.group]._asdict().items():
        if value is not None:
            rows.append((name, f"{value:,}"))
    return rows
