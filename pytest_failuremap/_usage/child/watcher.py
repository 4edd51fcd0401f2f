"""Reports the functions that Python code calls and the files that it reads, and on whose behalf."""

import os
import sys
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cache
from opcode import opmap
from types import FrameType, GeneratorType
from typing import Any

from pytest_failuremap._usage.child.file_events import FILE_EVENTS, files_of_event
from pytest_failuremap._usage.child.misses import watching_misses
from pytest_failuremap._usage.child.uses import How, Role, Use

_ENDED = object()  # what `next` gives for a generator that has no more values
_IMPORTER = "<frozen importlib"  # how the file names of Python's own importer start
_OUR_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(__file__))) + os.sep
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_INSTALLED = _STANDARD_LIBRARY + "site-packages"
# These read source for a warning or a traceback, or look through the import path.
_INTROSPECTION = tuple(
    _STANDARD_LIBRARY + name
    for name in ("linecache.py", "tokenize.py", os.path.join("importlib", "metadata"))
)


class Account:
    """Receives the uses that the Watcher sees, and hands each to `report` once.

    All are put down to `role`, unless a subclass decides otherwise in `role_of`.
    """

    def __init__(self, role: Role, report: Callable[[Use], None]) -> None:
        self.settled: set[tuple[str, int]] = set()
        """The file and first line of each function whose further calls the Watcher skips."""
        self._role = role
        self._report = report
        self._reported: set[Use] = set()

    def role_of(self, frame: FrameType) -> Role | None:
        """Say for whom a frame works. None if that is of no interest."""
        return self._role

    def add(self, use: Use) -> None:
        if use not in self._reported:
            self._reported.add(use)
            self._report(use)

    def add_call(self, frame: FrameType) -> None:
        """Report the function that a frame runs. If it ran in our own role, add it to `settled`."""
        code = frame.f_code
        role = self.role_of(frame)
        if role:
            self.add(Use(role, "call", code.co_filename, line=code.co_firstlineno))
        if role == self._role:
            self.settled.add((code.co_filename, code.co_firstlineno))


