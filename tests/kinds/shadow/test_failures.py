"""How failures are told: once each, by the move that really failed, and briefly."""

import re

import pytest

TWO_BUGS = """
def start(): return {"n": 0}
def moves(state): return ["walk", "coin", "gem"]
def engine(state, move): return {"n": state["n"] + {"walk": 1, "coin": 5, "gem": 50}[move]}
def mutator(state, move):
    if move == "coin" and state["n"] < 5:
        return {"n": -111}
    return {"n": -222} if move == "gem" and state["n"] > 200 else engine(state, move)
def itself(move): return move
"""
PLAIN = dict.fromkeys(["hatches", "scenarios", "invariants", "must_catch"])
TEN_GAMES = {"over": None, "games": 10, "max_moves": 40, "seed": 0}


@pytest.fixture
def two_bugs(counting):
    return lambda code="", **more: counting.write(
        code, base=TWO_BUGS, playouts=TEN_GAMES, **PLAIN, **more
    )


def told_in_full(counting, path):
    rows = [dict(result.details) for result in counting.results(path).values()]
    return [each for each in rows if "moves" in each]


def test_shrinking_does_not_swap_one_bug_for_another(counting, two_bugs):
    path = two_bugs()
    (rows,) = told_in_full(counting, path)
    assert rows["move"] == "'gem'"
    assert rows["moves"].splitlines()[5:] == ["6. 'gem'"]
    messages = [result.message for result in counting.results(path).values()]
    assert {"-111", "-222"} <= {message.split()[-1] for message in messages}


def test_each_kind_of_move_has_its_own_fault_and_counts(counting, two_bugs):
    path = two_bugs(kind_of="itself")
    told = {rows["move"]: rows for rows in told_in_full(counting, path)}
    assert {move: rows["moves"].count("\n") + 1 for move, rows in told.items()} == {
        "'gem'": 6,
        "'coin'": 1,
    }
    assert "(gem)" in told["'gem'"]["where"]
    tally = counting.results(path)["playout::game-1"].tally
    assert tally["diverged (gem)"] == tally["diverged"] > 0
    assert sum(tally[f"matched ({kind})"] for kind in ("walk", "coin", "gem")) == tally["matched"]


TWO_KINDS_IN_EVERY_GAME = """
    def moves(state): return [1] if state["total"] < 3 else [2]
    def size(move): return ["", "short", "long"][move]
    def mutator(state, move):
        return {**engine(state, move), "total": -move} if state["total"] else engine(state, move)
"""


def test_a_kind_whose_fault_always_comes_second_is_told_in_full_once(counting):
    results = counting.judge(TWO_KINDS_IN_EVERY_GAME, kind_of="size", **PLAIN)
    first, second = (results[f"playout::game-{number}"].details for number in (1, 2))
    assert [text for label, text in first if label == "where"] == [
        "game 1, move 2 (short)",
        "game 1, move 4 (long)",
    ]
    assert [label for label, _ in first].count("replay") == 2
    assert "canonical has 5, shadow has -2" in dict(first)["and"]
    assert "and" not in dict(second)


def test_the_summary_gives_every_total_before_the_kinds(counting, pytester):
    code = f"{TWO_KINDS_IN_EVERY_GAME}\n    def scenarios(): return {{'fine': (start(), 1)}}"
    counting.write(code, kind_of="size", hatches=None)
    pytester.runpytest("--failuremap").stdout.fnmatch_lines(["count: *diverged, *matched (short)*"])


def test_two_exceptions_of_one_type_are_two_faults(counting, two_bugs):
    code = """
        def mutator(state, move):
            if move == "coin" and state["n"] < 5:
                raise KeyError("early")
            if state["n"] > 200:
                raise KeyError("late")
            return engine(state, move)
    """
    assert len(told_in_full(counting, two_bugs(code))) == 2


def test_a_fault_that_only_ever_comes_second_is_told_too(counting):
    code = """
        def mutator(state, move):
            after = engine(state, move)
            if state["total"] == 0:
                after["total"] = -1
            if state["total"] > 30:
                after["bonus"] = -1
            return after
    """
    failures = counting.failures(code, **PLAIN)
    assert re.match(
        r"game 1, move \d+: \d: .* on bonus", dict(failures["playout::game-1"].details)["also"]
    )
    assert "also" not in dict(failures["playout::game-2"].details)


