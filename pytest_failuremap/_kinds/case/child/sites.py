"""Finds the sites of a script: the places where its author wrote a check or an assertion.

The child puts probes around them, and the parent asks which of them never ran.
"""

import ast
from collections.abc import Iterator, Sequence

from pytest_failuremap._source.names import DEFINITIONS, FUNCTIONS, IMPORTS, bound_names, used_names
from pytest_failuremap._source.script import Script

CodeLines = Sequence[int] | None
"""In the short form, the first and the last line between `setup` and `checks`. Otherwise None."""

Point = tuple[int, int, str]
"""A statement or a call, by its line, its column and the name of its type."""

Site = ast.stmt | ast.Call


def point_of(node: Site) -> Point:
    return node.lineno, node.col_offset, type(node).__name__


def called_name(call: ast.Call) -> str:
    """The `f` of `f(x)` or `a.f(x)`. Empty if what is called has no name."""
    match call.func:
        case ast.Name(name) | ast.Attribute(attr=name):
            return name
    return ""


def is_checking_call(call: ast.Call) -> bool:
    """Whether it calls `check`, `pytest.raises`, or an assertion such as `self.assertEqual`."""
    name = called_name(call)
    if name == "check":
        return isinstance(call.func, ast.Name)
    return name == "raises" or name.startswith("assert")


def is_plain_check(script: Script, node: ast.stmt) -> bool:
    """Whether a statement is one call of `check`, with no other check in its arguments."""
    match node:
        case ast.Expr(ast.Call(ast.Name("check"))):
            if script.text(node).count("check") == 1:  # spares most statements the walk
                return True
            return sum(isinstance(n, ast.Name) and n.id == "check" for n in ast.walk(node)) == 1
    return False


def written_statements(script: Script, entry: str, code_lines: CodeLines) -> dict[int, ast.stmt]:
    """The top-level statements that are not the stage's own code, by position."""
    statements = enumerate(script.statements)
    if code_lines is None:
        return {at: node for at, node in statements if at not in script.binders(entry)}
    first, last = code_lines
    return {at: node for at, node in statements if not first <= node.lineno <= last}


def _fails(node: ast.AST) -> bool:
    """Whether a node is `raise AssertionError(...)` or a call such as `pytest.fail(...)`."""
    if isinstance(node, ast.Raise):
        return "AssertionError" in used_names(node)
    return isinstance(node, ast.Call) and called_name(node) == "fail"


class Sites:
    """The sites of one script."""

    def __init__(self, script: Script, entry: str, code_lines: CodeLines) -> None:
        self._script = script
        self._entry = entry
        self.written = written_statements(script, entry, code_lines)
        self._helpers: set[str] = {"check"}
        self.probed: list[int] = []
        """The statements that hold a site which need not run when they do."""
        if code_lines is not None or any(map(self._may_hide_checks, self.written.values())):
            self._find_probed()

    def within(self, node: ast.AST) -> Iterator[Site]:
        """The sites in a node. Calling a function of the script that has sites is one too."""
        for part in ast.walk(node):
            match part:
                case ast.Assert():
                    yield part
                case ast.Call() if is_checking_call(part):
                    yield part
                case ast.Expr(ast.Call(ast.Name(name)) as call) if name in self._helpers:
                    if not is_checking_call(call):
                        yield part
                case ast.FunctionDef() | ast.AsyncFunctionDef() if self._judges_by_hand(part):
                    yield part.body[0]

    def _judges_by_hand(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
        """Whether a function tests `solve` with no site, so that its start must stand for one."""
        if self._entry not in used_names(function):
            return False
        is_test = function.name.startswith("test") or any(map(_fails, ast.walk(function)))
        return is_test and not any(site for node in function.body for site in self.within(node))

    def _find_probed(self) -> None:
        others = {
            position: node
            for position, node in self.written.items()
            if not isinstance(node, IMPORTS) and not is_plain_check(self._script, node)
        }
        while names := self._new_helpers(list(others.values())):
            self._helpers |= names
        for position, node in others.items():
            if any(site is not node for site in self.within(node)):
                self.probed.append(position)

    def _new_helpers(self, statements: list[ast.stmt]) -> set[str]:
        """The functions with sites, and the other names for them, that are not known yet."""
        names = set()
        for node in statements:
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() if any(self.within(node)):
                    names.add(node.name)
                case ast.Assign(value=ast.Name(name)) if name in self._helpers:
                    names |= bound_names(node)
        return names - self._helpers

    def _may_hide_checks(self, node: ast.stmt) -> bool:
        """In a published script, only checks in something like a test function have to run."""
        if not isinstance(node, DEFINITIONS) or (isinstance(node, FUNCTIONS) and node.args.args):
            return False
        return "check" in self._script.words(node)
