"""Remembers the accident, if any, that lies behind the next check of a known-bad stage.

`accidents.py` says what an accident is. Code that swallows one may go on to give a wrong value,
and that must not count as catching its bug either.
"""

import sys
from typing import Any

from pytest_failuremap._source.script import Script

from .accidents import DENIED, MISSING_FILE, MISSING_MODULE, accident_in
from .messages import AccidentFields
from .tracebacks import last_place

_MAY_COME_FROM_ISOLATION = (DENIED, MISSING_FILE)


class AccidentWatch:
    """Keeps the accidents that the current check has met, whether raised or swallowed.

    It is told of each exception that comes out of `solve`, and of each that the script handles.
    """

    def __init__(self) -> None:
        self.script: Script | None = None
        """The script that is running. It stays None in the run of a repair."""
        self._raised: AccidentFields | None = None
        self._handled: AccidentFields | None = None
        self._handled_in_loading: AccidentFields | None = None
        self._is_loading = True
        self._examined: set[tuple[type, int, object]] = set()
        """The type, line and file name of each handled exception that has been looked at."""

    @property
    def latest(self) -> AccidentFields | None:
        """The accident that best explains a failure of the current check, if there is one."""
        return self._raised or self._handled or self._handled_in_loading

    def start_check(self) -> None:
        """Forget what earlier checks met. What went wrong in loading bears on them all."""
        self._raised = self._handled = None
        self._is_loading = False
        self._examined.clear()

    def note_raised(self, error: BaseException, function: Any) -> None:
        """Keep the first accident that came out of `function`, which is `solve`, in this check."""
        self._raised = self._raised or accident_in(error, self.script, function)

    def note_handled(self, takes_everything: bool) -> None:
        """Keep the exception that is being handled, if it is an accident.

        `handlers.py` puts a call of this into each `except`. `takes_everything` is true for one
        such as `except Exception`, which may hide any accident. A handler that names a type expects
        it, so there only a denial or a missing file counts, which isolation may have caused.
        """
        error = sys.exc_info()[1]
        assert error is not None
        _, line = last_place(error)
        filename = error.filename if isinstance(error, OSError) else ""
        key = (type(error), line, filename)
        if key in self._examined:  # a loop may handle millions
            return
        self._examined.add(key)
        accident = accident_in(error, self.script)
        if accident is None:
            return
        if not takes_everything and accident["kind"] not in _MAY_COME_FROM_ISOLATION:
            return
        if not self._is_loading:
            self._handled = _surer(self._handled, accident)
        elif accident["kind"] != MISSING_MODULE:  # an optional import counts only once it is used
            self._handled_in_loading = _surer(self._handled_in_loading, accident)


def _surer(earlier: AccidentFields | None, later: AccidentFields) -> AccidentFields:
    """Choose which of two accidents to keep: the earlier, unless it is a denial or a missing file.

    `catches.py` may yet decide that those two are no accidents, so they give way to a later one.
    """
    if earlier and earlier["kind"] not in _MAY_COME_FROM_ISOLATION:
        return earlier
    return later
