"""Adopting a contract before every bug is mended."""

import pytest

from pytest_failuremap import ShadowDivergence, load_shadow

NO_BONUS = """
    def lacks_bonus(before, move, canonical, shadow):
        return canonical == {**shadow, "bonus": shadow["bonus"] + 1}
    def always(*arguments): return True
    def never_pays(state, move): mutator(state, move)
"""


def known(when="lacks_bonus"):
    return {"hatches": None, "known_bugs": {"bonus": {"reason": "Not paid yet.", "when": when}}}


def outcomes(results):
    return {name: result.outcome for name, result in results.items() if result.outcome != "passed"}


def test_a_game_that_meets_a_known_bug_goes_on_and_is_xfailed(counting):
    results = counting.judge(NO_BONUS, **known())
    games = ["scenario::crossing", "playout::game-1", "playout::game-2"]
    assert outcomes(results) == dict.fromkeys(games, "xfailed")
    game = results["playout::game-1"]
    assert game.message == "known bug bonus: Not paid yet."
    assert game.tally["known bugs"] == 6
    assert results["known-bug::bonus"].measurements == {"met": 13}


def test_pytest_is_green_with_a_known_bug(counting, pytester):
    counting.write(NO_BONUS, **known())
    pytester.runpytest("--failuremap").assert_outcomes(passed=5, xfailed=3)


def test_a_known_bug_that_is_mended_fails(counting):
    results = counting.judge(NO_BONUS, shadow="engine", scenarios=None, **known())
    assert outcomes(results) == {"known-bug::bonus": "failed"}


def test_another_fault_before_it_still_fails_the_game(counting):
    code = f"""{NO_BONUS}
    def slow_start(state, move):
        if state["total"]:
            mutator(state, move)
    """
    game = counting.judge(code, shadow="slow_start", **known())["playout::game-1"]
    assert (game.outcome, game.tally["known bugs"]) == ("failed", 6)


@pytest.mark.parametrize("check", ["playout::game-1", "playout::depth-5"])
def test_another_fault_after_it_fails_the_game(counting, cli, check):
    code = f"""{NO_BONUS}
    def moves(state): return [3]
    def tires(state, move):
        if state["total"] < 12:
            mutator(state, move)
    """
    result = counting.judge(code, shadow="tires", playouts={"depth": 5}, **known())[check]
    assert result.outcome == "failed"
    assert "total: canonical has 15, shadow has 12" in result.message
    assert result.message in cli("replay", "count", "--game=1").out


def test_a_known_bug_that_fits_a_shadow_that_does_nothing_fails(counting):
    results = counting.judge(NO_BONUS, **known("always"))
    assert "the known bug bonus also fits" in results["must-catch::no-op"].message
    assert results["must-catch::no-op"].outcome == "failed"


def test_a_known_bug_is_never_a_catch(counting):
    code = f"""{NO_BONUS}
    def pays_once(state, move):
        return engine(state, move) if state["total"] < 10 else mutator(state, move)
    """
    settings = {"shadow": "pays_once", "must_catch": {"mean": "never_pays"}, "scenarios": None}
    result = counting.judge(code, **settings, **known())["must-catch::mean"]
    assert (result.outcome, result.caught) == ("failed", "")
    assert "passes for the known bug bonus" in result.message


def test_a_when_that_raises_hides_nothing(counting):
    results = counting.judge("def lacks_bonus(*arguments): raise KeyError(1)", **known())
    assert results["playout::game-1"].status == "diverged"
    assert results["known-bug::bonus"].status == "exception"


def test_production_still_raises_for_a_known_bug(counting):
    shadow = load_shadow(counting.write(NO_BONUS, **known()))
    with pytest.raises(ShadowDivergence, match="known as  bonus"):
        shadow.apply({"total": 9, "bonus": 0, "seen": {}}, 2)


EVICTS_WRONGLY = """
    def wrong_victim(before, move, canonical, shadow):
        return move[1] not in before["state"]["items"] and move[1] in shadow["state"]["items"]
    def on_put(before, move, canonical, shadow):
        return move[0] == "put"
"""


@pytest.mark.parametrize(
    ("when", "no_op"), [("wrong_victim", {}), ("on_put", {"must-catch::no-op": "failed"})]
)
def test_engines_have_known_bugs_too(either, when, no_op):
    bugs = {"fifo": {"reason": "A read does not refresh.", "when": when}}
    results = either.judge(EVICTS_WRONGLY, apply="fifo", known_bugs=bugs)
    assert outcomes(results) == {
        "playout::game-1": "xfailed",
        "playout::game-2": "xfailed",
        **no_op,
    }


def test_a_known_bug_may_be_a_refusal_by_one_side(counting):
    code = """
        def picky(state, move):
            if move == 3:
                raise ValueError
            return engine(state, move)
        def is_three(before, move, canonical, shadow): return move == 3
    """
    settings = {"shadow": "picky", "rejects": ["ValueError"], "scenarios": None}
    results = counting.judge(code, **settings, **known("is_three"))
    assert set(outcomes(results).values()) == {"xfailed"}
