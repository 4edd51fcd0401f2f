"""A shadow contract in a running program, with no pytest."""

from __future__ import annotations

import os
from typing import Any, TypeVar, cast

from pytest_failuremap._contracts.catalog import only_contracts, read_contracts
from pytest_failuremap._files.access import absolute
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import labelled_rows, one_line, plural
from pytest_failuremap._project.config import find_settings
from pytest_failuremap._project.context import Context

from .contract import ShadowContract
from .messages import MoveFormatter, fault_rows, load_formatter
from .play.function_sides import FunctionSides, load_function_sides

_State = TypeVar("_State")


class ShadowDivergence(RuntimeError):
    """A shadow contract did not hold on a move."""


class Shadow:
    """Makes moves under a contract. Threads may share one, if the engine allows it."""

    def __init__(self, contract_id: str, sides: FunctionSides, formatter: MoveFormatter) -> None:
        self._id = contract_id
        self._sides = sides
        self._formatter = formatter

    def apply(self, state: _State, move: Any) -> _State:
        """Return the canonical engine's next state. Neither argument is changed.

        A move that both sides refuse with a type under `rejects` raises that exception. Any other
        fault, a broken invariant or a known bug included, raises ShadowDivergence.
        """
        step = self._sides.play(state, move)
        if step.faults:
            fault = step.faults[0]
            headline = one_line(f"{self._id}: {fault.message} (move: {self._formatter.move(move)})")
            message = "\n".join([headline, *labelled_rows(fault_rows(fault))])
            raise ShadowDivergence(message) from fault.error
        assert step.baseline is not None
        canonical = step.baseline.canonical
        if canonical.rejection and canonical.rejection.error:
            raise canonical.rejection.error
        return cast(_State, canonical.after)


def load_shadow(path: str | os.PathLike[str]) -> Shadow:
    """Load the one shadow contract at `path`.

    Raises InputError if it cannot be read, or names code that cannot be loaded.
    """
    location = absolute(os.fspath(path))
    with Context(find_settings(location)) as context:
        of_any_kind = only_contracts(read_contracts(location, [ShadowContract], context))
        contracts = [contract for contract in of_any_kind if isinstance(contract, ShadowContract)]
        if len(contracts) != 1:
            problem = f"there are {plural(len(contracts), 'shadow contract')} here"
            remedy = "Name a file that holds exactly one."
            raise InputError(problem, remedy, place=context.show(location))
        (contract,) = contracts
        spec = contract.spec
        loader = contract.plays.loader
        if spec.engines:
            problem = "`load_shadow` does not go with engines, which cannot be handed a state"
            remedy = "Write both sides as functions `(state, move) -> state`."
            raise contract.document.error(problem, remedy, at=("canonical",))
        sides = load_function_sides(spec, loader)
        formatter = load_formatter(spec, loader)
        loader.keep_importable()
        return Shadow(contract.id, sides, formatter)
