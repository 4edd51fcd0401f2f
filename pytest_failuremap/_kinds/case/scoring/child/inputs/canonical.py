"""A task's canonical solution, which gives the expected values."""

import marshal
from typing import Any

from pytest_failuremap._kinds.case.child.load_repair import load_source
from pytest_failuremap._kinds.case.formats.child.agreement import comparable
from pytest_failuremap._kinds.case.scoring.child.payloads import PackedInputs

_FILE = "<canonical>"


class Canonical:
    """Calls a task's canonical solution. Making one runs the solution's module in this process."""

    def __init__(self, inputs: PackedInputs, entry: str) -> None:
        code = compile(inputs["canonical"], _FILE, "exec", dont_inherit=True)
        self._function = load_source(code, entry, {})[0]
        self._rule = inputs["rule"]

    def answer(self, call: bytes) -> Any:
        """Call the solution with packed arguments, and return the result ready for comparing.

        Under the rule `set`, for example, that is `set(result)`.
        """
        return comparable(self._function(*marshal.loads(call)), self._rule)