class Watcher:
    """Watches code as it runs. Get it from `watcher_of_this_process`.

    A profile function sees the calls, and an audit hook the files. Between `stop` and the next
    `start` it does nothing.
    """

    def __init__(self) -> None:
        self._account: Account | None = None
        self._follows_calls = False
        self._earlier_profiles: tuple[Any, Any] = (None, None)
        self._importing: FrameType | None = None  # the top level of a module that is loading
        self._process_id = os.getpid()  # so that a forked child reports nothing
        self._busy_threads: set[int] = set()  # those that are inside `_note_file`
        self._profile = self._on_profile_event  # bound once, so that `is` can recognise it
        sys.addaudithook(self._on_audit_event)

    def watching_misses(self) -> AbstractContextManager[None]:
        """Return a context in which the watcher also notices what is looked for in vain."""
        return watching_misses(self._note_file)

    def start(self, account: Account, *, follows_calls: bool = True) -> None:
        """Report to `account` from now on: the files read and, with `follows_calls`, the calls.

        Following calls slows the code. It also limits the watch to this thread and new ones.
        """
        self._account = account
        self._follows_calls = follows_calls
        self._importing = None
        if follows_calls:
            # Not at the top: in a fork server, its hook would run in every child that is forked.
            import threading

            self._earlier_profiles = sys.getprofile(), threading.getprofile()
            threading.setprofile(self._profile)
            sys.setprofile(self._profile)

    def stop(self) -> None:
        """End the watch, and put back the profile functions that it replaced."""
        self._account = None
        if self._follows_calls:
            import threading

            here, in_new_threads = self._earlier_profiles
            sys.setprofile(here if callable(here) else None)  # cProfile's cannot be set from here
            threading.setprofile(in_new_threads)

    def call(self, account: Account, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function under watch. If a watch is on already, that one's account is kept."""
        if self._account:
            return function(*arguments)
        self.start(account)
        try:
            return function(*arguments)
        finally:
            self.stop()

    def watched(self, account: Account, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wrap a function so that each call is watched, and so is a generator that it returns."""

        def steps(generator: Iterator[Any]) -> Iterator[Any]:
            while True:
                value = self.call(account, next, generator, _ENDED)
                if value is _ENDED:
                    return
                yield value

        def under_watch(*arguments: Any) -> Any:
            answer = self.call(account, function, *arguments)
            return steps(answer) if isinstance(answer, GeneratorType) else answer

        return under_watch

    def _on_profile_event(self, frame: FrameType, event: str, _: object) -> None:
        """Report the call of a user's function. This runs for every call, so it leaves early."""
        if self._importing is not None:  # what a module calls as it loads is not reported
            if event == "return" and frame is self._importing:
                self._importing = None
            return
        account = self._account
        if event != "call" or account is None:
            return
        code = frame.f_code
        place = code.co_filename, code.co_firstlineno
        if place in account.settled and code.co_name != "<module>":
            return
        if _is_loading(frame):
            self._importing = frame
        elif _may_be_the_users(code.co_filename) and os.getpid() == self._process_id:
            account.add_call(frame)
        else:
            account.settled.add(place)

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Report the files that an audit event opens or lists, or the module that it runs."""
        if self._account is None:
            return
        if event in FILE_EVENTS:
            for how, path in files_of_event(event, arguments):
                self._note_file(how, path)
        elif event == "exec" and getattr(arguments[0], "co_name", "") == "<module>":
            self._note_file("import", arguments[0].co_filename)

    def _note_file(self, how: How, target: Any) -> None:
        """Report a path. The code that asked for it is two frames up."""
        account = self._account
        thread = get_ident()
        if account is None or not isinstance(target, str | bytes | os.PathLike):
            return
        is_watched = not self._follows_calls or sys.getprofile() is self._profile
        if not is_watched or os.getpid() != self._process_id or thread in self._busy_threads:
            return
        self._busy_threads.add(thread)  # finding the working folder may come back here
        try:
            for use in _uses_of(account, how, os.fsdecode(target), sys._getframe(2)):
                account.add(use)
        finally:
            self._busy_threads.discard(thread)


@cache
def watcher_of_this_process() -> Watcher:
    """Return the one Watcher. There is only one, since its audit hook cannot be taken off."""
    return Watcher()


def callers(frame: FrameType | None) -> Iterator[FrameType]:
    """Yield a frame and those that called it."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def _uses_of(account: Account, how: How, path: str, asker: FrameType) -> Iterator[Use]:
    """Yield what to report of a path that the frame `asker` used. Often that is nothing."""
    if not _may_be_the_users(path):
        return
    try:
        path = os.path.abspath(path)
    except OSError:  # the working folder is gone
        return
    if how == "import":
        if not _is_importer(asker):  # an `exec` of text, whose file was reported as it was opened
            return
        yield Use("loading", "import", path)
        if _is_for_an_import_statement(asker):  # the source shows these, so they need no report
            return
        how = "load"
    elif how != "miss" and _is_machinery(asker):
        return

    # While a module loads, the use belongs to the statement at its top level that is running.
    for frame in callers(asker):
        if _is_loading(frame):
            yield Use("loading", how, path, frame.f_code.co_filename, frame.f_lineno)
            return
    role = account.role_of(asker)
    if role:
        yield Use(role, how, path)


def _may_be_the_users(path: str) -> bool:
    """Whether a path is outside the standard library and this package.

    An installed package may be a copy of the project, so only the parent can tell for sure.
    """
    if path.startswith(("<", _OUR_PACKAGE)) or "\0" in path:
        return False
    return path.startswith(_INSTALLED) or not path.startswith(_STANDARD_LIBRARY)


def _is_importer(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_filename.startswith(_IMPORTER)


def _is_loading(frame: FrameType) -> bool:
    """Whether a frame is the top level of a module that is being imported."""
    return frame.f_code.co_name == "<module>" and _is_importer(frame.f_back)


def _is_machinery(frame: FrameType) -> bool:
    """Whether Python itself asks for a file, as when it imports or prints a traceback.

    `pkgutil.get_data` reads for the user through the importer too, but through only one frame.
    """
    if frame.f_code.co_filename.startswith(_INTROSPECTION):
        return True
    return _is_importer(frame) and _is_importer(frame.f_back)


def _is_for_an_import_statement(importer: FrameType) -> bool:
    """Whether the importer was set going by `import`, and not by a call such as `import_module`."""
    for frame in callers(importer):
        if not _is_importer(frame):
            return frame.f_code.co_code[frame.f_lasti] == opmap["IMPORT_NAME"]
    return False
