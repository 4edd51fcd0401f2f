"""Keeps a repair's namespace in step with the script's, as if `solve` stood in the script.

Otherwise a counter that `solve` raises and a check reads would be two counters, and the bug itself
would pass as its own repair.
"""

from types import CodeType
from typing import Any

_ABSENT = object()


class Sharing:
    def __init__(
        self, script: dict[str, Any], repair: dict[str, Any], lent: set[str], writable: set[str]
    ) -> None:
        """The repair sees the script's `lent` names change, and may rebind the `writable` ones."""
        self._script = script
        self._repair = repair
        self._lent = lent | writable
        self._writable = writable
        self._agreed: dict[str, Any] = {}

    def before_call(self) -> None:
        self._copy(self._lent, self._script, self._repair)

    def after_call(self) -> None:
        self._copy(self._writable, self._repair, self._script)

    def _copy(self, names: set[str], source: dict[str, Any], target: dict[str, Any]) -> None:
        for name in names:
            value = source.get(name, _ABSENT)
            if value is not _ABSENT and value is not self._agreed.get(name, _ABSENT):
                target[name] = self._agreed[name] = value


def outer_names(code: CodeType) -> set[str]:
    """The global and attribute names that code uses, without its parameters and locals."""
    inner = (outer_names(constant) for constant in code.co_consts if type(constant) is CodeType)
    return set(code.co_names).union(*inner)
