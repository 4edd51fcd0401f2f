"""Takes blocks of moves in order, and keeps only their totals and first violations."""

import hashlib
import zlib
from array import array
from collections.abc import Callable, Sequence
from typing import BinaryIO

from . import lcg
from .blocks.moves import CSV_HEADER, Moves, Row
from .observation import Measurement, RuleTally, Violation, blank_observation
from .rules.limits import Rule

OPENING = 1000
MOST_DRAWS_SHOWN = 8
_ROWS_BEFORE = 3
_WINDOW = 160


class Audit:
    def __init__(self, rules: Sequence[Rule], seed: int = 0, csv: BinaryIO | None = None) -> None:
        self.seen: Measurement = blank_observation()
        self.seen["rules"] = {r.name: RuleTally(applied=0, violations=0, first=None) for r in rules}
        self._rules = rules
        self._seed = seed
        self._csv = csv
        self._digest = hashlib.sha256()
        self._tail: list[Row] = []
        self._write(lambda: CSV_HEADER)

    def take(self, moves: Moves) -> None:
        """Take the next block of one unbroken run."""
        if not len(moves):
            return
        seen = self.seen
        broken = self.judge(moves, lambda index: self._lead_up(moves, index))
        if not seen["window"] or (broken and not seen["marked"]):
            first = max(0, min(broken, default=0) - _WINDOW // 2)
            window = range(len(moves))[first : first + _WINDOW]
            seen["window"] = [moves.row(index) for index in window]
            seen["marked"] = [moves.numbers[index] for index in window if index in broken]
        seen["opening"] += moves.following[: OPENING - len(seen["opening"])]
        seen["checksums"].append(zlib.crc32(array("d", moves.following)))
        self._tail = [moves.row(index) for index in range(len(moves))[-_ROWS_BEFORE:]]
        self._write(moves.as_csv)

    def judge(
        self, moves: Moves, lead_up: Callable[[int], tuple[list[Row], list[list[float]]]]
    ) -> set[int]:
        """Count and measure moves that need not follow one another. Returns the bad ones."""
        broken: set[int] = set()
        for rule in self._rules:
            applied, indexes = rule.check(moves)
            finding = self.seen["rules"][rule.name]
            finding["applied"] += applied
            finding["violations"] += len(indexes)
            broken.update(indexes)
            if indexes and finding["first"] is None:
                breach = rule.explain(moves, indexes[0])
                rows, draws = lead_up(indexes[0])
                finding["first"] = Violation(
                    place=moves.place(indexes[0]),
                    message=breach.message,
                    limit=breach.limit,
                    margin=breach.margin,
                    is_undefined=breach.is_undefined,
                    rows=rows,
                    draws=draws,
                )
        self._measure(moves)
        return broken

    def _lead_up(self, moves: Moves, index: int) -> tuple[list[Row], list[list[float]]]:
        indexes = range(max(0, index - _ROWS_BEFORE), index + 1)
        rows = [*self._tail, *map(moves.row, indexes)][-_ROWS_BEFORE - 1 :]
        if not moves.draws:
            return rows, []
        earlier = self.seen["counts"].get("draws", 0)
        return rows, [
            lcg.draws(
                self._seed, min(moves.draws[i], MOST_DRAWS_SHOWN), earlier + sum(moves.draws[:i])
            )
            for i in indexes
        ]

    def _measure(self, moves: Moves) -> None:
        counts, measurements = self.seen["counts"], self.seen["measurements"]
        for name, count in (
            ("transitions", len(moves)),
            ("draws", sum(moves.draws)),
            ("large_moves", len(moves.large)),
            ("severe_moves", len(moves.severe)),
            ("continuation_limit_applies", len(moves.protected)),
            ("forbidden_continuations", len(moves.forbidden)),
        ):
            counts[name] = counts.get(name, 0) + count
        for name, pick, values in (
            ("lowest_y", min, moves.span),
            ("highest_y", max, moves.span),
            ("largest_step", max, [moves.largest]),
            ("largest_continuation", max, [moves.sizes[index] for index in moves.protected]),
        ):
            if values:
                extreme = pick(values)
                measurements[name] = pick(extreme, measurements.get(name, extreme))

    def _write(self, text: Callable[[], str]) -> None:
        if self._csv is not None:
            content = text().encode()
            self._csv.write(content)
            self._digest.update(content)
            self.seen["csv_sha256"] = self._digest.hexdigest()
