"""Takes a run's blocks in order, and keeps only their totals and first violations."""

import hashlib
import json
import zlib
from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

from . import charts, lcg
from .blocks.block import Block
from .blocks.moves import CSV_HEADER, Moves
from .blocks.records import Records, RecordTable
from .js_numbers import brief
from .lead_up import MOST_DRAWS_SHOWN, MOST_ROWS, ROWS_BEFORE, LeadUpRow, table_of
from .observation import Measurement, RuleTally, Violation, blank_observation
from .rules.ambiguous_names import find_ambiguity
from .rules.rule import Breach, Rule
from .rules.uniform import UniformRule

OPENING = 1000

LeadUp = Callable[[int, int], list[LeadUpRow]]
"""Given an index in a block and a count, gives about so many steps that end there."""


class Keep(NamedTuple):
    """What to keep of a run's start. Most of a sweep's runs need none of it."""

    opening: int = 0
    course: int | None = 0
    """None for all of it."""
    charts: bool = False


class Audit:
    def __init__(
        self,
        rules: Sequence[Rule[Any]],
        keep: Keep,
        *,
        seed: int = 0,
        chosen: Mapping[int, Sequence[float]] | None = None,
        csv: BinaryIO | None = None,
    ) -> None:
        """`seed` and the draws that were `chosen` by index tell which draws a transition took."""
        self.seen: Measurement = blank_observation()
        for rule in rules:
            self.seen["rules"][rule.name] = RuleTally(
                applied=0, violations=0, first=None, chart=None
            )
        self._rules = rules
        self._keep = keep
        self._seed = seed
        self._chosen = chosen or {}
        self._csv = csv
        self._digest = hashlib.sha256()
        self._table: RecordTable | None = None
        # The latest two blocks, each with the number of draws that came before it.
        self._recent: list[tuple[Block, int]] = []

    def take(self, block: Block) -> None:
        """Take the next block of one unbroken run."""
        if not len(block):
            return
        is_first = not self._recent
        self._recent = [*self._recent[-1:], (block, self.seen["counts"].get("draws", 0))]
        for rule in self._rules:
            tally = self.seen["rules"][rule.name]
            was_broken = tally["first"] is not None
            broken = self._apply(rule, block, self._lead_up)
            if (broken and not was_broken) or (is_first and self._keep.charts):
                tally["chart"] = charts.chart_of(rule, block, broken)
        self._measure(block)
        course = self.seen["course"]
        room = None if self._keep.course is None else self._keep.course - len(course)
        course += map(block.record, range(len(block))[:room])
        if isinstance(block, Moves):
            self._keep_moves(block, is_first)
        elif isinstance(block, Records):
            self._keep_records(block)

    def take_probes(self, moves: Moves, lead_up: LeadUp) -> bool:
        """Take moves that need not follow one another. Returns whether any broke a rule."""
        is_any_broken = False
        for rule in self._rules:
            if broken := self._apply(rule, moves, lead_up):
                self.seen["rules"][rule.name]["chart"] = charts.chart_of_probes(rule, moves, broken)
                is_any_broken = True
        self._measure(moves)
        return is_any_broken

    def finish(self) -> None:
        """Give the verdicts that need the whole run, and write the rest of the CSV."""
        for rule in self._rules:
            tally = self.seen["rules"][rule.name]
            if isinstance(rule, UniformRule) and not tally["first"]:
                tally["violations"], tally["first"] = rule.conclude()
                if tally["first"] or self._keep.charts:
                    tally["chart"] = rule.chart()
        if self._table:
            for text in self._table.as_csv():
                self._write(text)

    def last_steps(self, count: int) -> list[LeadUpRow]:
        """The latest transitions that were taken."""
        return self._lead_up(len(self._recent[-1][0]) - 1, count) if self._recent else []

    def draws_at(self, number: int, count: int, skipped: int) -> list[float]:
        """The first draws of a transition, after so many were taken by those before it."""
        count = min(count, MOST_DRAWS_SHOWN)
        chosen = self._chosen.get(number - 1, ())[:count]
        return [*chosen, *lcg.draws(self._seed, count, skipped)[len(chosen) :]]

    def _apply(self, rule: Rule[Any], block: Block, lead_up: LeadUp) -> list[int]:
        applied, broken = rule.check(block)
        tally = self.seen["rules"][rule.name]
        tally["first"] = tally["first"] or find_ambiguity(block, rule.names, rule.params)
        tally["applied"] += applied
        tally["violations"] += len(broken)
        if broken and tally["first"] is None:
            index = broken[0]
            rows = min(max(rule.span, ROWS_BEFORE + 1), MOST_ROWS)
            breach = rule.explain(block, index)
            tally["first"] = _violation(block.place(index), breach, lead_up(index, rows))
        return broken

    def _lead_up(self, index: int, count: int) -> list[LeadUpRow]:
        *earlier, (latest, drawn_before_latest) = self._recent
        steps = []
        for block, drawn in earlier:
            steps += self._steps(block, range(len(block))[-count:], drawn)
        steps += self._steps(latest, range(index + 1)[-count:], drawn_before_latest)
        return steps[-count:]

    def _steps(self, block: Block, indexes: range, drawn_before: int) -> list[LeadUpRow]:
        steps = []
        for index in indexes:
            number, draws = block.numbers[index], []
            if block.draws:
                skipped = drawn_before + sum(block.draws[:index])
                draws = self.draws_at(number, block.draws[index], skipped)
            steps.append(LeadUpRow(number, block.shown(index), draws))
        return steps

    def _measure(self, block: Block) -> None:
        self._count(transitions=len(block), draws=sum(block.draws))
        self.seen["most_draws"] = max(self.seen["most_draws"], max(block.draws, default=0))
        if not isinstance(block, Moves):
            return
        self._count(
            large_moves=len(block.large),
            severe_moves=len(block.severe),
            continuation_limit_applies=len(block.protected),
            forbidden_continuations=len(block.forbidden),
        )
        measurements = self.seen["measurements"]
        for name, pick, values in (
            ("lowest_y", min, block.span),
            ("highest_y", max, block.span),
            ("largest_step", max, [block.largest]),
            ("largest_continuation", max, [block.sizes[index] for index in block.protected]),
        ):
            if values:
                extreme = pick(values)
                measurements[name] = pick(extreme, measurements.get(name, extreme))

    def _count(self, **more: int) -> None:
        counts = self.seen["counts"]
        for name, count in more.items():
            counts[name] = counts.get(name, 0) + count

    def _keep_moves(self, moves: Moves, is_first: bool) -> None:
        if is_first and self._keep.charts:
            self.seen["first_moves"] = list(map(moves.row, range(len(moves))[: charts.POINTS]))
        self._keep_for_comparing(moves.following, array("d", moves.following).tobytes())
        if self._csv:
            self._write((CSV_HEADER if is_first else "") + moves.as_csv())

    def _keep_records(self, block: Records) -> None:
        self._keep_for_comparing(block.records, json.dumps(block.records, sort_keys=True).encode())
        if self._csv:
            self._table = self._table or RecordTable()
            self._table.add(block)

    def _keep_for_comparing(self, values: Sequence[Any], content: bytes) -> None:
        opening = self.seen["opening"]
        opening += values[: self._keep.opening - len(opening)]
        self.seen["checksums"].append(zlib.crc32(content))

    def _write(self, text: str) -> None:
        assert self._csv is not None
        content = text.encode(errors="backslashreplace")
        self._csv.write(content)
        self._digest.update(content)
        self.seen["csv_sha256"] = self._digest.hexdigest()


def _violation(place: str, breach: Breach, steps: list[LeadUpRow]) -> Violation:
    details = [("limit", breach.limit)] if breach.limit else []
    if breach.margin is not None:
        details.append(("margin", f"{brief(breach.margin)} past the limit"))
    return Violation(
        place=place,
        message=breach.message,
        is_undefined=breach.is_undefined,
        details=details,
        table=table_of(steps),
    )
