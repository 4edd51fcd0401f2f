"""A function that a contract names, and what a side gives for a move."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pytest_failuremap._kinds.shadow.states.snapshot import display
from pytest_failuremap._model.text import clip

from .faults import Fault, call_user_code


@dataclass(frozen=True)
class UserFunction:
    """The user's function, in either language. Calling it raises nothing but Fault."""

    name: str
    role: str
    """What it is to the contract, such as `invariant`. Messages put it before the name."""
    code: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return call_user_code(str(self), self.code, *arguments)

    def is_true(self, answer: Any) -> bool:
        """Take one of this function's answers as a yes or a no."""
        if inspect.isgenerator(answer):  # which is true, whatever it would yield
            raise self.wrong_answer("not-a-bool", answer, "True or False")
        return call_user_code(str(self), bool, answer)

    def holds(self, *arguments: Any) -> bool:
        """Call this function as a predicate, and return whether its answer is true."""
        return self.is_true(self(*arguments))

    def wrong_answer(self, status: str, answer: Any, wanted: str) -> Fault:
        """Make the fault of having returned the wrong sort of value."""
        returned = "a generator" if inspect.isgenerator(answer) else clip(display(answer), 80)
        return Fault(status, f"{self} returned {returned}, not {wanted}", about=self.name)

    def __str__(self) -> str:
        return f"{self.role} {self.name}"


@dataclass(frozen=True)
class Rejection:
    """A side's refusal of a move, with one of the types under `rejects`."""

    name: str
    """The name of the type."""
    type: object
    """Equal for two refusals if they have the same type."""
    error: BaseException | None = None
    """None if it was thrown in Node."""
    trace: str = ""
    """Node's stack."""

    @classmethod
    def of(cls, error: BaseException) -> Rejection:
        return cls(type(error).__name__, type(error), error)


@dataclass(frozen=True)
class SideAnswer:
    """What one side made of one move."""

    name: str
    """The function that answered, or the trace's file and line."""
    after: Any
    """The state after the move, even a refused one. For an engine, `{result, state}`."""
    rejection: Rejection | None = None
    printed: str = ""
    """What a side in Node printed meanwhile. pytest captures what Python prints."""
