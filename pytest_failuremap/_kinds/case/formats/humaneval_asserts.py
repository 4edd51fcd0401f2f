"""Turns a test made of `assert` statements into checks: one for each assertion or loop.

`assert candidate(2) == 4` becomes `check('assertion 1', double(2), 4)`. The text that is written
here is part of a task's terms, so a change to it changes the digests that waivers are bound to.
"""

from __future__ import annotations

import ast
import builtins
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from pytest_failuremap._source.names import IMPORTS, bound_names, is_definition, used_names
from pytest_failuremap._source.parsing import parse, parse_expression

# The usual `check`, but a function of the actual value may decide in place of `==`.
CHECK_WITH_TEST = """\
def check(label, actual, expected, test=None):
    passed = bool(test(actual)) if test else actual == expected
    observations.append(dict(check=label, actual=actual, expected=expected, passed=passed))
"""
# Runs the assertions of a loop or block, and gives `check` the first pair of values that differ.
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
    """Write the `setup` and the `checks` of a case. `defined` has the solution's global names."""
    statements = list(_with_check_inlined(test, entry))
    _rename_clashes(statements, (defined - {entry}) | set(vars(builtins)) | _OUR_NAMES)
    _seed_own_generators(statements)
    uses_random = _uses_random_module(statements)
    writer = _ChecksWriter(statements)
    lines = []
    for node in statements:
        lines += writer.lines(node)
    checks = "".join(f"{line}\n" for line in lines)
    if uses_random:
        checks = _SEED + checks
    if writer.has_blocks:
        checks = _FIRST_FAILURE + checks
    setup = CHECK_WITH_TEST if writer.has_tests else ""
    return setup, checks


def _with_check_inlined(test: Sequence[ast.stmt], entry: str) -> Iterator[ast.stmt]:
    """Yield the test's statements, with the body of its `check` where that is called, or else last.

    The parameter of that `check`, usually `candidate`, is renamed to `entry`.
    """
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


def _rename_clashes(statements: list[ast.stmt], taken: set[str]) -> None:
    """Add `_` to each top-level name of the test that is `taken`, so that `sum` becomes `sum_`.

    The test's variables become the script's globals, where they would replace those names.
    """
    clashing: set[str] = set()
    for node in statements:
        if not isinstance(node, IMPORTS):
            clashing |= bound_names(node) & taken
    if clashing:
        _rename(statements, {name: f"{name}_" for name in clashing})


def _rename(statements: list[ast.stmt], names: Mapping[str, str]) -> None:
    """Rename variables, parameters and top-level definitions in place, from old name to new."""
    for node in _walk(statements):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = names.get(node.arg, node.arg)
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.name = names.get(node.name, node.name)


def _seed_own_generators(statements: list[ast.stmt]) -> None:
    """Turn calls such as `Random()` into `Random(0)`, so that every run makes the same checks."""
    for node in _walk(statements):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [], []) if name in _SEEDABLE:
                node.args = [ast.Constant(0)]


def _uses_random_module(statements: list[ast.stmt]) -> bool:
    for node in _walk(statements):
        match node:
            case ast.alias("random") | ast.ImportFrom("random") | ast.Name("random"):
                return True
    return False


