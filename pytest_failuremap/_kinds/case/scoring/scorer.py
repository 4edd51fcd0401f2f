"""Scoring from Python."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing
from operator import length_hint
from typing import Any

from pytest_failuremap._files.access import absolute
from pytest_failuremap._isolation.runner import spare_cores
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.config import find_project
from pytest_failuremap._project.context import Context

from .bulk.pipeline import Entry, Pipeline
from .bulk.pools import LocalPool
from .cases import Corpus
from .config import MOST_PROBES, ScoringOptions, read_preamble
from .judge.engine import Engine
from .score import Score


class Scorer:
    """Judges untrusted repairs, sealed. It is safe to call from several threads.

    `cases` is a file or a folder. The other arguments are the options of `failuremap score`, and
    default as they do. Bad input raises `InputError`. A pickled copy reads the same files again,
    and has processes of its own.
    """

    def __init__(
        self,
        cases: str | os.PathLike[str],
        *,
        timeout: float | None = None,
        memory: int | None = None,
        isolation: str | None = None,
        variants: bool = False,
        seal: bool = True,
        first_failure: bool = False,
        probe: int | None = None,
        preamble: str | os.PathLike[str] | None = None,
        as_written: bool = False,
    ) -> None:
        if probe is not None and (type(probe) is not int or not 0 <= probe <= MOST_PROBES):
            remedy = f"Give 1 to {MOST_PROBES:,}."
            raise InputError(f"`{probe}` is not a count", remedy, place="probe")
        self._path = absolute(os.fspath(cases))
        limits = {"timeout": timeout, "memory": memory, "isolation": isolation}
        given = {name: str(value) for name, value in limits.items() if value is not None}
        settings = find_project(self._path).settings({**given, "variants": variants}, prefix="")
        context = Context(settings)
        preamble_code = ""
        if preamble is not None:
            preamble_code = read_preamble(absolute(os.fspath(preamble)), context)
        options = ScoringOptions(seal, first_failure, as_written, probe or 0, preamble_code)
        self._open(context, options)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._path, self._config.settings, self._config.options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._path, settings, options = state
        self._open(Context(settings), options)

    def __enter__(self) -> Scorer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def score(self, task_id: str, source: str) -> Score:
        """Judge one sample. `source` is a function, a script, a bare body or a chat reply."""
        engine = self._current_engine()
        return engine.score(self._entry(task_id, source).task, [source])[0]

    def score_many(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Score]:
        """Judge each `(task_id, source)` on all cores, and yield the results in the same order.

        It reads ahead in `pairs`. Keep the samples of one case together, which is quicker.
        """
        entries = (self._entry(task_id, source) for task_id, source in pairs)
        with closing(LocalPool(self._current_engine(), spare_cores() + 1)) as pool:
            for finished in Pipeline(pool).run(entries, length_hint(pairs)):
                for _, score in finished:
                    assert score is not None
                    yield score

    def close(self) -> None:
        """End the processes that it started."""
        self._is_closed = True
        self._end_processes()

    def _open(self, context: Context, options: ScoringOptions) -> None:
        """Read the cases and start the engine, for a new scorer or an unpickled one."""
        self._context = context
        self._corpus = Corpus(self._path, context)
        self._config = self._corpus.config(options)
        self._lock = threading.Lock()
        self._is_closed = False
        self._start_engine()

    def _start_engine(self) -> None:
        self._engine = Engine(self._config)
        self._pid = os.getpid()
        # A copy that was sent to a worker has nobody to close it.
        self._end_processes = weakref.finalize(self, _close, self._pid, self._engine, self._context)

    def _current_engine(self) -> Engine:
        """Return this process's engine. A fork gets a new one, as the old is the parent's."""
        if self._is_closed:
            raise ValueError("this Scorer has been closed")
        if self._pid != os.getpid():
            with self._lock:
                if self._pid != os.getpid():
                    self._start_engine()
        return self._engine

    def _entry(self, task_id: str, source: str) -> Entry:
        """Pair a sample with its case. Raises InputError if the id or the source is bad."""
        if not isinstance(source, str):
            raise InputError(f"the source is {type(source).__name__}", "Give it as text.")
        return Entry(self._corpus.task(str(task_id)), source, len(source))


def _close(owner_pid: int, engine: Engine, context: Context) -> None:
    """End a scorer's processes, unless this is only a fork of the process that started them."""
    if owner_pid == os.getpid():
        engine.close()
        context.close()
