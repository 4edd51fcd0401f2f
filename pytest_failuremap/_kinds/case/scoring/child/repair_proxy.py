"""Lets the checks call a repair that is in another process. Nothing that it sends is trusted."""

import json
import marshal
from collections.abc import Callable, Iterable, Sequence
from types import FunctionType
from typing import Any, NoReturn

from pytest_failuremap._kinds.case.child.tracebacks import NoSolve
from pytest_failuremap._values.codec import decode
from pytest_failuremap._values.plain import NotPlain

from . import frames
from .exceptions import rebuild
from .repair_process import shared_classes
from .starting.process_source import ProcessSource
from .wire import Unserializable, Wire
from .wire_fast_path import parts_of

Halt = Callable[[str, Any], NoReturn]
"""Ends the checks process, so that no handler in a script can take a crash for an answer."""

_LONGEST_TEXT = 200
_decode = json.JSONDecoder().raw_decode


class RepairConnection:
    """Sends requests to one repair's process, and receives its replies."""

    def __init__(
        self, processes: ProcessSource, project_files: Sequence[str] | None, halt: Halt
    ) -> None:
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
        """Send a request, and wait for its reply."""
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
        self.raised: tuple[BaseException | None, int] = (None, 0)
        """The last exception, and the line of the sample that it came from."""
        self._connection = connection
        self._namespace = namespace
        self._class_names = class_names
        self._halt = halt

    def load(self, request: bytes) -> None:
        """Load the repair, and raise what loading raised."""
        self._result(self._connection.exchange(request), ())

    def call(self, /, *args: Any, **kwargs: Any) -> Any:
        """Call the repair."""
        parts = parts_of([*args, *kwargs.values()])
        if parts is None:
            return self.ask("call", args, kwargs)
        return self._result(self._send("quick", (args, kwargs, parts)), parts)

    def digest_of_call(self, packed_call: bytes, rule: str) -> Any:
        """Make one of a task's calls. The result stays with the repair, for `last_result`."""
        return self._result(self._send("digest", (packed_call, rule)), ())

    def last_result(self) -> Any:
        """The result of `digest_of_call`, by content. Raises NotPlain if it has none."""
        reply = self._result(self._send("last-result", ()), ())
        if isinstance(reply, str):
            raise NotPlain(reply[:_LONGEST_TEXT])
        try:
            [encoded] = reply
            return decode(encoded)
        except (TypeError, ValueError):
            self._halt("garbled", None)

    def ask(self, question: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Make a call with any arguments, or ask about an object that stayed with the repair."""
        wire = self._wire(())
        try:
            packed = [wire.pack(a) for a in args], {k: wire.pack(v) for k, v in kwargs.items()}
        except Unserializable as error:
            self._halt("stranded", f"was to be called with {error}, which cannot travel")
        return self._result(self._send(question, packed), wire)

    def refuse(self, what: str) -> NoReturn:
        self._halt("stranded", f"gave {what[:_LONGEST_TEXT]}, which is not plain data")

    def _classes(self) -> dict[str, Any]:
        return shared_classes(self._namespace, self._class_names)

    def _wire(self, sent: Iterable[Any]) -> Wire:
        return Wire(self._classes(), _export, self._stand_in, sent)

    def _send(self, question: str, data: Any) -> bytes:
        return self._connection.exchange(marshal.dumps((question, data)))

    def _result(self, message: bytes, sent: Wire | Iterable[Any]) -> Any:
        """Return or raise what a reply says. It may refer to the objects that were `sent`."""
        try:
            reply = _decode(message.decode("ascii"))[0]
            if reply[0] == "plain":
                return reply[1]
            value, error = self._read(reply, sent if isinstance(sent, Wire) else self._wire(sent))
        except MemoryError:
            self._halt("memory", None)
        except Exception:
            self._halt("garbled", None)
        if error is not None:
            raise error
        return value

    def _read(self, reply: Any, wire: Wire) -> tuple[Any, BaseException | None]:
        match reply:
            case ["value", changes, value]:
                wire.unpack_changes(changes)
                return wire.unpack(value), None
            case ["error", changes, list(parts)]:
                wire.unpack_changes(changes)
                ancestry, text, line, args, attributes = map(wire.unpack, parts)
                error = rebuild(ancestry, text, args, attributes, self._classes())
                self.raised = (error, line if type(line) is int and 0 < line < 1 << 31 else 0)
                return None, error
            case ["no-solve", str(message)]:
                return None, NoSolve(message[:_LONGEST_TEXT])
            case ["stranded", str(what)]:
                self.refuse(what)
            case ["memory"]:
                raise MemoryError
        raise ValueError("not a reply")

    def _stand_in(self, head: Any) -> "StandIn":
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
    if isinstance(value, StandIn):
        return wire.pack_stand_in(value, value.__number__)
    is_function = isinstance(value, FunctionType)
    raise Unserializable(
        "a function" if is_function else f"an object of type {type(value).__name__}"
    )
