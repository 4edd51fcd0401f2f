import random
import re
import shlex
import sys

import pytest

DEEP = """
    real = mutator
    def mutator(state, move):
        real(state, move)
        if state["seen"].get(1, 0) >= 3 and state["seen"].get(3, 0) >= 4:
            state["total"] += 1
"""


def replay_words(result):
    return shlex.split(dict(result.details)["replay"])[1:]


def test_a_deep_fault_is_shrunk_to_a_list_that_replays_it(counting, cli):
    result = counting.judge(DEEP)["playout::game-1"]
    rows = dict(result.details)
    found_at = int(re.fullmatch(r"game 1, move (\d+), shrunk to 7 moves", rows["where"])[1])
    assert found_at > 7
    assert sorted(line[-1] for line in rows["moves"].splitlines()) == list("1113333")
    ran = cli(*replay_words(result))
    assert ran.code == 1
    assert ran.out.count("  after ") == 7
    assert f"FAILED    {rows['ends in']}" in ran.out


@pytest.mark.parametrize(("budget", "has_run_out"), [(25, True), (5000, False)])
def test_a_failure_says_when_shrinking_ran_out_of_budget(counting, budget, has_run_out):
    rows = dict(counting.judge(DEEP, playouts={"shrink": budget})["playout::game-1"].details)
    assert ("raise `shrink` under `playouts`" in rows.get("note", "")) == has_run_out


def test_a_fault_that_needs_every_move_is_reached_by_quicker_ones(counting):
    code = "def total_rises(before, move, after): return after['total'] < 45"
    rows = dict(counting.judge(code)["invariant::total_rises"].details)
    assert rows["where"].endswith("shrunk to 15 moves")


@pytest.mark.parametrize("effort", [0, 25])
def test_shrinking_is_capped_by_moves_played(counting, effort):
    code = f"""{DEEP}
    CALLS, pure = [], engine
    def engine(state, move):
        CALLS.append(move)
        return pure(state, move)
    """
    result = counting.judge(code, scenarios=None, playouts={"games": 1, "shrink": effort})
    game = result["playout::game-1"]
    found_at = int(re.search(r"move (\d+)", dict(game.details)["where"])[1])
    spent = len(sys.modules["cases.contract"].CALLS) - sum(game.tally.values()) - found_at
    assert effort // 2 <= spent <= effort


def test_games_with_one_fault_share_one_search_whichever_is_asked_first(counting):
    code = f"""{DEEP}
    CALLS, pure = [], engine
    def engine(state, move):
        CALLS.append(move)
        return pure(state, move)
    """
    path = counting.write(code, scenarios=None, playouts={"games": 3, "shrink": 200})
    results = counting.results(path)
    games = [result for name, result in results.items() if name.startswith("playout")]
    assert ["moves" in dict(game.details) for game in games] == [True, False, False]
    played = sum(sum(game.tally.values()) for game in games)
    assert len(sys.modules["cases.contract"].CALLS) <= played + 60 + 200
    assert counting.results(path, order=reversed) == results


def test_a_replay_goes_past_a_divergence_to_the_fault_that_it_is_for(counting, cli):
    code = "def total_rises(before, move, after): return after['total'] < 20"
    result = counting.judge(code, hatches=None)["invariant::total_rises"]
    ran = cli(*replay_words(result))
    assert ran.code == 1
    assert ran.out.index("mutator diverged") < ran.out.index("total_rises does not hold")


def test_a_fault_that_does_not_come_again_says_so(counting):
    code = """
        CALLS, real = [], mutator
        def mutator(state, move):
            CALLS.append(move)
            return state if len(CALLS) == 5 else real(state, move)
    """
    result = counting.failures(code, scenarios=None)["playout::game-1"]
    assert "not deterministic" in dict(result.details)["note"]


def test_the_report_is_the_same_in_other_processes_and_under_xdist(counting, pytester, monkeypatch):
    # A set of strings has another order under each hash seed.
    code = f"""{DEEP}
    class Move(int):
        def __hash__(self): return hash(str(int(self)))
    def moves(state): return {{Move(1), Move(2), Move(3)}}
    """.replace(".get(1, 0)", ".get(Move(1), 0)").replace(".get(3, 0)", ".get(Move(3), 0)")
    counting.write(code)

    def report(hash_seed, *options):
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        result = pytester.runpytest_subprocess("--failuremap", "-rN", *options)
        assert result.ret == 1
        return sorted(line for line in result.outlines if line.startswith(("  where", "  replay")))

    serial = report("1")
    assert sum("shrunk" in line for line in serial) == 1
    assert report("2", "-n", "2") == serial


def test_the_global_generator_is_neither_used_nor_disturbed(counting):
    path = counting.write(DEEP)
    before = random.getstate()
    first = counting.results(path)
    assert random.getstate() == before
    random.random()
    assert counting.results(path) == first


@pytest.mark.parametrize(
    ("code", "options", "exit_code", "words"),
    [
        ("", [], 0, "No scenario or game fails"),
        (DEEP, [], 1, "count: game 1, shrunk"),
        ("", ["--scenario=crossing"], 0, "excused by bonus"),
        ("", ["--game=2"], 0, "The contract held"),
        ("", ["--scenario=crosing"], 2, "Did you mean `crossing`?"),
        ("", ["--moves=1,9"], 2, "move 2 is not on offer"),
        ("", ["--moves=0"], 2, "not a whole number from 1"),
        ("def engine(s, m): raise OSError('\\x1b[2J')", ["--moves=1,1"], 1, r"OSError: \x1b[2J"),
    ],
)
def test_replay(counting, cli, code, options, exit_code, words):
    counting.write(code)
    ran = cli("replay", "count", *options)
    assert ran.code == exit_code
    assert words in ran.out + ran.err
