"""The Python half of parity.yaml: the canonical engine, with moves and states as JSON data."""

from __future__ import annotations

from dataclasses import dataclass, field

from .engine import apply_move
from .rules import legal_moves
from .state import Board, Cell, GameState, Move, is_over, new_game, spell


@dataclass
class Game:
    """Holds the current state, since `apply_move` gives a new one for each move."""

    state: GameState = field(default_factory=new_game)


def apply(game: Game, data: dict) -> list[dict]:
    """Make a move, and give the forced eliminations that followed from it."""
    (move,) = [move for move in legal_moves(game.state) if _as_data(move) == data]
    game.state = apply_move(game.state, move)
    return [
        {"player": forced.player, "cell": spell(forced.cell), "rings": forced.rings}
        for forced in game.state.forced
    ]


def observe(game: Game) -> dict:
    state, board = game.state, game.state.board
    return {
        "size": board.size,
        "rings": state.rings,
        "stacks": {spell(cell): stack for cell, stack in board.stacks.items()},
        "markers": {spell(cell): owner for cell, owner in board.markers.items()},
        "collapsed": {spell(cell): owner for cell, owner in board.collapsed.items()},
        "hand": {number: player.rings_in_hand for number, player in state.players.items()},
        "eliminated": {number: player.eliminated for number, player in state.players.items()},
        "player": state.current_player,
        "phase": state.phase.value,
        "mustMoveFrom": spell(state.must_move_from) if state.must_move_from else None,
        "winner": state.winner,
        "victory": state.victory,
        "legal": sorted(map(show_move, moves(game))),
    }


def moves(game: Game) -> list[dict]:
    return [_as_data(move) for move in legal_moves(game.state)]


def over(game: Game) -> bool:
    return is_over(game.state)


def kind_of(move: dict) -> str:
    return move["type"]


def show_move(move: dict) -> str:
    words = []
    for value in move.values():
        words += value if isinstance(value, list) else [str(value)]
    return " ".join(words)


def show_state(state: dict) -> str:
    layers = [
        {_cell(text): value for text, value in state[key].items()}
        for key in ("stacks", "markers", "collapsed")
    ]
    lines = [str(Board(state["size"], *layers))]
    for player, in_hand in state["hand"].items():
        lines.append(f"P{player}: {in_hand} in hand, {state['eliminated'][player]} eliminated")
    lines.append(f"P{state['player']}: {state['phase']}")
    return "\n".join(lines)


def is_capture(before: dict, move: dict, after: dict) -> bool:
    return move["type"] == "capture"


def claims_a_region(before: dict, move: dict, after: dict) -> bool:
    return move["type"] == "process"


def forces_an_elimination(before: dict, move: dict, after: dict) -> bool:
    return bool(after["result"])


def _as_data(move: Move) -> dict:
    """A move as the TypeScript engine takes it, with only the keys that its type uses."""
    data = {"type": move.type.value}
    if move.origin:
        data["origin"] = spell(move.origin)
    if move.to:
        data["to"] = spell(move.to)
    if move.count:
        data["count"] = move.count
    if move.region:
        data["region"] = sorted(map(spell, move.region))
        data["wall"] = sorted(map(spell, move.wall))
    return data


def _cell(text: str) -> Cell:
    x, y = text.split(",")
    return int(x), int(y)
