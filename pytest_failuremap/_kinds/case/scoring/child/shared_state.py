"""Finds state that `solve` and the checks share, of which sealing would give each its own copy.

Comparing `broken`'s verdicts does not show this: a check that a log is empty passes both ways.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from ....._source.names import bound_names, is_definition, used_names
from ....._source.script import Script
from ...child.harness import HARNESS_NAMES, load_boundary
from .prelude import closure, global_names

_CHANGING_METHODS = frozenset(
    """add append appendleft clear difference_update discard extend extendleft insert move_to_end
    pop popitem popleft put remove reverse rotate seed send setdefault sort subtract update
    write""".split()  # noqa: SIM905
)
_CHANGING_FUNCTIONS = frozenset(
    "delattr heapify heappop heappush heapreplace insort next setattr shuffle".split()  # noqa: SIM905
)
_CONTAINERS = frozenset("Counter OrderedDict bytearray deque dict list set".split())  # noqa: SIM905
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def shared_state(
    script: Script, entry: str, public: Iterable[str], stages: Iterable[Script] = ()
) -> list[str]:
    """The names above `solve` that one side changes and the other reads.

    `public` holds names that a repair is meant to have, and `stages` other versions of `solve`.
    """
    binders = script.binders(entry)
    loaded = load_boundary(script, entry)
    others = [(at, node) for at, node in enumerate(script.statements) if at not in binders]
    above = [node for at, node in others if at <= loaded]
    defined = set[str]().union(*map(bound_names, above)) - HARNESS_NAMES
    # There may be thousands of checks, of which most name nothing but `N`.
    watched, sets_n = defined - {"N"}, script.binders("N")
    checks = [n for at, n in others if at > loaded and (at in sets_n or script.words(n) & watched)]
    imports = (node for node in above if isinstance(node, ast.Import | ast.ImportFrom))
    changes = _Changes(script, entry, set[str]().union(*map(bound_names, imports)))
    links = [(bound_names(node), global_names(script, node)) for node in above]

    def helpers(names: set[str]) -> list[ast.stmt]:
        return [node for node in above if is_definition(node) and bound_names(node) & names]

    solves = [(s, s.statements[at]) for s in (script, *stages) for at in s.binders(entry)]
    by_solve = closure(set(public).union(*(global_names(*pair) for pair in solves)), links)
    by_checks = closure({"check"}.union(*(global_names(script, n) for n in checks)), links)
    solve_changes = changes.within([node for _, node in solves] + helpers(by_solve))
    checks_change = changes.within(checks + helpers(by_checks))
    checks_change.update(*(bound_names(node) for node in checks if not is_definition(node)))
    # A log that the script never fills is there for a repair to fill.
    empty = set[str]().union(*(bound_names(node) for node in above if _starts_empty(node)))
    empty = {name for name in empty if len(script.binders(name)) == 1}
    handed_over = set[str]().union(*(_handed_over(node, entry) for node in checks)) - by_solve
    solve_changes |= empty - changes.within(above) - checks_change - handed_over
    return sorted(defined & ((solve_changes & by_checks) | (checks_change & by_solve)))


class _Changes:
    def __init__(self, script: Script, entry: str, modules: set[str]) -> None:
        self._modules = modules
        self._methods = set(_CHANGING_METHODS)
        self._functions = set(_CHANGING_FUNCTIONS)
        """With those of the script's own that change an argument, or `self`."""
        tops = [top for top in script.statements if "def" in script.words(top)]
        nodes = [n for top in tops for n in ast.walk(top) if isinstance(n, _FUNCTIONS)]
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
            declared = {n for g in ast.walk(node) if isinstance(g, ast.Global) for n in g.names}
            names |= declared | (self._changed(node) - _locals(node))
        return names

    def _changed(self, node: ast.stmt) -> set[str]:
        inner = list(ast.walk(node))
        aliases = [
            (bound_names(n), _roots([n.value]))
            for n in inner
            if isinstance(n, ast.Assign | ast.NamedExpr) and not _is_copy(n.value)
        ]
        return closure(_roots(target for n in inner for target in self._targets(n)), aliases)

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


def _roots(nodes: Iterable[ast.expr]) -> set[str]:
    """`a` for each `a.b[c]`."""
    names = set()
    for node in nodes:
        while isinstance(node, ast.Attribute | ast.Subscript):
            node = node.value
        if isinstance(node, ast.Name):
            names.add(node.id)
    return names


def _is_copy(node: ast.expr) -> bool:
    return isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice)


def _parameters(node: ast.AST) -> set[str]:
    return {inner.arg for inner in ast.walk(node) if isinstance(inner, ast.arg)}


def _locals(node: ast.stmt) -> set[str]:
    if not isinstance(node, _FUNCTIONS):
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
    calls = (n for n in ast.walk(node) if isinstance(n, ast.Call) and isinstance(n.func, ast.Name))
    skipped = {entry: 0, "check": 2}
    parts = (
        part
        for call in calls
        if (name := ast.unparse(call.func)) in skipped
        for part in (*call.args[skipped[name] :], *call.keywords)
    )
    return set[str]().union(*map(used_names, parts))
