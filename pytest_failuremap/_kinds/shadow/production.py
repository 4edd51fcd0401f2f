"""A shadow contract in a running program, with no pytest."""

from __future__ import annotations

import os
from typing import Any, TypeVar, cast

from ..._contracts.catalog import only_contracts, read_contracts
from ..._files.access import absolute
from ..._model.errors import InputError
from ..._model.text import labelled_rows, one_line, plural
from ..._project.config import find_settings
from ..._project.context import Context
from .contract import ShadowContract
from .messages import fault_rows, move_text
from .play.step import take_step
from .sides.loader import LoadedFunctions

_State = TypeVar("_State")


class ShadowDivergence(RuntimeError):
    """A shadow contract did not hold on a move."""


class Shadow:
    """Holds no state of its own, so threads may share one if the engine allows it."""

    def __init__(self, contract_id: str, subject: LoadedFunctions) -> None:
        self._id = contract_id
        self._subject = subject

    def apply(self, state: _State, move: Any) -> _State:
        """The canonical engine's next state. Neither argument is changed.

        A move that both sides refuse with a type under `rejects` raises that exception. Any other
        fault, a broken invariant included, raises ShadowDivergence.
        """
        step = take_step(self._subject, state, move)
        for fault in step.faults[:1]:
            headline = one_line(f"{self._id}: {fault.message} (move: {move_text(step)})")
            message = "\n".join([headline, *labelled_rows(fault_rows(fault))])
            raise ShadowDivergence(message) from fault.error
        assert step.baseline is not None
        if step.baseline.rejection:
            raise step.baseline.rejection
        return cast(_State, step.baseline.after)


def load_shadow(path: str | os.PathLike[str]) -> Shadow:
    """Load the one shadow contract at `path`.

    Raises InputError if it cannot be read, or names code that cannot be loaded.
    """
    location = absolute(os.fspath(path))
    with Context(find_settings(location)) as context:
        found = only_contracts(read_contracts(location, [ShadowContract], context))
        contracts = [contract for contract in found if isinstance(contract, ShadowContract)]
        if len(contracts) != 1:
            problem = f"there are {plural(len(contracts), 'shadow contract')} here"
            remedy = "Name a file that holds exactly one."
            raise InputError(problem, remedy, place=context.show(location))
        loader = contracts[0].runs.loader
        subject = loader.subject()
        loader.keep_importable()
        return Shadow(contracts[0].id, subject)
