"""Finds state that `solve` and the checks share, of which sealing would give each its own copy.

Comparing `broken`'s verdicts does not show this: a check that a log is empty passes both ways.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator

from pytest_failuremap._kinds.case.child.harness import load_boundary
from pytest_failuremap._kinds.case.child.load_repair import HARNESS_NAMES
from pytest_failuremap._source.names import (
    FUNCTIONS,
    IMPORTS,
    bound_names,
    closure,
    declared_global,
    global_names,
    is_definition,
    root_name,
    used_names,
)
from pytest_failuremap._source.script import Script

_CHANGING_METHODS = frozenset(
    """add append appendleft clear difference_update discard extend extendleft insert move_to_end
    pop popitem popleft put remove reverse rotate seed send setdefault sort subtract update
    write""".split()  # noqa: SIM905
)
_CHANGING_FUNCTIONS = frozenset(
    "delattr heapify heappop heappush heapreplace insort next setattr shuffle".split()  # noqa: SIM905
)
_CONTAINERS = frozenset("Counter OrderedDict bytearray deque dict list set".split())  # noqa: SIM905


def shared_state(
    script: Script, entry: str, public: Iterable[str], stages: Iterable[Script] = ()
) -> list[str]:
    """The names above `solve` that one side changes and the other reads.

    `public` holds names that a repair is meant to have, and `stages` other versions of `solve`.
    """
    setup, checks = _setup_and_checks(script, entry)
    solves = [stage.statements[at] for stage in (script, *stages) for at in stage.binders(entry)]
    links = [(bound_names(node), global_names(node)) for node in setup]
    solve_reads = closure(_each(global_names, solves).union(public), links)
    checks_read = closure(_each(global_names, checks) | {"check"}, links)
    defined = _each(bound_names, setup) - HARNESS_NAMES
    # Only a name that the checks read or bind can be shared. In most scripts there is none.
    checks_bind = _each(bound_names, [node for node in checks if not is_definition(node)])
    if defined.isdisjoint(checks_read | checks_bind):
        return []

    def helpers(names: set[str]) -> list[ast.stmt]:
        return [node for node in setup if is_definition(node) and bound_names(node) & names]

    modules = _each(bound_names, [node for node in setup if isinstance(node, IMPORTS)])
    changes = _ChangeFinder(script, entry, modules)
    solve_changes = changes.within(solves + helpers(solve_reads))
    checks_change = changes.within(checks + helpers(checks_read)) | checks_bind

    # A log that the script never fills is there for a repair to fill.
    empty = _each(bound_names, [node for node in setup if _starts_empty(node)])
    empty = {name for name in empty if len(script.binders(name)) == 1}
    handed_over = _each(lambda node: _handed_over(node, entry), checks) - solve_reads
    solve_changes |= empty - changes.within(setup) - checks_change - handed_over

    shared = (solve_changes & checks_read) | (checks_change & solve_reads)
    return sorted(defined & shared)


def _setup_and_checks(script: Script, entry: str) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """The statements before the checks, less `solve`, and the checks that concern their names."""
    binders, loaded = script.binders(entry), load_boundary(script, entry)
    others = [(at, node) for at, node in enumerate(script.statements) if at not in binders]
    setup = [node for at, node in others if at <= loaded]
    # There may be thousands of checks, of which most name nothing but `N`.
    watched = _each(bound_names, setup) - HARNESS_NAMES - {"N"}
    checks = []
    for at, node in others:
        if at > loaded and (at in script.binders("N") or script.words(node) & watched):
            checks.append(node)
    return setup, checks


def _each(names_in: Callable[[ast.stmt], set[str]], nodes: Iterable[ast.stmt]) -> set[str]:
    """The names that a function finds in any of these statements."""
    return set[str]().union(*map(names_in, nodes))


class _ChangeFinder:
    """Finds the names that statements may change, directly or through the script's helpers."""

    def __init__(self, script: Script, entry: str, modules: set[str]) -> None:
        self._modules = modules
        # The script's own functions join these two if they change an argument, or `self`.
        self._methods = set(_CHANGING_METHODS)
        self._functions = set(_CHANGING_FUNCTIONS)
        tops = [top for top in script.statements if "def" in script.words(top)]
        nodes = [node for top in tops for node in ast.walk(top) if isinstance(node, FUNCTIONS)]
        # What `solve` does to its arguments travels back.
        nodes = [node for node in nodes if node.name != entry and not node.name.startswith("__")]
        while found := [node for node in nodes if self._changed(node) & _parameters(node)]:
            self._functions.update(node.name for node in found if node in script.statements)
            self._methods.update(node.name for node in found if node not in script.statements)
            nodes = [node for node in nodes if node not in found]

    def within(self, nodes: Iterable[ast.stmt]) -> set[str]:
        """The module's names that these statements may change."""
        names: set[str] = set()
        for node in nodes:
            names |= declared_global(node)
            names |= self._changed(node) - _locals(node)
        return names

    def _changed(self, node: ast.stmt) -> set[str]:
        """The names that a statement writes into. After `log = S`, `log` counts as `S`."""
        written: set[str] = set()
        aliases = []
        for part in ast.walk(node):
            written |= _owners(self._targets(part))
            if isinstance(part, ast.Assign | ast.NamedExpr) and not _is_copy(part.value):
                aliases.append((bound_names(part), _owners([part.value])))
        return closure(written, aliases)

    def _targets(self, node: ast.AST) -> Iterator[ast.expr]:
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                yield node
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                yield node
            case ast.Call(ast.Name(name), args) if name in self._functions:
                yield from args[:1] if name in _CHANGING_FUNCTIONS else args
            case ast.Call(ast.Attribute(ast.Name(owner) as module, name), args) if (
                owner in self._modules
            ):  # `operator.add` changes nothing
                if name == "seed":
                    yield module
                elif name in _CHANGING_FUNCTIONS:
                    yield from args[:1]
            case ast.Call(ast.Attribute(owner, name)) if name in self._methods:
                yield owner


def _owners(nodes: Iterable[ast.expr]) -> set[str]:
    """`a` for each `a.b[c]`. What a call returns is taken to be a new object, with no owner."""
    return {root_name(node) for node in nodes if not _starts_with_call(node)} - {""}


def _starts_with_call(node: ast.expr) -> bool:
    if isinstance(node, ast.Attribute | ast.Subscript):
        return _starts_with_call(node.value)
    return isinstance(node, ast.Call)


def _is_copy(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)


def _parameters(node: ast.AST) -> set[str]:
    return {inner.arg for inner in ast.walk(node) if isinstance(inner, ast.arg)}


def _locals(node: ast.stmt) -> set[str]:
    if not isinstance(node, FUNCTIONS):
        return set()
    return _parameters(node).union(*map(bound_names, node.body))


def _starts_empty(node: ast.stmt) -> bool:
    match node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None:
        case ast.List([]) | ast.Dict([]):
            return True
        case ast.Call(ast.Name(maker) | ast.Attribute(attr=maker), args):
            return maker == "defaultdict" or (maker in _CONTAINERS and not args)
    return False


def _handed_over(node: ast.stmt, entry: str) -> set[str]:
    """The names in the arguments of `solve`, and in expected values."""
    names: set[str] = set()
    for part in ast.walk(node):
        match part:
            case ast.Call(ast.Name(function), args, keywords) if function in (entry, "check"):
                values = args if function == entry else args[2:]
                names = names.union(*map(used_names, [*values, *keywords]))
    return names
