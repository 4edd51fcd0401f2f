"""The cases that samples are scored against."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from ...._contracts.catalog import Catalog, Kinds
from ...._contracts.contract import Contract
from ...._model.document import Document
from ...._model.errors import InputError
from ...._model.names import slug
from ...._model.text import clip, suggestion
from ...._project.context import Context
from ..contract import Case
from ..repairs import REPAIRS_FOLDER
from .engine import ScoringConfig
from .task import ScoringTask, ledger_repair, subject_of


class Corpus:
    """Safe to use from several threads."""

    def __init__(self, path: Path, context: Context, wanted: Container[str] | None = None) -> None:
        """With `wanted`, a set of slugs, the other cases are counted but not kept."""
        self._context = context
        self._ids: list[str] = []
        self._cases: dict[str, Case] = {}
        self._subjects: dict[str, ScoringTask] = {}
        self._files: dict[Path, None] = {}
        self._answers: dict[Path | None, None] = {context.settings.repairs: None}
        for case in read_cases(path, context):
            self._ids.append(case.id)
            self._files[case.path] = None
            self._answers[context.nearest(case.path.parent, REPAIRS_FOLDER)] = None
            self._answers[ledger_repair(case)] = None
            if wanted is None:
                self._cases[slug(case.id)] = case
            elif slug(case.id) in wanted:
                self._subjects[slug(case.id)] = subject_of(case)
        if not self._ids:
            remedy = "Name a file of cases, or a folder of them."
            raise InputError("there are no cases here", remedy, place=context.show(path))

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, task_id: str) -> bool:
        return slug(task_id) in self._subjects or slug(task_id) in self._cases

    def subject(self, task_id: str) -> ScoringTask:
        """Raises InputError for an unknown id."""
        name = slug(task_id)
        if name not in self._subjects:
            if name not in self._cases:
                raise self.unknown(task_id)
            self._subjects[name] = subject_of(self._cases[name])
        return self._subjects[name]

    def unknown(self, task_id: str, place: str = "", line: int = 1) -> InputError:
        shown = clip(task_id, 200)
        remedy = suggestion(shown, self._ids) or "Check the id, and where the cases are."
        return InputError(f"there is no case `{shown}`", remedy, place=place, line=line)

    def terms(self, *, seal: bool, hidden: Iterable[Path] = ()) -> ScoringConfig:
        answers = (str(path) for path in (*self._answers, *hidden) if path)
        return ScoringConfig(
            self._context.settings, seal, tuple(map(str, self._files)), tuple(answers)
        )


class _CaseCatalog(Catalog):
    """Contracts of other kinds take no samples, so it is no fault that their kinds are unknown."""

    def _contract(self, document: Document, kinds: Kinds) -> Contract | None:
        kind = document.data.get("failuremap") if isinstance(document.data, dict) else None
        if isinstance(kind, str) and kind != Case.kind and not suggestion(kind, [Case.kind]):
            raise _OtherKind(kind)
        return super()._contract(document, kinds)


class _OtherKind(InputError):
    pass


def read_cases(path: Path, context: Context) -> Iterator[Case]:
    for found in _CaseCatalog(context).read_path(path, [Case]):
        if isinstance(found, Case):
            yield found
        elif isinstance(found, InputError) and not isinstance(found, _OtherKind):
            raise found
