"""Play the territory game, or generate and validate its training data."""

from __future__ import annotations

import argparse
import io
import json
import random
import signal
import sys
from pathlib import Path

# So that `python examples/territory` works with nothing installed but pytest-failuremap.
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from pytest_failuremap import InputError, ShadowDivergence, load_shadow
from territory import dataset, validation
from territory.engine import apply_move
from territory.rules import legal_moves
from territory.state import GameState, Move, Phase, is_over, new_game

CONTRACTS = Path(__file__).resolve().parents[2] / "cases" / "territory"


def generate(args: argparse.Namespace) -> int:
    territory = load_shadow(CONTRACTS / "territory.yaml")
    movement = load_shadow(CONTRACTS / "movement.yaml")

    def apply(state: GameState, move: Move) -> GameState:
        is_claiming = state.phase in (Phase.TERRITORY, Phase.ELIMINATION)
        return (territory if is_claiming else movement).apply(state, move)

    rows = dataset.generate(
        apply,
        games=args.num_games,
        board=args.board_type,
        mode=args.engine_mode,
        max_moves=args.max_moves,
        seed=args.seed,
    )
    print(f"wrote {dataset.write_whole(rows, args.output):,} rows to {args.output}")
    return 0


def validate(args: argparse.Namespace) -> int:
    with args.file.open("rb") as stream:
        encoding = json.detect_encoding(stream.peek(4)[:4])
        with io.TextIOWrapper(stream, encoding, errors="replace") as lines:
            problems = list(validation.problems(lines))
    print("\n".join(f"{args.file}: {problem}" for problem in problems or ["valid"]))
    return 1 if problems else 0


def play(args: argparse.Namespace) -> int:
    state, rng = new_game(*dataset.BOARDS[args.board_type]), random.Random(args.seed)
    while not is_over(state):
        move = _ask(state) if state.current_player == 1 else dataset.greedy_player(state, rng)
        if move is None:
            return 0
        print(move)
        state = apply_move(state, move)
    print(state)
    return 0


def _ask(state: GameState) -> Move | None:
    moves = {str(number): move for number, move in enumerate(legal_moves(state), 1)}
    print(*(f"{number:>4}  {move}" for number, move in moves.items()), state, sep="\n")
    try:
        while (answer := input(f"Your move (1 to {len(moves)}): ").strip()) not in moves:
            pass
    except EOFError:
        return None
    return moves[answer]


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="territory", description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")

    command = commands.add_parser("generate", help="write self-play data, under the contracts")
    command.add_argument("--num-games", type=_count, default=10)
    command.add_argument("--num-players", type=int, choices=[2], default=2)
    command.add_argument("--board-type", choices=dataset.BOARDS, default="square8")
    command.add_argument("--engine-mode", choices=dataset.ENGINE_MODES, default="mixed")
    command.add_argument("--max-moves", type=_count, default=200)
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--output", type=Path, required=True)
    command.set_defaults(run=generate)

    command = commands.add_parser("validate", help="look for impossible margins in a dataset")
    command.add_argument("file", type=Path)
    command.set_defaults(run=validate)

    command = commands.add_parser("play", help="play as player 1 against the greedy player")
    command.add_argument("--board-type", choices=dataset.BOARDS, default="square5")
    command.add_argument("--seed", type=int)
    command.set_defaults(run=play)
    return parser


def main() -> int:
    args = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a draft file is removed
    try:
        return args.run(args)
    except ShadowDivergence as error:
        print(f"nothing was written: {error}", file=sys.stderr)
        return 1
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
