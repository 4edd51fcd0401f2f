"""The repair's own process: it loads the repair, and answers calls until it is killed.

The repair is a sample, or a case's own code. `repair_proxy` is the other end.

A request is `(question, data)`, marshalled, as the checks process is trusted. The questions are
in `RepairProcess.answer`. A reply is JSON, as this side is not trusted:

    ["plain", value]            the value as JSON has it, and no argument was changed
    ["value", changes, value]   the changes to the arguments, and the value, as `wire` packs them
    ["error", changes, parts]   an exception, as `error_parts` takes it apart
    ["no-solve", message]       the code does not define the function
    ["stranded", what]          the value cannot travel
    ["memory"]                  memory ran out

A value *travels* if it can be copied to the checks process. An object that cannot, such as a
generator, is kept here, and the checks get a `StandIn` through which they can read it.
"""

import json
import os
import sys
from collections.abc import Callable
from marshal import dumps, loads
from os import _exit, getpid
from typing import Any, NoReturn

from pytest_failuremap._isolation.child.channel import to_json
from pytest_failuremap._isolation.child.lifecycle import limit_resources
from pytest_failuremap._kinds.case.child.load_repair import load_source, visible_names
from pytest_failuremap._kinds.case.child.tracebacks import NoSolve
from pytest_failuremap._kinds.case.formats.child.agreement import comparable
from pytest_failuremap._values.codec import encode
from pytest_failuremap._values.plain import VALUE_BYTES, NotPlain, reduce

from .digests import digest_of, marshalled
from .exceptions import error_parts
from .frames import MOST_BYTES, receive, send
from .opened_files import watch_files
from .wire import Unserializable, Wire
from .wire_fast_path import survives_json

OUR_FRAMES = 16
"""Our own frames under the repair's, which must not count against its depth of recursion."""

# All that the checks may ask of an object that stays here. None of these takes a value from them,
# so such an object learns nothing, and can claim nothing that plain data could not.
_QUESTIONS: dict[str, Callable[..., Any]] = {
    question.__name__: question for question in (bool, getattr, iter, len, next, str)
}


