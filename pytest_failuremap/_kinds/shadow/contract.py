"""The `shadow` kind. The modules that load and play are imported on first use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ..._contracts.contract import Change, Check, Contract
from ..._documents.validation import load_schema
from ..._model.document import Document
from ..._model.exhibits import Exhibit, Table, Text
from ..._model.text import plural
from ..._project.context import Context
from .spec import NO_OP, ShadowSpec

if TYPE_CHECKING:
    from .play.runs import ShadowRuns


class ShadowContract(Contract):
    kind = "shadow"
    schema = load_schema(Path(__file__).with_name("schema.json"))
    commands: ClassVar[Mapping[str, Any]] = {"replay": f"{__package__}.commands.replay"}

    def __init__(self, document: Document, context: Context) -> None:
        super().__init__(document, context)
        self.spec = ShadowSpec(document, self.schema)

    @cached_property
    def runs(self) -> ShadowRuns:
        from .play.runs import ShadowRuns

        return ShadowRuns(self.spec, self.context)

    def checks(self) -> Iterator[Check]:
        from .checks import ShadowChecks

        judge = ShadowChecks(self.runs)
        for source in self.runs.sources:
            if isinstance(source, str):
                yield Check("scenario", source, partial(judge.run, source))
            else:
                yield Check("playout", f"game-{source}", partial(judge.run, source))
        for label in self.spec.invariants:
            yield Check("invariant", label, partial(judge.invariant, label))
        for name in self.spec.hatches:
            yield Check("hatch", name, partial(judge.hatch, name))
        yield Check("must-catch", NO_OP, judge.no_op)
        for label in self.spec.must_catch:
            yield Check("must-catch", label, partial(judge.must_catch, label))

    def describe(self) -> Iterator[Exhibit]:
        spec = self.spec
        if description := self.data.get("description", "").strip():
            yield Text("Description", description)
        rows = [
            ("Canonical", spec.canonical.text),
            ("Shadow", spec.shadow.text),
            ("Applies to", spec.applies.text if spec.applies else "every move"),
            ("Fields", ", ".join(field.text for field in spec.fields) or "the whole state"),
        ]
        if playouts := spec.playouts:
            length = f"up to {plural(playouts.max_moves, 'move')}, seed {playouts.seed}"
            rows.append(("Playouts", f"{plural(playouts.games, 'game')} of {length}"))
        yield Table("Comparison", ("Setting", "Value"), rows)
        hatches = [
            (
                name,
                hatch.reason,
                hatch.when.text,
                hatch.reconcile.text if hatch.reconcile else "",
                ", ".join(field.text for field in hatch.excuses),
            )
            for name, hatch in spec.hatches.items()
        ]
        if hatches:
            yield Table("Hatches", ("Hatch", "Reason", "When", "Reconcile", "Excuses"), hatches)

    def terms(self) -> Mapping[str, Any]:
        from .terms import terms_of

        return terms_of(self.spec, self.context)

    @classmethod
    def compare(cls, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterable[Change]:
        from .gate import changes

        return changes(before, after)
