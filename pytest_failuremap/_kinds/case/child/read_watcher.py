"""Reports the project's files that `setup` and `checks` open or import, for the gate.

Each event is `["read", [how, path, through]]`, with the fields of `run.events.Read`.
"""

import ast
import os
import sys
from _thread import get_ident
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

from ...._isolation.child.channel import Channel
from .command_lines import files_named
from .harness import CompiledScript
from .misses import watch_misses
from .observer import Observer
from .sites import written_statements

_HOW = {
    "open": "open",
    "sqlite3.connect": "open",
    "os.listdir": "list",
    "os.scandir": "list",
    "exec": "import",
}
_COMMAND_AT = {"subprocess.Popen": 1, "os.posix_spawn": 1, "os.system": 0}
"""The events that start a program, and which of their arguments is its command line."""
_INSTALLED = frozenset({"site-packages", "dist-packages", "__pycache__"})


class ReadWatcher:
    """An audit hook. It cannot be taken off again, so it is only for a process of our own."""

    def __init__(
        self, channel: Channel, script: CompiledScript, root: str, repair_file: str | None
    ) -> None:
        self._channel = channel
        self._script = script
        self._roots = {os.path.join(each, "") for each in (root, os.path.realpath(root))}
        self._repair_file = repair_file
        self._process_id = os.getpid()
        self._main_thread = get_ident()
        self._scratch = os.path.join(os.getcwd(), "")
        self._busy_threads: set[int] = set()
        self._sent: set[tuple[str, str, tuple[str, ...]]] = set()

    def start(self) -> None:
        sys.addaudithook(self._hear)
        watch_misses(self._note)

    def note_written_imports(self) -> None:
        """Report the modules that the script imports, even if other code had loaded them first."""
        script = self._script
        for node in written_statements(script, script.entry, script.code_lines).values():
            for name in _imported_names(node):
                if file := getattr(sys.modules.get(name), "__file__", None):
                    self._send("import", self._in_project(file), ())

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _COMMAND_AT:
            folder = arguments[2] if event == "subprocess.Popen" else None
            for path in files_named(arguments[_COMMAND_AT[event]], folder):
                self._note("pass", path)
        how = _HOW.get(event)
        if how is None:
            return
        target = arguments[0]
        if how == "import":
            is_module = isinstance(target, CodeType) and target.co_name == "<module>"
            target = target.co_filename if is_module else None
        elif how == "list" and target is None:
            target = os.curdir
        elif event == "sqlite3.connect":
            target = _database_file(target)
        elif event == "open" and arguments[2] & os.O_WRONLY:
            return
        self._note(how, target)

    def _note(self, how: str, target: Any) -> None:
        """Report a path if the checks asked for it. The code that asked is two frames up."""
        is_path = isinstance(target, str | bytes | os.PathLike)
        if not is_path or os.getpid() != self._process_id or get_ident() in self._busy_threads:
            return
        self._busy_threads.add(get_ident())  # resolving a missing path would come back here
        try:
            paths = self._in_project(self._from_working_folder(os.fsdecode(target)))
            frame = sys._getframe(2)
            if paths and (how == "import" or not _is_import_system(frame)):
                through = self._way_to_the_checks(frame)
                if through is not None:
                    self._send(how, paths, through)
        finally:
            self._busy_threads.discard(get_ident())

    def _from_working_folder(self, path: str) -> str:
        """Make a path absolute, if the script has left the scratch folder in which it started."""
        if os.path.isabs(path) or path.startswith("<"):
            return path
        try:
            folder = os.path.join(os.getcwd(), "")
        except OSError:
            return path
        return path if folder.startswith(self._scratch) else folder + path

    def _stack(self, frame: FrameType | None) -> Iterator[FrameType]:
        """A frame and its callers. Another thread works for whatever the main one is doing."""
        starts = [frame]
        if get_ident() != self._main_thread:
            starts.append(sys._current_frames().get(self._main_thread))
        for each in starts:
            while each is not None:
                yield each
                each = each.f_back

    def _way_to_the_checks(self, start: FrameType) -> tuple[str, ...] | None:
        """The project's files on the stack. None if it is the code under test that asks."""
        through: list[str] = []
        is_in_script = False
        for frame in self._stack(start):
            code = frame.f_code
            if code is Observer.call.__code__ or code.co_filename == self._repair_file:
                return None
            if code.co_filename != self._script.filename:
                through += self._in_project(code.co_filename)[:1]
            elif self._script.code_lines is None:
                is_in_script = True  # only the rest of the stack tells whether this is `solve`
            else:
                first, last = self._script.code_lines
                return None if first <= frame.f_lineno <= last else tuple(through)
        return tuple(through) if is_in_script else None

    def _in_project(self, path: str) -> list[str]:
        """A file's path from the root, and its target's if it is a link. Empty if it is outside."""
        # A relative path starts at the scratch folder, in which a child runs.
        if "\0" in path or not os.path.isabs(path):
            return []
        found = []
        for full in (os.path.abspath(path), os.path.realpath(path)):
            full = os.path.join(full, "")
            for root in self._roots:
                if full.startswith(root):
                    found.append(full[len(root) : -1].replace(os.sep, "/") or ".")
        return [each for each in dict.fromkeys(found) if _INSTALLED.isdisjoint(each.split("/"))]

    def _send(self, how: str, paths: list[str], through: tuple[str, ...]) -> None:
        for path in paths:
            if (how, path, through) not in self._sent:
                self._sent.add((how, path, through))
                self._channel.send(["read", [how, path, through]])


def _database_file(name: object) -> object:
    """The file that SQLite opens for a name, which may be a URI such as `file:a.db?mode=ro`."""
    if not isinstance(name, str | bytes | os.PathLike):
        return name
    text = os.fsdecode(name)  # Python 3.10 always reports it as bytes
    if not text.startswith("file:"):
        return name
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    return url2pathname(urlsplit(text).path)


def _is_import_system(frame: FrameType) -> bool:
    """Whether it is an import that looks for a module. `pkgutil.get_data` uses the loader too."""
    frames = (frame, frame.f_back)
    return all(each and each.f_code.co_filename.startswith("<frozen importlib") for each in frames)


def _imported_names(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module:
        yield node.module
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
