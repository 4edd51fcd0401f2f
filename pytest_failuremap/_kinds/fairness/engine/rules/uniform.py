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
"""Shares are tested only if each value is expected this many times in each group."""
MOST_CELLS = 100_000
"""The most counts that are kept. A cell is the count of one value in one group."""
_CELLS_LISTED = 12
_CELLS_CHARTED = 400


class UniformRule(Rule[Block]):
    """Counts an expression's values as the run goes on, and tests their shares at the end.

    With `by`, the records are sorted into groups by that expression's value, and each group must
    have the shares. Without it, all are in one group.

    `false_alarms` is the chance of failing a fair generator that this rule may take in this run.
    """

    def __init__(
        self, name: str, texts: Mapping[str, str], params: Values, false_alarms: float
    ) -> None:
        known = {**TRUTHS, **params}
        self.name = name
        self._false_alarms = false_alarms
        self._value = Expression(texts["uniform"], known, "value")
        self._expressions = [self._value]
        self._by = None
        if "by" in texts:
            self._by = Expression(texts["by"], known, "value")
            self._expressions.append(self._by)
        self._when = None
        if "when" in texts:
            self._when = Expression(texts["when"], known, "condition")
            self._expressions.insert(0, self._when)
        self._scope = RuleScope(self._expressions, known)
        self.names = self._scope.names
        self.params = params
        self._listed = ListedShares(json.loads(texts["shares"])) if "shares" in texts else None
        # For each group, how often each value came.
        self._groups: defaultdict[Value, Counter[Value]] = defaultdict(Counter)
        self._values: set[Value] = set()

    def check(self, block: Block) -> tuple[int, list[int]]:
        """Count a block's values. Only a record at which the rule is undefined breaks it here."""
        self._scope.advance(block)
        applied = 0
        undefined = []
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
                # Past the limit nothing more is counted, and `conclude` says it could not tell.
                if self._cell_count <= MOST_CELLS:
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
        """Test the whole run's counts. Return how many violations there are, and the worst.

        Each group with other shares is a violation. Any other problem counts as one.
        """
        if not self._groups:
            return 0, None
        problem = self._unlisted_value() or self._why_untestable() or self._absent_value()
        if problem:
            return 1, problem
        chances = {group: self._log_chance(group) for group in self._groups}
        uneven = [group for group in chances if chances[group] < self._log_threshold]
        if not uneven:
            return 0, None
        worst = min(uneven, key=lambda group: chances[group])
        return len(uneven), self._uneven_shares(worst, len(uneven))

    def chart(self) -> Chart | None:
        """Chart each value's share in each group. Return None if the shares cannot be shown."""
        if len(self._values) < 2 or self._cell_count > MOST_CELLS or self._unlisted_value():
            return None
        if self._by:
            x_label = self._by.text
            across = _in_order(set(self._groups))
        else:
            x_label = self._value.text
            across = _in_order(self._values)
        x_of: dict[Value, float]
        if any(isinstance(label, str) for label in across):
            x_label += ", in order"
            x_of = {label: number for number, label in enumerate(across, 1)}
        else:
            x_of = {label: float(label) for label in across}
        points = []
        for group in self._groups:
            points += self._points_of_group(group, x_of)
        points.sort(key=lambda point: not point["is_broken"])  # so that the broken ones are kept
        shown = sorted(points[:_CELLS_CHARTED], key=lambda point: point["x"])
        return Chart(x_label=x_label, y_label=f"share of each {self._value.text}", points=shown)

    def _points_of_group(self, group: Value, x_of: Mapping[Value, float]) -> list[ChartPoint]:
        """Return a chart's point for each value's share in a group.

        If the group fails, its least likely value is marked, with any other that chance cannot
        explain.
        """
        values = _in_order(self._values)
        counts = self._groups[group]
        total = counts.total()
        is_uneven = self._log_chance(group) < self._log_threshold
        furthest = self._furthest(group)
        share_label = "listed share" if self._listed else "equal share"
        believable = {}
        points = []
        for value in values:
            share = self._share(value)
            if share not in believable:
                believable[share] = believable_counts(
                    total, share, len(values), self._log_threshold
                )
            lowest, highest = believable[share]
            limits = {
                share_label: share,
                "least by chance": lowest / total,
                "most by chance": highest / total,
            }
            is_far_off = not lowest <= counts[value] <= highest
            point = ChartPoint(
                x=x_of[group] if self._by else x_of[value],
                value=counts[value] / total,
                limits=limits,
                is_broken=is_uneven and (is_far_off or value == furthest),
                note=f"{spell(value)}{self._where(group)}: {counts[value]:,} of {total:,}",
            )
            points.append(point)
        return points

    @property
    def _cell_count(self) -> int:
        return len(self._groups) * len(self._values)

    @property
    def _record_count(self) -> int:
        return sum(counts.total() for counts in self._groups.values())

    @property
    def _log_threshold(self) -> float:
        """The log of the chance below which a group's counts fail.

        Groups depend on one another, as the places in a bag of pieces do. So each is tested alone,
        with an equal part of the rule's `false_alarms`.
        """
        return math.log(self._false_alarms / len(self._groups))

    def _share(self, value: Value) -> float:
        """Return the share that a value is meant to have, in every group."""
        return self._listed.share_of(value) if self._listed else 1 / len(self._values)

    def _log_chance(self, group: Value) -> float:
        """Return the log of an upper bound on the chance that a fair group is this far off."""
        values = _in_order(self._values)
        counts = [self._groups[group][value] for value in values]
        return log_chance(counts, [self._share(value) for value in values])

    def _furthest(self, group: Value) -> Value:
        """Return the value whose count in a group is the hardest to put down to chance."""
        counts = self._groups[group]
        values = _in_order(self._values)
        total = counts.total()

        def log_chance_of(value: Value) -> float:
            return log_chance_of_count(counts[value], total, self._share(value), len(values))

        return min(values, key=log_chance_of)

    def _where(self, group: Value) -> str:
        """Name a group, in words that follow a phrase. They are empty for a rule without `by`."""
        return f" where `{self._by.text}` is {spell(group)}" if self._by else ""

    def _unlisted_value(self) -> Violation | None:
        """Report the first value that came though `shares` does not list it, if there is one."""
        if self._listed is None:
            return None
        for value in _in_order(self._values):
            if self._listed.key_of(value) is None:
                times = sum(counts[value] for counts in self._groups.values())
                message = f"`{self._value.text}` was {spell(value)} in {times:,} of "
                message += f"{self._record_count:,} records, and `shares` does not list that"
                return _violation(message, is_undefined=False)
        return None

    def _absent_value(self) -> Violation | None:
        """Report the first value that `shares` lists and that never came, if there is one."""
        if self._listed is None:
            return None
        keys_that_came = {self._listed.key_of(value) for value in self._values}
        for key in self._listed.keys:
            if key not in keys_that_came:
                message = f"`{self._value.text}` was never {spell(key)} in {self._record_count:,} "
                return _violation(f"{message}records, and `shares` lists it", is_undefined=False)
        return None

    def _why_untestable(self) -> Violation | None:
        """Report too many cells, a single value or too few records. None if a test can be made."""
        text = self._value.text
        if self._cell_count > MOST_CELLS:
            remedy = "Sort the values into fewer classes, as `floor(gap / 10)` does."
            return _violation(f"could not tell: `{text}` has over {MOST_CELLS:,} cells", remedy)
        if len(self._values) == 1 and self._listed is None:
            (only,) = self._values
            message = (
                f"`{text}` had only one value, {spell(only)}, in {self._record_count:,} records"
            )
            return _violation(message, is_undefined=False)
        return self._too_few_records()

    def _too_few_records(self) -> Violation | None:
        """Report how many records are needed if a group is too small to test, or else return None.

        A group must be large enough to expect its rarest value `LEAST_EXPECTED` times.
        """
        if self._listed:
            value_count = len(self._listed.keys)
            rarest = min(self._listed.share_of(key) for key in self._listed.keys)
            # Rounded first, so that a float's error cannot turn 60 into 61.
            least_total = math.ceil(round(LEAST_EXPECTED / rarest, 6))
        else:
            value_count = len(self._values)
            least_total = LEAST_EXPECTED * value_count
        totals = {group: counts.total() for group, counts in self._groups.items()}
        smallest = min(totals, key=lambda group: totals[group])
        if totals[smallest] >= least_total:
            return None
        if max(totals.values()) - totals[smallest] <= 1:  # the groups take turns
            needed = least_total * len(totals)
        else:
            needed = math.ceil(least_total * self._record_count / totals[smallest])
        message = (
            f"could not tell: it needs {needed:,} records and has {self._record_count:,}, "
            f"to expect each of the {value_count:,} values of `{self._value.text}` "
            f"{LEAST_EXPECTED} times{self._where(smallest)}"
        )
        return _violation(message, "Raise `transitions`, or sort the values into fewer classes.")

    def _uneven_shares(self, group: Value, uneven_count: int) -> Violation:
        """Report the worst of the uneven groups, with a table of its counts that are most off."""
        counts = self._groups[group]
        total = counts.total()
        furthest = self._furthest(group)
        expected = {value: total * self._share(value) for value in self._values}
        flaw = "other shares than those listed" if self._listed else "unequal shares"
        message = (
            f"`{self._value.text}` has {flaw}{self._where(group)}: {spell(furthest)} came "
            f"{counts[furthest]:,} times in {total:,}, where about "
            f"{brief(round(expected[furthest], 1))} are expected"
        )
        violation = _violation(message, is_undefined=False)
        values = _in_order(self._values)
        values.sort(key=lambda value: abs(counts[value] - expected[value]), reverse=True)
        violation["table"] = [[self._value.text, "times", "share"]]
        for value in values[:_CELLS_LISTED]:
            row = [spell(value), f"{counts[value]:,}", f"{counts[value] / total:.1%}"]
            violation["table"].append(row)
        if self._by:
            groups = f"{uneven_count:,} of the {len(self._groups):,} values of `{self._by.text}`"
            violation["details"].append(("broken in", groups))
        return violation


def _violation(message: str, remedy: str = "", *, is_undefined: bool = True) -> Violation:
    """Make a violation that is about the whole run, and so has no place in it."""
    details = [("remedy", remedy)] if remedy else []
    return Violation(
        place="", message=message, is_undefined=is_undefined, details=details, table=[]
    )


def _in_order(values: set[Value]) -> list[Value]:
    """Sort values, with the numbers before the text."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))
