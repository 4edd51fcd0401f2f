"""The canonical engine: a whole move, end of turn included, on a new state."""

from __future__ import annotations

from . import host
from .rules import cells_between, legal_moves
from .state import Cell, GameState, Move, MoveType, Stack, cap_height


class IllegalMove(ValueError):
    pass


def apply_move(state: GameState, move: Move) -> GameState:
    if move not in legal_moves(state):
        raise IllegalMove(f"{move} is not legal here")
    after = state.copy()
    stacks, mover = after.board.stacks, after.players[move.player]
    match move.type:
        case MoveType.PLACE_RINGS:
            stacks[move.to] = stacks.get(move.to, ()) + (move.player,) * move.count
            mover.rings_in_hand -= move.count
        case MoveType.MOVE_STACK | MoveType.CAPTURE:
            _travel(after, move)
        case MoveType.PROCESS_TERRITORY_REGION:
            for cell in sorted(move.region | move.wall):
                mover.eliminated += len(stacks.pop(cell, ()))
                after.board.markers.pop(cell, None)
                after.board.collapsed[cell] = move.player
        case MoveType.ELIMINATE_RINGS_FROM_STACK:
            cap = cap_height(stacks[move.to])
            _put(after, move.to, stacks[move.to][:-cap])
            mover.eliminated += cap
    host.advance(after, move)
    return after


def _travel(state: GameState, move: Move) -> None:
    board = state.board
    stack = board.stacks.pop(move.origin)
    board.markers[move.origin] = move.player
    for cell in cells_between(move.origin, move.to):
        if jumped := board.stacks.get(cell):
            stack = (jumped[-1], *stack)
            _put(state, cell, jumped[:-1])
        elif board.markers.get(cell) == move.player:
            board.collapsed[cell] = board.markers.pop(cell)
        elif cell in board.markers:
            board.markers[cell] = move.player
    if board.markers.pop(move.to, None):
        stack = stack[:-1]
        state.players[move.player].eliminated += 1
    _put(state, move.to, stack)


def _put(state: GameState, cell: Cell, stack: Stack) -> None:
    if stack:
        state.board.stacks[cell] = stack
    else:
        state.board.stacks.pop(cell, None)
