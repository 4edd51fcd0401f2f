"""Turns a test made of `assert` statements into checks: one for each assertion or loop."""

from __future__ import annotations

import ast
import builtins
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from pytest_failuremap._source.names import bound_names, is_definition, used_names
from pytest_failuremap._source.parsing import parse, parse_expression

CHECK_WITH_TEST = """\
def check(label, actual, expected, test=None):
    passed = bool(test(actual)) if test else actual == expected
    observations.append(dict(check=label, actual=actual, expected=expected, passed=passed))
"""
# When no pair differs, all of them go on to `check`, which compares them as plain data.
_FIRST_FAILURE = """\
def first_failure(assertions):
    from copy import deepcopy
    actuals, expecteds = [], []
    class Failure(AssertionError):
        pass
    def expect(actual, expected, test=None):
        if not (test(actual) if test else actual == expected):
            raise Failure(actual, expected, *([test] if test else []))
        if not test:
            actuals.append(deepcopy(actual))
            expecteds.append(deepcopy(expected))
    try:
        assertions(expect)
    except Failure as failure:
        return failure.args
    return actuals, expecteds
"""
_SEED = "from random import seed as seed_random\nseed_random(0)\n"
_OUR_NAMES = frozenset({"N", "check", "observations", "expect", "first_failure", "seed_random"})
_SEEDABLE = frozenset({"Random", "RandomState", "default_rng", "seed"})
_ORDERINGS = {ast.Lt: "less than", ast.LtE: "at most", ast.Gt: "more than", ast.GtE: "at least"}


def checks_of(test: Sequence[ast.stmt], entry: str, defined: set[str]) -> tuple[str, str]:
    """The `setup` and the `checks` of a case. `defined` holds the solution's top-level names."""
    statements = list(_statements(test, entry))
    _keep_apart(statements, (defined - {entry}) | set(vars(builtins)) | _OUR_NAMES)
    is_random = _seed(statements)
    writer = _Writer(statements)
    checks = "".join(f"{line}\n" for node in statements for line in writer.lines(node))
    if is_random:
        checks = _SEED + checks
    if writer.has_blocks:
        checks = _FIRST_FAILURE + checks
    setup = CHECK_WITH_TEST if writer.has_tests else ""
    return setup, checks


def _statements(test: Sequence[ast.stmt], entry: str) -> Iterator[ast.stmt]:
    """The test's statements, with the body of `check` in the place of its call, or else last."""
    body: list[ast.stmt] = []
    for node in test:
        match node:
            case ast.FunctionDef("check", ast.arguments(args=[parameter])):
                if parameter.arg != entry:
                    _rename(node.body, {parameter.arg: entry})
                yield from body
                body = node.body
            case ast.Expr(ast.Call(ast.Name("check"), [ast.Name(name)])) if name == entry:
                yield from body
                body = []
            case ast.Assign([ast.Name("METADATA")]):
                pass
            case _:
                yield node
    yield from body


def _keep_apart(statements: list[ast.stmt], taken: set[str]) -> None:
    """Rename the test's variables where, as the script's, they would replace `taken` names."""
    own = (node for node in statements if not isinstance(node, ast.Import | ast.ImportFrom))
    if clashing := set().union(*map(bound_names, own)) & taken:
        _rename(statements, {name: f"{name}_" for name in clashing})


def _rename(statements: list[ast.stmt], names: Mapping[str, str]) -> None:
    for node in _walk(statements):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.name = names.get(node.name, node.name)


def _seed(statements: list[ast.stmt]) -> bool:
    """Seeds the test's own generators, and tells whether it may use the shared one."""
    is_random = False
    for node in _walk(statements):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [], []) if name in _SEEDABLE:
                node.args = [ast.Constant(0)]
            case ast.alias("random") | ast.ImportFrom("random") | ast.Name("random"):
                is_random = True
    return is_random


