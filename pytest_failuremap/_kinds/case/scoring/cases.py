"""Reads the cases that samples are scored against."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from pytest_failuremap._contracts.catalog import Catalog, Kinds
from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.near_misses import refuse_near_miss
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.formats.humaneval import FORMATS, is_task
from pytest_failuremap._kinds.case.repairs import REPAIRS_FOLDER
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.text import clip, suggestion
from pytest_failuremap._project.context import Context

from .benchmark_tasks import ScoredOnly, read_task
from .config import ScoringConfig, ScoringOptions
from .task import ScoringTask, ledger_repair, scoring_task

_FORMATS_READ = f"Scoring reads {FORMATS}."


class Corpus:
    """The cases in a file or a folder, by id. It is safe to use from several threads."""

    def __init__(self, path: Path, context: Context, wanted: Container[str] | None = None) -> None:
        """Read the cases. Raises InputError if there are none, or if a case or a file is faulty.

        If `wanted` is given, only the cases whose `slug(id)` is in it are kept. All are counted.
        """
        self._context = context
        self._ids: list[str] = []
        self._tasks: dict[str, ScoringTask] = {}
        self._cases: dict[str, Case] = {}
        """Without `wanted`, a case waits here, and is made a task when it is first asked for."""
        # These two are sets that keep their order.
        self._case_files: dict[Path, None] = {}
        self._repair_paths: dict[Path | None, None] = {context.settings.repairs: None}
        faults: list[InputError] = []
        for case in read_cases(path, context):
            self._add(case, wanted)
            if isinstance(case, ScoredOnly) and case.error:
                faults.append(case.error)
        if not self._ids:
            remedy = f"Name a file of cases, or a folder of them. {_FORMATS_READ}"
            raise InputError("there are no cases here", remedy, place=context.show(path))
        if len(faults) == len(self._ids):  # then it is the file that is in another format
            raise faults[0]

    def _add(self, case: Case | ScoredOnly, wanted: Container[str] | None) -> None:
        """Count a case, note the files that hold its answers, and keep it if it is wanted."""
        name = slug(case.id)
        self._ids.append(case.id)
        self._case_files[case.path] = None
        if isinstance(case, ScoredOnly):
            if wanted is None or name in wanted:
                self._tasks[name] = case.task
            return
        self._repair_paths[self._context.nearest(case.path.parent, REPAIRS_FOLDER)] = None
        self._repair_paths[ledger_repair(case)] = None
        if wanted is None:
            self._cases[name] = case
        elif name in wanted:
            self._tasks[name] = scoring_task(case)

    def __len__(self) -> int:
        return len(self._ids)

    def __contains__(self, task_id: str) -> bool:
        return slug(task_id) in self._tasks or slug(task_id) in self._cases

    def task(self, task_id: str) -> ScoringTask:
        """Return the case with this id, as a task. Raises InputError if there is none."""
        name = slug(task_id)
        if name not in self._tasks:
            if name not in self._cases:
                raise self.unknown(task_id)
            self._tasks[name] = scoring_task(self._cases[name])
        return self._tasks[name]

    def unknown(self, task_id: str, place: str = "", line: int = 1) -> InputError:
        """Make the error for an id that no case has, and suggest one that may have been meant."""
        shown = clip(task_id, 200)
        # The same task is `HumanEval/0` in one benchmark and `Python/0` in another.
        number = "/" + task_id.rpartition("/")[2]
        namesakes = [known for known in self._ids if known.endswith(number)]
        if namesakes:
            remedy = suggestion(shown, namesakes) or f"Did you mean `{namesakes[0]}`?"
        else:
            remedy = suggestion(shown, self._ids) or "Check the id, and where the cases are."
        return InputError(f"there is no case `{shown}`", remedy, place=place, line=line)

    def config(self, options: ScoringOptions, hidden: Iterable[Path] = ()) -> ScoringConfig:
        """Gather what an engine needs for these cases. No sample may read the `hidden` files."""
        case_files = tuple(str(path) for path in self._case_files)
        answers = tuple(str(path) for path in (*self._repair_paths, *hidden) if path)
        return ScoringConfig(self._context.settings, options, case_files, answers)


def read_cases(path: Path, context: Context) -> Iterator[Case | ScoredOnly]:
    """Yield the cases in a file or a folder.

    Raises InputError for a faulty file or case. A faulty benchmark task is yielded, with its error.
    """
    for contract in _CaseCatalog(context, path).read_path(path, [Case]):
        if isinstance(contract, Case | ScoredOnly):
            yield contract
        elif isinstance(contract, InputError) and not isinstance(contract, _OtherKind):
            raise contract


class _CaseCatalog(Catalog):
    """Reads cases as scoring wants them: a task needs no bug, and other kinds are passed over."""

    def __init__(self, context: Context, named: Path) -> None:
        """`named` is the path that the user gave. If that is a file, it must hold a case."""
        super().__init__(context)
        self._named = named

    def _contract(self, document: Document, kinds: Kinds) -> Contract | None:
        """Make a document's contract. None for other data. Raises _OtherKind if it is no case."""
        data = document.data if isinstance(document.data, dict) else {}
        kind = data.get("failuremap")
        if isinstance(kind, str):
            # A misspelt `case` goes on, to be reported as the mistake that it is.
            if kind != Case.kind and not suggestion(kind, [Case.kind]):
                raise _OtherKind(kind)
        elif is_task(data) and "implementations" not in data:
            return read_task(document, self.context)
        contract = super()._contract(document, kinds)
        if contract is None and document.path == self._named:
            refuse_near_miss(document, kinds)
            raise document.error("this is not a case or a task in a known format", _FORMATS_READ)
        return contract


class _OtherKind(InputError):
    """Raised for a contract of another kind than `case`. `read_cases` skips these errors."""
