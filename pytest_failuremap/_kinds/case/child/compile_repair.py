"""Compiles a repair, less what it only repeats of the script that it is judged in."""

import ast
import re
from types import CodeType

from pytest_failuremap._source.names import bound_names, is_definition, used_names
from pytest_failuremap._source.script import Script

from .harness import load_boundary
from .load_repair import HARNESS_NAMES

_EXIT_WORDS = frozenset({"SystemExit", "exit"})
_MORE_THAN_FUNCTIONS = re.compile(r"^(?!def |import |from )\w", re.M)


def compile_repair(source: str, filename: str, entry: str, host: Script | None = None) -> CodeType:
    """If it is an edited copy of a whole script, its own checks and exit are left out, and so is
    what it has in common with the `host` script."""
    is_simple = host is None or not _MORE_THAN_FUNCTIONS.search(source)
    if is_simple and "check" not in source and "observations" not in source:
        return compile(source.removeprefix("\ufeff"), filename, "exec", dont_inherit=True)
    script = Script(source, filename)
    statements = _without_harness(script, entry)
    return script.compile(*(_not_shared(statements, entry, host) if host else statements))


def _without_harness(script: Script, entry: str) -> list[ast.stmt]:
    statements = script.statements
    checks = [statements[position] for position in script.binders("check")]
    binders = script.binders(entry)
    if not binders or (checks and not any("observations" in script.words(c) for c in checks)):
        return statements  # its `check` is only a helper
    after = statements[binders[-1] + 1 :]
    if not any(script.words(node) & HARNESS_NAMES for node in after):
        return statements
    kept, tainted = statements[: binders[-1] + 1], {entry, *HARNESS_NAMES}
    for node in after:
        words = script.words(node)
        is_tainted = bool(words & tainted and used_names(node) & tainted)
        if is_tainted:
            tainted |= bound_names(node)
        if is_definition(node) or not (is_tainted or _is_exit(node, words)):
            kept.append(node)
    return kept


def _not_shared(statements: list[ast.stmt], entry: str, host: Script) -> list[ast.stmt]:
    """A class, sentinel or log that the repair only repeats must be the very one that the checks
    use, unless it depends on what the repair changed. Fixtures among the checks are theirs to run.
    """
    binders = host.binders(entry) or [0]
    loaded = load_boundary(host, entry)
    above = {ast.dump(node) for node in host.statements[: binders[0]]}
    among_checks = {ast.dump(n) for n in host.statements[loaded + 1 :] if not is_definition(n)}
    dumps = {node: ast.dump(node) for node in statements}
    last = max((i for i, n in enumerate(statements) if entry in bound_names(n)), default=len(dumps))
    is_copy = any("check" in bound_names(node) for node in statements)
    own = [
        n
        for i, n in enumerate(statements)
        if not (is_copy and i > last and dumps[n] in among_checks)
    ]
    shared = [n for n in own if dumps[n] in above and not _imports(n)]
    while True:
        kept = [node for node in own if node not in shared]
        changed = {entry}.union(
            *(bound_names(n) for n in kept if dumps[n] not in above or not _imports(n))
        )
        touched = [n for n in shared if (used_names(n) | bound_names(n)) & changed]
        if not touched:
            return kept
        shared = [node for node in shared if node not in touched]


def _imports(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _is_exit(node: ast.stmt, words: set[str]) -> bool:
    return isinstance(node, ast.Raise | ast.Expr) and bool(words & _EXIT_WORDS)
