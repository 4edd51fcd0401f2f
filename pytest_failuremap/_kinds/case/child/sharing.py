"""Keeps a repair's namespace in step with the script's, as if `solve` stood in the script.

Otherwise a counter that `solve` increments and a check reads would be two counters, and the bug
itself would pass as its own repair.
"""

from types import CodeType
from typing import Any

_ABSENT = object()


class Sharing:
    """Copies globals between a script and its repair, around each call of the repair.

    The repair sees the script's `readable` names change, and may rebind the `writable` ones.
    """

    def __init__(
        self, script: dict[str, Any], repair: dict[str, Any], readable: set[str], writable: set[str]
    ) -> None:
        self._script = script
        self._repair = repair
        self._readable = readable | writable
        self._writable = writable
        self._last_copied: dict[str, Any] = {}

    def before_call(self) -> None:
        self._copy_changed(self._readable, self._script, self._repair)

    def after_call(self) -> None:
        self._copy_changed(self._writable, self._repair, self._script)

    def _copy_changed(
        self, names: set[str], source: dict[str, Any], target: dict[str, Any]
    ) -> None:
        """Copy those of the names that `source` has rebound since they were last copied."""
        for name in names:
            value = source.get(name, _ABSENT)
            if value is not _ABSENT and value is not self._last_copied.get(name, _ABSENT):
                target[name] = self._last_copied[name] = value


def outer_names(code: CodeType) -> set[str]:
    """Return the global and attribute names that code uses, its nested functions included."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if type(constant) is CodeType:
            names |= outer_names(constant)
    return names
