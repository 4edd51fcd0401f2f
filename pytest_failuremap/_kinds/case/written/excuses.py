"""Decides which sites a sound case may leave unrun, such as one in the `else` of a checked `if`.

A site is a written check or assertion: see `child/sites.py`. Each rule here yields parts of the
script, and every site in such a part is excused. A choice is a statement or an expression that can
go more than one way, and each way is an arm.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Sequence, Set

from pytest_failuremap._kinds.case.child.handlers import catches_everything
from pytest_failuremap._kinds.case.child.sites import Point, Site, Sites, point_of
from pytest_failuremap._source.names import (
    DEFINITIONS,
    FUNCTIONS,
    bound_names,
    changed_names,
    closure,
    used_names,
)

from .syntax import TRIES, always_fails

Arm = Sequence[ast.AST]
"""One way that a choice can go: a block of statements, or an expression."""

_LEAVING = (ast.Return, ast.Continue, ast.Break, ast.Raise)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Excuses:
    """Applies the rules to one script, given what its runs have `reached`."""

    def __init__(self, sites: Sites, entry: str, reached: Set[Point]) -> None:
        self._sites = sites
        self._entry = entry
        self._reached = reached
        self._statements = list(sites.written.values())
        self._nodes: list[ast.AST] = []
        for statement in self._statements:
            self._nodes += ast.walk(statement)
        self._names_from_n = self._find_names_from_n()

    def excused(self, cut_off: Collection[int]) -> set[Site]:
        """Return the sites that need not have run.

        `cut_off` has the positions of the top-level statements that failed.
        """
        parts = [*self._in_block(self._statements), *self._after_failures(cut_off)]
        parts += self._used_by(parts)
        excused: set[Site] = set()
        for part in parts:
            excused.update(self._sites.within(part))
        return excused

    def _in_block(self, block: Sequence[ast.stmt]) -> Iterator[ast.AST]:
        """Apply the rules to each statement of a block that was reached, and to its blocks."""
        for index, statement in enumerate(block):
            if point_of(statement) not in self._reached:
                continue
            for choice in (statement, *_expressions_in(statement)):
                arms = _arms(choice, block[index + 1 :])
                yield from self._other_arms(choice, arms)
                yield from self._guarded_by_n(choice, arms)
            yield from self._cut_off_as_expected(statement)
            yield from _alarms(statement)
            for inner in _blocks(statement):
                yield from self._in_block(inner)

    def _other_arms(self, choice: ast.AST, arms: list[Arm]) -> Iterator[ast.AST]:
        """Excuse an arm that was not taken, if another arm did make a check."""
        checking = [arm for arm in arms if self._has_checked(arm)]
        for arm in arms:
            # The body of a `try` is always entered, and may be left halfway.
            is_try_body = isinstance(choice, TRIES) and arm is arms[0]
            may_be_unfinished = is_try_body or not self._is_entered(arm)
            if may_be_unfinished and any(other is not arm for other in checking):
                yield from arm

    def _guarded_by_n(self, choice: ast.AST, arms: list[Arm]) -> Iterator[ast.AST]:
        """Excuse the arms that were not taken, if another `N` might take them."""
        if any(self._reads_n(test) for test in _conditions(choice)):
            for arm in arms:
                if not self._is_entered(arm):
                    yield from arm

    def _cut_off_as_expected(self, statement: ast.stmt) -> Iterator[ast.AST]:
        """Excuse the rest of a `try` that caught an exception which it names, and so expected."""
        if isinstance(statement, TRIES):
            caught = [handler for handler in statement.handlers if self._is_entered(handler.body)]
            if caught and not any(catches_everything(handler) for handler in caught):
                yield from (*statement.body, *statement.orelse)

    def _after_failures(self, cut_off: Collection[int]) -> Iterator[ast.AST]:
        """Excuse a statement that failed, and later ones that read what it should have filled."""
        unfilled: set[str] = set()
        for position, statement in self._sites.written.items():
            if position in cut_off:
                unfilled |= changed_names(statement)
                yield statement
            elif used_names(statement) & unfilled:
                yield statement

    def _used_by(self, parts: list[ast.AST]) -> list[ast.AST]:
        """Excuse the definitions that these parts name, directly or through one another."""
        kinds = (*DEFINITIONS, ast.Assign)
        definitions = [node for node in self._nodes if isinstance(node, kinds)]
        links = [(bound_names(node), used_names(node)) for node in definitions]
        named_directly: set[str] = set()
        for part in parts:
            named_directly |= used_names(part)
        names = closure(named_directly, links)
        return [node for node in definitions if bound_names(node) & names]

    def _find_names_from_n(self) -> set[str]:
        """Return `N`, and the variables that are worked out from it with no help from `solve`."""
        links = []
        for node in self._nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
                links.append((used_names(node), bound_names(node)))
            elif isinstance(node, ast.For):
                links.append((used_names(node.iter), bound_names(node.target)))
        without_solve = [(read, bound) for read, bound in links if self._entry not in read]
        return closure({"N"}, without_solve)

    def _reads_n(self, node: ast.AST) -> bool:
        """Whether an expression depends on `N`, other than through what `solve` makes of it."""
        match node:
            case ast.Name(name):
                return name in self._names_from_n
            case ast.Call(ast.Name(name)) if name == self._entry:
                return False
        return any(self._reads_n(child) for child in ast.iter_child_nodes(node))

    def _has_checked(self, arm: Arm) -> bool:
        """Whether any site in an arm was reached."""
        for node in arm:
            if any(point_of(site) in self._reached for site in self._sites.within(node)):
                return True
        return False

    def _is_entered(self, arm: Arm) -> bool:
        """Whether an arm was taken.

        An expression has no probe of its own, so it counts as taken if a site in it was reached.
        """
        if arm and isinstance(arm[0], ast.stmt):
            return point_of(arm[0]) in self._reached
        return self._has_checked(arm)


def _arms(choice: ast.AST, following: Sequence[ast.stmt]) -> list[Arm]:
    """Return the ways that a choice can go. Empty if the node is no choice.

    If an arm ends in `return` or the like, the `following` statements of the block are one too.
    """
    arms: list[Arm] = []
    if isinstance(choice, ast.If):
        arms = [choice.body, choice.orelse]
    elif isinstance(choice, TRIES):
        arms = [choice.body + choice.orelse]
        arms += [handler.body for handler in choice.handlers]
    elif isinstance(choice, ast.Match):
        arms = [case.body for case in choice.cases]
    elif isinstance(choice, ast.For | ast.While):
        arms = [choice.body, choice.orelse]
    elif isinstance(choice, ast.IfExp):
        arms = [[choice.body], [choice.orelse]]
    elif isinstance(choice, ast.BoolOp):
        arms = [choice.values[1:]]
    elif isinstance(choice, _COMPREHENSIONS):
        arms = [[choice]]
    may_leave = any(arm and isinstance(arm[-1], _LEAVING) for arm in arms)
    return [*arms, following] if may_leave else arms


def _conditions(choice: ast.AST) -> list[ast.expr]:
    """Return the expressions that decide which way a choice goes."""
    if isinstance(choice, ast.If | ast.While | ast.IfExp):
        return [choice.test]
    if isinstance(choice, ast.For):
        return [choice.iter]
    if isinstance(choice, ast.Match):
        return [choice.subject]
    if isinstance(choice, ast.BoolOp):
        return choice.values[:-1]
    if isinstance(choice, _COMPREHENSIONS) and not isinstance(choice, ast.GeneratorExp):
        conditions = []
        for loop in choice.generators:
            conditions += [loop.iter, *loop.ifs]
        return conditions
    return []


def _alarms(statement: ast.stmt) -> Iterator[ast.stmt]:
    """Excuse a site that can only fail, such as `assert False`: it marks a way not to be taken.

    It must stand directly in an `if`, `try`, `with` or `match`, or be an `assert` in a function
    that is no test, such as a callback that should never be called.
    """
    is_choice = isinstance(statement, (*TRIES, ast.With, ast.Match))
    if isinstance(statement, ast.If):  # but not `if __name__ == "__main__"` or `if False`
        is_choice = bool(used_names(statement.test) - {"__name__"})
    is_callback = isinstance(statement, FUNCTIONS) and not statement.name.startswith("test")
    for block in _blocks(statement):
        for node in block:
            may_be_alarm = is_choice or (is_callback and isinstance(node, ast.Assert))
            if may_be_alarm and always_fails(node):
                yield node


def _blocks(node: ast.AST) -> Iterator[list[ast.stmt]]:
    """Yield the blocks of a statement itself, but not those of the statements in them."""
    for _, value in ast.iter_fields(node):
        if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
            yield value
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ExceptHandler | ast.match_case):
            yield child.body


def _expressions_in(statement: ast.stmt) -> Iterator[ast.AST]:
    """Yield the parts of a statement that are outside its blocks."""
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.expr):
            yield from ast.walk(child)
