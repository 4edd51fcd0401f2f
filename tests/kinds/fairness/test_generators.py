"""Each kind of unfair or broken generator fails the item that it should, and no other."""

import json

import pytest

from pytest_failuremap._kinds.fairness.engine import lcg
from pytest_failuremap._model.result import result_to_json

RULES = {"bounds", "max-step", "continuation", "draws"}
FAIR = "return fair(before, y, random, params)"


def test_the_fair_generator_passes_with_its_measurements(game):
    results = game.judge(extremes=True)
    assert {name: r.outcome for name, r in results.items()} == dict.fromkeys(
        [*RULES, "determinism", "extremes"], "passed"
    )
    figures, limits = results["bounds"].measurements, game.contract().spec.fixture.limits
    assert (figures["transitions"], figures["draws"]) == (2000, 4000)
    assert (figures["lowest_y"], figures["highest_y"]) == (limits.low, limits.high)
    assert results["continuation"].measurements["applied"] == figures["continuation_limit_applies"]
    assert [name for name, result in results.items() if result.exhibits] == ["bounds"]


def test_without_the_guard(game):
    failures = game.failures(generator="unfair.py:no_guard")
    assert set(failures) == {"continuation"}
    result = failures["continuation"]
    assert result.message.startswith("transition 23 went on by 98.0161 after a severe move")
    details = dict(result.details)
    assert details["margin"] == "13.0896 past the limit"
    assert details["broken in"].startswith(f"{result.measurements['violations']} of the ")
    rows = details["lead-up"].splitlines()
    assert [row.split()[0] for row in rows] == ["transition", "20", "21", "22", "23"]
    assert rows[-1].endswith("{}, {}".format(*lcg.draws(20260726, 2, skip=44)))
    assert [plot.title.split()[0] for plot in result.exhibits] == ["continuation", "Path", "Steps"]
    (marks,) = (series for series in result.exhibits[0].series if series.style == "violations")
    assert marks.points[0][0] == 23


def test_a_violation_that_opens_a_block_keeps_its_lead_up(game):
    body = "calls.append(1)\nreturn fair(before, y, random, params) + 900 * (len(calls) == 4097)"
    result = game.judge("bounds", generator=game.twin(body, "calls = []"), transitions=4097)[
        "bounds"
    ]
    rows = dict(result.details)["lead-up"].splitlines()[1:]
    assert [row.split()[0] for row in rows] == ["4094", "4095", "4096", "4097"]
    assert rows[-1].endswith("{}, {}".format(*lcg.draws(20260726, 2, skip=2 * 4096)))


def test_unfair_only_at_height_480(game):
    sweep = {"height": [480, 1080], "seed": [1]}
    failures = game.failures(generator="unfair.py:fixed_step", sweep=sweep, extremes=True)
    assert set(failures) == {"height-480-seed-1::max-step", "height-480-seed-1::continuation"}


@pytest.mark.parametrize(
    "trigger",
    [
        "a > 1 - 1e-8 and b > 1 - 1e-8",
        "a < 1e-8 and b > 1 - 1e-8",
        "b > 1 - 1e-8 and before and abs(y - before) > params['step'] * (1 - 1e-8)",
        "b == 0 and y == params['high']",
        "0.78 < b < 0.78 + 1e-8",
        "b > 0.99 and before and 0.78 < (y - before) / params['step'] < 0.78 + 1e-8",
    ],
)
def test_faults_that_only_extreme_draws_show(game, trigger):
    generator = game.twin(f"""
        a, b = random(), random()
        return -1 if {trigger} else fair(before, y, iter((a, b)).__next__, params)
    """)
    failures = game.failures(
        *RULES, "extremes", generator=generator, transitions=20_000, extremes=True
    )
    assert set(failures) == {"extremes"}
    assert failures["extremes"].message.startswith("bounds breaks on extreme draws")


