"""Atomic mutators: a move's own effect, in place, with no legality check and no end of turn.

They are written apart from the engine, so their agreement with it is worth checking.
"""

from __future__ import annotations

from . import host
from .rules import cells_between
from .state import Board, Cell, GameState, Move, MoveType, cap_height


def apply_mutator(state: GameState, move: Move) -> None:
    MUTATORS[move.type](state, move)


def apply_mutator_first(state: GameState, move: Move) -> None:
    """A whole move without the canonical engine: the mutator, and then the host."""
    apply_mutator(state, move)
    host.advance(state, move)


def place(state: GameState, move: Move) -> None:
    for _ in range(move.count):
        state.players[move.player].rings_in_hand -= 1
        state.board.stacks[move.to] = (*state.board.stacks.get(move.to, ()), move.player)


def move_stack(state: GameState, move: Move) -> None:
    board = state.board
    for cell in board.markers.keys() & cells_between(move.origin, move.to):
        owner = board.markers.pop(cell)
        (board.collapsed if owner == move.player else board.markers)[cell] = move.player
    board.stacks[move.to] = board.stacks.pop(move.origin)
    board.markers[move.origin] = move.player
    if move.to in board.markers:
        del board.markers[move.to]
        _eliminate(state, move.player, move.to, 1)


def capture(state: GameState, move: Move) -> None:
    board = state.board
    (target,) = board.stacks.keys() & cells_between(move.origin, move.to)
    board.stacks[move.origin] = _lift(board, target, 1) + board.stacks[move.origin]
    move_stack(state, move)


def process_region(state: GameState, move: Move) -> None:
    board, cells = state.board, move.region | move.wall
    for cell in move.region & board.stacks.keys():
        _eliminate(state, move.player, cell, len(board.stacks[cell]))
    board.markers = {cell: owner for cell, owner in board.markers.items() if cell not in cells}
    board.collapsed |= dict.fromkeys(cells, move.player)


def eliminate_cap(state: GameState, move: Move) -> None:
    _eliminate(state, move.player, move.to, cap_height(state.board.stacks[move.to]))


def _eliminate(state: GameState, player: int, cell: Cell, count: int) -> None:
    state.players[player].eliminated += len(_lift(state.board, cell, count))


def _lift(board: Board, cell: Cell, count: int) -> tuple[int, ...]:
    stack = board.stacks.pop(cell)
    if len(stack) > count:
        board.stacks[cell] = stack[:-count]
    return stack[-count:]


MUTATORS = {
    MoveType.PLACE_RINGS: place,
    MoveType.SKIP_PLACEMENT: lambda state, move: None,
    MoveType.MOVE_STACK: move_stack,
    MoveType.CAPTURE: capture,
    MoveType.PROCESS_TERRITORY_REGION: process_region,
    MoveType.ELIMINATE_RINGS_FROM_STACK: eliminate_cap,
}
