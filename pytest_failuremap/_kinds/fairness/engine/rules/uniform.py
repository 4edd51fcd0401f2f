"""A contract's own rule that asks for equal or listed shares of an expression's values."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Mapping

from pytest_failuremap._kinds.fairness.engine.blocks.block import Block
from pytest_failuremap._kinds.fairness.engine.js_numbers import brief, spell
from pytest_failuremap._kinds.fairness.engine.observation import Chart, ChartPoint, Violation

from .expressions import Expression
from .listed_shares import ListedShares, Value
from .operations import Blank, Undefined, Values
from .rule import Breach, Rule
from .scope import TRUTHS, RuleScope
from .share_statistics import believable_counts, log_chance, log_chance_of_count

LEAST_EXPECTED = 5
MOST_CELLS = 100_000
_CELLS_LISTED = 12
_CELLS_CHARTED = 400


class UniformRule(Rule[Block]):
    """Counts as the run goes on, and gives its verdict at the end.

    `false_alarms` is the chance of failing a fair generator that this rule may take in this run.
    """

    def __init__(
        self, name: str, texts: Mapping[str, str], params: Values, false_alarms: float
    ) -> None:
        known = {**TRUTHS, **params}
        self.name = name
        self._false_alarms = false_alarms
        self._value = Expression(texts["uniform"], known, "value")
        self._by = Expression(texts["by"], known, "value") if "by" in texts else None
        self._when = Expression(texts["when"], known, "condition") if "when" in texts else None
        self._expressions = [e for e in (self._when, self._value, self._by) if e]
        self._scope = RuleScope(self._expressions, known)
        self.names = self._scope.names
        self.params = params
        self._listed = ListedShares(json.loads(texts["shares"])) if "shares" in texts else None
        self._groups: defaultdict[Value, Counter[Value]] = defaultdict(Counter)
        self._values: set[Value] = set()

    def check(self, block: Block) -> tuple[int, list[int]]:
        """Only a record at which the rule is undefined breaks it here."""
        self._scope.advance(block)
        applied, undefined = 0, []
        for index, values in self._scope.rows(range(len(block))):
            try:
                if self._when and not self._when.evaluate(values):
                    continue
                value = self._value.evaluate(values)
                group = self._by.evaluate(values) if self._by else ""
            except Blank:
                continue
            except Undefined:
                undefined.append(index)
            else:
                if self._cells <= MOST_CELLS:
                    self._values.add(value)
                    self._groups[group][value] += 1
            applied += 1
        return applied, undefined

    def explain(self, block: Block, index: int) -> Breach:
        for expression in self._expressions:
            try:
                expression.evaluate(self._scope.row(index))
            except Undefined as error:
                return Breach(f"left `{expression.text}` undefined: {error}", is_undefined=True)
        raise AssertionError("only what is undefined breaks this rule at one record")

    def conclude(self) -> tuple[int, Violation | None]:
        """How many groups have other shares, and the worst of them or what else is wrong."""
        if not self._groups:
            return 0, None
        if problem := self._unlisted_value() or self._why_untestable() or self._absent_value():
            return 1, problem
        chances = {group: self._log_chance(group) for group in self._groups}
        uneven = [group for group in chances if chances[group] < self._log_threshold]
        if not uneven:
            return 0, None
        return len(uneven), self._unequal(min(uneven, key=chances.__getitem__), len(uneven))

    def chart(self) -> Chart | None:
        """Each value's share in each group. Those that are surely off are marked."""
        if len(self._values) < 2 or self._cells > MOST_CELLS or self._unlisted_value():
            return None
        values = _in_order(self._values)
        across = _in_order(set(self._groups)) if self._by else values
        is_numbered = not any(isinstance(each, str) for each in across)
        places = {each: float(each) if is_numbered else n for n, each in enumerate(across, 1)}
        points = []
        for group, counts in self._groups.items():
            total = counts.total()
            is_uneven = self._log_chance(group) < self._log_threshold
            furthest = self._furthest(group)
            believable = {
                share: believable_counts(total, share, len(values), self._log_threshold)
                for share in set(map(self._share, values))
            }
            for value in values:
                lowest, highest = believable[self._share(value)]
                limits = {
                    "listed share" if self._listed else "equal share": self._share(value),
                    "least by chance": lowest / total,
                    "most by chance": highest / total,
                }
                is_far_off = not lowest <= counts[value] <= highest
                points.append(
                    ChartPoint(
                        x=places[group if self._by else value],
                        value=counts[value] / total,
                        limits=limits,
                        is_broken=is_uneven and (is_far_off or value == furthest),
                        note=f"{spell(value)}{self._where(group)}: {counts[value]:,} of {total:,}",
                    )
                )
        points.sort(key=lambda point: not point["is_broken"])
        shown = sorted(points[:_CELLS_CHARTED], key=lambda point: point["x"])
        x_label = (self._by or self._value).text + ("" if is_numbered else ", in order")
        return Chart(x_label=x_label, y_label=f"share of each {self._value.text}", points=shown)

    @property
    def _cells(self) -> int:
        return len(self._groups) * len(self._values)

    @property
    def _records(self) -> int:
        return sum(counts.total() for counts in self._groups.values())

    @property
    def _log_threshold(self) -> float:
        """Groups depend on one another, as the places in a bag do, so each is tested alone."""
        return math.log(self._false_alarms / len(self._groups))

    def _share(self, value: Value) -> float:
        """The share that a value is meant to have, in every group."""
        return self._listed.share_of(value) if self._listed else 1 / len(self._values)

    def _log_chance(self, group: Value) -> float:
        values = _in_order(self._values)
        counts = [self._groups[group][value] for value in values]
        return log_chance(counts, [self._share(value) for value in values])

    def _furthest(self, group: Value) -> Value:
        """The value whose count is the hardest to put down to chance."""
        counts, values = self._groups[group], _in_order(self._values)
        total = counts.total()

        def log_chance_of(value: Value) -> float:
            return log_chance_of_count(counts[value], total, self._share(value), len(values))

        return min(values, key=log_chance_of)

    def _where(self, group: Value) -> str:
        return f" where `{self._by.text}` is {spell(group)}" if self._by else ""

    def _unlisted_value(self) -> Violation | None:
        if self._listed is None:
            return None
        for value in _in_order(self._values):
            if self._listed.key_of(value) is None:
                times = sum(counts[value] for counts in self._groups.values())
                message = f"`{self._value.text}` was {spell(value)} in {times:,} of "
                message += f"{self._records:,} records, and `shares` does not list that"
                return _violation(message, is_undefined=False)
        return None

    def _absent_value(self) -> Violation | None:
        if self._listed is None:
            return None
        seen = set(map(self._listed.key_of, self._values))
        for key in self._listed.keys:
            if key not in seen:
                message = f"`{self._value.text}` was never {spell(key)} in {self._records:,} "
                return _violation(f"{message}records, and `shares` lists it", is_undefined=False)
        return None

    def _why_untestable(self) -> Violation | None:
        text, values = self._value.text, len(self._values)
        if self._cells > MOST_CELLS:
            remedy = "Sort the values into fewer classes, as `floor(gap / 10)` does."
            return _violation(f"could not tell: `{text}` has over {MOST_CELLS:,} cells", remedy)
        totals = {group: counts.total() for group, counts in self._groups.items()}
        records = sum(totals.values())
        if values == 1 and self._listed is None:
            (only,) = self._values
            message = f"`{text}` had only one value, {spell(only)}, in {records:,} records"
            return _violation(message, is_undefined=False)
        smallest = min(totals, key=totals.__getitem__)
        due = LEAST_EXPECTED * values
        if self._listed:
            values = len(self._listed.keys)
            rarest = min(map(self._listed.share_of, self._listed.keys))
            due = math.ceil(round(LEAST_EXPECTED / rarest, 6))
        if totals[smallest] >= due:
            return None
        if max(totals.values()) - totals[smallest] <= 1:  # the groups take turns
            needed = due * len(totals)
        else:
            needed = math.ceil(due * records / totals[smallest])
        message = (
            f"could not tell: it needs {needed:,} records and has {records:,}, to expect each "
            f"of the {values:,} values of `{text}` {LEAST_EXPECTED} times{self._where(smallest)}"
        )
        return _violation(message, "Raise `transitions`, or sort the values into fewer classes.")

    def _unequal(self, group: Value, uneven: int) -> Violation:
        counts, furthest = self._groups[group], self._furthest(group)
        total = counts.total()
        expected = {value: total * self._share(value) for value in self._values}
        flaw = "other shares than those listed" if self._listed else "unequal shares"
        message = (
            f"`{self._value.text}` has {flaw}{self._where(group)}: {spell(furthest)} came "
            f"{counts[furthest]:,} times in {total:,}, where about "
            f"{brief(round(expected[furthest], 1))} are expected"
        )
        violation = _violation(message, is_undefined=False)
        by_distance = sorted(_in_order(self._values), key=lambda v: -abs(counts[v] - expected[v]))
        violation["table"] = [[self._value.text, "times", "share"]] + [
            [spell(value), f"{counts[value]:,}", f"{counts[value] / total:.1%}"]
            for value in by_distance[:_CELLS_LISTED]
        ]
        if self._by:
            groups = f"{uneven:,} of the {len(self._groups):,} values of `{self._by.text}`"
            violation["details"].append(("broken in", groups))
        return violation


def _violation(message: str, remedy: str = "", *, is_undefined: bool = True) -> Violation:
    """One that is about the whole run, and so has no place in it."""
    details = [("remedy", remedy)] if remedy else []
    return Violation(
        place="", message=message, is_undefined=is_undefined, details=details, table=[]
    )


def _in_order(values: set[Value]) -> list[Value]:
    return sorted(values, key=lambda value: (isinstance(value, str), value))