class TestExtremesInTheSweep:
    SWEEP = {"height": [700, 1080, 480], "seed": [1, 2]}  # noqa: RUF012

    def twin(self, game, statement):
        return game.twin(f"""
            a, b = random(), random()
            if params['height'] == 480 and a == 0:
                {statement}
            return fair(before, y, iter((a, b)).__next__, params)
        """)

    @pytest.mark.parametrize(
        ("statement", "words"),
        [
            ("return -1", "bounds breaks on extreme draws at height-480-seed-1: "),
            ("return 1 / a", "at height-480-seed-1, on extreme draws the generator raised"),
        ],
    )
    def test_a_fault_that_needs_both(self, game, statement, words):
        generator = self.twin(game, statement)
        failures = game.failures(generator=generator, sweep=self.SWEEP, extremes=True)
        assert set(failures) == {"extremes"}
        assert failures["extremes"].message.startswith(words)
        assert "note" not in dict(failures["extremes"].details)

    def test_a_known_bad_twin_that_needs_both(self, game):
        changes = {"must_catch": {"bad": self.twin(game, "return -1")}, "sweep": self.SWEEP}
        (result,) = game.judge("must-catch::bad", extremes=True, **changes).values()
        assert result.message.startswith("caught by bounds on extreme draws at height-480-seed-1")

    def test_each_set_of_params_is_searched_once(self, game):
        searches = game.contract(sweep=self.SWEEP, extremes=True).spec.searches
        assert [s.group for s in searches] == ["fixture", "height-1080-seed-1", "height-480-seed-1"]


def test_a_generator_that_keeps_state_is_told_why_the_search_may_be_wrong(game):
    generator = game.twin(
        f"assert y == last[0]\nlast[0] = {FAIR[7:]}\nreturn last[0]", "last = [336]"
    )
    failures = game.failures(generator=generator, extremes=True)
    assert set(failures) == {"extremes"}
    assert "`extremes: false`" in dict(failures["extremes"].details)["note"]


def test_a_call_that_goes_wrong_shows_what_it_was_given(game):
    body = (
        "calls.append(1)\nrandom(), random()\nreturn math.nan if len(calls) > 4096 else len(calls)"
    )
    changes = {"generator": game.twin(body, "calls = []"), "transitions": 5000}
    assert game.judge("draws", **changes)["draws"].details == [
        ("from", "previous_previous_y = 4095, previous_y = 4096"),
        ("draws", "{}, {}".format(*lcg.draws(20260726, 2, skip=2 * 4096))),
    ]


def test_an_extreme_failure_gives_the_draws_of_each_step(game):
    generator = game.twin("""
        draw = random()
        return 5 if draw > 1 - 1e-8 and y > 1 - 1e-8 else draw
    """)
    own = {"start": 0, "bounds": [0, 1], "draws": 1, "max_step": None, "continuation": None}
    result = game.judge("extremes", generator=generator, extremes=True, **own)["extremes"]
    rows = dict(result.details)["lead-up"].splitlines()
    assert [row.split()[-1] for row in rows[-2:]] == ["0.9999999997671694"] * 2


def test_an_exception_on_an_extreme_draw_gives_the_draw(game):
    generator = game.twin(f"math.log(random())\n{FAIR}")
    failures = game.failures(generator=generator, draws=3, extremes=True)
    assert set(failures) == {"extremes"}
    assert dict(failures["extremes"].details)["draws"] == "0, 0, 0"


def test_rejection_sampling_ends_under_extreme_draws(game):
    generator = game.twin(f"while not 0.2 < random() < 0.8: pass\n{FAIR}")
    assert game.failures("extremes", generator=generator, draws=None, extremes=True) == {}


def test_a_third_draw(game):
    failures = game.failures(generator="unfair.py:extra_draw", extremes=True)
    assert {n: r.message for n, r in failures.items()} == {
        "draws": "transition 1 took 3 draws, not 2"
    }


@pytest.mark.parametrize(
    "draw",
    [
        "chance.random",
        *(
            f"lambda: 0.1 if next(iter({{{one!r}, {other!r}}})) == {one!r} else 0.9"
            for one, other in [("up", "down"), ("left", "right"), ("a", "b"), ("low", "high")]
        ),
    ],
)
def test_depending_on_the_global_generator_or_on_set_order(game, draw):
    body = f"random(), random()\nreturn fair(before, y, {draw}, params)"
    failures = game.failures(
        generator=game.twin(body, "import random as chance"), continuation=None
    )
    assert set(failures) == {"determinism"}
    assert "in one process" in failures["determinism"].message


