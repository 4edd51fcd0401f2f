"""The `shadow` kind. The modules that load and play are imported on first use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from pytest_failuremap._contracts.contract import Change, Check
from pytest_failuremap._documents.validation import load_schema
from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.exhibits import Exhibit
from pytest_failuremap._project.context import Context
from pytest_failuremap._usage.judges import NamesJudges

from .describe import exhibits_of
from .spec import NO_OP, ShadowSpec

if TYPE_CHECKING:
    from .play.plays import ShadowPlays


class ShadowContract(NamesJudges):
    """Holds a second implementation to a canonical one, move by move."""

    kind = "shadow"
    schema = load_schema(Path(__file__).with_name("schema.json"))
    commands: ClassVar[Mapping[str, Any]] = {"replay": f"{__package__}.commands.replay"}

    def __init__(self, document: Document, context: Context) -> None:
        super().__init__(document, context)
        self.spec = ShadowSpec(document, self.schema)

    @cached_property
    def plays(self) -> ShadowPlays:
        """What loads the contract's code and plays its games, for all of its checks."""
        from .play.plays import ShadowPlays

        return ShadowPlays(self.spec, self.context)

    def checks(self) -> Iterator[Check]:
        """Yield the checks, each wrapped so that it fails if it imports a stale copy of code."""
        for check in self._bare_checks():
            yield replace(check, judge=partial(self.plays.loader.vouched, check.judge))

    def _bare_checks(self) -> Iterator[Check]:
        from .checks import ShadowChecks

        judge = ShadowChecks(self.plays)
        for source in self.plays.sources:
            group, label = source.check_name
            yield Check(group, label, partial(judge.played, source))
        for label in self.spec.invariants:
            yield Check("invariant", label, partial(judge.invariant, label))
        for name in self.spec.hatches:
            yield Check("hatch", name, partial(judge.hatch, name))
        for name in self.spec.known_bugs:
            yield Check("known-bug", name, partial(judge.known_bug, name))
        for name in self.spec.must_cover:
            yield Check("cover", name, partial(judge.cover, name))
        yield Check("must-catch", NO_OP, judge.no_op)
        for label in self.spec.must_catch:
            yield Check("must-catch", label, partial(judge.must_catch, label))

    def prepare(self, checks: Sequence[Check]) -> None:
        """Note which checks will run, so that no failure refers to a game that is not shown."""
        self.plays.due = {(check.group, check.label) for check in checks}

    def close(self) -> None:
        if "plays" in vars(self):  # otherwise nothing was loaded
            self.plays.loader.close()

    def describe(self) -> Iterator[Exhibit]:
        return exhibits_of(self.spec)

    def terms(self) -> Mapping[str, Any]:
        from .terms import terms_of

        return terms_of(self.spec, self.context)

    def judge_sites(self) -> Mapping[FieldPath, tuple[Path | None, str]]:
        from .terms import judge_sites

        sites = judge_sites(self.spec, self.context)
        return {at: (site.file, site.name) for at, site in sites.items()}

    @classmethod
    def compare(cls, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterable[Change]:
        from .gate import changes

        return changes(before, after)
