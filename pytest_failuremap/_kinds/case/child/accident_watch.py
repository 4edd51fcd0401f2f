"""Keeps the accident, if any, that lies behind the next check of a known-bad stage."""

import sys
from typing import Any

from pytest_failuremap._source.script import Script

from .accidents import DENIED, MISSING_FILE, MISSING_MODULE, accident_in
from .messages import AccidentFields
from .tracebacks import last_place

_Accident = AccidentFields | None
_OF_ISOLATION = (DENIED, MISSING_FILE)


class AccidentWatch:
    """Hears of each exception that comes out of `solve`, and of each that the script handles."""

    def __init__(self) -> None:
        self.script: Script | None = None
        self._raised: _Accident = None
        self._handled: _Accident = None
        self._at_load: _Accident = None
        self._is_loading = True
        self._looked_at: set[object] = set()

    @property
    def latest(self) -> _Accident:
        return self._raised or self._handled or self._at_load

    def start_check(self) -> None:
        """Forget what earlier checks met. What went wrong in loading bears on them all."""
        self._raised = self._handled = None
        self._is_loading = False
        self._looked_at.clear()

    def note_raised(self, error: BaseException, function: Any) -> None:
        self._raised = self._raised or accident_in(error, self.script, function)

    def note_handled(self, takes_everything: bool) -> None:
        """Called first in each `except`.

        A handler that names a type expects it, though not that isolation is what causes it.
        """
        error = sys.exc_info()[1]
        assert error is not None
        _, line = last_place(error)
        sort = type(error), line, error.filename if isinstance(error, OSError) else ""
        if sort in self._looked_at:  # a loop may handle millions
            return
        self._looked_at.add(sort)
        accident = accident_in(error, self.script)
        if accident is None or not (takes_everything or accident["kind"] in _OF_ISOLATION):
            return
        if not self._is_loading:
            self._handled = _surer(self._handled, accident)
        elif accident["kind"] != MISSING_MODULE:  # an optional import counts only once it is used
            self._at_load = _surer(self._at_load, accident)


def _surer(first: _Accident, second: _Accident) -> _Accident:
    """The parent may yet find that a denial or a missing file is no accident."""
    return first if first and first["kind"] not in _OF_ISOLATION else second
