"""`must_cover` and `playouts.depth`: what the games reached, and reaching everything."""

import shlex
import sys

import pytest

from pytest_failuremap._kinds.shadow.play import playout

COVERS = """
    def crossing(before, move, after): return crosses(before, move)
    def century(before, move, after): return after["total"] >= 100
    def three(before, move, after): return move == 3
    def small(move): return move < 3
"""


def test_a_cover_fails_until_a_move_meets_it(counting):
    results = counting.judge(COVERS, must_cover={"ten": "crossing", "hundred": "century"})
    assert results["cover::ten"].measurements["met"] == 13
    assert results["cover::hundred"].status == "not-covered"


def test_a_move_that_was_not_compared_covers_nothing(counting):
    failures = counting.failures(COVERS, applies="small", must_cover={"three": "three"})
    assert list(failures) == ["cover::three"]


def test_a_move_that_diverged_covers_nothing(counting):
    failure = counting.failures(COVERS, hatches=None, must_cover={"ten": "crossing"})["cover::ten"]
    assert dict(failure.details)["remedy"].startswith("Mend the failing")


@pytest.mark.parametrize(("name", "status"), [("odd", "exception"), ("gone", "invalid")])
def test_a_cover_whose_code_fails_fails_alone(counting, name, status):
    code = "def odd(before, move, after): return 1 / (move - 3)"
    failures = counting.failures(code, must_cover={"it": name})
    assert {check: result.status for check, result in failures.items()} == {"cover::it": status}


def test_depth_plays_each_move_of_every_sequence_once(counting):
    code = """
        CALLS, real = [], engine
        def engine(state, move):
            CALLS.append(move)
            return real(state, move)
        def over(state): return state["total"] >= 5
    """
    results = counting.judge(code, scenarios=None, playouts={"depth": 3})
    # After two moves, three of the nine games are over.
    assert results["playout::depth-3"].tally["matched"] == 3 + 9 + 6 * 3
    tallied = sum(sum(result.tally.values()) for result in results.values())
    assert len(sys.modules["cases.contract"].CALLS) == tallied


def test_depth_finds_the_shortest_fault_that_games_miss(either, cli):
    playouts = {"games": 1, "max_moves": 2, "depth": 4}
    model = "def moves(pairs): return [('get', 'a'), *(('put', key, 1) for key in 'abc')]"
    failures = either.failures(model, apply="fifo", playouts=playouts)
    rows = dict(failures.pop("playout::depth-4").details)
    assert not failures
    assert len(rows["moves"].splitlines()) == 4
    assert cli(*shlex.split(rows["replay"])[1:]).code == 1


def test_depth_counts_for_the_other_checks_of_engines(caches):
    model = """
        def moves(pairs): return [('get', 'a'), *(('put', key, 1) for key in 'abc')]
        def is_full(before, move, after): return len(before["state"]["items"]) == 2
    """
    results = caches.judge(
        model,
        playouts={"games": 1, "max_moves": 1, "depth": 4},
        must_catch={"fifo": "cache.py:fifo"},
        must_cover={"full": "is_full"},
    )
    assert {result.outcome for result in results.values()} == {"passed"}
    assert results["playout::depth-4"].tally["matched"] == 4 + 16 + 64 + 256


def test_depth_does_not_credit_a_known_bad_apply_with_the_real_ones_fault(caches):
    model = "def moves(pairs): return [('get', 'a'), *(('put', key, 1) for key in 'abc')]"
    settings = {"playouts": {"depth": 4}, "must_catch": {"same": "cache.py:fifo"}}
    assert caches.judge(model, apply="fifo", **settings)["must-catch::same"].status == "not-caught"


def test_a_depth_that_is_too_great_could_not_tell(counting, monkeypatch):
    monkeypatch.setattr(playout, "MOST_MOVES_IN_DEPTH", 50)
    failure = counting.failures(playouts={"depth": 5})["playout::depth-5"]
    assert failure.message == "could not tell: sequences were still left after 50 moves"
    assert "replay" not in dict(failure.details)


def test_a_depth_that_is_too_great_still_leads_with_a_fault_that_it_found(counting, monkeypatch):
    monkeypatch.setattr(playout, "MOST_MOVES_IN_DEPTH", 50)
    assert (
        counting.judge(hatches=None, playouts={"depth": 6})["playout::depth-6"].status == "diverged"
    )


def test_depth_says_when_an_engine_does_not_repeat_itself(caches):
    model = """
        STARTS, offered = [], moves
        def start(): return STARTS.append(1) or []
        def moves(pairs): return offered(pairs)[: 2 + len(STARTS) % 2]
    """
    assert (
        caches.judge(model, playouts={"depth": 2})["playout::depth-2"].status == "not-deterministic"
    )
