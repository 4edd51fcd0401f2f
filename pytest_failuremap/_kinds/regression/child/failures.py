"""Describes an exception as JSON data, for the parent."""

from __future__ import annotations

import os
import traceback
from typing import Any

MISFIT_TYPES = (NameError, AttributeError, TypeError, ImportError, FileNotFoundError)
"""Each of these may be the bug, or may only mean that two pieces of code do not fit."""

Place = tuple[str, int]
"""A path from the rootdir, and a line."""

_PLAIN_TYPES = (type(None), bool, int, float, str, bytes, tuple, list, set, dict)
_MESSAGE_LENGTH = 2000
_FRAMES_SHOWN = 6
_CHAIN_LENGTH = 20

# unittest runs these in what pytest takes for the body of the test.
_UNITTEST_FIXTURES = frozenset({"_callSetUp", "_callTearDown", "_callCleanup"})


class ProjectPaths:
    """Spells the paths of the project's own files from the rootdir."""

    def __init__(self, root: str) -> None:
        self._prefix = root + os.sep
        self._separator = os.sep
        self._known: dict[str, str] = {}

    def relative(self, path: str) -> str:
        """Empty for a file that is not the project's."""
        if path not in self._known:
            is_own = path.startswith(self._prefix) and "site-packages" not in path
            name = path[len(self._prefix) :].replace(self._separator, "/")
            self._known[path] = name if is_own else ""
        return self._known[path]

    def shortened(self, text: str) -> str:
        return text.replace(self._prefix, "")


def describe_failure(error: BaseException, paths: ProjectPaths) -> dict[str, Any]:
    """The fields of the parent's `Failure`. Places are given only for the project's own files."""
    frames = traceback.StackSummary.extract(
        traceback.walk_tb(error.__traceback__), lookup_lines=False
    )
    own_frames = [frame for frame in frames if paths.relative(frame.filename)]
    place = ""
    lines = []
    for frame in own_frames[-_FRAMES_SHOWN:]:
        place = f"{paths.relative(frame.filename)}:{frame.lineno}"
        lines += [f"{place}: in {frame.name}", f"    {frame.line}"]
    name, message = type(error).__name__, _message(error, paths)
    lines.append(f"{name}: {message}" if message else name)

    misfits = []
    for link in exception_chain(error):
        if isinstance(link, MISFIT_TYPES):
            misfits.append(describe_misfit(link, _whole_way(link, error, paths), paths))
    return {
        "word": "memory" if isinstance(error, MemoryError) else name,
        "types": _type_names(error),
        "message": message.partition("\n")[0],
        "where": place,
        "text": "\n".join(lines),
        "misfits": misfits,
    }


def describe_misfit(
    error: BaseException, places: list[Place], paths: ProjectPaths
) -> dict[str, Any]:
    """The fields of the parent's `Misfit`."""
    missing = getattr(error, "name", None) or getattr(error, "filename", None)
    if not isinstance(missing, (str, os.PathLike)):
        missing = ""
    return {
        "types": _type_names(error),
        "message": _message(error, paths).partition("\n")[0],
        "missing": paths.shortened(str(missing)),
        "places": places,
        "is_about_a_value": _is_about_a_value(error),
    }


def _is_about_a_value(error: BaseException) -> bool:
    """Whether code was given None or other plain data in place of something else."""
    if isinstance(error, AttributeError):
        return bool(error.name) and type(error.obj) in _PLAIN_TYPES
    return isinstance(error, TypeError) and "NoneType" in str(error.args)


def places_in(error: BaseException, paths: ProjectPaths) -> list[Place]:
    """The project's lines in an exception's traceback, the outermost first."""
    places = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        if path := paths.relative(frame.f_code.co_filename):
            places.append((path, line))
    return places


def _whole_way(link: BaseException, error: BaseException, paths: ProjectPaths) -> list[Place]:
    """A cause's traceback starts where it was handled. That of the error has the way there."""
    if link is error:
        return places_in(error, paths)
    return places_in(error, paths) + places_in(link, paths)


def is_from_unittest_fixture(error: BaseException) -> bool:
    """Whether it was raised in a `TestCase`'s set-up, tear-down or clean-up."""
    names = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
    return bool(names & _UNITTEST_FIXTURES)


def exception_chain(error: BaseException) -> list[BaseException]:
    """The exception, and then those that led to it or that it groups."""
    chain = [error]
    for link in chain:
        related = [link.__cause__ or link.__context__]
        if "BaseExceptionGroup" in _type_names(link):
            related += getattr(link, "exceptions", ())
        elif type(link).__name__ == "MultipleDoctestFailures":
            related += getattr(link, "failures", ())
        elif type(link).__module__ == "doctest" and hasattr(link, "exc_info"):
            related.append(link.exc_info[1])
        for other in related:
            is_new = all(other is not known for known in chain)
            if other is not None and is_new and len(chain) < _CHAIN_LENGTH:
                chain.append(other)
    return chain


def _type_names(error: BaseException) -> list[str]:
    return [ancestor.__name__ for ancestor in type(error).__mro__[:-1]]


def _message(error: BaseException, paths: ProjectPaths) -> str:
    try:
        message = str(error)
    except Exception:
        return "(its message could not be read)"
    return paths.shortened(message).strip()[:_MESSAGE_LENGTH]
