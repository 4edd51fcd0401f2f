"""A generator that is a Python function, run in this process."""

from collections.abc import Sequence
from types import MappingProxyType

from pytest_failuremap._kinds.fairness.child.python_code import fault_of, load_function
from pytest_failuremap._kinds.fairness.engine.lcg import INCREMENT, MODULUS, MULTIPLIER
from pytest_failuremap._kinds.fairness.engine.payloads import SourceSetup

from .python_values import as_position
from .source import ChosenDraws, Generated, Positions

_SIGNATURE = "A generator is `f(previous_previous, previous, random, params)`."


class PythonGenerator:
    """A `GeneratorSource` that calls `f(previous_previous, previous, random, params)`."""

    def __init__(self, job: SourceSetup) -> None:
        assert job["start"] is not None
        self._function, self.file = load_function(job["generator"])
        self._params = MappingProxyType(job["params"])
        self.seed = self._state = job["seed"]
        self._positions: Positions = (None, job["start"])
        # `calls` counts the values of the batch in progress, so the loops need no counter.
        self._values: list[float] = []
        self._earlier_calls = 0
        self.script: ChosenDraws | None = None

    @property
    def calls(self) -> int:
        return self._earlier_calls + len(self._values)

    def walk(self, count: int) -> Generated:
        # This loop is most of a run's cost, so it keeps to local names and makes no other calls.
        state = self._state
        drawn = 0
        multiplier = MULTIPLIER
        increment = INCREMENT
        mask = MODULUS - 1
        scale = 1 / MODULUS

        def random() -> float:
            nonlocal state, drawn
            drawn += 1
            state = (multiplier * state + increment) & mask
            return state * scale

        function = self._function
        params = self._params
        before, previous = self._positions
        values, draws = self._start_batch()
        try:
            for _ in range(count):
                drawn = 0
                value = function(before, previous, random, params)
                if type(value) is not float or value - value != 0:  # NaN or an infinity
                    value = as_position(value)
                values.append(value)
                draws.append(drawn)
                before, previous = previous, value
        except BaseException as error:
            return Generated(values, draws, fault_of(error, _SIGNATURE))
        self._state = state
        self._positions = (before, previous)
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
                    self.script = script
                    state = self.seed
                    drawn = 0
                    value = self._function(before, previous, random, self._params)
                    values.append(as_position(value))
                    draws.append(drawn)
        except BaseException as error:
            return Generated(values, draws, fault_of(error, _SIGNATURE))
        return Generated(values, draws, None)

    def close(self) -> None:
        pass

    def _start_batch(self) -> tuple[list[float], list[int]]:
        """Return empty lists for the next batch's values and its counts of draws."""
        self._earlier_calls = self.calls
        self._values = []
        return self._values, []