def test_depending_on_the_global_generator_only_at_a_sweep_point(game):
    body = "return 300 + chance.random() * (params['height'] == 480)"
    twin = game.twin(body, "import random as chance")
    changes = {"sweep": {"height": [1080, 480]}, "draws": None, "continuation": None, "start": 300}
    failures = game.failures(generator=twin, must_catch={"bad": twin}, **changes)
    assert set(failures) == {"determinism"}
    assert failures["determinism"].message.startswith("at height-480, transition 1 went to 300.")


def test_runs_that_part_late_are_told_apart(game):
    body = "calls.append(1)\nreturn 300 + (len(calls) == 4500) / os.getpid()"
    generator = game.twin(body, "calls = []")
    result = game.judge("determinism", generator=generator, transitions=5000)["determinism"]
    assert result.message == "two processes first differ between transitions 4097 and 5000"


@pytest.mark.parametrize(
    ("statement", "status", "words"),
    [
        ("return math.nan", "not-finite", "at transition 43 the generator returned NaN"),
        ("return -10 ** 400", "not-finite", "returned -Infinity"),
        ("return None", "not-a-number", "returned None, which is not a number"),
        ("return 1j", "not-a-number", "returned 1j"),
        ("return True", "not-a-number", "returned True"),
        ("raise KeyError('k')", "exception", "at transition 43 the generator raised KeyError: 'k'"),
        ("params['step'] = 1", "exception", "raised TypeError"),
        ("sys.exit(0)", "exception", "raised SystemExit"),
        ("os._exit(0)", "exited", "exited with code 0"),
        ("while True: pass", "timeout", "transition 43 the generator made no progress for 1 s"),
    ],
)
def test_a_run_that_ends_early_fails_every_item(game, statement, status, words):
    generator = game.twin(f"if y > 560:\n    {statement}\n{FAIR}")
    rules = {"rare": {"when": "previous_y < 0", "holds": "delta_y > 0"}}
    timeout = 1 if status == "timeout" else None
    results = game.judge(generator=generator, rules=rules, extremes=True, timeout=timeout)
    assert {(r.outcome, r.status) for r in results.values()} == {("failed", status)}
    assert words in results["rare"].message


def test_a_slow_generator_is_not_taken_for_a_hung_one(game):
    generator = game.twin(f"time.sleep(0.05)\n{FAIR}")
    assert game.failures("bounds", generator=generator, transitions=30, timeout=1) == {}


def test_positions_too_far_apart_to_subtract_still_give_strict_json(game):
    generator = game.twin("return 1.7e308 if y < 0 else -1.7e308")
    results = game.judge(*RULES, generator=generator, transitions=5)
    assert results["max-step"].status == "violation"
    assert json.dumps([result_to_json(result) for result in results.values()], allow_nan=False)


def test_whole_and_numpy_numbers_are_positions(game):
    body = (
        "return numpy.float32(300) if y == 336 else numpy.int64(range(400)[336 if y == 300 else y])"
    )
    assert game.failures("bounds", generator=game.twin(body, "import numpy"), transitions=9) == {}


@pytest.mark.parametrize("number", ["decimal.Decimal('300.5')", "fractions.Fraction(601, 2)"])
def test_exact_numbers_are_positions(game, number):
    generator = game.twin(f"return {number}", "import decimal, fractions")
    result = game.judge("bounds", generator=generator, transitions=2, draws=None)["bounds"]
    assert (result.outcome, result.measurements["highest_y"]) == ("passed", 300.5)


