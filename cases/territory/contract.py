"""What the territory contracts name: the two sides, the hatch and the invariants."""

import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

# The game is an example, not a package. Away from the checkout, use the copy that pip installed.
sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))
sys.path.append(str(Path(sysconfig.get_path("data"), "share", "pytest-failuremap", "examples")))

from territory.host import outright_victory
from territory.rules import can_act, legal_moves
from territory.state import MoveType, Phase, cap_height, is_over, opponent


def is_territory_move(move):
    return move.type in (MoveType.PROCESS_TERRITORY_REGION, MoveType.ELIMINATE_RINGS_FROM_STACK)


def is_movement_or_placement(move):
    return not is_territory_move(move)


# The hatch asks the mutator's board who is blocked. It never asks how much the engine
# eliminated: a mutator that does too little would then excuse itself.


def a_player_is_blocked(before, move, canonical, shadow):
    turn_ended = canonical.phase in (Phase.PLACEMENT, Phase.OVER)
    return turn_ended and any(_is_blocked(shadow, player) for player in shadow.players)


def take_caps(before, move, shadow):
    """Do to the mutator's board what the rules say that the host does."""
    stacks, player = shadow.board.stacks, move.player
    while stacks and not outright_victory(shadow):
        player = opponent(player)
        if _is_blocked(shadow, player):
            cell = shadow.board.stacks_of(player)[0]
            cap = cap_height(stacks[cell])
            shadow.players[player].eliminated += cap
            if rest := stacks.pop(cell)[:-cap]:
                stacks[cell] = rest
        if _could_start_a_turn(shadow, player):
            break


def _is_blocked(state, player):
    return bool(state.board.stacks_of(player)) and not _could_start_a_turn(state, player)


def _could_start_a_turn(state, player):
    return can_act(replace(state, must_move_from=None), player)


def rings_are_conserved(before, move, after):
    in_hand = sum(player.rings_in_hand for player in after.players.values())
    on_board = sum(map(len, after.board.stacks.values()))
    return in_hand + on_board + after.total_eliminated == 2 * after.rings


def progress_never_falls(before, move, after):
    def progress(state):
        return len(state.board.markers) + len(state.board.collapsed) + state.total_eliminated

    return progress(after) >= progress(before)


def unfinished_games_offer_a_move(before, move, after):
    return is_over(after) or bool(legal_moves(after))


def only_the_blocked_lose_a_cap(before, move, after):
    """Put back each cap that the host took, and ask the rules what its owner could have played.

    This uses neither the hatch nor the mutators, so it sees a fault that all of them share.
    """
    state = after.copy()
    for forced in reversed(after.forced):
        below = state.board.stacks.get(forced.cell, ())
        state.board.stacks[forced.cell] = below + (forced.player,) * forced.rings
        state.players[forced.player].eliminated -= forced.rings
        turn = replace(
            state, current_player=forced.player, phase=Phase.PLACEMENT, must_move_from=None
        )
        if legal_moves(turn):
            return False
    # Nothing else credits the player who waits, so the engine has not kept one off its list.
    waiting = opponent(move.player)
    return state.players[waiting].eliminated == before.players[waiting].eliminated
