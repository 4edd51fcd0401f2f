"""Keeps a large corpus out of memory between collection and its turn to run."""

from __future__ import annotations

import os
import pickle
import tempfile
import threading
from typing import IO

from pytest_failuremap._model.document import Document

_KEPT_IN_MEMORY = 1000


class DocumentStore:
    """Stores documents in a temporary file, all but the first `_KEPT_IN_MEMORY` of them.

    Reading the original again will not do: it may be zipped, or have been edited meanwhile.
    """

    def __init__(self) -> None:
        self._offered = 0
        """How many documents have been given to `put`."""
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def put(self, document: Document) -> int | None:
        """Store a document and return its position. None means that the caller must keep it."""
        with self._lock:
            self._offered += 1
            if self._offered <= _KEPT_IN_MEMORY:
                return None
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
            position = self._file.seek(0, os.SEEK_END)
            pickle.dump(document, self._file)
            return position

    def get(self, position: int) -> Document:
        """Read back the document that `put` stored at this position."""
        assert self._file is not None
        with self._lock:
            self._file.seek(position)
            document: Document = pickle.load(self._file)
            return document

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()
