"""Wrong mutators that the contracts must go on catching."""

from territory import host
from territory.engine import apply_move
from territory.mutators import apply_mutator
from territory.state import MoveType

# These three go wrong only on moves that need the hatch, where a blanket one would hide them.


def stray_marker(state, move):
    if _apply_and_see_if_blocked(state, move):
        state.board.markers[_empty_cell(state.board)] = move.player


def stray_collapse(state, move):
    if _apply_and_see_if_blocked(state, move):
        state.board.collapsed[_empty_cell(state.board)] = move.player


def rings_from_nowhere(state, move):
    if _apply_and_see_if_blocked(state, move):
        state.players[move.player].rings_in_hand = 99


def _apply_and_see_if_blocked(state, move):
    forced = apply_move(state, move).forced
    apply_mutator(state, move)
    return bool(forced)


def _empty_cell(board):
    taken = {*board.stacks, *board.markers, *board.collapsed}
    return next((cell for cell in board.cells() if cell not in taken), (0, 0))


def captured_ring_on_top(state, move):
    apply_mutator(state, move)
    if move.type is MoveType.CAPTURE and (stack := state.board.stacks.get(move.to)):
        state.board.stacks[move.to] = (*stack[1:], stack[0])


def keeps_the_restriction(state, move):
    """Mutator-first, but the must-move restriction outlives the turn."""
    restriction = state.must_move_from
    apply_mutator(state, move)
    host.advance(state, move)
    state.must_move_from = state.must_move_from or restriction