def test_ten_games_that_fail_in_two_ways_print_both_briefly(two_bugs, pytester):
    code = """
        def start(): return {"n": 0, "log": "x" * 50_000, "cells": list(range(50))}
        real, simple = engine, mutator
        def engine(state, move): return {**state, **real(state, move)}
        def mutator(state, move):
            wrong = simple(state, move)["n"]
            changes = {-111: {"log": "y" * 50_000}, -222: {"cells": [None] * 50}}.get(wrong, {})
            return {**engine(state, move), **changes}
    """
    two_bugs(code)
    result = pytester.runpytest("--failuremap")
    result.assert_outcomes(failed=10, passed=1)
    assert len(result.outlines) < 150
    assert max(map(len, result.outlines)) < 700
    result.stdout.fnmatch_lines_random(["*diverged from engine on log:*", "*on cells[[]0]:*"])


def test_a_game_that_is_run_alone_is_told_in_full(two_bugs, pytester):
    two_bugs()
    result = pytester.runpytest("--failuremap", "cases/count.yaml::count::playout::game-7")
    result.stdout.fnmatch_lines(["  where *game 7, move *", "  moves *"])
    assert "fails alike" not in result.stdout.str()


@pytest.mark.parametrize(
    ("code", "settings", "words"),
    [
        ("def bonus_is_due(*a): return []", {}, "its `when`, bonus_is_due, returned []"),
        ("def mutator(*a): raise ValueError", {"rejects": ["ValueError"]}, "never a refusal"),
    ],
)
def test_a_hatch_that_did_not_apply_says_why(counting, code, settings, words):
    row = dict(counting.failures(code, **settings)["scenario::crossing"].details)["hatch"]
    assert row.startswith("bonus did not apply: ")
    assert row.endswith(words)


SHOW = """
    def step(move): return f"step {move}"
    def score(state): return f"score {state.pop('total')}"
"""


def test_show_prints_moves_and_states_and_cannot_change_them(counting, cli):
    show = {"move": "step", "state": "score"}
    rows = dict(counting.failures(SHOW, hatches=None, show=show)["scenario::crossing"].details)
    assert (rows["move"], rows["before"]) == ("step 2", "score 9")
    assert "2. step 2\n  after     score 3\n" in cli("replay", "count", "--moves=1,2").out


def test_show_gets_the_state_of_an_engine(caches):
    model = "def keys(state): return f'{len(state[\"items\"])} keys'"
    game = caches.failures(model, apply="fifo", show={"state": "keys"})["playout::game-1"]
    assert dict(game.details)["before"] == "2 keys"


def test_a_show_that_raises_does_not_hide_the_fault(counting):
    failures = counting.failures("def step(move): 1 / 0", hatches=None, show={"move": "step"})
    assert failures["scenario::crossing"].status == "diverged"
    assert "ZeroDivisionError" in dict(failures["scenario::crossing"].details)["move"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"show": {"move": "stpe"}}, "there is no `stpe`"),
        ({"kind_of": "abs_"}, "returned 1, not text"),
    ],
)
def test_a_wrong_show_or_kind_of_fails_a_sound_contract(counting, settings, words):
    assert words in counting.failures("abs_ = abs", **settings)["scenario::plain"].message


def test_a_long_game_that_cannot_be_shrunk_is_listed_briefly(counting, cli):
    code = """
        def moves(state): return [1]
        def mutator(state, move): return state if state["total"] == 150 else engine(state, move)
    """
    game = counting.failures(code, playouts={"over": None}, **PLAIN)["playout::game-1"]
    rows = dict(game.details)
    assert rows["moves"].splitlines()[5:7] == ["... 141 more ...", "147. 1"]
    assert rows["replay"].endswith("--game=1")
    assert game.message in cli("replay", "count", "--game=1").out


@pytest.mark.parametrize(("moves", "faults"), [("['ale', 'pie']", 1), ("['first', 'second']", 2)])
def test_a_key_that_the_move_names_is_no_field_of_its_own(counting, two_bugs, moves, faults):
    code = f"""
        def start(): return {{"stock": {{"ale": 0, "pie": 0}}}}
        def moves(state): return {moves}
        def engine(state, move): return start()
        def mutator(state, move): state["stock"][["ale", "pie"][moves(state).index(move)]] = 1
    """
    assert len(told_in_full(counting, two_bugs(code))) == faults
