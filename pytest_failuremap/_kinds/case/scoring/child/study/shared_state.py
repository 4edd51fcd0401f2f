"""Finds state that `solve` and the checks share, of which sealing would give each its own copy.

Comparing `broken`'s verdicts does not show this: a check that a log is empty passes both ways.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from pytest_failuremap._kinds.case.child.harness import load_boundary
from pytest_failuremap._kinds.case.child.load_repair import HARNESS_NAMES
from pytest_failuremap._kinds.case.scoring.child.name_sets import names_in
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

# These methods change their object, and these functions their first argument.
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
    """Return the names of the setup that `solve` changes and the checks read, or the reverse.

    `public` holds names that a repair is meant to have, and `stages` other versions of `solve`.
    """
    setup, checks = _setup_and_checks(script, entry)
    solves = []
    for stage in (script, *stages):
        solves += [stage.statements[position] for position in stage.binders(entry)]
    made_from = [(bound_names(node), global_names(node)) for node in setup]
    solve_reads = closure(names_in(solves, global_names) | set(public), made_from)
    checks_read = closure(names_in(checks, global_names) | {"check"}, made_from)
    defined = names_in(setup, bound_names) - HARNESS_NAMES
    # Only a name that the checks read or bind can be shared. In most scripts there is none.
    checks_bind = names_in([node for node in checks if not is_definition(node)], bound_names)
    if defined.isdisjoint(checks_read | checks_bind):
        return []

    modules = names_in([node for node in setup if isinstance(node, IMPORTS)], bound_names)
    changes = _ChangeFinder(script, entry, modules)
    solve_changes = changes.within(solves + _definitions_of(solve_reads, setup))
    checks_change = changes.within(checks + _definitions_of(checks_read, setup)) | checks_bind

    # A container such as `log = []`, which the script never fills, is taken to be for a repair to
    # fill. That is not so if it only serves as an empty argument or expected value.
    start_empty = names_in([node for node in setup if _starts_empty(node)], bound_names)
    never_rebound = {name for name in start_empty if len(script.binders(name)) == 1}
    never_filled = never_rebound - changes.within(setup) - checks_change
    only_handed_over = _handed_over(checks, entry) - solve_reads
    solve_changes |= never_filled - only_handed_over

    shared = (solve_changes & checks_read) | (checks_change & solve_reads)
    return sorted(defined & shared)


def _setup_and_checks(script: Script, entry: str) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """Split a script, less `solve`, into the statements before its checks, and the checks.

    Only those checks are returned that bind `N`, or mention another name that the setup binds.
    """
    solve_positions = script.binders(entry)
    first_check = load_boundary(script, entry) + 1
    setup = []
    for position, node in enumerate(script.statements[:first_check]):
        if position not in solve_positions:
            setup.append(node)
    # There may be thousands of checks, of which most name nothing but `N`.
    setup_names = names_in(setup, bound_names) - HARNESS_NAMES - {"N"}
    checks = []
    for position, node in enumerate(script.statements[first_check:], first_check):
        if position in solve_positions:
            continue
        if position in script.binders("N") or script.words(node) & setup_names:
            checks.append(node)
    return setup, checks


def _definitions_of(names: set[str], setup: list[ast.stmt]) -> list[ast.stmt]:
    return [node for node in setup if is_definition(node) and bound_names(node) & names]


class _ChangeFinder:
    """Finds the names that statements may change, directly or through the script's helpers."""

    def __init__(self, script: Script, entry: str, modules: set[str]) -> None:
        """`modules` holds the names that the script imports."""
        self._modules = modules
        self._changing_methods = set(_CHANGING_METHODS)
        self._changing_functions = set(_CHANGING_FUNCTIONS)
        self._learn_helpers(script, entry)

    def _learn_helpers(self, script: Script, entry: str) -> None:
        """Add the script's own functions and methods that change an argument, or `self`.

        One may do so only by calling another, so this goes round until it finds no more.
        """
        undecided = list(_helper_functions(script, entry))
        while True:
            changing = [node for node in undecided if self._written_into(node) & _parameters(node)]
            if not changing:
                return
            for node in changing:
                undecided.remove(node)
                if node in script.statements:
                    self._changing_functions.add(node.name)
                else:
                    self._changing_methods.add(node.name)

    def within(self, nodes: Iterable[ast.stmt]) -> set[str]:
        """Return the global names whose values these statements may change."""
        names: set[str] = set()
        for node in nodes:
            names |= declared_global(node)
            names |= self._written_into(node) - _locals(node)
        return names

    def _written_into(self, node: ast.stmt) -> set[str]:
        """Return the names that a statement writes into. After `log = S`, `log` counts as `S`."""
        written: set[str] = set()
        aliases = []
        for part in ast.walk(node):
            written |= _owners(self._changed_objects(part))
            if isinstance(part, ast.Assign | ast.NamedExpr) and not _is_copy(part.value):
                aliases.append((bound_names(part), _owners([part.value])))
        return closure(written, aliases)

    def _changed_objects(self, node: ast.AST) -> Iterator[ast.expr]:
        """Yield the expressions whose objects this one node changes: `log` for `log.append(1)`."""
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                yield node
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                yield node
            case ast.Call(ast.Name(name), args) if name in self._changing_functions:
                if name in _CHANGING_FUNCTIONS:
                    yield from args[:1]
                else:  # one of the script's own, which may change any
                    yield from args
            case ast.Call(ast.Attribute(ast.Name(owner) as module, name), args) if (
                owner in self._modules
            ):
                # A module's function is no method: `operator.add` does not change `operator`.
                if name == "seed":
                    yield module
                elif name in _CHANGING_FUNCTIONS:
                    yield from args[:1]
            case ast.Call(ast.Attribute(owner, name)) if name in self._changing_methods:
                yield owner


