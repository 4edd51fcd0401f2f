"""A sequence that is a Python function, run in this process."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

from pytest_failuremap._kinds.fairness.child.python_code import fault_of, load_function
from pytest_failuremap._kinds.fairness.engine.blocks.block import Record
from pytest_failuremap._kinds.fairness.engine.observation import Unusable
from pytest_failuremap._kinds.fairness.engine.payloads import SourceSetup

from .python_random import LcgRandom
from .python_values import as_position, as_record
from .source import ChosenDraws, Generated

_SIGNATURE = "A sequence is `f(random, params)`, and yields records."
_ENDED = object()


class PythonSequence:
    """A `SequenceSource` that takes records from the iterator that `f(random, params)` returns.

    A generator is run as one too, when its extremes are searched by replay.
    """

    def __init__(self, job: SourceSetup) -> None:
        self._random = LcgRandom(job["seed"])
        if job["is_sequence"]:
            # Before the import, or `from random import choice` would keep the original.
            self._random.take_over_module()
        self._function, self.file = load_function(job["generator"])
        if not job["is_sequence"]:
            assert job["start"] is not None
            self._function = partial(_positions_as_records, self._function, job["start"])
        self._params = MappingProxyType(job["params"])
        self._fields_read = job["fields"]
        self._given_names = job["given_names"]
        self.seed = self._random.state
        self.script: ChosenDraws | None = None
        self.calls = 0
        self.restart({})

    def restart(self, chosen: Mapping[int, ChosenDraws]) -> None:
        self._records: Iterator[Any] | None = None
        self._chosen = chosen
        self._index = 0
        self._random.setstate((self.seed, None))

    def walk(self, count: int) -> Generated:
        records: list[Record] = []
        draws: list[int] = []
        random = self._random
        try:
            for _ in range(count):
                random.drawn = 0
                self.script = random.script = self._chosen.get(self._index, ())
                records.append(self._next_record())
                draws.append(random.drawn)
                self._index += 1
                self.calls += 1
        except BaseException as error:
            return Generated(records, draws, fault_of(error, _SIGNATURE))
        return Generated(records, draws, None)

    def close(self) -> None:
        pass

    def _next_record(self) -> Record:
        """Take the next record, starting the sequence if need be. Raises Unusable at its end."""
        if self._records is None:
            returned = self._function(self._random.random, self._params)
            if not isinstance(returned, Iterable) or isinstance(returned, str | Mapping):
                problem = f"returned {reprlib.repr(returned)}, which is not an iterator of records"
                raise Unusable("not-a-record", problem, _SIGNATURE)
            self._records = iter(returned)
        value = next(self._records, _ENDED)
        if value is _ENDED:
            raise Unusable("ended-early", "ended", "Make it go on, or lower `transitions`.")
        if isinstance(value, Mapping):
            return as_record(value, self._fields_read)
        return as_record(value, [*self._fields_read, *self._differing_namesakes(value)])

    def _differing_namesakes(self, value: object) -> Iterator[str]:
        """Yield each param or counter that the rules read, unless `value` has an equal attribute.

        The caller copies those attributes into the record, even if they are properties. So if the
        param `gap` is 150 and `value.gap` is 90, `find_ambiguity` sees both. A name that the object
        lacks is yielded too, and adds no field.
        """
        given = {"index": self._index, "transition": self._index + 1, **self._params}
        for name in self._given_names:
            if getattr(value, name, None) != given[name]:
                yield name


def _positions_as_records(
    generator: Callable[..., Any], start: float, random: Callable[[], float], params: Any
) -> Iterator[Record]:
    """Run a generator as an endless sequence, whose records have the one field `next_y`."""
    before, previous = None, start
    while True:
        position = as_position(generator(before, previous, random, params))
        before, previous = previous, position
        yield {"next_y": position}
