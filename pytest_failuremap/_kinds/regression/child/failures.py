"""Describes an exception as JSON data, for the parent."""

from __future__ import annotations

import os
import traceback

from .events import FailureFields, MisfitFields, Place

MISFIT_TYPES = (NameError, AttributeError, TypeError, ImportError, FileNotFoundError)
"""An exception of one of these types is a *misfit*. It may be the bug, or may only mean that two
pieces of code do not fit, as when a test passes a parameter that the old code does not take."""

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
        """Return an absolute path from the rootdir on. Empty if it is not the project's file."""
        if path not in self._known:
            if path.startswith(self._prefix) and "site-packages" not in path:
                self._known[path] = path[len(self._prefix) :].replace(self._separator, "/")
            else:
                self._known[path] = ""
        return self._known[path]

    def shortened(self, text: str) -> str:
        """Cut the rootdir off each path in a text."""
        return text.replace(self._prefix, "")


def describe_failure(error: BaseException, paths: ProjectPaths) -> FailureFields:
    """Describe an exception: its type, its traceback in the project's files, and its misfits."""
    frames = traceback.StackSummary.extract(
        traceback.walk_tb(error.__traceback__), lookup_lines=False
    )
    project_frames = [frame for frame in frames if paths.relative(frame.filename)]
    place = ""
    lines = []
    for frame in project_frames[-_FRAMES_SHOWN:]:
        place = f"{paths.relative(frame.filename)}:{frame.lineno}"
        lines += [f"{place}: in {frame.name}", f"    {frame.line}"]
    name = type(error).__name__
    message = _message(error, paths)
    lines.append(f"{name}: {message}" if message else name)

    misfits = []
    for link in exception_chain(error):
        if isinstance(link, MISFIT_TYPES):
            places = places_in(error, paths)
            if link is not error:
                # A cause's traceback starts where it was handled. The error's has the way there.
                places += places_in(link, paths)
            misfits.append(describe_misfit(link, places, paths))
    return {
        "word": "memory" if isinstance(error, MemoryError) else name,
        "types": _type_names(error),
        "message": message.partition("\n")[0],
        "where": place,
        "text": "\n".join(lines),
        "misfits": misfits,
    }


def describe_misfit(error: BaseException, places: list[Place], paths: ProjectPaths) -> MisfitFields:
    """Describe an exception of a misfit type. `places` are the lines that it passed through."""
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
    """List the project's lines in an exception's traceback, the outermost first."""
    places = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        path = paths.relative(frame.f_code.co_filename)
        if path:
            places.append((path, line))
    return places


def is_from_unittest_fixture(error: BaseException) -> bool:
    """Whether it was raised in a `TestCase`'s set-up, tear-down or clean-up."""
    names = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
    return bool(names & _UNITTEST_FIXTURES)


def exception_chain(error: BaseException) -> list[BaseException]:
    """List the exception, and then those that led to it or that it groups, however indirectly."""
    chain = [error]
    for link in chain:  # this also visits what is appended on the way
        for other in _related_exceptions(link):
            is_new = all(other is not known for known in chain)
            if other is not None and is_new and len(chain) < _CHAIN_LENGTH:
                chain.append(other)
    return chain


def _related_exceptions(error: BaseException) -> list[BaseException | None]:
    """List an exception's cause, which may be None, and those that it groups or wraps."""
    related = [error.__cause__ or error.__context__]
    if "BaseExceptionGroup" in _type_names(error):
        related += getattr(error, "exceptions", ())
    elif type(error).__name__ == "MultipleDoctestFailures":
        related += getattr(error, "failures", ())
    elif type(error).__module__ == "doctest" and hasattr(error, "exc_info"):
        related.append(error.exc_info[1])
    return related


def _type_names(error: BaseException) -> list[str]:
    """Name the exception's class, and then its base classes but for `object`."""
    return [ancestor.__name__ for ancestor in type(error).__mro__[:-1]]


def _message(error: BaseException, paths: ProjectPaths) -> str:
    """Return an exception's message, with short paths and at a bearable length."""
    try:
        message = str(error)
    except Exception:
        return "(its message could not be read)"
    return paths.shortened(message).strip()[:_MESSAGE_LENGTH]
