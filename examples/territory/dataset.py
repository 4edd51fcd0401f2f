"""Self-play training data: a row for each state and player, labelled with the final margins."""

from __future__ import annotations

import json
import os
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from .mutators import apply_mutator
from .rules import legal_moves
from .state import GameState, Move, is_over, new_game, opponent, spell

Row = dict[str, Any]
Apply = Callable[[GameState, Move], GameState]

# Cells a side, and rings a player.
BOARDS = {"square5": (5, 6), "square6": (6, 9), "square8": (8, 18)}


def random_player(state: GameState, rng: random.Random) -> Move:
    return rng.choice(legal_moves(state))


def greedy_player(state: GameState, rng: random.Random) -> Move:
    """Of a few random moves, the one that leaves the best combined margin."""

    def margin_after(move: Move) -> int:
        trial = state.copy()
        apply_mutator(trial, move)
        return sum(margins(trial, move.player))

    return max(rng.choices(legal_moves(state), k=8), key=margin_after)


ENGINE_MODES = {
    "random": [random_player],
    "greedy": [greedy_player],
    "mixed": [random_player, greedy_player],
}


def margins(state: GameState, player: int) -> tuple[int, int]:
    """Territory and eliminations, each the player's own minus the opponent's."""
    other = opponent(player)
    return (
        state.board.territory_of(player) - state.board.territory_of(other),
        state.players[player].eliminated - state.players[other].eliminated,
    )


def generate(
    apply: Apply, *, games: int, board: str, mode: str, max_moves: int, seed: int
) -> Iterator[Row]:
    for game in range(1, games + 1):
        rng = random.Random(f"{seed}/{game}")
        seats = {number: rng.choice(ENGINE_MODES[mode]) for number in (1, 2)}
        states = [new_game(*BOARDS[board])]
        while not is_over(state := states[-1]) and len(states) <= max_moves:
            states.append(apply(state, seats[state.current_player](state, rng)))
        yield from _rows(game, states)


def _rows(game: int, states: list[GameState]) -> Iterator[Row]:
    final = states[-1]
    for number, state in enumerate(states):
        for player in state.players:
            territory, eliminations = margins(final, player)
            yield {
                "game": game,
                "move_number": number,
                "game_length": len(states) - 1,
                "player": player,
                "territory_margin": territory,
                "elim_margin": eliminations,
                "target": territory + eliminations,
                "total_collapsed": len(final.board.collapsed),
                "total_eliminated": final.total_eliminated,
                "winner": final.winner,
                "victory": final.victory,
                "board_size": state.board.size,
                "rings": state.rings,
                "state": _features(state),
            }


def _features(state: GameState) -> dict[str, Any]:
    layers = {
        name: {spell(cell): value for cell, value in sorted(getattr(state.board, name).items())}
        for name in ("stacks", "markers", "collapsed")
    }
    return {
        **layers,
        "rings_in_hand": [player.rings_in_hand for player in state.players.values()],
        "eliminated": [player.eliminated for player in state.players.values()],
        "current_player": state.current_player,
        "phase": state.phase.value,
        "must_move_from": state.must_move_from and spell(state.must_move_from),
    }


def write_whole(rows: Iterable[Row], path: Path) -> int:
    """Write JSON Lines that appear at `path` complete or not at all. Returns how many rows."""
    if path.exists() and not path.is_file():
        raise OSError(f"{path} is not a regular file")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    count = 0
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as stream:
            for row in rows:
                stream.write(json.dumps(row, separators=(",", ":")) + "\n")
                count += 1
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return count
