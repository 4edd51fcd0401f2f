"""Compiles a repair, less what it only repeats of the script that it is judged in."""

import ast
import re
from types import CodeType

from pytest_failuremap._source.names import IMPORTS, bound_names, is_definition, used_names
from pytest_failuremap._source.script import Script

from .harness import load_boundary
from .load_repair import HARNESS_NAMES

_EXIT_WORDS = frozenset({"SystemExit", "exit"})
# A line that starts a top-level statement other than a function or an import.
_MORE_THAN_FUNCTIONS = re.compile(r"^(?!def |import |from )\w", re.M)


def compile_repair(source: str, filename: str, entry: str, host: Script | None = None) -> CodeType:
    """Compile a repair's source as a module.

    If it is an edited copy of a whole script, its own checks and exit are left out, and so is what
    it has in common with `host`, the script that it is judged in.
    """
    may_repeat_host = host is not None and _MORE_THAN_FUNCTIONS.search(source)
    may_have_checks = "check" in source or "observations" in source
    if not may_repeat_host and not may_have_checks:  # spares most repairs a syntax tree
        return compile(source.removeprefix("\ufeff"), filename, "exec", dont_inherit=True)
    script = Script(source, filename)
    statements = _without_harness(script, entry)
    if host:
        statements = _without_copied_fixtures(statements, entry, host)
        statements = _without_shared_definitions(statements, entry, host)
    return script.compile(*statements)


def _without_harness(script: Script, entry: str) -> list[ast.stmt]:
    """Return a repair's statements, less those below `solve` that run checks of its own or exit."""
    statements = script.statements
    solve_positions = script.binders(entry)
    if not solve_positions or _has_check_as_helper(script):
        return statements
    end_of_solve = solve_positions[-1] + 1
    below_solve = statements[end_of_solve:]
    if not any(script.words(node) & HARNESS_NAMES for node in below_solve):
        return statements
    kept = statements[:end_of_solve]
    # A statement is part of the checks if it uses `solve`, the harness, or what such a one binds.
    names_of_checks = {entry, *HARNESS_NAMES}
    for node in below_solve:
        words = script.words(node)
        is_of_checks = bool(words & names_of_checks and used_names(node) & names_of_checks)
        if is_of_checks:
            names_of_checks |= bound_names(node)
        if is_definition(node) or not (is_of_checks or _is_exit(node, words)):
            kept.append(node)
    return kept


def _has_check_as_helper(script: Script) -> bool:
    """Whether a repair has a `check` that keeps no log, and so is not a copy of the harness."""
    checks = [script.statements[position] for position in script.binders("check")]
    return bool(checks) and not any("observations" in script.words(node) for node in checks)


def _is_exit(node: ast.stmt, words: set[str]) -> bool:
    return isinstance(node, ast.Raise | ast.Expr) and bool(words & _EXIT_WORDS)


def _without_copied_fixtures(
    statements: list[ast.stmt], entry: str, host: Script
) -> list[ast.stmt]:
    """Drop the statements below a repair's `solve` that also stand among the host's checks.

    Such a statement, say `data = [1, 2]`, prepares a check, and the host runs it anyway. This
    applies only to a repair that defines `check`, and so is taken for a copy of a whole script.
    """
    is_copy = any("check" in bound_names(node) for node in statements)
    if not is_copy:
        return statements
    end_of_solve = len(statements)
    for position, node in enumerate(statements):
        if entry in bound_names(node):
            end_of_solve = position + 1
    among_checks = host.statements[load_boundary(host, entry) + 1 :]
    fixtures = {ast.dump(node) for node in among_checks if not is_definition(node)}
    below_solve = [node for node in statements[end_of_solve:] if ast.dump(node) not in fixtures]
    return statements[:end_of_solve] + below_solve


def _without_shared_definitions(
    statements: list[ast.stmt], entry: str, host: Script
) -> list[ast.stmt]:
    """Drop what a repair repeats from above the host's `solve`, so that it gets the host's.

    A class, sentinel or log must be the very one that the checks use. The repair keeps its own
    only if that depends on something which the repair changed. It also keeps its imports.
    """
    solve_positions = host.binders(entry) or [0]
    above_solve = {ast.dump(node) for node in host.statements[: solve_positions[0]]}
    shared = []
    changed_names = {entry}
    for node in statements:
        if ast.dump(node) not in above_solve:
            changed_names |= bound_names(node)
        elif not isinstance(node, IMPORTS):
            shared.append(node)
    # A statement that mentions a changed name is the repair's own, and what it binds changes too.
    while True:
        affected = [node for node in shared if _mentions(node, changed_names)]
        if not affected:
            return [node for node in statements if node not in shared]
        for node in affected:
            shared.remove(node)
            changed_names |= bound_names(node)


def _mentions(node: ast.stmt, names: set[str]) -> bool:
    """Whether a statement reads or binds any of these names."""
    return not names.isdisjoint(used_names(node) | bound_names(node))
