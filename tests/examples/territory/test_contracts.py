"""The incident, and the faults that a blanket hatch would hide, planted in a copy of the game."""

import re
import shlex
import sys

import pytest

CONTRACT = "cases/territory/territory.yaml"
MUTATORS = "examples/territory/mutators.py"
INCIDENT = f"{CONTRACT}::territory::scenario::forced-elimination"
ELIMINATE = "    _eliminate(state, move.player, move.to, cap_height(state.board.stacks[move.to]))\n"
HATCH = """hatches:
  forced-elimination:
    reason: At the end of a turn, the host takes a cap from a blocked player.
    when: a_player_is_blocked
    reconcile: take_caps
"""

pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def run(pytester):
    """In a new process, since this one has already imported the real game."""
    return lambda *args: pytester.runpytest_subprocess("--failuremap", "-q", *args)


def test_the_contracts_hold_and_every_move_is_counted(run):
    result = run("cases")
    assert result.ret == 0
    result.stdout.re_match_lines_random(
        [
            r"territory: [1-9]\d* matched, [1-9]\d* excused, [1-9]\d* unchecked$",
            r"territory-movement: [1-9]\d* matched, [1-9]\d* excused, [1-9]\d* unchecked$",
            r"territory-mutator-first: [1-9]\d* matched, 0 excused, 0 unchecked$",
        ]
    )


def test_the_incident_is_excused_by_the_hatch(run):
    result = run(INCIDENT)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["territory: 0 matched, 1 excused, 0 unchecked"])


def test_without_the_hatch_the_incident_returns(project, run):
    project(CONTRACT, HATCH, "")
    result = run(CONTRACT, "-k", "scenario")
    result.assert_outcomes(failed=1, passed=3)
    assert "on board.stacks[0,0]: canonical has nothing, shadow has (2,)" in result.stdout.str()
    assert "P1 ELIMINATE_RINGS_FROM_STACK at 5,5" in result.stdout.str()


@pytest.mark.parametrize(
    ("mutator", "place"),
    [
        ("    pass\n", "board.stacks[5,5]"),
        (f"{ELIMINATE}    state.board.markers[3, 3] = 1\n", "board.markers[3,3]"),
        (f"{ELIMINATE}    state.board.collapsed[3, 3] = 1\n", "board.collapsed[3,3]"),
        (f"{ELIMINATE}    state.players[1].rings_in_hand = 99\n", "players[1].rings_in_hand"),
    ],
    ids=["does-nothing", "stray-marker", "stray-collapse", "99-rings"],
)
def test_a_wrong_mutator_is_caught_while_the_hatch_applies(project, run, mutator, place):
    project(MUTATORS, ELIMINATE, mutator)
    result = run(INCIDENT)
    result.assert_outcomes(failed=1)
    assert f"diverged from apply_move on {place}" in result.stdout.str()
    assert "forced-elimination applied, and this is what it left" in result.stdout.str()


def test_a_late_cleared_restriction_is_caught_even_where_both_sides_share_it(project, run):
    clear, pass_turn = "    state.must_move_from = None\n", "    pass_turn(state)\n"
    project("examples/territory/host.py", clear + pass_turn, pass_turn + clear)
    result = run("cases", "-k", "only_the_blocked or (mutator-first and playout)", "-rA")
    result.assert_outcomes(failed=2, passed=5)
    assert "invariant only_the_blocked_lose_a_cap does not hold" in result.stdout.str()


def test_a_fault_deep_in_a_game_is_shrunk_and_replayed(project, run, pytester):
    project(MUTATORS, ELIMINATE, f"{ELIMINATE}    state.board.markers.clear()\n")
    output = run(f"{CONTRACT}::territory::playout::game-1").stdout.str()
    found_at, shrunk_to = map(int, re.search(r"move (\d+), shrunk to (\d+)", output).groups())
    assert shrunk_to < found_at
    words = shlex.split(re.search(r"replay +failuremap (.*)", output)[1])
    replayed = pytester.run(sys.executable, "-m", "pytest_failuremap", *words)
    assert replayed.ret == 1
    replayed.stdout.fnmatch_lines([f"{shrunk_to}. P? ELIMINATE*", "  FAILED *board.markers*"])
