"""Finds the code that a repair is made of: its own, and the project's code that it calls.

In each file, that is the functions that ran and whatever they name. Only that code is mutated.
"""

from __future__ import annotations

import ast
import sysconfig
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pytest_failuremap._kinds.case.child.load_repair import HARNESS_NAMES
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.repairs import FIXED_FILE, Repair
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._source.names import (
    FUNCTIONS,
    IMPORTS,
    affected_names,
    bound_names,
    global_names,
    is_main_block,
    lines_of,
)
from pytest_failuremap._source.parsing import parse
from pytest_failuremap._source.script import with_plain_line_breaks

from .edits import edits_of
from .mutant_runner import Mutant, MutatedFile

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


class _Unit(NamedTuple):
    """A statement of a module or of a class's body, such as a function, a method or a constant.

    Each is picked for mutation as a whole, or not at all.
    """

    node: ast.stmt
    names: set[str]
    """The names that it binds, or whose objects it changes as the module loads."""
    owner: str
    """The name of the class that it is in. Empty at the module's level."""


def statements_in_scope(tree: ast.Module, entry: str, ran: Collection[int]) -> list[ast.stmt]:
    """Pick the statements to mutate, in their order.

    They are the repair's function, the functions that ran, and all that those name, directly or
    not. `entry` is the repair's name, or empty if another file gives it. `ran` has the first line
    of each function that ran.
    """
    units = _units_of(tree)
    reached: set[ast.stmt] = set()
    names_used: set[str] = set()
    attributes_used: set[str] = set()
    # Each round adds the units that those of the rounds before it name.
    newly_reached = [unit for unit in units if _is_starting_point(unit, entry, ran)]
    while newly_reached:
        for unit in newly_reached:
            reached.add(unit.node)
            names_used |= global_names(unit.node) | {unit.owner}
            for part in ast.walk(unit.node):
                if isinstance(part, ast.Attribute):
                    attributes_used.add(part.attr)
        waiting = [unit for unit in units if unit.node not in reached]
        newly_reached = [unit for unit in waiting if _is_named(unit, names_used, attributes_used)]
    return [unit.node for unit in units if unit.node in reached]


def _units_of(tree: ast.Module) -> list[_Unit]:
    """Divide a module into units."""
    statements = list(_statements_with_owners(tree.body, owner=""))
    top_level = [node for node, owner in statements if not owner]
    functions = {node.name: node for node in top_level if isinstance(node, FUNCTIONS)}
    imported: set[str] = set()
    for node in top_level:
        if isinstance(node, IMPORTS):
            imported |= bound_names(node)
    # A repair may be a whole script, and some names are then the case's and not its own.
    is_script = any("observations" in bound_names(node) for node in top_level)
    names_of_the_case = {"N", *HARNESS_NAMES} if is_script else set()

    units = []
    for node, owner in statements:
        # A change to what is imported, as by `sys.setrecursionlimit(5000)`, is not the repair's.
        changed = affected_names(node, functions) - imported
        names = (bound_names(node) | changed) - names_of_the_case
        units.append(_Unit(node, names, owner))
    return units


def _statements_with_owners(nodes: Iterable[ast.AST], owner: str) -> Iterator[tuple[ast.stmt, str]]:
    """Yield each statement with its class, looking inside classes, `if` and `try`."""
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            yield from _statements_with_owners(node.body, node.name)
        elif isinstance(node, ast.If) and is_main_block(node):
            yield from _statements_with_owners(node.orelse, owner)
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from _statements_with_owners(ast.iter_child_nodes(node), owner)
        elif isinstance(node, ast.stmt):
            yield node, owner


def _is_starting_point(unit: _Unit, entry: str, ran: Collection[int]) -> bool:
    """Whether a unit is the repair itself, or holds a function that ran."""
    owner, _, name = entry.rpartition(".")
    if unit.owner == owner and name in unit.names:
        return True
    if entry and unit.owner == entry:  # the repair is a whole class
        return True
    return any(line in lines_of(unit.node) for line in ran)


def _is_named(unit: _Unit, names: set[str], attributes: set[str]) -> bool:
    """Whether code that uses these global names and attributes may use this unit.

    A member of a class counts if its class is used, and it is `__init__` or among the attributes.
    """
    if not unit.owner:
        return bool(unit.names & names)
    return unit.owner in names and bool(unit.names & (attributes | {"__init__"}))
