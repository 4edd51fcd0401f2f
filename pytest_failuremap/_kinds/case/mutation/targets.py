"""Finds the code that a repair is made of: its own, and the project's code that it calls."""

from __future__ import annotations

import ast
import sysconfig
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.repairs import FIXED_FILE, Repair
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._source.parsing import parse

from .edits import edits_of
from .mutant_runner import Mutant, MutatedFile
from .scope import statements_in_scope

_OUR_PACKAGE = Path(__file__).parents[3]
_INSTALLED = {"site-packages", "dist-packages"}


def mutants_of(case: Case, repair: Repair, ran: Iterable[tuple[str, int]]) -> list[Mutant]:
    """Make the mutants of every file that the repair consists of.

    `ran` has the file and first line of each function that the checks made the repair call.
    """
    mutants = []
    for source, entry, lines in _sources(case, repair, ran):
        try:
            edits = edits_of(source.text, statements_in_scope(source.tree, entry, lines))
        except RecursionError:
            problem, remedy = "is nested too deeply to mutate", "Split its longest expression."
            raise InputError(problem, remedy, place=source.shown) from None
        mutants += [Mutant(source, edit) for edit in edits]
    return mutants


def _sources(
    case: Case, repair: Repair, ran: Iterable[tuple[str, int]]
) -> Iterator[tuple[MutatedFile, str, set[int]]]:
    """Yield each file, the repair's name if it is there, and the lines at which functions ran."""
    context = case.context
    own = context.module_file(repair.module) if repair.module else repair.file
    lines: dict[Path | None, set[int]] = defaultdict(set)
    if own or not repair.module:
        lines[own] = set()
    for filename, line in ran:
        path = Path(filename)
        if filename == FIXED_FILE or (own and path.resolve() == own.resolve()):
            lines[own].add(line)
        elif _is_the_projects(path):
            lines[path].add(line)
    for file, first_lines in lines.items():
        text = Repair("given", "", file, source=repair.source).text(context) or ""
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        shown = context.show(file) if file else f"{case.document.shown_path}:fixed"
        source = MutatedFile(file, text, shown, _parse(text, shown))
        yield source, repair.name if file == own else "", first_lines


def _parse(text: str, shown: str) -> ast.Module:
    try:
        return parse(text)
    except (SyntaxError, ValueError) as error:
        problem = f"ran a moment ago, but does not parse now: {error}"
        raise InputError(problem, "Run again once it is saved.", place=shown) from None


def _is_the_projects(path: Path) -> bool:
    libraries = (Path(sysconfig.get_path("stdlib")).resolve(), _OUR_PACKAGE.resolve())
    if not path.is_absolute() or path.suffix != ".py" or not path.is_file():
        return False
    is_library = any(map(path.resolve().is_relative_to, libraries))
    return not is_library and not _INSTALLED.intersection(path.parts)
