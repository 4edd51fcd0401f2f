"""What happens after a move's own effect: phases, turns, forced elimination and victory."""

from __future__ import annotations

from .rules import can_act, territory_claims
from .state import ForcedElimination, GameState, Move, MoveType, Phase, cap_height, opponent


def advance(state: GameState, move: Move) -> None:
    state.forced = ()
    match move.type:
        case MoveType.PLACE_RINGS | MoveType.SKIP_PLACEMENT:
            state.phase, state.must_move_from = Phase.MOVEMENT, move.to
        case MoveType.MOVE_STACK | MoveType.CAPTURE if territory_claims(state.board, move.player):
            state.phase = Phase.TERRITORY
        case MoveType.PROCESS_TERRITORY_REGION:
            state.phase = Phase.ELIMINATION
        case _:
            end_turn(state)


def end_turn(state: GameState) -> None:
    # First, or the next player would seem unable to move any stack but the one just placed on.
    state.must_move_from = None
    pass_turn(state)


def pass_turn(state: GameState) -> None:
    """Find who plays next. This ends, since every blocked player loses at least one ring."""
    mover = player = state.current_player
    while not (result := outright_victory(state) or _stalemate(state, mover)):
        player = opponent(player)
        if state.board.stacks_of(player) and not can_act(state, player):
            _force_elimination(state, player)
        if can_act(state, player) and not outright_victory(state):
            state.current_player, state.phase = player, Phase.PLACEMENT
            return
    state.winner, state.victory = result
    state.phase = Phase.OVER


def _force_elimination(state: GameState, player: int) -> None:
    cell = state.board.stacks_of(player)[0]
    stack = state.board.stacks.pop(cell)
    cap = cap_height(stack)
    if cap < len(stack):
        state.board.stacks[cell] = stack[:-cap]
    state.players[player].eliminated += cap
    state.forced += (ForcedElimination(player, cell, cap),)


def outright_victory(state: GameState) -> tuple[int, str] | None:
    for number, player in state.players.items():
        if player.eliminated > state.rings:
            return number, "elimination"
    for number in state.players:
        if 2 * state.board.territory_of(number) > state.board.size**2:
            return number, "territory"
    return None


def _stalemate(state: GameState, last_to_act: int) -> tuple[int, str] | None:
    if state.board.stacks or any(can_act(state, number) for number in state.players):
        return None

    def rank(number: int) -> tuple[int, ...]:
        player = state.players[number]
        return (
            state.board.territory_of(number),
            player.eliminated + player.rings_in_hand,
            sum(owner == number for owner in state.board.markers.values()),
            number == last_to_act,
        )

    return max(state.players, key=rank), "stalemate"
