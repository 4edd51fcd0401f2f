"""Rules over records: earlier fields, windows, chunks and equal shares."""

import itertools
import math
import random
import shutil

import pytest
import yaml

from pytest_failuremap._kinds.fairness.child.rules.equal_shares import log_chance
from pytest_failuremap._kinds.fairness.child.rules.windows import Window


@pytest.fixture
def judge(game):
    """One rule's result over records whose only field, `x`, has these values."""

    def judge(values, params=None, **rule):
        sequence = game.sequence(f"for x in {list(values)!r}: yield {{'x': x}}")
        contract = {"transitions": len(values), "rules": {"rule": rule}, "params": params}
        return game.records("rule", sequence=sequence, **contract)["rule"]

    return judge


def test_a_window_slides_and_a_chunk_does_not(judge):
    assert judge("ABBA", chunk=2, holds="distinct(x) == 2").outcome == "passed"
    result = judge("ABBA", window=2, holds="distinct(x) == 2")
    assert result.outcome == "failed"
    assert result.measurements["applied"] == 3
    assert result.measurements["violations"] == 1


@pytest.mark.parametrize("size", ["window", "chunk"])
def test_a_window_that_never_fills_has_shown_nothing(judge, size):
    assert judge("AB", holds="distinct(x) >= 1", **{size: 3}).status == "never-applied"


def test_prev_index_and_params(judge):
    assert judge([5, 7, 9], holds="x - prev.x == 2 and x == 5 + 2 * index").outcome == "passed"
    assert judge([5, 7, 9], {"x": 1}, holds="x == 1").outcome == "passed"


def test_a_failure_shows_the_records_that_led_to_it(judge):
    result = judge("IJLOS", window=4, holds='count(x == "I") >= 1')
    assert "transition 5" in result.message
    shown = dict(result.details)["lead-up"]
    assert all(piece in shown for piece in "JLOS")


@pytest.mark.parametrize(
    ("function", "plain"),
    [
        ("count", lambda values: sum(map(bool, values))),
        ("distinct", lambda values: len(set(values))),
        ("sum", math.fsum),
        ("lowest", min),
        ("highest", max),
    ],
)
def test_a_sliding_aggregate_equals_the_plain_one(function, plain):
    draw = random.Random(0)
    for size in range(1, 9):
        values = [draw.choice([0.0, 0.1, 1.0, -2.5, 1e20]) for _ in range(200)]
        window = Window(function, size)
        found = window.slide(values[:77]) + window.slide(values[77:])
        expected = [plain(values[end - size : end]) for end in range(size, len(values) + 1)]
        assert found == [None] * (size - 1) + expected


def test_uniform_needs_two_values_and_enough_records(judge):
    assert judge("A" * 100, uniform="x").outcome == "failed"
    assert judge("AB" * 5, uniform="x").outcome == "passed"
    too_few = judge("ABABABABA", uniform="x")
    assert too_few.outcome == "failed"
    assert "10" in too_few.message


def test_uniform_holds_each_group_to_all_the_values_of_the_run(judge):
    assert judge("AB" * 100, uniform="x").outcome == "passed"
    assert judge("AB" * 100, uniform="x", by="index % 2").outcome == "failed"


@pytest.mark.parametrize(("values", "total"), [(2, 60), (3, 30), (4, 20)])
def test_the_chance_of_a_false_alarm_is_within_its_bound(values, total):
    """Add up the exact chance of every outcome that the test would refuse."""
    for bound in (1e-1, 1e-3, 1e-6):
        chance = 0
        for first in itertools.product(range(total + 1), repeat=values - 1):
            counts = [*first, total - sum(first)]
            if counts[-1] >= 0 and log_chance(counts) < math.log(bound):
                ways = math.factorial(total) // math.prod(map(math.factorial, counts))
                chance += ways / values**total
        assert 0 < chance <= bound


@pytest.fixture
def bag(game, root, language):
    shutil.copytree(root / "examples/bag", game.folder, dirs_exist_ok=True)
    rules = yaml.safe_load((game.folder / "python.yaml").read_text("utf-8"))["rules"]

    def failures(name, *only, **more):
        sequence = f"bag.{language}:{name}"
        results = game.records(*only, sequence=sequence, transitions=2100, rules=rules, **more)
        return [name for name, result in results.items() if result.outcome != "passed"]

    return failures


def test_a_biased_bag_fails_only_its_uniform_rule(bag):
    assert bag("biased", extremes=True) == ["unbiased"]


def test_a_fair_bag_passes_at_other_seeds(bag):
    assert bag("pieces", sweep={"seed": list(range(10))}) == []


def test_each_broken_rule_has_its_own_plot(game):
    sequence = game.sequence("for x in range(100): yield {'x': x}")
    rules = {name: {"holds": f"x != {x}"} for name, x in [("early", 10), ("late", 90)]}
    results = game.records(sequence=sequence, transitions=100, rules=rules)
    for name, transition in [("early", 11), ("late", 91)]:
        series = [s for plot in results[name].exhibits for s in getattr(plot, "series", ())]
        marks = {tuple(point) for s in series if name in s.label for point in s.points}
        assert marks == {(transition, transition - 1)}


def test_a_trace_gives_its_further_columns_as_fields(game):
    text = 'previous_y,next_y,kind,remark\n0,1,A,x\n1,2,B,\n2,3,B,"1,2"\n'
    rules = {"variety": {"holds": "kind != prev.kind"}}
    assert list(game.trace(text, rules=rules)) == ["variety"]