class _ChecksWriter(ast.NodeTransformer):
    """Writes each statement of a test as lines of a case's `checks`."""

    def __init__(self, statements: list[ast.stmt]) -> None:
        self.has_blocks = False
        """Some line that was written needs `first_failure`."""
        self.has_tests = False
        """Some line that was written needs `CHECK_WITH_TEST`."""
        self._statements = statements
        self._checks_written = 0
        self._asserting_helpers: set[str] = set()
        """The test's helper functions that make assertions."""

    @cached_property
    def _mentions(self) -> Counter[str]:
        """How many of the test's top-level statements bind or use each name.

        It is first needed, and so counted, before any statement is rewritten.
        """
        mentions: Counter[str] = Counter()
        for statement in self._statements:
            mentions.update(bound_names(statement) | used_names(statement))
        return mentions

    def lines(self, node: ast.stmt) -> list[str]:
        """Return the code that takes the place of one top-level statement. It may be empty."""
        match node:
            case ast.Expr(ast.Constant() | ast.Name()):
                return []
            case ast.Assert(test) if _cannot_fail(test):
                # It makes no check, but whatever it calls is still run.
                return [ast.unparse(test)] if used_names(test) else []
            case ast.Assert(test):
                label = ast.Constant(self._next_label("assertion"))
                call = ast.Call(ast.Name("check"), [label, *self._arguments(test)], [])
                return [ast.unparse(call)]
        calls_helper = bool(used_names(node) & self._asserting_helpers)
        if calls_helper or any(_can_fail(part) for part in ast.walk(node)):
            if not is_definition(node):
                return self._block_as_one_check(node)
            self._asserting_helpers |= bound_names(node)
        return [ast.unparse(node)]

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        """Turn an assertion inside a block into a call of the `expect` of `first_failure`."""
        return ast.Expr(ast.Call(ast.Name("expect"), self._arguments(node.test), []))

    def _block_as_one_check(self, node: ast.stmt) -> list[str]:
        """Put a loop or other block into a function, and check its first failed assertion."""
        self.has_blocks = True
        noun = "loop" if isinstance(node, ast.For | ast.While) else "block"
        label = self._next_label(noun)
        name = label.replace(" ", "_")
        body: list[ast.stmt] = []
        # In a function the block's variables would be local, and other statements may need them.
        used_elsewhere = sorted(bound for bound in bound_names(node) if self._mentions[bound] > 1)
        if used_elsewhere:
            body.append(ast.Global(used_elsewhere))
        body.append(self.visit(node))
        module = parse(f"def {name}(expect): pass")
        assert isinstance(module.body[0], ast.FunctionDef)
        module.body[0].body = body
        return [ast.unparse(module), f"check({label!r}, *first_failure({name}))"]

    def _next_label(self, noun: str) -> str:
        self._checks_written += 1
        return f"{noun} {self._checks_written}"

    def _arguments(self, test: ast.expr) -> list[ast.expr]:
        """Call `_as_arguments`, and set `has_tests` if a function decides in place of `==`."""
        arguments = _as_arguments(test)
        if len(arguments) > 2:
            self.has_tests = True
        return arguments


def _as_arguments(test: ast.expr) -> list[ast.expr]:
    """Turn what is asserted into the arguments of `check` that follow the label.

    `f(2) == 4` gives `f(2), 4`. Where `==` does not decide, a third argument does: `f(2) is None`
    gives `f(2), None, lambda actual: actual is None`. The fallback is `bool(...), True`.
    """
    match test:
        case ast.Compare(left, [ast.Eq()], [right]):
            is_backwards = not used_names(left) and used_names(right)  # as in `4 == f(2)`
            return [right, left] if is_backwards else [left, right]
        case ast.Compare(left, [ast.Is()], [ast.Constant() as right]):
            return [left, right, _test_of_actual(f"actual is {ast.unparse(right)}")]
        case ast.Compare(left, [operator], [bound]) if type(operator) in _ORDERINGS:
            if not used_names(bound):
                return _ordering_as_arguments(left, operator, bound)
        case ast.UnaryOp(ast.Not(), operand):
            return [ast.Call(ast.Name("bool"), [operand], []), ast.Constant(False)]
    return [ast.Call(ast.Name("bool"), [test], []), ast.Constant(True)]


def _ordering_as_arguments(left: ast.expr, operator: ast.cmpop, bound: ast.expr) -> list[ast.expr]:
    """Like `_as_arguments`, for `f(x) < 3`, or for a tolerance: `abs(f(x) - 0.5) < 1e-6`."""

    def holds(value: ast.expr) -> ast.expr:
        return _test_of_actual(ast.unparse(ast.Compare(value, [operator], [bound])))

    match left:
        case ast.Call(ast.Name("abs"), [ast.BinOp(actual, ast.Sub(), near)]):
            if isinstance(operator, ast.Lt | ast.LtE) and not used_names(near):
                distance = ast.BinOp(ast.Name("actual"), ast.Sub(), near)
                return [actual, near, holds(ast.Call(ast.Name("abs"), [distance], []))]
    wanted = f"{_ORDERINGS[type(operator)]} {ast.unparse(bound)}"
    return [left, ast.Constant(wanted), holds(ast.Name("actual"))]


def _test_of_actual(condition: str) -> ast.expr:
    return parse_expression(f"lambda actual: {condition}")


def _can_fail(node: ast.AST) -> bool:
    """Whether a node is a `raise`, or an assertion that need not hold."""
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
    for statement in statements:
        yield from ast.walk(statement)
