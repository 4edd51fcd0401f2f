"""Positions that random play almost never reaches."""

from territory.rules import legal_moves
from territory.state import Board, GameState, Phase, Player

STRICTLY = None  # in place of a hatch's name: no hatch may excuse this scenario

CORNER_WALL = {(0, 1): 1, (1, 0): 1, (1, 1): 1}


def position(phase, board, *, hand=0):
    """Player 1 is to play. `hand` is player 2's; each has eliminated half of the missing rings."""
    rings = 18
    gone = 2 * rings - hand - sum(map(len, board.stacks.values()))
    players = {1: Player(0, gone // 2), 2: Player(hand, gone - gone // 2)}
    state = GameState(board, players, rings, phase=phase)
    return state, legal_moves(state)[0]


def elimination(*, hand):
    """Player 1 owes a cap from their only stack. Player 2's is walled into a corner."""
    board = Board(8, stacks={(5, 5): (1, 1), (0, 0): (2,)}, collapsed=dict(CORNER_WALL))
    return position(Phase.ELIMINATION, board, hand=hand)


def region_with_rings_inside():
    """The claim eliminates rings, as a forced elimination does. That must excuse nothing."""
    stacks = {(0, 0): (1, 2), (5, 5): (1,), (7, 2): (2,)}
    return position(Phase.TERRITORY, Board(8, stacks, markers={(0, 1): 1, (1, 0): 1}))


def region_beside_a_blocked_player():
    """Player 2's tall stack cannot move, but the turn does not end until the claim is paid for."""
    stacks = {(5, 5): (1,), (7, 2): (2,) * 8}
    return position(Phase.TERRITORY, Board(8, stacks, collapsed=dict(CORNER_WALL)))


def for_mutator_first():
    return {
        "forced-elimination": elimination(hand=0),
        "rings-in-hand": elimination(hand=2),
        "region-with-rings-inside": region_with_rings_inside(),
        "region-beside-a-blocked-player": region_beside_a_blocked_player(),
    }


def for_mutators():
    return {
        "forced-elimination": (*elimination(hand=0), "forced-elimination"),
        "rings-in-hand": (*elimination(hand=2), STRICTLY),
        "region-with-rings-inside": (*region_with_rings_inside(), STRICTLY),
        "region-beside-a-blocked-player": (*region_beside_a_blocked_player(), STRICTLY),
    }
