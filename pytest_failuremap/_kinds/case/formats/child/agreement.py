"""Decides whether a result agrees with the canonical one, in a task of HumanEval+ or MBPP+.

The rules are evalplus's, but for three: unequal integers never agree, a tolerance does not carry
over from one input to the next, and a NaN agrees with a NaN. A task's `rule` is one of these:

    value            the results are equal, or within the tolerance
    set              they hold the same items
    match            both or neither is a match, which may also be said as True or False
    root             any root of the polynomial will do
    pyramid          the height may also be read as the upright one
    digit-distance   the shorter number may also be padded with zeros

This module's source goes into the scripts of cases, so it imports only the standard library.
"""

import math
from typing import Any

_USUAL_ATOL = 1e-6
_RTOL = 1e-7


def comparable(result: Any, rule: str) -> Any:
    """What counts of a result."""
    if rule == "set":
        return set(result)
    if rule == "match" and not isinstance(result, bool):
        return result is not None
    return result


def agrees(actual: Any, expected: Any, arguments: list[Any], rule: str, atol: float) -> bool:
    """Compare what `comparable` gave for the two results of one call."""
    if actual == expected:
        return True
    try:
        if rule == "root":
            return abs(_polynomial(arguments[0], actual)) <= (atol or _USUAL_ATOL)
        if rule == "pyramid":
            return bool(actual == _upright_pyramid_area(*arguments))
        if rule == "digit-distance":
            return bool(actual == _padded_digit_distance(*arguments))
        if type(actual) is not type(expected) or not (atol or _is_only_floats(expected)):
            return False
        return _is_near(actual, expected, atol or _USUAL_ATOL)
    except (ArithmeticError, TypeError, ValueError):  # it is not even a number of the right size
        return False


def _is_only_floats(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(isinstance(item, float) for item in value)
    return isinstance(value, float)


def _is_near(actual: Any, expected: Any, atol: float) -> bool:
    """Compare numbers, or sequences of them. Raises TypeError for anything else."""
    if isinstance(expected, list | tuple):
        if not isinstance(actual, list | tuple) or len(actual) != len(expected):
            return False
        return all(_is_near(one, other, atol) for one, other in zip(actual, expected, strict=True))
    if isinstance(actual, int) and isinstance(expected, int):
        return actual == expected
    distance = abs(actual - expected)
    if math.isfinite(abs(expected)):
        return bool(distance <= atol + _RTOL * abs(expected))
    return bool(actual == expected or (actual != actual and expected != expected))


def _polynomial(coefficients: list[float], x: float) -> float:
    return sum(factor * math.pow(x, power) for power, factor in enumerate(coefficients))


def _upright_pyramid_area(edge: float, height: float) -> int:
    slant = math.sqrt((edge / 2) ** 2 + height**2)
    return round(edge**2 + 2 * edge * slant)


def _padded_digit_distance(one: int, other: int) -> int:
    width = max(len(str(one)), len(str(other)))
    pairs = zip(str(one).zfill(width), str(other).zfill(width), strict=True)
    return sum(abs(int(left) - int(right)) for left, right in pairs)
