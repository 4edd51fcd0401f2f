"""Finds the sites of a script: the places where its author wrote a check or an assertion.

The child puts probes around them, and the parent asks which of them never ran.
"""

import ast
from collections.abc import Iterator, Sequence

from pytest_failuremap._source.names import DEFINITIONS, FUNCTIONS, IMPORTS, bound_names, used_names
from pytest_failuremap._source.script import Script

CodeLines = Sequence[int] | None
"""The first and the last line of a short form's script between `setup` and `checks`, which is where
the stage's own code is. None means that the script is in the published form."""

Point = tuple[int, int, str]
"""A statement or a call, by its line, its column and the name of its type."""

Site = ast.stmt | ast.Call


def point_of(node: Site) -> Point:
    return node.lineno, node.col_offset, type(node).__name__


def called_name(call: ast.Call) -> str:
    """Return the `f` of `f(x)` or `a.f(x)`. Empty if what is called has no name."""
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
            names = [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
            return names.count("check") == 1
    return False


def written_statements(script: Script, entry: str, code_lines: CodeLines) -> dict[int, ast.stmt]:
    """Return the top-level statements that are not the stage's own code, by position.

    In the short form, they are `setup`, `checks` and the opening lines that we add. In a published
    script, they are all but those that bind `solve`.
    """
    statements = enumerate(script.statements)
    if code_lines is None:
        solve_positions = script.binders(entry)
        return {position: node for position, node in statements if position not in solve_positions}
    first, last = code_lines
    return {position: node for position, node in statements if not first <= node.lineno <= last}


def _is_explicit_failure(node: ast.AST) -> bool:
    """Whether a node is `raise AssertionError(...)` or a call such as `pytest.fail(...)`."""
    if isinstance(node, ast.Raise):
        return "AssertionError" in used_names(node)
    return isinstance(node, ast.Call) and called_name(node) == "fail"


class Sites:
    """Finds the sites of one script, and the statements that need probes."""

    def __init__(self, script: Script, entry: str, code_lines: CodeLines) -> None:
        self._script = script
        self._entry = entry
        self.written = written_statements(script, entry, code_lines)
        """The top-level statements in which to look for sites, by position."""
        self._helpers: set[str] = {"check"}
        """The names of the script's functions that have sites."""
        self.probed: list[int] = []
        """The positions of the statements that need probes. Each has a site inside it, as in a loop
        or a function, so that running the statement does not show that the site ran."""
        is_short = code_lines is not None
        if is_short or any(self._may_hide_checks(node) for node in self.written.values()):
            self._find_probed()

    def within(self, node: ast.AST) -> Iterator[Site]:
        """Yield the sites in a node. A call of a function that has sites is one too."""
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
        """Whether a function tests `solve` with no site, as by `raise AssertionError`.

        It counts if it fails in that way, or if its name starts with `test`. Its first statement is
        then treated as a site, so that it is noticed if nothing calls it.
        """
        if self._entry not in used_names(function):
            return False
        is_test = function.name.startswith("test") or any(
            _is_explicit_failure(node) for node in ast.walk(function)
        )
        return is_test and not any(self._has_site(node) for node in function.body)

    def _has_site(self, node: ast.AST) -> bool:
        return any(self.within(node))

    def _find_probed(self) -> None:
        """Fill in `_helpers`, and then `probed`."""
        candidates = {
            position: node
            for position, node in self.written.items()
            if not isinstance(node, IMPORTS) and not is_plain_check(self._script, node)
        }
        while True:  # a function that calls a helper is a helper too
            new_helpers = self._new_helpers(list(candidates.values()))
            if not new_helpers:
                break
            self._helpers |= new_helpers
        for position, node in candidates.items():
            if any(site is not node for site in self.within(node)):
                self.probed.append(position)

    def _new_helpers(self, statements: list[ast.stmt]) -> set[str]:
        """Name the functions with sites, and their aliases, that are not in `_helpers` yet."""
        names = set()
        for node in statements:
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() if self._has_site(node):
                    names.add(node.name)
                case ast.Assign(value=ast.Name(name)) if name in self._helpers:
                    names |= bound_names(node)
        return names - self._helpers

    def _may_hide_checks(self, node: ast.stmt) -> bool:
        """Whether a statement is a class, or a function with no parameters, that mentions `check`.

        These look like tests that someone may have forgotten to call. A published script gets
        probes only if it has one.
        """
        if not isinstance(node, DEFINITIONS) or (isinstance(node, FUNCTIONS) and node.args.args):
            return False
        return "check" in self._script.words(node)
