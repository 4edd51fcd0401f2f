"""Keeps Python's garbage collector from walking the items again and again.

pytest holds every item and report to the end, and finding each time that they are still alive would
be a tenth of a run. Tests of the user's own run with the collector as it was.
"""

from __future__ import annotations

import atexit
import gc

import pytest

from .nodes import CheckItem

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000


class Garbage:
    def __init__(self, config: pytest.Config) -> None:
        self._usual = gc.get_threshold()[0]
        self._has_frozen = False
        if 0 < self._usual < _ALLOCATIONS_BETWEEN_COLLECTIONS:
            gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        config.add_cleanup(self._restore)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not all(isinstance(item, CheckItem) for item in session.items):
            self._restore()
        elif session.items:
            gc.freeze()
            self._has_frozen = True

    def pytest_sessionfinish(self) -> None:
        if self._has_frozen:
            gc.collect(1)  # now, while pytest still listens for errors in finalisers
            gc.freeze()
            # This spares one of the passes at exit. The last runs anyway, and finalises everything.
            atexit.register(gc.disable)

    def _restore(self) -> None:
        if gc.get_threshold()[0] == _ALLOCATIONS_BETWEEN_COLLECTIONS:
            gc.set_threshold(self._usual)
        if self._has_frozen:
            gc.unfreeze()
