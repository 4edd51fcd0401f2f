"""A repair in another process, as the checks see it. Nothing that it sends is trusted."""

import json
import marshal
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import Any, NoReturn

from ...child.tracebacks import NoSolve
from . import frames
from .exceptions import rebuild
from .forkserver_client import Link
from .repair_process import shared_classes
from .wire import Unserializable, Wire
from .wire_fast_path import parts_of

Halt = Callable[[str, Any], NoReturn]
"""Ends the judge's process, so that no handler in a script can take a crash for an answer."""

_LONGEST_TEXT = 200
_decode = json.JSONDecoder().raw_decode


class Remote:
    def __init__(self, link: Link, namespace: dict[str, Any], halt: Halt) -> None:
        self.received = 0
        """Bytes, over all the replies."""
        self.raised: tuple[BaseException | None, int] = (None, 0)
        """The last exception, and the line of the sample that it came from."""
        self._link = link
        self._namespace = namespace
        self._halt = halt
        self._class_names: list[str] = []

    def load(self, prelude: CodeType, class_names: list[str], code: CodeType, entry: str) -> Any:
        """Returns what takes the place of `solve`."""
        try:
            self._requests, self._replies = self._link.start()
            frames.receive(self._replies)  # sent once it is confined, before it has any code
        except (OSError, EOFError, ValueError):
            self._halt("no-process", None)
        self._class_names = class_names
        self._exchange(("load", (prelude, class_names, code, entry)), ())
        return lambda *args, **kwargs: self.ask("call", args, kwargs)

    def ask(self, question: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if question == "call" and (parts := parts_of([*args, *kwargs.values()])) is not None:
            return self._exchange(("quick", (args, kwargs, parts)), parts)
        wire = self._wire(())
        try:
            packed = [wire.pack(a) for a in args], {k: wire.pack(v) for k, v in kwargs.items()}
        except Unserializable as error:
            self._halt("stranded", f"was to be called with {error}, which cannot travel")
        return self._exchange((question, packed), wire)

    def refuse(self, what: str) -> NoReturn:
        self._halt("stranded", f"gave {what[:_LONGEST_TEXT]}, which is not plain data")

    def _classes(self) -> dict[str, Any]:
        return shared_classes(self._namespace, self._class_names)

    def _wire(self, sent: Iterable[Any]) -> Wire:
        return Wire(self._classes(), _export, self._stand_in, sent)

    def _exchange(self, request: tuple[str, Any], sent: Wire | Iterable[Any]) -> Any:
        """`sent` has the request's objects, to which the reply may refer."""
        try:
            frames.send(self._requests, marshal.dumps(request))
            message = frames.receive(self._replies)
        except (OSError, EOFError):
            self._halt("died", self._link.end())
        except ValueError:
            self._halt("garbled", None)
        self.received += len(message)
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
    """An object that stayed with the repair. It can be read and iterated, but never compared or
    called, as that would show the repair an expected value and let it give the verdict."""

    def __init__(self, remote: Remote, number: int) -> None:
        self.__remote = remote
        self.__number__ = number

    def __ask(self, question: str, *more: str) -> Any:
        return self.__remote.ask(question, (self, *more), {})

    def __refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        self.__remote.refuse(f"an object of type {type(self).__name__}")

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
