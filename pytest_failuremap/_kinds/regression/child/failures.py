"""Describes an exception as JSON data, for the parent."""

from __future__ import annotations

import os
import traceback
from typing import Any

_MESSAGE_LENGTH = 2000
_FRAMES_SHOWN = 6
_CHAIN_LENGTH = 20

# unittest runs these in what pytest takes for the body of the test.
_UNITTEST_FIXTURES = frozenset({"_callSetUp", "_callTearDown", "_callCleanup"})


def describe_failure(error: BaseException, root: str) -> dict[str, Any]:
    """The fields of the parent's `Failure`. Places are given only for the project's own files."""
    frames = [frame for frame in _frames(error) if _is_in_project(frame.filename, root)]
    places = [f"{_relative(frame.filename, root)}:{frame.lineno}" for frame in frames]
    lines = []
    for frame, place in list(zip(frames, places, strict=True))[-_FRAMES_SHOWN:]:
        lines += [f"{place}: in {frame.name}", f"    {frame.line}"]
    name, message = type(error).__name__, _message(error, root)
    lines.append(f"{name}: {message}" if message else name)
    return {
        "word": "memory" if isinstance(error, MemoryError) else name,
        "types": [ancestor.__name__ for ancestor in type(error).__mro__[:-1]],
        "message": message.partition("\n")[0],
        "where": places[-1] if places else "",
        "text": "\n".join(lines),
        "chain": [[type(link).__name__, _message(link, root)] for link in _chain(error)],
    }


def is_from_unittest_fixture(error: BaseException) -> bool:
    """Whether it was raised in a `TestCase`'s set-up, tear-down or clean-up."""
    names = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
    return bool(names & _UNITTEST_FIXTURES)


def _frames(error: BaseException) -> traceback.StackSummary:
    return traceback.StackSummary.extract(
        traceback.walk_tb(error.__traceback__), lookup_lines=False
    )


def _chain(error: BaseException) -> list[BaseException]:
    """The exception, and then those that led to it or that it groups."""
    chain = [error]
    for link in chain:
        related = [link.__cause__ or link.__context__]
        if any(ancestor.__name__ == "BaseExceptionGroup" for ancestor in type(link).__mro__):
            related += getattr(link, "exceptions", ())
        for other in related:
            is_new = all(other is not known for known in chain)
            if other is not None and is_new and len(chain) < _CHAIN_LENGTH:
                chain.append(other)
    return chain


def _message(error: BaseException, root: str) -> str:
    try:
        message = str(error)
    except Exception:
        return "(its message could not be read)"
    return message.replace(root + os.sep, "").strip()[:_MESSAGE_LENGTH]


def _is_in_project(path: str, root: str) -> bool:
    return path.startswith(root + os.sep) and "site-packages" not in path


def _relative(path: str, root: str) -> str:
    return path[len(root) + 1 :].replace(os.sep, "/")
