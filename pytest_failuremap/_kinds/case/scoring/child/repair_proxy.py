"""Lets the checks call a repair that is in another process. Nothing that it sends is trusted.

`repair_process` is the other end, and lists the replies.
"""

import json
import marshal
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any, NamedTuple, NoReturn

from pytest_failuremap._kinds.case.child.tracebacks import NoSolve
from pytest_failuremap._values.codec import decode
from pytest_failuremap._values.plain import NotPlain

from . import frames
from .exceptions import rebuild
from .payloads import SampleEnding
from .repair_process import shared_classes
from .starting.process_source import ProcessSource
from .wire import Unserializable, Wire
from .wire_fast_path import parts_of

Halt = Callable[[SampleEnding, Any], NoReturn]
"""Ends the checks process, so that no handler in a script can take a crash for an answer."""

_LONGEST_TEXT = 200
_decode = json.JSONDecoder().raw_decode


class RaisedByRepair(NamedTuple):
    """An exception that came from the repair, and its line there. That is 0 if it is unknown."""

    error: BaseException | None
    line: int


class RepairConnection:
    """Sends requests to one repair's process, and receives its replies."""

    def __init__(
        self, processes: ProcessSource, project_files: Sequence[str] | None, halt: Halt
    ) -> None:
        """Start a fresh process. See `ProcessSource.take` for `project_files`."""
        self.received = 0
        """Bytes, over all the replies."""
        self._processes = processes
        self._halt = halt
        try:
            self._requests, self._replies = processes.take(project_files)
            frames.receive(self._replies)  # sent once it is confined, before it has any code
        except (OSError, EOFError, ValueError):
            halt("no-process", None)

    def exchange(self, request: bytes) -> bytes:
        """Send a request, and return its reply. Halts if the process dies or sends nonsense."""
        try:
            frames.send(self._requests, request)
            message = frames.receive(self._replies)
        except (OSError, EOFError):
            self._halt("died", self._processes.end())
        except ValueError:
            self._halt("garbled", None)
        self.received += len(message)
        return message