@pytest.mark.parametrize("generator", ["shop.path:fair", "shop/path.py:fair", "random.py:fair"])
def test_ways_to_name_a_generator(game, generator):
    game.write("shop/__init__.py", "")
    game.write("shop/middle.py", "Y = 336")
    game.write("shop/path.py", "from .middle import Y\ndef fair(*_): return Y")
    game.write("random.py", "def fair(*_): return 336")
    assert game.failures("bounds", generator=generator) == {}


class TestOwnRules:
    def test_a_broken_rule_shows_its_values_and_margin(self, game):
        rules = {"gentle": {"when": "large_move", "holds": "abs(delta_y) <= step - 30"}}
        result = game.failures(rules=rules)["gentle"]
        assert result.message.endswith("broke `abs(delta_y) <= step - 30`: 145.057 against 124.412")
        assert "step = 154.41176470588235" in dict(result.details)["limit"]

    def test_a_rule_that_never_applied(self, game):
        rules = {"never": {"when": "previous_y < 0", "holds": "delta_y > 0"}}
        failures = game.failures(rules=rules, sweep={"seed": [1]}, extremes=True)
        assert {name: result.status for name, result in failures.items()} == {
            "never": "never-applied"
        }

    def test_applying_at_one_sweep_point_is_enough(self, game):
        rules = {"tall": {"when": "previous_y > 800", "holds": "next_y > 600"}}
        assert game.failures("tall", rules=rules, sweep={"height": [1080]}) == {}

    def test_continuation_needs_a_severe_move_but_not_one_that_goes_on(self, game):
        timid = game.failures("continuation", generator=game.twin("return 336"))
        assert timid["continuation"].status == "never-applied"
        zigzag = game.twin("return 336 if y > 336 else 476")
        assert game.failures("continuation", generator=zigzag) == {}

    def test_the_first_transition_has_no_previous_previous(self, game):
        rules = {"second": {"holds": "previous_previous_y >= low"}}
        assert game.judge("second", rules=rules)["second"].measurements["applied"] == 1999

    def test_a_rule_with_no_value_fails(self, game):
        rules = {"ratio": {"when": "1 / (previous_y - low) > 0", "holds": "next_y > 0"}}
        assert "divides by zero" in game.failures("ratio", rules=rules)["ratio"].message


class TestMustCatch:
    def judge(self, game, bad, **changes):
        return game.judge("must-catch::bad", must_catch={"bad": bad}, **changes)["must-catch::bad"]

    @pytest.mark.parametrize(
        ("bad", "changes", "words"),
        [
            ("unfair.py:no_guard", {}, "caught by continuation: transition 23"),
            ("unfair.py:fixed_step", {"sweep": {"height": [480]}}, "by max-step at height-480"),
            ("unfair.py:rounded_up", {"extremes": True}, "by max-step on extreme draws"),
        ],
    )
    def test_it_is_caught_only_by_a_contract_that_is_strong_enough(self, game, bad, changes, words):
        result = self.judge(game, bad, **changes)
        assert (result.outcome, words in result.message) == ("passed", True)
        weaker = self.judge(game, bad, continuation=None)
        assert (weaker.outcome, weaker.status) == ("failed", "missed")

    @pytest.mark.parametrize("body", ["return math.nan", "return 336 + 1 / os.getpid()"])
    def test_nan_and_nondeterminism_are_catches(self, game, body):
        assert self.judge(game, game.twin(body), draws=None).status == "caught"

    @pytest.mark.parametrize("body", ["return typo", "return (", "pass"])
    def test_an_error_is_never_a_catch(self, game, body):
        result = self.judge(game, game.twin(body))
        assert (result.outcome, result.message[:23]) == ("failed", "an error is not a catch")

    @pytest.mark.parametrize("bad", ["missing.py:twin", "unfair.py:missing", "missing:twin"])
    def test_code_that_is_not_there_is_never_a_catch(self, game, bad):
        result = self.judge(game, bad)
        assert (result.outcome, result.status) == ("failed", "invalid")

    def test_a_rule_that_never_applied_or_has_no_value_is_never_a_catch(self, game):
        rules = {"odd": {"holds": "1 / delta_y > 0"}}
        assert self.judge(game, game.twin("return 336"), draws=None, rules=rules).status == "missed"