def _helper_functions(
    script: Script, entry: str
) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Yield the script's functions and methods, at any depth, but for special ones and `solve`.

    What `solve` does to its arguments travels back to the checks, and so is no shared state.
    """
    for statement in script.statements:
        if "def" not in script.words(statement):
            continue
        for node in ast.walk(statement):
            if (
                isinstance(node, FUNCTIONS)
                and node.name != entry
                and not node.name.startswith("__")
            ):
                yield node


def _owners(nodes: Iterable[ast.expr]) -> set[str]:
    """Return the variable at the root of each expression: `a` for `a.b[c]`.

    One such as `f().b` gives none, as what a call returns is taken to be a new object.
    """
    return {root_name(node) for node in nodes if not _starts_with_call(node)} - {""}


def _starts_with_call(node: ast.expr) -> bool:
    if isinstance(node, ast.Attribute | ast.Subscript):
        return _starts_with_call(node.value)
    return isinstance(node, ast.Call)


def _is_copy(node: ast.expr) -> bool:
    """Whether it is a slice, such as `items[:]`."""
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)


def _parameters(node: ast.AST) -> set[str]:
    return {inner.arg for inner in ast.walk(node) if isinstance(inner, ast.arg)}


def _locals(node: ast.stmt) -> set[str]:
    if not isinstance(node, FUNCTIONS):
        return set()
    return _parameters(node) | names_in(node.body, bound_names)


def _starts_empty(node: ast.stmt) -> bool:
    """Whether a statement assigns an empty container, as `log = []` does."""
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return False
    match node.value:
        case ast.List([]) | ast.Dict([]):
            return True
        case ast.Call(ast.Name(maker) | ast.Attribute(attr=maker), args):
            return maker == "defaultdict" or (maker in _CONTAINERS and not args)
    return False


def _handed_over(checks: list[ast.stmt], entry: str) -> set[str]:
    """Return the names in the arguments of `solve`, and in the expected values of `check`."""
    names: set[str] = set()
    for statement in checks:
        for node in ast.walk(statement):
            match node:
                case ast.Call(ast.Name(function), args, keywords) if function in (entry, "check"):
                    values = args if function == entry else args[2:]
                    for value in (*values, *keywords):
                        names |= used_names(value)
    return names
