"""Moves exactly on each threshold, and on the very next double."""

import math

import pytest

from pytest_failuremap._kinds.fairness.engine.blocks.moves import ChainedMoves, Moves
from pytest_failuremap._kinds.fairness.engine.rules.factory import make_rules


def past(number):
    return math.nextafter(number, math.copysign(math.inf, number))


@pytest.fixture(params=[1, -1], ids=["down", "up"])
def sign(request):
    return request.param


@pytest.fixture
def move(game, sign):
    """The columns and broken rules of `delta` after `prior`. Both meet at 0, to stay exact."""

    def move(prior, delta, **changes):
        contract = game.contract(
            **{"bounds": [-500, 500], "max_step": 100, "draws": None, **changes}
        )
        limits = contract.spec.fixture.limits
        moves = Moves(limits, [2], [None if prior is None else -sign * prior], [0], [sign * delta])
        broken = [rule.name for rule in make_rules(limits, {}, {}) if rule.check(moves)[1]]
        return {"broken": broken, **{name: cells[0] for name, cells in moves.columns.items()}}

    return move


def test_a_large_move_is_strictly_over_65_percent(move):
    assert move(None, 65.0)["large_move"] == 0
    assert move(None, past(65.0))["large_move"] == 1


def test_a_severe_move_is_strictly_over_78_percent(move):
    assert move(78.0, 100)["continuation_limit_applies"] == 0
    assert move(78.0, 100)["broken"] == []
    assert move(past(78.0), 100)["continuation_limit_applies"] == 1
    assert move(past(78.0), 100)["broken"] == ["continuation"]


def test_a_continuation_may_be_55_percent(move):
    assert move(90, 0.55 * 100, tolerance=0)["broken"] == []
    assert move(90, past(0.55 * 100), tolerance=0)["forbidden_continuation"] == 1


@pytest.mark.parametrize(
    ("rule", "prior", "limit", "changes"),
    [
        ("continuation", 90, 0.55 * 100, {}),
        ("max-step", None, 100, {}),
        ("bounds", None, 40, {"bounds": [-40, 40]}),
    ],
)
def test_the_tolerance_loosens_each_limit_by_exactly_1e_9(move, rule, prior, limit, changes):
    assert move(prior, limit + 1e-9, **changes)["broken"] == []
    assert move(prior, past(limit + 1e-9), **changes)["broken"] == [rule]


def test_the_tolerance_leaves_the_two_thresholds_alone(move):
    columns = move(78.5, 65.5, tolerance=1)
    assert (columns["large_move"], columns["continuation_limit_applies"]) == (1, 1)


@pytest.mark.parametrize("delta", [0, -100])
def test_standing_still_or_turning_back_is_no_continuation(move, delta):
    assert move(90, delta)["continuation_limit_applies"] == 0


def test_a_severe_move_is_remembered_from_the_block_before(game):
    limits = game.contract(max_step=100).spec.fixture.limits
    path = [0, 90, 180, 270, 260, 350]
    moves = ChainedMoves(limits, range(2, 6), path[:-2], path[1:-1], path[2:])
    assert moves.forbidden == [0, 1]
