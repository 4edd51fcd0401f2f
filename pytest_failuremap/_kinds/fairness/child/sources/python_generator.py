"""A generator that is a Python function, run in this process."""

import math
import numbers
import reprlib
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

from ..js_numbers import js_number
from ..lcg import INCREMENT, MODULUS, MULTIPLIER
from ..observation import GeneratorFault
from ..python_code import headline_of, load_function, trace_of
from .source import ChosenDraws, Generated, Positions

_LARGEST_EXACT_INTEGER = 2**53


class _Unusable(Exception):
    def __init__(self, status: str, message: str) -> None:
        self.fault = GeneratorFault(status=status, message=message, details=[])


class PythonSource:
    def __init__(self, job: Mapping[str, Any]) -> None:
        self._function, self.file = load_function(**job["generator"])
        self._params = MappingProxyType(job["params"])
        self._seed = self._state = job["seed"]
        self._positions: Positions = (None, job["start"])
        self._values: list[float] = []
        self._earlier_calls = 0
        self.script: ChosenDraws | None = None

    @property
    def calls(self) -> int:
        return self._earlier_calls + len(self._values)

    def walk(self, count: int) -> Generated:
        # This loop is most of a run's cost, so it keeps to local names and makes no other calls.
        state, drawn = self._state, 0
        multiplier, increment, mask, scale = MULTIPLIER, INCREMENT, MODULUS - 1, 1 / MODULUS

        def random() -> float:
            nonlocal state, drawn
            drawn += 1
            state = (multiplier * state + increment) & mask
            return state * scale  # type: ignore[no-any-return]

        function, params, (before, previous) = self._function, self._params, self._positions
        values, draws = self._start_batch()
        try:
            for _ in range(count):
                drawn = 0
                value = function(before, previous, random, params)
                if type(value) is not float or value - value != 0:
                    value = _position(value)
                values.append(value)
                draws.append(drawn)
                before, previous = previous, value
        except BaseException as error:
            return Generated(values, draws, _fault(error))
        self._state, self._positions = state, (before, previous)
        return Generated(values, draws, None)

    def probe(self, states: Sequence[Positions], scripts: Sequence[ChosenDraws]) -> Generated:
        state = drawn = 0

        def random() -> float:
            nonlocal state, drawn
            drawn += 1
            if drawn <= len(script):
                return script[drawn - 1]
            state = (MULTIPLIER * state + INCREMENT) % MODULUS
            return state / MODULUS

        values, draws = self._start_batch()
        try:
            for before, previous in states:
                for script in scripts:
                    self.script, state, drawn = script, self._seed, 0
                    values.append(_position(self._function(before, previous, random, self._params)))
                    draws.append(drawn)
        except BaseException as error:
            return Generated(values, draws, _fault(error))
        return Generated(values, draws, None)

    def close(self) -> None:
        pass

    def _start_batch(self) -> tuple[list[float], list[int]]:
        self._earlier_calls, self._values = self.calls, []
        return self._values, []


def _position(value: Any) -> float:
    """An int stays one, so that a generator can go on to use it as an index."""
    if type(value) is float:
        number = value
    elif isinstance(value, bool) or not _is_real(value):
        raise _Unusable("not-a-number", f"returned {reprlib.repr(value)}, which is not a number")
    elif isinstance(value, numbers.Integral) and abs(int(value)) <= _LARGEST_EXACT_INTEGER:
        return int(value)
    else:
        try:
            number = float(value)
        except OverflowError:
            number = -math.inf if value < 0 else math.inf
    if not math.isfinite(number):
        raise _Unusable("not-finite", f"returned {js_number(number)}")
    return number


def _is_real(value: object) -> bool:
    """A `Decimal` calls itself a number, but neither a real nor a complex one."""
    wanted = numbers.Real if isinstance(value, numbers.Complex) else numbers.Number
    return isinstance(value, wanted)


def _fault(error: BaseException) -> GeneratorFault:
    if isinstance(error, _Unusable):
        return error.fault
    details = [("traceback", trace)] if (trace := trace_of(error)) else []
    if isinstance(error, TypeError) and not details:
        details = [("remedy", "A generator is `f(previous_previous, previous, random, params)`.")]
    return GeneratorFault(
        status="exception", message=f"raised {headline_of(error)}", details=details
    )
