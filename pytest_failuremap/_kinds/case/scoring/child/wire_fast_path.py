"""A short cut past `wire` for the usual call: a few built-in values in, and a JSON value out.

In a new process every page first touched must be copied, so each function not run is time saved.
This is worth about 20% on many samples of one small case.
"""

from typing import Any

_MOST_PARTS = 1000
_MOST_CONTAINERS = 100  # and so within the limit on nesting
_LONGEST_TEXT = 1 << 12
_LARGEST_INTEGER = 1 << 63


def parts_of(parts: list[Any]) -> list[Any] | None:
    """Extend a list of values with all that they hold, at any depth, and return it.

    `[[1, 2]]` becomes `[[1, 2], 1, 2]`. None unless the values are few and small, and each is a
    tuple or of one of JSON's types.
    """
    containers = 0
    for part in parts:  # which goes on into the parts that it adds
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


def survives_json(value: Any, argument_parts: list[Any]) -> bool:
    """Whether a result can be sent as plain JSON with nothing lost.

    JSON would lose a tuple, a key that is no string, and the identity of an object: one that is
    twice in the result, or is also in the arguments. `argument_parts` is their `parts_of`.
    """
    parts = parts_of([value])
    if parts is None:
        return False
    seen_ids = {id(part) for part in argument_parts}
    for part in parts:
        kind = type(part)
        if kind is dict or kind is list:
            if id(part) in seen_ids:
                return False
            seen_ids.add(id(part))
            if kind is dict:
                for key in part:
                    if type(key) is not str:
                        return False
        elif kind is tuple or (kind is str and not part.isascii()) or part != part:  # NaN
            return False
    # A check may ask whether a text that was returned `is` the one that was given.
    return type(value) is not str or id(value) not in seen_ids
