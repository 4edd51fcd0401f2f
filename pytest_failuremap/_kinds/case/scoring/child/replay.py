"""Judges the usual sample quickly: one that gave a JSON value for every planned call.

Such values have no behaviour to guard against, so the script's own `check` can take them as they
are, unobserved. Anything out of the ordinary is left to the full run of the script.
"""

import json
from collections.abc import Callable
from types import CodeType
from typing import Any

from ....._values.codec import encode
from ...child.harness import CompiledScript
from ...child.tracebacks import call_text
from .repair_process import PLAIN
from .repair_proxy import call_request
from .wire_fast_path import parts_of

Mismatch = tuple[int, str, Any]
"""A failed check's position, the call before it, and its actual and expected values, encoded."""

_Call = tuple[tuple[Any, ...], dict[str, Any]]


class PlannedChecks:
    """Holds a script's planned calls, and runs its checks on the results that a sample gave."""

    def __init__(self, script: CompiledScript, plan: CodeType, labels: list[str]) -> None:
        self.requests: list[bytes] = []
        """One for each planned call."""
        self._calls: list[_Call] = []
        for args, kwargs in _calls_made_by(plan, script.entry):
            request = call_request(args, kwargs)
            if request is None:
                break
            self.requests.append(request)
            self._calls.append((args, kwargs))
        self._texts = [call_text(script.entry, *call) for call in self._calls]
        self._script = script
        self._solve_position = script.binders(script.entry)[0]
        self._labels = labels

    def mismatches(self, replies: list[bytes], beat: Callable[[], None]) -> list[Mismatch] | None:
        """The checks that fail, given the replies to loading and to each call. None if unsure."""
        if len(replies) != len(self.requests) + 1:
            return None
        try:
            results = [_plain_value(reply) for reply in replies]
            return self._run_checks(results[1:], beat)
        except BaseException:  # the full run meets the same, and says what it was
            return None

    def _run_checks(self, results: list[Any], beat: Callable[[], None]) -> list[Mismatch] | None:
        calls_made = checks_made = 0
        last_call = ""
        is_on_plan = True

        def solve(*args: Any, **kwargs: Any) -> Any:
            nonlocal calls_made, last_call, is_on_plan
            if calls_made == len(results) or (args, kwargs) != self._calls[calls_made]:
                is_on_plan = False  # a handler in the script may swallow the exception
                raise LookupError("this call was not planned")
            last_call = self._texts[calls_made]
            calls_made += 1
            return results[calls_made - 1]

        namespace: dict[str, Any] = {"__name__": "__main__"}
        mismatches = []
        for position, code in enumerate(self._script.codes):
            if position == self._solve_position:
                namespace[self._script.entry] = solve
                continue
            exec(code, namespace)
            for entry in namespace.get("observations", ())[checks_made:]:
                values = [entry["actual"], entry["expected"]]
                if entry["check"] != self._labels[checks_made] or parts_of([*values]) is None:
                    return None
                if not entry["passed"]:
                    mismatches.append((checks_made, last_call, encode(values)))
                checks_made += 1
                last_call = ""
            beat()
        is_whole = calls_made == len(results) and checks_made == len(self._labels)
        return mismatches if is_on_plan and is_whole else None


def _calls_made_by(plan: CodeType, entry: str) -> list[_Call]:
    """The arguments of each planned call, up to the first that cannot be worked out."""
    calls: list[_Call] = []
    try:
        exec(plan, {entry: lambda *args, **kwargs: calls.append((args, kwargs))})
    except Exception:
        return calls
    return calls


def _plain_value(reply: bytes) -> Any:
    """Raises ValueError for a reply of any other kind."""
    if not reply.startswith(PLAIN):
        raise ValueError("not a plain reply")
    return _decode(reply.decode("ascii"))[0][1]


_decode = json.JSONDecoder().raw_decode
