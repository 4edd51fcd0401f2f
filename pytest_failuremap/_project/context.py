"""What contracts share during one run: settings, the project's files and isolated processes."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pytest_failuremap._files.access import Disk, Tree, absolute, decode, relative, unreadable
from pytest_failuremap._files.limits import DOCUMENT_BYTES, too_large
from pytest_failuremap._files.modules import module_files
from pytest_failuremap._isolation.job_queue import JobQueue
from pytest_failuremap._isolation.levels import Isolation, choose_isolation
from pytest_failuremap._isolation.runner import JobRunner
from pytest_failuremap._isolation.runners import JobRunnerFactory
from pytest_failuremap._ledger.model import LEDGER_NAMES, Ledger, parse_ledger
from pytest_failuremap._model.errors import InputError

from .config import is_configured
from .settings import Settings

_Shared = TypeVar("_Shared")

# `read(n)` allocates n bytes before it reads, so a file's first read asks for only this many.
_USUAL_BYTES = 1 << 16


class Context:
    """The settings, files and processes that the contracts of one run share.

    It is safe to use from several threads. Close it to end the processes that it started.
    """

    def __init__(self, settings: Settings, tree: Tree | None = None) -> None:
        self.settings = settings
        self.tree = tree or Disk()
        """Where files are read from: the disk, or a commit."""
        self.runners = JobRunnerFactory(settings.timeout, settings.memory)
        self.shared_queue: JobQueue | None = None
        """See `sharing_a_queue`."""
        self._working_folder = Path.cwd()
        self._ledgers: dict[Path, Ledger | InputError] = {}
        self._nearest: dict[tuple[Path, tuple[str, ...]], Path | None] = {}
        self._shared: dict[Callable[[Path], Any], Any] = {}
        self._cleanups = ExitStack()
        self._lock = threading.RLock()

    def __enter__(self) -> Context:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Run the cleanups, the last added first, and then end the processes."""
        try:
            self._cleanups.close()
        finally:
            self.runners.close()

    def add_cleanup(self, cleanup: Callable[[], object]) -> None:
        """Have `close` call this."""
        with self._lock:
            self._cleanups.callback(cleanup)

    def shared(self, factory: Callable[[Path], _Shared]) -> _Shared:
        """Return what `factory(root)` makes, calling it only the first time.

        If the result has a `close` method, it is closed with this context.
        """
        with self._lock:
            if factory not in self._shared:
                self._shared[factory] = factory(self.settings.root)
                if hasattr(self._shared[factory], "close"):
                    self.add_cleanup(self._shared[factory].close)
            made: _Shared = self._shared[factory]
            return made

    @contextmanager
    def sharing_a_queue(self) -> Iterator[JobQueue]:
        """Set `shared_queue` to a new queue of jobs until the block ends.

        Contracts whose `prepare` is called in the block can put their jobs on it. Those go to the
        fork server together, so such contracts are best judged one after another.
        """
        self.shared_queue = JobQueue()
        try:
            yield self.shared_queue
        finally:
            self.shared_queue = None

    def show(self, path: Path) -> str:
        """Spell a path from the working folder, or in full if that would start with `../../../`."""
        shown = relative(path, self._working_folder)
        return str(path) if shown.startswith("../../../") else shown

    def cases_option(self, path: Path) -> list[str]:
        """Return the `--cases` option that a printed `failuremap` command needs to find `path`.

        The list is empty if the command would find it without one.
        """
        path = absolute(path)
        searched = self.settings.paths or [self.settings.root / "cases"]
        is_searched = any(path.is_relative_to(folder) for folder in searched)
        if is_searched and self._working_folder == self.settings.root:
            return []
        return [f"--cases={self.show(path.parent)}"]

    def read_bytes(self, path: Path) -> bytes | None:
        """Read a file from `tree`. None if it is missing.

        Raises InputError if it cannot be read, or is over the size limit.
        """
        path = absolute(path)
        if not self.tree.is_file(path):
            return None
        try:
            with self.tree.open(path) as stream:
                content = stream.read(_USUAL_BYTES)
                if len(content) == _USUAL_BYTES:
                    content += stream.read(DOCUMENT_BYTES + 1 - _USUAL_BYTES)
        except OSError as error:
            raise unreadable(self.show(path), error) from None
        if len(content) > DOCUMENT_BYTES:
            raise too_large(self.show(path), what="this file")
        return content

    def read_text(self, path: Path) -> str | None:
        """Like `read_bytes`, but decode the content."""
        content = self.read_bytes(path)
        return None if content is None else decode(content, self.show(path))

    def nearest(self, folder: Path, *names: str) -> Path | None:
        """Find the nearest file or folder with one of these names, at or above `folder`."""
        key = (folder, names)
        if key not in self._nearest:
            self._nearest[key] = self._search_upwards(folder, names)
        return self._nearest[key]

    def _search_upwards(self, start: Path, names: tuple[str, ...]) -> Path | None:
        for folder in self.upwards(start):
            for name in names:
                path = folder / name
                if self._exists(path):
                    return path
        return None

    def upwards(self, folder: Path) -> Iterator[Path]:
        """Yield this folder and those above it, as far as they lie within `_top_folders`."""
        yield folder
        while any(top in folder.parents for top in self._top_folders):
            folder = folder.parent
            yield folder

    def _exists(self, path: Path) -> bool:
        """Whether anything is there. A dead link counts, so that it is reported, not missed."""
        is_link = isinstance(self.tree, Disk) and os.path.islink(path)
        return self.tree.is_file(path) or self.tree.is_dir(path) or is_link

    @cached_property
    def _top_folders(self) -> list[Path]:
        """The folders at which a search upwards ends: the root, and those of `failuremap_paths`.

        If the root has no configuration file, the top of its git repository takes its place.
        """
        root = self.settings.root
        # With no configuration file, pytest's rootdir is only where it was started.
        if not is_configured(root):
            for folder in (root, *root.parents):
                if (folder / ".git").exists():
                    return [folder, *self.settings.paths]
        return [root, *self.settings.paths]

    def ledger_path(self, folder: Path) -> Path | None:
        """Find the ledger that governs `folder`: the nearest at or above it, if there is one."""
        return self.nearest(folder, *LEDGER_NAMES)

    def ledger(self, folder: Path) -> Ledger | None:
        """Read the ledger that governs `folder`, or return None if there is none.

        Raises InputError if it cannot be read. Either way, each file is read only once.
        """
        path = self.ledger_path(folder)
        if path is None:
            return None
        if path not in self._ledgers:
            try:
                text = self.read_text(path)
                if text is None:
                    raise InputError("this is not a file", "Restore it.", place=self.show(path))
                self._ledgers[path] = parse_ledger(text, path, self.show(path))
            except InputError as error:
                self._ledgers[path] = error
        ledger = self._ledgers[path]
        if isinstance(ledger, InputError):
            raise ledger.with_traceback(None)
        return ledger

    @cached_property
    def import_roots(self) -> tuple[str, ...]:
        """The folders that the project's code is imported from, in order.

        The working tree comes first, so that a stale installed copy is never what passes.
        """
        roots = [*self.settings.pythonpath, self.settings.root]
        for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep):
            if entry:
                roots.append(absolute(entry))
        return tuple(dict.fromkeys(str(root) for root in roots))

    def module_file(self, module: str) -> Path | None:
        """Find a module's source under the import roots, without importing. None if not there."""
        for root in self.import_roots:
            for path in module_files(Path(root), module):
                if self.tree.is_file(path):
                    return path
        return None

    @cached_property
    def isolation(self) -> Isolation:
        """How children are isolated: what the settings ask for, on this machine."""
        return choose_isolation(self.settings.isolation)

    def runner(self, hash_seed: int = 0) -> JobRunner:
        """Return a runner for untrusted code: the chosen isolation and a clean environment."""
        return self.runners.isolated(self.isolation, hash_seed)

    def trusting_runner(self, hash_seed: int = 0) -> JobRunner:
        """Return a runner for the project's own code: the user's environment, and a time limit."""
        return self.runners.trusting(hash_seed)
