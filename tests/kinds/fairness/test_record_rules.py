"""Rules over records: earlier fields, windows, chunks and equal shares."""

import itertools
import math
import random
import shutil

import pytest
import yaml

from pytest_failuremap._kinds.fairness.engine.rules.share_statistics import log_chance
from pytest_failuremap._kinds.fairness.engine.rules.windows import Window
from pytest_failuremap._model.errors import InputError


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
    assert judge([5, 7, 9], {"least": 5}, holds="x >= least").outcome == "passed"


@pytest.mark.parametrize("rule", [{"holds": "x > 0"}, {"window": 2, "holds": "sum(x) > 0"}])
def test_a_name_that_is_a_param_and_a_field_with_another_value_is_refused(judge, rule):
    assert judge([4, 4, 4], {"x": 4}, **rule).outcome == "passed"
    result = judge([4, 4, -9], {"x": 4}, **rule)
    assert (result.outcome, result.status) == ("failed", "could-not-tell")
    assert "at transition 3 the field is -9, and the param is 4" in result.message


RECORDS_WITH = {
    "py": {
        "key": "for n in itertools.count(): yield {{'n': n, '{0}': {1}}}",
        "property": "class R:\n    {0} = property(lambda _: {1})\n"
        "for n in itertools.count():\n    r = R(); r.n = n; yield r",
    },
    "mjs": {
        "key": "for (let n = 0; ; n++) yield {{ n, {0}: {1} }};",
        "property": "for (let n = 0; ; n++) "
        "yield new (class R {{ n = n; get {0}() {{ return {1}; }} }})();",
    },
}


@pytest.mark.parametrize("form", ["key", "property"])
@pytest.mark.parametrize(("name", "same"), [("index", "n"), ("speed", "3")])
def test_a_field_may_repeat_a_param_or_a_counter_but_not_differ(game, language, form, name, same):
    def outcome(value):
        sequence = game.sequence(RECORDS_WITH[language][form].format(name, value), language)
        rules = {"rule": {"holds": f"{name} >= 0"}}
        contract = {"transitions": 5, "params": {"speed": 3}, "rules": rules}
        return game.records("rule", sequence=sequence, **contract)["rule"].outcome

    assert (outcome(same), outcome("-1")) == ("passed", "failed")


def test_a_param_does_not_hide_a_column_of_a_trace(game):
    contract = {"params": {"gap": 50}, "rules": {"room": {"holds": "gap >= 20"}}}
    assert game.trace("previous_y,next_y,Gap (px)\n0,1,50\n1,2,50\n", **contract) == {}
    assert list(game.trace("previous_y,next_y,Gap (px)\n0,1,50\n1,2,5\n", **contract)) == ["room"]


def test_a_field_may_be_an_enum_member(game):
    body = """
        import enum
        Tile = enum.Enum("Tile", {"GRASS": "grass", "TRAP": 7, "WALL": (0, 1)})
        while True: yield {"a": Tile.GRASS, "b": Tile.TRAP, "c": Tile.WALL}
    """
    rules = {"rule": {"holds": 'a == "grass" and b == 7 and c == "WALL"'}}
    results = game.records("rule", sequence=game.sequence(body), transitions=3, rules=rules)
    assert results["rule"].outcome == "passed"


@pytest.mark.parametrize(
    ("values", "shares", "words"),
    [
        ("AAAB" * 100, {"A": 3, "B": 1}, "no sign of other shares"),
        ([1, 1, 2.5] * 100, {"1": 2, "2.5": 1}, "no sign of other shares"),
        ([True, False, False] * 100, {"true": "1 / 3", "false": "2 / 3"}, "no sign of other"),
        ("AB" * 200, {"A": 3, "B": 1}, '"A" came 200 times in 400, where about 300 are expected'),
        ("AAAB" * 100 + "C", {"A": 3, "B": 1}, 'was "C" in 1 of 401 records'),
        ("AB" * 300, {"A": 50, "B": 50, "C": 1}, 'was never "C" in 600 records'),
        ("A" * 600, {"A": 99, "B": 1}, 'was never "B"'),
        ("AAAB" * 4, {"A": 3, "B": 1}, "could not tell: it needs 20 records and has 16"),
    ],
    ids=["text", "numbers", "booleans", "off", "unlisted", "absent", "one value", "too few"],
)
def test_listed_shares(judge, values, shares, words):
    result = judge(values, uniform="x", shares=shares)
    assert words in result.message
    assert (result.outcome == "passed") == words.startswith("no sign")


@pytest.mark.parametrize(("sides", "outcome"), [(12, "passed"), (13, "failed")])
def test_one_in_thirteen_is_told_from_one_in_twelve(game, sides, outcome):
    tile = f"'trap' if random.randint(1, {sides}) == 1 else 'grass'"
    sequence = game.sequence(f"while True: yield {{'kind': {tile}}}")
    rules = {"rule": {"uniform": "kind", "shares": {"grass": 11, "trap": 1}}}
    results = game.records("rule", sequence=sequence, transitions=200_000, rules=rules)
    assert results["rule"].outcome == outcome


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"holds": "x > 0", "shares": {"A": 1, "B": 1}}, "`shares` goes with `uniform`"),
        ({"uniform": "x", "shares": {"A": 1, "B": 0}}, "0 is not a weight"),
        ({"uniform": "x", "shares": {"A": 1}}, "shares"),
    ],
)
def test_shares_that_mean_nothing_are_refused(judge, rule, words):
    with pytest.raises(InputError, match=words):
        judge("AB", **rule)


def test_neighbouring_swept_seeds_give_unrelated_runs(game, language):
    body = {
        "py": "world = int(draw() * 4)\nwhile True: yield {'world': world}",
        "mjs": "const world = Math.floor(Math.random() * 4);\nwhile (true) yield { world };",
    }
    sweep = {"seed": list(range(1, 13))}
    rules = {f"not-{world}": {"holds": f"world != {world}"} for world in range(4)}
    sequence = game.sequence(body[language], language)
    results = game.records(sequence=sequence, transitions=2, rules=rules, sweep=sweep)
    failed = {name for name, result in results.items() if result.outcome == "failed"}
    assert {name.partition("::")[2] for name in failed if "::" in name} == set(rules)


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


@pytest.mark.parametrize(
    ("shares", "total"),
    [([1 / 2] * 2, 60), ([1 / 3] * 3, 30), ([1 / 4] * 4, 20), ([0.9, 0.08, 0.02], 40)],
)
def test_the_chance_of_a_false_alarm_is_within_its_bound(shares, total):
    """Add up the exact chance of every outcome that the test would refuse."""
    for bound in (1e-1, 1e-3, 1e-6):
        chance = 0
        for first in itertools.product(range(total + 1), repeat=len(shares) - 1):
            counts = [*first, total - sum(first)]
            if counts[-1] >= 0 and log_chance(counts, shares) < math.log(bound):
                ways = math.factorial(total) // math.prod(map(math.factorial, counts))
                chance += ways * math.prod(map(pow, shares, counts))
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
