"""The `shares` of a `uniform` rule: which values may come, and how often."""

import math
from collections.abc import Mapping

Value = float | str

_TRUTHS = {"true": True, "false": False}


class ListedShares:
    """Matches values with the contract's keys, which are text even where they spell a number."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self._weights = weights
        self._total = sum(weights.values())
        self._keys_by_number: dict[float, str] = {}
        for key in weights:
            number = _number_spelt_by(key)
            if number is not None:
                self._keys_by_number[number] = key

    @property
    def keys(self) -> list[str]:
        return list(self._weights)

    def key_of(self, value: Value) -> str | None:
        """Return the key that lists a value, or None if it is not listed."""
        if not isinstance(value, str):
            return self._keys_by_number.get(value)
        return value if value in self._weights else None

    def share_of(self, value: Value) -> float:
        """Return the share that a value is meant to have, from 0 to 1. It is 0 if not listed."""
        key = self.key_of(value)
        return 0.0 if key is None else self._weights[key] / self._total


def _number_spelt_by(key: str) -> float | None:
    """Read a key such as `2` or `true` as a number. Return None if it is no finite number."""
    if key.lower() in _TRUTHS:
        return _TRUTHS[key.lower()]
    try:
        number = float(key)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
