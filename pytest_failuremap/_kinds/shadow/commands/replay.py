"""Show a shadow contract's failing game, or any other, step by step."""

from __future__ import annotations

import argparse

from pytest_failuremap._contracts.workspace import Workspace, add_cases_option
from pytest_failuremap._kinds.shadow.contract import ShadowContract


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no choice, this shows the first scenario or game that fails, shrunk."
    parser.add_argument("id", metavar="ID", help="the contract's id")
    add_cases_option(parser)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--scenario", metavar="NAME", help="one of the contract's scenarios")
    which.add_argument("--trace", metavar="NAME", help="one of the contract's traces")
    which.add_argument("--game", metavar="N", type=_parse_number, help="a seeded game, from 1")
    text = "each move's position among the legal ones, from 1, as a failure prints them"
    which.add_argument("--moves", metavar="N,N", type=_parse_choices, help=text)


def run(args: argparse.Namespace, workspace: Workspace) -> int:
    from pytest_failuremap._kinds.shadow.replay import Replay

    replay = Replay(workspace.find(args.id, ShadowContract).plays, print)
    if args.scenario is not None:
        held = replay.scenario(args.scenario)
    elif args.trace is not None:
        held = replay.trace(args.trace)
    elif args.game is not None:
        held = replay.game(args.game)
    elif args.moves is not None:
        held = replay.moves(args.moves)
    else:
        held = replay.first_failure()
    return 0 if held else 1


def _parse_number(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def _parse_choices(text: str) -> list[int]:
    """Read `3,1,12`, which counts from 1, as positions that count from 0."""
    return [_parse_number(word) - 1 for word in text.replace(",", " ").split()]
