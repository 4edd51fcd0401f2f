from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from territory.engine import IllegalMove, apply_move
from territory.rules import legal_moves, territory_claims
from territory.state import Board, GameState, Move, MoveType, Phase, Player, is_over, new_game

from pytest_failuremap import load_shadow
from pytest_failuremap._contracts.catalog import read_contracts
from pytest_failuremap._kinds.shadow.contract import ShadowContract
from pytest_failuremap._kinds.shadow.play.record import MoveSource
from pytest_failuremap._project.config import find_settings
from pytest_failuremap._project.context import Context

CASES = Path(__file__).parents[3] / "cases" / "territory"


def position(phase=Phase.MOVEMENT, hands=(1, 1), rings=9, **layers):
    return GameState(
        Board(5, **layers), {1: Player(hands[0]), 2: Player(hands[1])}, rings, 1, phase
    )


def landings(state):
    return {move.to for move in legal_moves(state) if move.to[1] == 0}


def test_a_stack_moves_at_least_its_height_and_not_onto_an_enemy_marker():
    assert landings(position(stacks={(0, 0): (1, 1)}, markers={(3, 0): 2})) == {(2, 0), (4, 0)}


def test_collapsed_cells_and_taller_caps_block():
    assert landings(position(stacks={(0, 0): (1,)}, collapsed={(2, 0): 1})) == {(1, 0)}
    assert landings(position(stacks={(0, 0): (1,), (1, 0): (2, 2)})) == set()


def test_markers_flip_collapse_and_cost_a_ring():
    state = position(stacks={(0, 0): (1, 1)}, markers={(1, 0): 2, (2, 0): 1, (3, 0): 1})
    after = apply_move(state, Move(MoveType.MOVE_STACK, 1, (0, 0), (3, 0)))
    assert after.board == Board(5, {(3, 0): (1,)}, {(0, 0): 1, (1, 0): 1}, {(2, 0): 1})
    assert after.players[1].eliminated == 1


def test_a_capture_puts_the_top_ring_underneath():
    state = position(stacks={(0, 0): (1,), (1, 0): (1, 2)})
    after = apply_move(state, Move(MoveType.CAPTURE, 1, (0, 0), (2, 0)))
    assert after.board.stacks == {(1, 0): (1,), (2, 0): (2, 1)}


def test_the_stack_that_was_placed_on_must_move():
    state = position(Phase.PLACEMENT, stacks={(0, 0): (1,)})
    after = apply_move(state, Move(MoveType.PLACE_RINGS, 1, to=(2, 3), count=1))
    assert {move.origin for move in legal_moves(after)} == {(2, 3)}
    with pytest.raises(IllegalMove):
        apply_move(after, Move(MoveType.MOVE_STACK, 1, (0, 0), (1, 0)))


def test_a_region_collapses_with_its_wall_and_is_paid_for():
    stacks = {(0, 0): (1, 2), (3, 3): (2, 1, 1), (4, 4): (2,)}
    state = position(Phase.TERRITORY, stacks=stacks, markers={(0, 1): 2, (1, 0): 2})
    for _ in ("claim", "payment"):
        (move,) = legal_moves(state)
        state = apply_move(state, move)
    collapsed = dict.fromkeys([(0, 0), (0, 1), (1, 0)], 1)
    assert state.board == Board(5, {(3, 3): (2,), (4, 4): (2,)}, {}, collapsed)
    assert (state.players[1].eliminated, state.current_player) == (4, 2)


def test_a_wall_of_two_colours_disconnects_nothing():
    board = Board(5, {(3, 3): (1,), (4, 4): (2,)}, {(0, 1): 1, (1, 0): 2})
    assert territory_claims(board, 1) == []


def test_a_player_with_nothing_to_play_is_skipped():
    state = position(hands=(1, 0), stacks={(0, 0): (1,)})
    after = apply_move(state, legal_moves(state)[0])
    assert (after.current_player, after.forced) == (1, ())


@pytest.mark.parametrize(("rings", "victory"), [(1, "elimination"), (9, "stalemate")])
def test_the_game_ends(rings, victory):
    state = position(Phase.ELIMINATION, (0, 0), rings, stacks={(0, 0): (1, 1)})
    after = apply_move(state, legal_moves(state)[0])
    assert (after.winner, after.victory, legal_moves(after)) == (1, victory, [])


def test_the_contracts_own_playouts_compare_every_sort_of_move():
    seen = Counter()
    for contract in read_contracts(CASES, [ShadowContract], Context(find_settings(CASES))):
        for game in range(1, contract.spec.playouts.games + 1):
            for step in contract.plays.steps(MoveSource("game", str(game))):
                seen[step.move.type, step.agreement.status] += 1
                if step.agreement.status == "excused":
                    assert step.baseline.canonical.after.forced
    assert all(seen[move_type, "matched"] for move_type in MoveType)
    assert seen[MoveType.ELIMINATE_RINGS_FROM_STACK, "excused"]
    assert seen[MoveType.MOVE_STACK, "excused"]
    assert not seen[MoveType.PROCESS_TERRITORY_REGION, "excused"]


@pytest.fixture(scope="module")
def shadows():
    return [load_shadow(path) for path in sorted(CASES.glob("*.yaml"))]


@settings(max_examples=15)
@given(size=st.integers(3, 6), rings=st.integers(1, 7), rng=st.randoms(use_true_random=True))
def test_any_game_keeps_the_invariants_and_the_contracts_and_ends(shadows, size, rings, rng):
    state = new_game(size, rings)
    for _ in range(1000):
        move = rng.choice(legal_moves(state))
        after, *others = (shadow.apply(state, move) for shadow in shadows)
        assert others == [after, after]
        board = after.board
        cells = [*board.stacks, *board.markers, *board.collapsed]
        assert len(cells) == len(set(cells) & set(board.cells()))
        assert all(board.stacks.values())
        assert state.board.collapsed.items() <= board.collapsed.items()
        if is_over(state := after):
            break
    assert state.winner in (1, 2)
