"""Finds the code that a repair is made of: its own, and the project's code that it calls."""

from __future__ import annotations

import sysconfig
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.repairs import FIXED_FILE, Repair
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._source.parsing import parse
from pytest_failuremap._source.script import with_plain_line_breaks

from .edits import edits_of
from .mutant_runner import Mutant, MutatedFile
from .scope import statements_in_scope

_OUR_PACKAGE = Path(__file__).parents[3]
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


def mutants_of(case: Case, repair: Repair, ran: Iterable[tuple[str, int]]) -> list[Mutant]:
    """Make the mutants of every file that the repair consists of.

    `ran` has the file and first line of each function that the checks made the repair call.
    """
    repair_path = case.context.module_file(repair.module) if repair.module else repair.file
    mutants = []
    for path, first_lines in _first_lines_by_file(repair, repair_path, ran).items():
        file = _read_file(case, repair, path)
        entry = repair.name if path == repair_path else ""
        try:
            edits = edits_of(file.text, statements_in_scope(file.tree, entry, first_lines))
        except RecursionError:
            remedy = "Split its longest expression."
            raise InputError("is nested too deeply to mutate", remedy, place=file.shown) from None
        mutants += [Mutant(file, edit) for edit in edits]
    return mutants


def _first_lines_by_file(
    repair: Repair, repair_path: Path | None, ran: Iterable[tuple[str, int]]
) -> dict[Path | None, set[int]]:
    """Map each file to mutate to the first lines of the functions that ran in it.

    The files are the repair's own and the project's, and never a library's. None stands for the
    case's own `fixed` code.
    """
    first_lines: dict[Path | None, set[int]] = defaultdict(set)
    is_outside_project = bool(repair.module) and repair_path is None
    if not is_outside_project:
        first_lines[repair_path] = set()
    for filename, line in ran:
        path = Path(filename)
        if filename == FIXED_FILE or (repair_path and path.resolve() == repair_path.resolve()):
            first_lines[repair_path].add(line)
        elif _is_project_file(path):
            first_lines[path].add(line)
    return first_lines


def _read_file(case: Case, repair: Repair, path: Path | None) -> MutatedFile:
    """Read and parse one file of the repair, or with no path, the case's own `fixed` code."""
    # As a `Repair`, any file is decoded the way that Python would.
    text = Repair("given", name="", file=path, source=repair.source).text(case.context) or ""
    text = with_plain_line_breaks(text.removeprefix("\ufeff"))
    shown = case.context.show(path) if path else f"{case.document.shown_path}:fixed"
    try:
        tree = parse(text)
    except (SyntaxError, ValueError) as error:
        problem = f"ran a moment ago, but does not parse now: {error}"
        raise InputError(problem, "Run again once it is saved.", place=shown) from None
    return MutatedFile(path, text, shown, tree)


def _is_project_file(path: Path) -> bool:
    """Whether a path is Python source that is not the standard library's, ours, or installed."""
    if not path.is_absolute() or path.suffix != ".py" or not path.is_file():
        return False
    for library in (Path(sysconfig.get_path("stdlib")), _OUR_PACKAGE):
        if path.resolve().is_relative_to(library.resolve()):
            return False
    return _INSTALL_FOLDERS.isdisjoint(path.parts)
