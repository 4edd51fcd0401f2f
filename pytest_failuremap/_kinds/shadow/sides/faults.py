"""What can go wrong on a move, and the calls into users' code that turn errors into faults."""

from __future__ import annotations

import copy
import traceback
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from pytest_failuremap._kinds.shadow.states.differences import StateDifference
from pytest_failuremap._kinds.shadow.states.json_values import through_json
from pytest_failuremap._model.errors import is_interruption
from pytest_failuremap._values.raised import error_text

_Returned = TypeVar("_Returned")


class FaultSignature(NamedTuple):
    """What two faults share if they are taken for the same bug, in shrinking and in messages."""

    status: str
    about: str
    kind: str


class Fault(Exception):
    """Something that went wrong on a move: a divergence, an exception, a broken invariant.

    `status` is the word for it in reports, and `about` the field or function that it concerns.
    `notes` are labelled rows to show under the message, and `error` is what the user's code raised.
    """

    def __init__(
        self,
        status: str,
        message: str,
        *,
        about: str = "",
        differences: Sequence[StateDifference] = (),
        notes: Sequence[tuple[str, str]] = (),
        error: BaseException | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.message = message
        self.about = about
        self.differences = differences
        self.notes = list(notes)
        self.error = error
        self.kind = ""
        """What `kind_of` calls the move."""
        self.hatch: str | None = None
        """The hatch whose code or paths are at fault."""
        self.known_bugs: list[str] = []
        """The known bugs whose `when` fits this divergence."""
        self.faulty_known_bugs: dict[str, Fault] = {}
        """The known bugs whose `when` itself failed, each with its own fault."""

    @property
    def signature(self) -> FaultSignature:
        return FaultSignature(self.status, self.about, self.kind)

    @property
    def stops_the_code(self) -> bool:
        """Whether the code hung, exited or asked to stop, which is too costly to provoke again."""
        is_ordinary_error = self.error is None or isinstance(self.error, Exception)
        return self.status in ("timeout", "exited") or not is_ordinary_error


def call_user_code(who: str, code: Callable[..., _Returned], *arguments: Any) -> _Returned:
    """Call the user's code, and turn whatever it raises into a Fault that names `who`."""
    try:
        return code(*arguments)
    except BaseException as error:  # a `pytest.skip` or `sys.exit` must not read as success
        if isinstance(error, Fault) or is_interruption(error):
            raise
        # `about` includes the line that raised, to tell apart two bugs that raise one type.
        *_, (frame, line) = traceback.walk_tb(error.__traceback__)
        about = f"{who} {type(error).__name__} {frame.f_code.co_filename}:{line}"
        message = f"{who} raised {error_text(error)}"
        raise Fault("exception", message, about=about, error=error) from error


def copied(*values: Any) -> tuple[Any, ...]:
    """Deep-copy values together, so that a move which points into a state points into its copy."""
    try:
        return copy.deepcopy(values)
    except Exception as error:
        message = f"the state or the move cannot be copied: {error_text(error)}"
        remedy = "Keep locks, files and the like out of it, or give it a `__deepcopy__`."
        raise Fault("uncopyable", message, notes=[("remedy", remedy)], error=error) from error


def as_json(what: str, value: Any) -> Any:
    """Send a value through JSON and back. `what` names it in the Fault, if JSON cannot hold it."""
    try:
        return through_json(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise not_json(what, str(error)) from None


def not_json(what: str, why: str) -> Fault:
    """Make the fault of a value that JSON cannot hold."""
    remedy = "Use only text, finite numbers, booleans, null, lists, and mappings with text keys."
    message = f"{what} cannot cross as JSON: {why}"
    return Fault("not-json", message, about=what, notes=[("remedy", remedy)])
