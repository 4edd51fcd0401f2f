"""Puts probes into a script's statements, to learn which of its checks are never reached.

A probe is a call that we add, and that reports its place the first time that it runs.
"""

import ast
import copy
import os
from typing import Any

from pytest_failuremap._isolation.child.channel import Channel

from .sites import Point, Site, is_checking_call, point_of

PROBES_NAME = "__failuremap__"
"""The name under which a script finds its `Probes`."""


class Probes:
    """Says which statements and checking calls have been reached, each of them once."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._reached: set[Point] = set()
        self._process_id = os.getpid()

    def reach(self, point: Point) -> None:
        """Report a point, unless it has been reached before."""
        if point not in self._reached:
            self._reached.add(point)
            if os.getpid() == self._process_id:  # the channel would end a fork that wrote to it
                self._channel.send(["reached", point])

    def on_call(self, point: Point, function: Any) -> Any:
        """Wrap what is about to be called. A call counts once its arguments are worked out."""

        def call(*args: Any, **kwargs: Any) -> Any:
            self.reach(point)
            return function(*args, **kwargs)

        return call


def with_probes(statement: ast.stmt) -> ast.stmt:
    """Return a copy of a statement, with a probe at each statement and checking call in it."""
    probed: ast.stmt = copy.deepcopy(statement)
    for node in list(ast.walk(probed)):
        if isinstance(node, ast.Call) and is_checking_call(node):
            node.func = _probe_call("on_call", node, node.func)
        for name, value in ast.iter_fields(node):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                setattr(node, name, _probed_block(value))
    return ast.fix_missing_locations(probed)


def _probe_call(method: str, place: Site, *arguments: ast.expr) -> ast.expr:
    """Make a call of a method of `Probes`, with the point of `place` as its first argument."""
    function = ast.Attribute(ast.Name(PROBES_NAME, ast.Load()), method, ast.Load())
    point = ast.Constant(point_of(place))  # type: ignore[arg-type]  # a tuple compiles as well
    return ast.copy_location(ast.Call(function, [point, *arguments], []), place)


def _probed_block(block: list[ast.stmt]) -> list[ast.stmt]:
    """Return a block with a probe before each of its statements."""
    probed: list[ast.stmt] = []
    for node in block:
        probe = ast.copy_location(ast.Expr(_probe_call("reach", node)), node)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            probed += [node, probe]  # a docstring is one only while it comes first
        else:
            probed += [probe, node]
    return probed
