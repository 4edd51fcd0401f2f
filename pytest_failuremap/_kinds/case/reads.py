"""Which of the files that a case's checks got at belong to the case, for the gate to compare."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..._model.result import Result
from .base import CaseBase
from .repairs import REPAIRS_FOLDER
from .run.events import StageRun


def with_reads(result: Result, case: CaseBase, runs: Iterable[StageRun]) -> Result:
    """Add the files that the checks opened, and the modules they took from the cases' folder.

    The repair is free to change, and so is production code, with what either reads for itself.
    """
    reads = {read for run in runs for read in run.reads}
    if not reads:
        return result
    owner = _Ownership(case)
    opened, imported = set(), set()
    for how, path, through in reads:
        if any(map(owner.is_repair, (path, *through))):
            continue
        if how == "import":
            if owner.is_with_the_cases(path):
                imported.add(path)
        elif how == "pass":  # any other file may be the program under test
            if owner.is_with_the_cases(path):
                opened.add(path)
        elif owner.is_with_the_cases(path) or all(map(owner.is_with_the_cases, through)):
            opened.add(f"{path}/" if how == "list" else path)
    return replace(result, reads=sorted(opened), imports=sorted(imported))


class _Ownership:
    """Says whose a file is. Paths start at the project's root."""

    def __init__(self, case: CaseBase) -> None:
        context, repair = case.context, case.repair
        self._root = case.root
        self._folder = case.path.parent
        named = [*context.settings.paths, self._root / "cases"]
        if case.ledger:
            named.append(case.ledger.path.parent)
        self._folders = [
            folder
            for folder in (self._folder, *named)
            if case.path.is_relative_to(folder) and folder != self._root
        ]
        self._repairs: list[Path | None] = [context.nearest(self._folder, REPAIRS_FOLDER)]
        if repair:
            self._repairs.append(
                context.module_file(repair.module) if repair.module else repair.file
            )

    def is_repair(self, path: str) -> bool:
        return any(each and (self._root / path).is_relative_to(each) for each in self._repairs)

    def is_with_the_cases(self, path: str) -> bool:
        """Of the root, only the files beside the case count: the rest is the whole project."""
        file = self._root / path
        return file.parent == self._folder or any(map(file.is_relative_to, self._folders))