class RepairProcess:
    """Holds one repair, and the objects that it returned and that cannot travel."""

    def __init__(self) -> None:
        self._solve: Any = None
        self._classes: dict[str, Any] = {}
        self._kept: list[Any] = []
        """Objects that cannot travel. The checks hold stand-ins, which know them by index."""
        self._last_result: Any = None
        self._opened: list[str] | None = None
        """None until the watch on files has begun."""

    def answer(self, request: bytes) -> bytes:
        """Do what a request asks, and give the reply."""
        question, data = loads(request)
        try:
            if question == "quick":
                reply = self._call_quickly(*data)
            elif question == "digest":
                reply = self._call_for_digest(*data)
            elif question == "last-result":
                reply = ["plain", self._last_result_by_content()]
            elif question == "load":
                reply = self._load(*data)
            elif question == "opened":
                reply = ["plain", self._newly_opened()]
            else:
                reply = self._call_through_wire(question, *data)
            message = to_json(reply)
            if len(message) > MOST_BYTES:
                raise Unserializable(f"a value over the limit of {VALUE_BYTES >> 20} MB")
        except Unserializable as error:
            return json.dumps(["stranded", str(error)]).encode()
        except MemoryError:
            return b'["memory"]'
        return message

    def _load(self, preludes: Any, class_names: list[str], code: Any, entry: str) -> list[Any]:
        """Run the preamble and the prelude, and then the repair with their names in sight."""
        namespace: dict[str, Any] = {"__name__": "__main__"}
        try:
            for prelude in preludes:
                exec(prelude, namespace)
            if class_names:
                self._classes = shared_classes(namespace, class_names)
            self._solve = load_source(code, entry, visible_names(namespace, entry))[0]
        except NoSolve as error:
            return ["no-solve", str(error)]
        except BaseException as error:
            return _error_reply(error, self._wire())
        return ["plain", None]

    def _newly_opened(self) -> list[str]:
        """Return the files opened since this was last asked. The first asking starts the watch."""
        if self._opened is None:
            self._opened = []
            watch_files(self._opened.append)
        paths = self._opened.copy()
        self._opened.clear()
        return paths

    def _call_quickly(self, args: Any, kwargs: dict[str, Any], parts: list[Any]) -> list[Any]:
        """Call the repair with plain arguments, and reply in plain JSON if that loses nothing.

        `parts` is the arguments' `parts_of`. Comparing its bytes before and after the call shows
        whether the repair changed an argument, in which case the reply goes through `wire`.
        """
        before = dumps(parts)
        try:
            value = self._solve(*args, **kwargs)
        except BaseException as error:
            return _error_reply(error, self._wire(parts))
        try:
            if survives_json(value, parts) and dumps(parts) == before:
                return ["plain", value]
        except ValueError:  # they now hold something that is not built in
            pass
        wire = self._wire(parts)
        return ["value", wire.pack_changes(), wire.pack(value)]

    def _call_for_digest(self, packed_call: bytes, rule: str) -> list[Any]:
        """Call the repair on one input of a benchmark's task, and reply with the result's digest.

        The result is kept, for the checks process to fetch if the digest is not the expected one.
        """
        self._last_result = None  # or it would count against the memory of this call
        try:
            self._last_result = comparable(self._solve(*loads(packed_call)), rule)
        except BaseException as error:
            return _error_reply(error, self._wire())
        return ["plain", digest_of(marshalled(self._last_result))]

    def _last_result_by_content(self) -> list[Any] | str:
        """Return the last digested result as `[encoded]`, or else a text on why it is not plain."""
        try:
            return [encode(reduce(self._last_result))]
        except NotPlain as error:
            return str(error)

    def _call_through_wire(
        self, question: str, packed: list[Any], by_name: dict[str, Any]
    ) -> list[Any]:
        """Call the repair, or one of `_QUESTIONS`, with arguments that `wire` packed."""
        wire = self._wire()
        try:
            args = [wire.unpack(item) for item in packed]
            kwargs = {name: wire.unpack(item) for name, item in by_name.items()}
            function = self._solve if question == "call" else _QUESTIONS[question]
            value = function(*args, **kwargs)
        except BaseException as error:
            return _error_reply(error, wire)
        return ["value", wire.pack_changes(), wire.pack(value)]

    def _wire(self, parts: list[Any] | None = None) -> Wire:
        return Wire(self._classes, self._export, self._kept.__getitem__, parts or ())

    def _export(self, wire: Wire, value: Any, depth: int) -> Any:
        """Pack a value that `wire` has no form for: as plain data if it can be reduced to that.

        Any other is kept here, and the checks get a stand-in for it.
        """
        try:
            if not isinstance(value, type):
                return wire.pack(reduce(value), depth)
        except NotPlain:
            pass
        self._kept.append(value)
        return wire.pack_stand_in(value, [len(self._kept) - 1, type(value).__name__])


def _error_reply(error: BaseException, wire: Wire) -> list[Any]:
    changes = wire.pack_changes()
    return ["error", changes, [wire.pack(part) for part in error_parts(error)]]


def shared_classes(namespace: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """Return, by name, the classes that both processes define, as far as they exist yet."""
    return {name: namespace[name] for name in names if isinstance(namespace.get(name), type)}


def serve(repair: RepairProcess, requests: int, replies: int) -> NoReturn:
    """Read each request from one descriptor and reply on the other, until the checks have gone."""
    try:
        pid = getpid()
        send(replies, b"ready")
        while True:
            reply = repair.answer(receive(requests))
            if getpid() != pid:  # a fork made by the repair must not answer too
                _exit(0)
            send(replies, reply)
    finally:
        _exit(1)


def main() -> NoReturn:
    """Serve on stdin and stdout, as a spawned process. This is for systems with no fork."""
    config = json.loads(sys.argv.pop(1))
    requests, replies = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    limit_resources(config["memory"])
    sys.path[:0] = config["import_roots"]
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    serve(RepairProcess(), requests, replies)
