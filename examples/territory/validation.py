"""Finds dataset rows that no game could have produced."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

Row = dict[str, Any]

_SHARED = ("game_length", "total_collapsed", "total_eliminated", "board_size", "rings")
_NUMBERS = ("game", "move_number", "player", "territory_margin", "elim_margin", "target", *_SHARED)
_OUTCOME = ("winner", "victory")


def problems(lines: Iterable[str | bytes]) -> Iterator[str]:
    first_rows: dict[int, Row] = {}
    seen: dict[int, Counter[tuple[int, int]]] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = _parse(line)
        except ValueError as error:
            yield f"line {number}: {error}"
            continue
        first = first_rows.setdefault(row["game"], row)
        seen.setdefault(row["game"], Counter())[row["move_number"], row["player"]] += 1
        for problem in (*_impossible(row), *_inconsistent(row, first)):
            yield f"line {number}: {problem}"
    for game, counts in seen.items():
        length = first_rows[game]["game_length"]
        is_once_each = all(n == 1 and 0 <= move <= length for (move, _), n in counts.items())
        if not is_once_each or len(counts) != 2 * (length + 1):
            yield f"game {game}: there is not exactly one row for each state and player"
    if not seen:
        yield "there are no rows"


def _parse(line: str | bytes) -> Row:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        row = None
    if not isinstance(row, dict):
        raise ValueError("this is not a JSON object")
    for name in _NUMBERS:
        if type(row.get(name)) is not int:
            raise ValueError(f"{name} must be a whole number")
    if row["player"] not in (1, 2):
        raise ValueError("player must be 1 or 2")
    return row


def _impossible(row: Row) -> Iterator[str]:
    for margin, total, most in (
        ("territory_margin", "total_collapsed", row["board_size"] ** 2),
        ("elim_margin", "total_eliminated", 2 * row["rings"]),
    ):
        if abs(row[margin]) > row[total]:
            yield f"{margin} {row[margin]} is beyond {total} {row[total]}"
        if (row[margin] - row[total]) % 2:
            yield f"{margin} {row[margin]} and {total} {row[total]} differ in parity"
        if row[total] > most:
            yield f"{total} {row[total]} is more than the {most} that exist"
    if row["target"] != row["territory_margin"] + row["elim_margin"]:
        yield f"target {row['target']} is not the sum of the margins"
    is_winner = row.get("winner") == row["player"]
    if is_winner and row.get("victory") == "territory" and row["territory_margin"] < 1:
        yield f"the winner by territory has territory_margin {row['territory_margin']}"


def _inconsistent(row: Row, first: Row) -> Iterator[str]:
    for name in (*_SHARED, *_OUTCOME):
        if row.get(name) != first.get(name):
            yield f"{name} varies within the game"
    for name in ("territory_margin", "elim_margin"):
        if row["player"] == first["player"] and row[name] != first[name]:
            yield f"{name} varies within the game"
        if row["player"] != first["player"] and row[name] != -first[name]:
            yield f"{name} is not the negative of the opponent's"
