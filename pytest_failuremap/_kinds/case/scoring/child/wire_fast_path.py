"""A short cut past `wire` for the usual call: a few built-in values in, and a JSON value out.

In a new process every page first touched must be copied, so each function not run is time saved.
"""

from typing import Any

_MOST_PARTS = 1000
_MOST_CONTAINERS = 100  # and so within the limit on nesting
_LONGEST_TEXT = 1 << 12
_LARGEST_INTEGER = 1 << 63


def parts_of(parts: list[Any]) -> list[Any] | None:
    """Extends the list with all that its values hold. None unless they are few, small and plain."""
    containers = 0
    for part in parts:
        kind = type(part)
        if kind is dict or kind is list or kind is tuple:
            containers += 1
            if containers > _MOST_CONTAINERS or len(parts) + len(part) > _MOST_PARTS:
                return None
            parts += part
            if kind is dict:
                parts += part.values()
        elif kind is str:
            if len(part) > _LONGEST_TEXT:
                return None
        elif kind is int:
            if not -_LARGEST_INTEGER < part < _LARGEST_INTEGER:
                return None
        elif kind is not float and kind is not bool and part is not None:
            return None
    return parts


def survives_json(value: Any, given: list[Any]) -> bool:
    """Whether JSON would lose nothing of it, not even that it shares an object with `given`."""
    parts = parts_of([value])
    if parts is None:
        return False
    seen = {*map(id, given)}
    for part in parts:
        kind = type(part)
        if kind is dict or kind is list:
            if id(part) in seen:
                return False
            seen.add(id(part))
            for key in part if kind is dict else ():
                if type(key) is not str:
                    return False
        elif kind is tuple or part != part or (kind is str and not part.isascii()):
            return False
    return type(value) is not str or id(value) not in seen
