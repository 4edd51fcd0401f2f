"""Holds a run to its rules a block at a time, and keeps only totals and first violations."""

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
from .observation import Measurement, RuleTally, Violation, blank_measurement
from .rules.ambiguous_names import find_ambiguity
from .rules.rule import Breach, Rule
from .rules.uniform import UniformRule

OPENING = 1000
"""How many of a run's first values are kept, to compare them with those of a repeat."""

LeadUp = Callable[[int, int], list[LeadUpRow]]
"""Given an index in a block and a count, returns about that many transitions that end there."""


class Keep(NamedTuple):
    """What to keep of a run's start. Most of a sweep's runs need none of it."""

    opening: int = 0
    """How many positions or records to keep for the check `determinism`."""
    course: int | None = 0
    """How many records to keep for a player. None for all of them."""
    charts: bool = False
    """Whether to keep data for plots even if no rule breaks."""


class _TakenBlock(NamedTuple):
    """A block, and how many draws the run had taken before it."""

    block: Block
    drawn_before: int


class Audit:
    """Checks the blocks of one run against the rules, and adds them up in a `Measurement`.

    Call `take` for each block and then `finish`, and read `measured`. This has nothing to do with
    the command `failuremap audit`.
    """

    def __init__(
        self,
        rules: Sequence[Rule[Any]],
        keep: Keep,
        *,
        seed: int = 0,
        chosen: Mapping[int, Sequence[float]] | None = None,
        csv: BinaryIO | None = None,
    ) -> None:
        """Start an audit, which also writes the run to `csv` if that is given.

        `seed` and `chosen` serve only to show the draws that led to a violation. `chosen` has the
        draws that a search chose, by the index of their transition.
        """
        self.measured: Measurement = blank_measurement()
        for rule in rules:
            self.measured["rules"][rule.name] = RuleTally(
                applied=0, violations=0, first=None, chart=None
            )
        self._rules = rules
        self._keep = keep
        self._seed = seed
        self._chosen = chosen or {}
        self._csv = csv
        self._digest = hashlib.sha256()
        self._table: RecordTable | None = None
        # The latest two blocks, as the lead-up to a violation may start in the earlier one.
        self._recent: list[_TakenBlock] = []

    def take(self, block: Block) -> None:
        """Check and measure the next block of one unbroken run."""
        if not len(block):
            return
        is_first = not self._recent
        drawn_before = self.measured["counts"].get("draws", 0)
        self._recent = [*self._recent[-1:], _TakenBlock(block, drawn_before)]
        for rule in self._rules:
            tally = self.measured["rules"][rule.name]
            was_broken = tally["first"] is not None
            broken = self._apply(rule, block, self._lead_up)
            # A chart of the first violation replaces that of the run's start.
            if (broken and not was_broken) or (is_first and self._keep.charts):
                tally["chart"] = charts.chart_of(rule, block, broken)
        self._measure(block)
        self._keep_course(block)
        if isinstance(block, Moves):
            self._keep_moves(block, is_first=is_first)
        elif isinstance(block, Records):
            self._keep_records(block)

    def take_probes(self, moves: Moves, lead_up: LeadUp) -> bool:
        """Check moves that need not follow one another. Return whether any broke a rule."""
        is_any_broken = False
        for rule in self._rules:
            broken = self._apply(rule, moves, lead_up)
            if broken:
                self.measured["rules"][rule.name]["chart"] = charts.chart_of_probes(
                    rule, moves, broken
                )
                is_any_broken = True
        self._measure(moves)
        return is_any_broken

    def finish(self) -> None:
        """Test the `uniform` rules, which need the whole run, and write a sequence's CSV file."""
        for rule in self._rules:
            tally = self.measured["rules"][rule.name]
            if isinstance(rule, UniformRule) and not tally["first"]:
                tally["violations"], tally["first"] = rule.conclude()
                if tally["first"] or self._keep.charts:
                    tally["chart"] = rule.chart()
        if self._table:
            for text in self._table.as_csv():
                self._write_csv(text)

    def last_rows(self, count: int) -> list[LeadUpRow]:
        """Return the latest `count` transitions, or fewer if the run has not made so many."""
        if not self._recent:
            return []
        last_index = len(self._recent[-1].block) - 1
        return self._lead_up(last_index, count)

    def draws_at(self, number: int, count: int, drawn_before: int) -> list[float]:
        """Work out again the first `count` draws of transition `number`, up to `MOST_DRAWS_SHOWN`.

        Draws are not stored. They follow from the seed and `drawn_before`, the number that the run
        had taken by then, unless a search chose them.
        """
        count = min(count, MOST_DRAWS_SHOWN)
        chosen = self._chosen.get(number - 1, ())[:count]
        seeded = lcg.draws(self._seed, count, drawn_before)
        return [*chosen, *seeded[len(chosen) :]]

    def _apply(self, rule: Rule[Any], block: Block, lead_up: LeadUp) -> list[int]:
        """Check a block against one rule and update its tally. Return the indexes that broke it.

        An ambiguous name in the rule becomes the tally's first violation, though it adds no index.
        """
        applied, broken = rule.check(block)
        tally = self.measured["rules"][rule.name]
        if tally["first"] is None:
            tally["first"] = find_ambiguity(block, rule.names, rule.params)
        tally["applied"] += applied
        tally["violations"] += len(broken)
        if broken and tally["first"] is None:
            index = broken[0]
            row_count = min(max(rule.span, ROWS_BEFORE + 1), MOST_ROWS)
            breach = rule.explain(block, index)
            tally["first"] = _violation(block.place(index), breach, lead_up(index, row_count))
        return broken

    def _lead_up(self, index: int, count: int) -> list[LeadUpRow]:
        """Return up to `count` transitions that end at this index of the latest block."""
        *earlier, latest = self._recent
        rows = []
        for taken in earlier:
            rows += self._rows(taken, range(len(taken.block))[-count:])
        rows += self._rows(latest, range(index + 1)[-count:])
        return rows[-count:]

    def _rows(self, taken: _TakenBlock, indexes: range) -> list[LeadUpRow]:
        """Return some transitions of a block, each with the draws that it took."""
        block = taken.block
        rows = []
        for index in indexes:
            number = block.numbers[index]
            draws = []
            if block.draws:
                drawn_before = taken.drawn_before + sum(block.draws[:index])
                draws = self.draws_at(number, block.draws[index], drawn_before)
            rows.append(LeadUpRow(number, block.shown(index), draws))
        return rows

    def _measure(self, block: Block) -> None:
        """Add a block to the run's counts, and to its lowest and highest values."""
        self._add_counts(transitions=len(block), draws=sum(block.draws))
        self.measured["most_draws"] = max(self.measured["most_draws"], max(block.draws, default=0))
        if not isinstance(block, Moves):
            return
        self._add_counts(
            large_moves=len(block.large),
            severe_moves=len(block.severe),
            continuation_limit_applies=len(block.continuations),
            forbidden_continuations=len(block.forbidden),
        )
        lowest_y, highest_y = block.y_range
        self._note_extreme("lowest_y", min, lowest_y)
        self._note_extreme("highest_y", max, highest_y)
        self._note_extreme("largest_step", max, block.largest)
        if block.continuations:
            largest = max(block.sizes[index] for index in block.continuations)
            self._note_extreme("largest_continuation", max, largest)

    def _note_extreme(self, name: str, pick: Callable[[float, float], float], value: float) -> None:
        """Update a measurement that is the `min` or the `max` over the whole run."""
        measurements = self.measured["measurements"]
        measurements[name] = pick(value, measurements.get(name, value))

    def _add_counts(self, **more: int) -> None:
        counts = self.measured["counts"]
        for name, count in more.items():
            counts[name] = counts.get(name, 0) + count

    def _keep_course(self, block: Block) -> None:
        """Add a block's records to the player's course, until that is long enough."""
        course = self.measured["course"]
        indexes = range(len(block))
        if self._keep.course is not None:
            indexes = indexes[: self._keep.course - len(course)]
        course += [block.record(index) for index in indexes]

    def _keep_moves(self, moves: Moves, *, is_first: bool) -> None:
        """Keep what plots and the check `determinism` need of some moves, and write their CSV."""
        if is_first and self._keep.charts:
            count = min(len(moves), charts.POINTS)
            self.measured["first_moves"] = [moves.row(index) for index in range(count)]
        self._keep_for_comparing(moves.following, array("d", moves.following).tobytes())
        if self._csv:
            if is_first:
                self._write_csv(CSV_HEADER)
            self._write_csv(moves.as_csv())

    def _keep_records(self, block: Records) -> None:
        """Keep what the check `determinism` needs of some records, and save them for the CSV."""
        self._keep_for_comparing(block.records, json.dumps(block.records, sort_keys=True).encode())
        if self._csv:
            self._table = self._table or RecordTable()
            self._table.add(block)

    def _keep_for_comparing(self, values: Sequence[Any], content: bytes) -> None:
        """Keep what `determinism` compares: the run's first values, and each block's checksum."""
        opening = self.measured["opening"]
        opening += values[: self._keep.opening - len(opening)]
        self.measured["checksums"].append(zlib.crc32(content))

    def _write_csv(self, text: str) -> None:
        """Write to the CSV file, and bring its digest up to date."""
        assert self._csv is not None
        content = text.encode(errors="backslashreplace")
        self._csv.write(content)
        self._digest.update(content)
        self.measured["csv_sha256"] = self._digest.hexdigest()


def _violation(place: str, breach: Breach, steps: list[LeadUpRow]) -> Violation:
    """Put a breach together with its place and the transitions that led to it."""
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