class _Writer(ast.NodeTransformer):
    """Writes each statement of a test as lines of a case's `checks`."""

    def __init__(self, statements: list[ast.stmt]) -> None:
        self.has_blocks = self.has_tests = False
        self._count = 0
        self._asserting: set[str] = set()
        """The test's helper functions that make assertions."""
        self._statements = statements

    @cached_property
    def _mentions(self) -> Counter[str]:
        """How many statements have each name. It is first needed before any is rewritten."""
        return Counter(n for s in self._statements for n in bound_names(s) | used_names(s))

    def lines(self, node: ast.stmt) -> list[str]:
        match node:
            case ast.Expr(ast.Constant() | ast.Name()):
                return []
            case ast.Assert(test) if _cannot_fail(test):
                return [ast.unparse(test)] if used_names(test) else []
            case ast.Assert(test):
                label = ast.Constant(self._label("assertion"))
                return [ast.unparse(ast.Call(ast.Name("check"), [label, *self._pair(test)], []))]
        asserts = used_names(node) & self._asserting or any(map(_can_fail, ast.walk(node)))
        if asserts and not is_definition(node):
            return self._block(node)
        if asserts:
            self._asserting |= bound_names(node)
        return [ast.unparse(node)]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        return ast.Expr(ast.Call(ast.Name("expect"), self._pair(node.test), []))

    def _block(self, node: ast.stmt) -> list[str]:
        self.has_blocks = True
        label = self._label("loop" if isinstance(node, ast.For | ast.While) else "block")
        name = label.replace(" ", "_")
        shared = sorted(bound for bound in bound_names(node) if self._mentions[bound] > 1)
        function = parse(f"def {name}(expect): pass")
        assert isinstance(function.body[0], ast.FunctionDef)
        function.body[0].body = [*([ast.Global(shared)] if shared else []), self.visit(node)]
        return [ast.unparse(function), f"check({label!r}, *first_failure({name}))"]

    def _label(self, noun: str) -> str:
        self._count += 1
        return f"{noun} {self._count}"

    def _pair(self, test: ast.expr) -> list[ast.expr]:
        arguments = _as_arguments(test)
        self.has_tests |= len(arguments) > 2
        return arguments


def _as_arguments(test: ast.expr) -> list[ast.expr]:
    """The actual value, the expected one and, unless `==` decides, a test of the actual one."""
    match test:
        case ast.Compare(left, [ast.Eq()], [right]):
            is_backwards = not used_names(left) and used_names(right)
            return [right, left] if is_backwards else [left, right]
        case ast.Compare(left, [ast.Is()], [ast.Constant() as right]):
            return [left, right, _test(f"actual is {ast.unparse(right)}")]
        case ast.Compare(left, [operator], [bound]) if type(operator) in _ORDERINGS:
            if not used_names(bound):
                return _bounded(left, operator, bound)
        case ast.UnaryOp(ast.Not(), operand):
            return [ast.Call(ast.Name("bool"), [operand], []), ast.Constant(False)]
    return [ast.Call(ast.Name("bool"), [test], []), ast.Constant(True)]


def _bounded(left: ast.expr, operator: ast.cmpop, bound: ast.expr) -> list[ast.expr]:
    def holds(value: ast.expr) -> ast.expr:
        return _test(ast.unparse(ast.Compare(value, [operator], [bound])))

    match left:
        case ast.Call(ast.Name("abs"), [ast.BinOp(actual, ast.Sub(), near)]):
            if isinstance(operator, ast.Lt | ast.LtE) and not used_names(near):
                distance = ast.BinOp(ast.Name("actual"), ast.Sub(), near)
                return [actual, near, holds(ast.Call(ast.Name("abs"), [distance], []))]
    wanted = f"{_ORDERINGS[type(operator)]} {ast.unparse(bound)}"
    return [left, ast.Constant(wanted), holds(ast.Name("actual"))]


def _test(condition: str) -> ast.expr:
    return parse_expression(f"lambda actual: {condition}")


def _can_fail(node: ast.AST) -> bool:
    is_real_assertion = isinstance(node, ast.Assert) and not _cannot_fail(node.test)
    return is_real_assertion or isinstance(node, ast.Raise)


def _cannot_fail(test: ast.expr) -> bool:
    """Whether an assertion always holds: `assert True`, or the slip `assert (x == 1, "why")`."""
    match test:
        case ast.Constant(value):
            return bool(value)
        case ast.Tuple([first, *_]):
            return not isinstance(first, ast.Starred)
    return False


def _walk(statements: list[ast.stmt]) -> Iterator[ast.AST]:
    return (node for statement in statements for node in ast.walk(statement))