class RepairProxy:
    """Takes the place of `solve`, and turns each reply into a result or an exception."""

    def __init__(
        self,
        connection: RepairConnection,
        namespace: dict[str, Any],
        class_names: list[str],
        halt: Halt,
    ) -> None:
        """`namespace` is the script's, in which the classes of `class_names` will be defined."""
        self.raised = RaisedByRepair(None, 0)
        """The repair's last exception, so that a caller can tell it from the script's own."""
        self._connection = connection
        self._namespace = namespace
        self._class_names = class_names
        self._halt = halt

    def load(self, request: bytes) -> None:
        """Load the repair, and raise what loading raised."""
        self._result(self._connection.exchange(request), ())

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the repair, by the short cut if the arguments are plain. Raises what it raised."""
        parts = parts_of([*args, *kwargs.values()])
        if parts is None:
            return self.ask("call", args, kwargs)
        return self._result(self._send("quick", (args, kwargs, parts)), parts)

    def digest_of_call(self, packed_call: bytes, rule: str) -> Any:
        """Call the repair on one input of a benchmark's task, and return the result's digest."""
        return self._result(self._send("digest", (packed_call, rule)), ())

    def last_result(self) -> Any:
        """Fetch the result of the last `digest_of_call`. Raises NotPlain unless it is plain."""
        reply = self._result(self._send("last-result", ()), ())
        if isinstance(reply, str):
            raise NotPlain(reply[:_LONGEST_TEXT])
        try:
            [encoded] = reply
            return decode(encoded)
        except (TypeError, ValueError):
            self._halt("garbled", None)

    def ask(self, question: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Send a request whose arguments `wire` packs, and return or raise what the reply says.

        `question` is `call`, to call the repair, or a built-in such as `len`, to apply to an object
        that stayed in the repair's process.
        """
        wire = self._wire(())
        try:
            packed_args = [wire.pack(value) for value in args]
            packed_kwargs = {name: wire.pack(value) for name, value in kwargs.items()}
        except Unserializable as error:
            self._halt("stranded", f"was to be called with {error}, which cannot travel")
        return self._result(self._send(question, (packed_args, packed_kwargs)), wire)

    def refuse(self, what: str) -> NoReturn:
        """End the run, because the checks need the content of a result that cannot travel."""
        self._halt("stranded", f"gave {what[:_LONGEST_TEXT]}, which is not plain data")

    def _classes(self) -> dict[str, Any]:
        return shared_classes(self._namespace, self._class_names)

    def _wire(self, sent: Iterable[Any]) -> Wire:
        return Wire(self._classes(), _export, self._stand_in, sent)

    def _send(self, question: str, data: Any) -> bytes:
        return self._connection.exchange(marshal.dumps((question, data)))

    def _result(self, message: bytes, sent: Wire | Iterable[Any]) -> Any:
        """Return or raise what a reply says, and apply its changes to the arguments.

        The reply names arguments by number, so `sent` is the `Wire` that packed them, or else their
        `parts_of`.
        """
        try:
            reply = _decode(message.decode("ascii"))[0]
            if reply[0] == "plain":
                return reply[1]
            wire = sent if isinstance(sent, Wire) else self._wire(sent)
            value, error = self._read(reply, wire)
        except MemoryError:
            self._halt("memory", None)
        except Exception:
            self._halt("garbled", None)
        if error is not None:
            raise error
        return value

    def _read(self, reply: Any, wire: Wire) -> tuple[Any, BaseException | None]:
        """Apply a reply's changes to the arguments, and return its value and its exception.

        This may raise anything for a reply that is forged.
        """
        match reply:
            case ["value", changes, value]:
                wire.unpack_changes(changes)
                return wire.unpack(value), None
            case ["error", changes, list(parts)]:
                wire.unpack_changes(changes)
                ancestry, text, line, args, attributes = [wire.unpack(part) for part in parts]
                error = rebuild(ancestry, text, args, attributes, self._classes())
                is_line_number = type(line) is int and 0 < line < 1 << 31
                self.raised = RaisedByRepair(error, line if is_line_number else 0)
                return None, error
            case ["no-solve", str(message)]:
                return None, NoSolve(message[:_LONGEST_TEXT])
            case ["stranded", str(what)]:
                self.refuse(what)
            case ["memory"]:
                raise MemoryError
        raise ValueError("not a reply")

    def _stand_in(self, head: Any) -> "StandIn":
        """Make the stand-in for a kept object. Its class gets the name of that object's class."""
        number, name = head
        kind = type(name[:_LONGEST_TEXT], (StandIn,), {})
        stand_in: StandIn = kind(self, int(number))
        return stand_in


class StandIn:
    """Stands for an object that stayed with the repair.

    It can be read and iterated, but never compared or called, as that would show the repair an
    expected value and let it give the verdict.
    """

    def __init__(self, proxy: RepairProxy, number: int) -> None:
        self.__proxy = proxy
        self.__number__ = number

    # These names are mangled, so that they hide no attribute of the real object.
    def __ask(self, question: str, *more: str) -> Any:
        return self.__proxy.ask(question, (self, *more), {})

    def __refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        self.__proxy.refuse(f"an object of type {type(self).__name__}")

    __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __call__ = __getitem__ = __refuse
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<{type(self).__name__} object>"

    def __getattr__(self, name: str) -> Any:
        return self.__ask("getattr", name)

    def __bool__(self) -> Any:
        return self.__ask("bool")

    def __len__(self) -> Any:
        return self.__ask("len")

    def __str__(self) -> Any:
        return self.__ask("str")

    def __next__(self) -> Any:
        return self.__ask("next")

    def __iter__(self) -> Any:
        return self.__ask("iter")


def _export(wire: Wire, value: Any, depth: int) -> Any:
    """Pack an argument that `wire` has no form for. Only a stand-in can go back."""
    if isinstance(value, StandIn):
        return wire.pack_stand_in(value, value.__number__)
    if isinstance(value, FunctionType):
        raise Unserializable("a function")
    raise Unserializable(f"an object of type {type(value).__name__}")
