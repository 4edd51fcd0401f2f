"""Scoring from Python."""

from __future__ import annotations

import os

from ...._files.access import absolute
from ...._model.errors import InputError
from ...._project.config import find_project
from ...._project.context import Context
from .cases import Corpus
from .engine import Engine
from .score import Score


class Scorer:
    """Judges untrusted repairs, sealed. It is safe to call from several threads.

    `cases` is a file or a folder. The other arguments are the options of `failuremap score`, and
    default as they do. Bad input raises `InputError`.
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
    ) -> None:
        path = absolute(os.fspath(cases))
        given = {"timeout": timeout, "memory": memory, "isolation": isolation}
        options = {name: str(value) for name, value in given.items() if value is not None}
        settings = find_project(path).settings({**options, "variants": variants}, prefix="")
        self._reading = Context(settings)
        self._corpus = Corpus(path, self._reading)
        self._engine = Engine(self._corpus.terms(seal=seal))
        self._is_closed = False

    def __enter__(self) -> Scorer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def score(self, task_id: str, source: str) -> Score:
        """`source` is a function, a script, a bare body or a chat reply."""
        if self._is_closed:
            raise ValueError("this Scorer has been closed")
        if not isinstance(source, str):
            raise InputError(f"the source is {type(source).__name__}", "Give it as text.")
        return self._engine.score(self._corpus.subject(str(task_id)), [source])[0]

    def close(self) -> None:
        """End the processes that it started."""
        self._is_closed = True
        self._engine.close()
        self._reading.close()
