"""The repair's own process: it loads the repair, and answers calls until it is killed.

Requests are marshalled, as the judge is trusted. Replies are JSON, as this side is not:
`["value", changes, value]`, `["error", changes, [ancestry, text, line, args, attributes]]`,
`["no-solve", message]` or `["stranded", what]`.
"""

import json
import marshal
import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from ..case.faults import NoSolve
from ..case.plain import VALUE_BYTES, NotPlain, reduce
from ..case.repair import load_source, visible_names
from ..child import limit_resources
from . import frames
from .errors import error_parts
from .wire import Stranded, Wire

# All that the checks may ask of an object that stays here. None of these takes a value from them,
# so such an object learns nothing, and can claim nothing that plain data could not.
_QUESTIONS: dict[str, Callable[..., Any]] = {
    question.__name__: question for question in (bool, getattr, iter, len, next, str)
}
# Our own frames under the repair's, which must not count against its depth of recursion.
OUR_FRAMES = 16

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_exit, _getpid = os._exit, os.getpid


class Candidate:
    def __init__(self) -> None:
        self._solve: Any = None
        self._classes: dict[str, Any] = {}
        self._kept: list[Any] = []

    def answer(self, request: bytes) -> bytes:
        question, data = marshal.loads(request)
        try:
            reply = _encode(self._reply(question, data)).encode()
            if len(reply) > frames.MOST_BYTES:
                raise Stranded(f"a value over the limit of {VALUE_BYTES >> 20} MB")
        except Stranded as error:
            return _encode(["stranded", str(error)]).encode()
        except MemoryError:
            return b'["memory"]'
        return reply

    def _reply(self, question: str, data: Any) -> list[Any]:
        wire = Wire(self._classes, self._export, self._kept.__getitem__)
        try:
            if question == "load":
                self._load(*data)
                return ["value", [], None]
            args = [wire.unpack(item) for item in data[0]]
            kwargs = {name: wire.unpack(item) for name, item in data[1].items()}
            value = (self._solve if question == "call" else _QUESTIONS[question])(*args, **kwargs)
        except NoSolve as error:
            return ["no-solve", str(error)]
        except BaseException as error:
            changes = wire.pack_changes()
            parts = (*error_parts(error), error.args, vars(error))
            return ["error", changes, [wire.pack(part) for part in parts]]
        return ["value", wire.pack_changes(), wire.pack(value)]

    def _load(self, prelude: Any, class_names: list[str], code: Any, entry: str) -> None:
        namespace: dict[str, Any] = {"__name__": "__main__"}
        exec(prelude, namespace)
        self._classes.update(shared_classes(namespace, class_names))
        self._solve = load_source(code, entry, visible_names(namespace, entry))[0]

    def _export(self, wire: Wire, value: Any, depth: int) -> Any:
        """By content where `check` would take it so. Anything else stays here."""
        try:
            if not isinstance(value, type):
                return wire.pack(reduce(value), depth)
        except NotPlain:
            pass
        self._kept.append(value)
        return wire.pack_stand_in(value, [len(self._kept) - 1, type(value).__name__])


def shared_classes(namespace: dict[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: namespace[name] for name in names if isinstance(namespace.get(name), type)}


def serve(requests: int, replies: int) -> NoReturn:
    try:
        candidate, pid = Candidate(), _getpid()
        frames.send(replies, frames.READY)
        while True:
            reply = candidate.answer(frames.receive(requests))
            if _getpid() != pid:  # a fork made by the repair must not answer too
                _exit(0)
            frames.send(replies, reply)
    finally:
        _exit(1)


def main() -> NoReturn:
    """A spawned process, where there is no fork. It is spoken to on stdin and stdout."""
    config = json.loads(sys.argv.pop(1))
    requests, replies = os.dup(0), os.dup(1)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    limit_resources(config["memory"])
    sys.path[:0] = config["import_roots"]
    sys.setrecursionlimit(sys.getrecursionlimit() + OUR_FRAMES)
    serve(requests, replies)
