"""Starts and plays an engine, in Python or in Node. It keeps its own state, and is never copied."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypedDict

from .faults import Fault, as_json, copied
from .functions import Rejection, SideAnswer, UserFunction
from .node_host import EngineInNode, NodeFunction


class EngineOutput(TypedDict):
    """What is compared of an engine after a move."""

    result: Any
    """What `apply` returned. None before the first move."""
    state: Any
    """What `observe` returned."""


@dataclass(frozen=True)
class PythonSide:
    """An engine's three functions, run in this process."""

    start: UserFunction
    apply: UserFunction
    observe: UserFunction
    rejects: tuple[type[BaseException], ...]
    crosses_as_json: bool

    def begin(self) -> tuple[Any, EngineOutput]:
        """Make an engine, and return it with its output before any move."""
        engine = self.start()
        return engine, EngineOutput(result=None, state=self._observed_state(engine))

    def play(self, engine: Any, move: Any) -> SideAnswer:
        """Make a move, and observe the engine."""
        (own_move,) = copied(move)
        result = rejection = None
        try:
            result = self.apply(engine, own_move)
        except Fault as fault:
            if not isinstance(fault.error, self.rejects):
                raise
            rejection = Rejection.of(fault.error)
        after: EngineOutput = {
            "result": self._detached(self.apply, result),
            "state": self._observed_state(engine),
        }
        return SideAnswer(self.apply.name, after, rejection)

    def _observed_state(self, engine: Any) -> Any:
        state = self._detached(self.observe, self.observe(engine))
        return _require_state(self.observe, state)

    def _detached(self, function: UserFunction, value: Any) -> Any:
        """Copy what a function returned, since it may be a live part of the engine.

        If the other side is outside Python, the copy is made through JSON.
        """
        if self.crosses_as_json:
            return as_json(f"what {function} returned", value)
        try:
            return copied(value)[0]
        except Fault as fault:
            message = f"what {function} returned cannot be copied"
            notes = [("remedy", "Return plain data, with no connection, lock or generator in it.")]
            raise Fault("uncopyable", message, notes=notes, error=fault.error) from None


@dataclass(frozen=True)
class NodeSide:
    """An engine's three functions, run in Node. A move takes one round trip."""

    side: str
    """`canonical` or `shadow`. Node keeps one engine for each."""
    start: UserFunction
    apply: UserFunction
    observe: UserFunction
    rejects: tuple[str, ...]

    def begin(self) -> tuple[Any, EngineOutput]:
        """Start an engine in Node, and return a handle to it with its output before any move.

        It replaces the engine that this side had before.
        """
        answer = self._ask("start", self.start)
        if answer["isShared"]:
            raise one_engine_for_both()
        state = _require_state(self.observe, answer["state"])
        return EngineInNode(self.side), EngineOutput(result=None, state=state)

    def play(self, engine: Any, move: Any) -> SideAnswer:
        """Make a move, and observe the engine."""
        data = as_json("the move", move)
        answer = self._ask("apply", self.apply, move=data, rejects=self.rejects)
        state = _require_state(self.observe, answer["state"])
        after: EngineOutput = {"result": answer["result"], "state": state}
        rejection = None
        thrown = answer.get("rejection")
        if thrown:
            rejection = Rejection(thrown["name"], thrown["name"], trace=thrown["trace"])
        return SideAnswer(self.apply.name, after, rejection, answer.get("printed", ""))

    def _ask(self, operation: str, function: UserFunction, **more: Any) -> Any:
        """Have the driver call `start` or `apply`, and then `observe`, and return its answer."""
        called = function.code
        observe = self.observe.code
        assert isinstance(called, NodeFunction)
        assert isinstance(observe, NodeFunction)
        request = {"operation": operation, "side": self.side, "observe": observe.number, **more}
        request[operation] = called.number
        return called.host.ask(f"{function} or its `observe`", request)


EngineSide = PythonSide | NodeSide


def one_engine_for_both() -> Fault:
    """Make the fault of two sides that share an engine, and so could never differ."""
    remedy = "Have `start` make a new engine each time that it is called."
    message = "both sides' `start` returned the same object"
    return Fault("shared-engine", message, notes=[("remedy", remedy)])


def _require_state(observe: UserFunction, state: Any) -> Any:
    """Return the state, or raise Fault for None: two sides that forget to return would agree."""
    if state is None:
        remedy = "Return the engine's state as plain data, or `{}` to compare results alone."
        message = f"{observe} returned nothing"
        raise Fault("no-state", message, about=str(observe), notes=[("remedy", remedy)])
    return state
