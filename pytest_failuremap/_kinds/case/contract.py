"""The `case` kind."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

from ..._contracts.contract import Change, Check, Contract
from ..._contracts.marks import is_marked_by_settings, is_marked_in_ledger
from ..._documents.validation import Validator, load_schema
from ..._ledger.model import Ledger
from ..._model.check_id import Standing
from ..._model.document import Document
from ..._model.errors import InputError
from ..._model.exhibits import Exhibit
from ..._model.result import Result, invalid
from ..._project.context import Context
from ..._source.script import MOST_CHECKS
from . import checks
from .describe import describe_case
from .formats.humaneval import TaskBench, adopt_task, is_task
from .formats.saved_page import read_page
from .formats.stages import WRONG_STAGES, published_stages, short_stages
from .repairs import Repair, find_repair
from .run.stage_runner import Bench
from .variants import VariantBench, bench_at, other_values

PUBLISHED_SCHEMA = load_schema(Path(__file__).with_name("published.schema.json"))
_PUBLISHED = Validator(PUBLISHED_SCHEMA)


class Case(Contract):
    kind = "case"
    schema = load_schema(Path(__file__).with_name("short.schema.json"))
    runs_ahead = True
    commands: ClassVar[Mapping[str, Any]] = {
        name: f"{__package__}.commands.{name}"
        for name in ("mutate", "new", "record", "repair", "score", "split", "tasks")
    }

    def __init__(self, document: Document, context: Context) -> None:
        super().__init__(document, context)
        self.entry: str = self.data.get("entry_point", "solve")
        self.is_published = "implementations" in self.data
        self.stages = published_stages(document) if self.is_published else short_stages(document)
        self.is_task = not self.is_published and "task" in self.data
        bench = TaskBench if self.is_task else VariantBench
        self.bench: Bench = bench(self.stages, self.entry, context)
        self._benches: dict[int, Bench] = {}
        self.ledger: Ledger | None = None
        self.ledger_error: InputError | None = None
        try:
            self.ledger = context.ledger(self.path.parent)
        except InputError as error:  # reported once, for the ledger, and not for each of its cases
            self.ledger_error = error

    @classmethod
    def adopt(cls, document: Document) -> Document | None:
        if "implementations" in document.data:
            return _PUBLISHED.validate(document)
        return adopt_task(document) if is_task(document.data) else None

    @classmethod
    def parse_text(cls, text: str, place: str) -> Mapping[str, Any] | None:
        return read_page(text, place)

    @cached_property
    def repair(self) -> Repair | None:
        return None if self.ledger_error else find_repair(self, self.ledger)

    @property
    def is_marked(self) -> bool:
        """For good, by the ledger or by a `fixed` of its own, and not only for this run."""
        return "fixed" in self.stages or is_marked_in_ledger(self)

    @cached_property
    def standing(self) -> Standing:
        if self.is_marked or is_marked_by_settings(self, self.repair is not None):
            return "expected-pass"
        return "draft" if self.repair else "open"

    def checks(self) -> Iterator[Check]:
        has_checks = 0 < len(self.bench.labels) <= MOST_CHECKS
        # With no checks, this item alone can keep a marked case from passing.
        integrity = partial(checks.judge_integrity, self)
        yield Check("record", "integrity", integrity, of_repair=not has_checks)
        if not has_checks:
            return
        for name in WRONG_STAGES:
            for index, label in enumerate(
                self.bench.labels_of(name) if name in self.stages else ()
            ):
                yield Check(name, label, partial(checks.judge_wrong_stage, self, name, index))
        yield from self._repair_checks("fixed", self.bench)
        if self.context.settings.variants:
            yield from self._variant_checks()

    def prepare(self, checks: Sequence[Check]) -> None:
        groups = {check.group for check in checks}
        stages = [name for name in WRONG_STAGES if {name, "record"} & groups]
        self.bench.expect(stages, self.repair if "fixed" in groups else None)

    def variant_benches(self) -> Mapping[str, Bench]:
        """The case at each other `N`, by the name of its group: `fixed-n2`. Raises InputError if
        one of them could not fail a repair."""
        return {group: self._bench_at(n) for group, n in other_values(self).items()}

    def _bench_at(self, n: int) -> Bench:
        if n not in self._benches:
            self._benches[n] = bench_at(self, n)
        return self._benches[n]

    def _variant_checks(self) -> Iterator[Check]:
        for group, n in other_values(self).items():
            try:
                yield from self._repair_checks(group, self._bench_at(n))
            except InputError as error:
                yield Check(group, "variant", partial(invalid, error), of_repair=True)

    def _repair_checks(self, group: str, bench: Bench) -> Iterator[Check]:
        observe = cache(bench.observe_repair)

        def judge(index: int) -> Result:
            if self.repair is None:
                return checks.judge_missing_repair(self)
            return checks.judge_repair(self, bench, observe(self.repair)[index], index)

        for index, label in enumerate(bench.labels):
            yield Check(group, label, partial(judge, index), of_repair=True)

    def describe(self) -> Iterable[Exhibit]:
        return describe_case(self)

    def terms(self) -> Mapping[str, Any]:
        from .gate import case_terms

        return case_terms(self)

    @classmethod
    def compare(cls, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterable[Change]:
        from .gate import compare_cases

        return compare_cases(before, after)
