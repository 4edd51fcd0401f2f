"""Keeps Python's garbage collector from walking the items again and again."""

from __future__ import annotations

import atexit
import gc

import pytest

from .nodes import CheckItem

# pytest keeps every item and report, so at the usual 700 a tenth of a run is spent finding that
# they are alive. Contracts also die young at this setting, and so are freed sooner.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


class Garbage:
    """A session with tests of the user's own runs them with the collector as it was."""

    def __init__(self, config: pytest.Config) -> None:
        self._usual = gc.get_threshold()
        if 0 < self._usual[0] < _ALLOCATIONS_BETWEEN_COLLECTIONS:
            gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
            config.add_cleanup(self._restore)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not all(isinstance(item, CheckItem) for item in session.items):
            self._restore()
        elif session.items:
            # pytest ends with a full collection. Another at exit would only free the items.
            atexit.unregister(gc.freeze)
            atexit.register(gc.freeze)

    def _restore(self) -> None:
        if gc.get_threshold()[0] == _ALLOCATIONS_BETWEEN_COLLECTIONS:
            gc.set_threshold(self._usual[0])
