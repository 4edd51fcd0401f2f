"""What the file of MBPP+ leaves unsaid: the types that JSON lost, and the tasks with own rules.

Which task needs what is taken from evalplus 0.3.1.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

_Convert = Callable[[Any], Any]

_TASK_ID = re.compile(r"Mbpp/(\d{1,4})")
# The numbers of the tasks that are compared by each rule of `child.agreement`.
_RULES = {
    "set": (2, 7, 111, 140, 232, 249, 579, 769),
    "match": (737, 787, 794),
    "pyramid": (581,),
    "digit-distance": (558,),
}


def _unchanged(value: Any) -> Any:
    return value


def _list_of_tuples(rows: Any) -> Any:
    return [tuple(row) for row in rows]


def _tuple_of_tuples(rows: Any) -> Any:
    return tuple(_list_of_tuples(rows))


def _tuples_two_deep(items: Any) -> Any:
    return tuple(_tuple_if_list(item) for item in items)


def _tuple_if_list(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _tuples_throughout(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_tuples_throughout(item) for item in value)
    return value


def _dict_of_tuples(table: Any) -> Any:
    return {key: tuple(row) for key, row in table.items()}


def _sets_or_empty_dicts(items: Any) -> Any:
    converted: list[Any] = []
    for item in items:
        if item and isinstance(item, list):
            converted.append(set(item))
        else:
            converted.append({})
    return converted


# The numbers of the tasks that need each set of conversions. A set has one for each argument in
# turn, and its last also serves any further arguments.
_CONVERSIONS: dict[tuple[_Convert, ...], tuple[int, ...]] = {
    (tuple,): (
        *(2, 116, 132, 143, 222, 261, 273, 394, 399, 421, 424),
        *(429, 470, 560, 579, 596, 616, 630, 726, 740, 744, 809),
    ),
    (tuple, _unchanged): (250, 307, 405, 446, 617, 720, 763, 808),
    (_unchanged, tuple): (106, 750),
    (_list_of_tuples,): (63, 64, 70, 94, 120, 237, 272, 299, 400, 409, 417, 438, 473, 614, 780),
    (_list_of_tuples, _unchanged): (75, 413, 444, 753),
    (_tuple_of_tuples,): (259, 401, 445),
    (_tuples_two_deep,): (278,),
    (_tuples_throughout,): (580, 615, 791),
    (_dict_of_tuples, _unchanged): (722,),
    (_sets_or_empty_dicts,): (115,),
    (float, complex): (124,),
    (complex,): (252,),
}


def rule_of(task_id: str) -> str | None:
    """Name the rule by which a task's results are compared. None if it is the usual one."""
    number = _number(task_id)
    for rule, numbers in _RULES.items():
        if number in numbers:
            return rule
    return None


def with_own_types(task_id: str, calls: list[list[Any]]) -> list[list[Any]]:
    """Return a task's calls, with the tuples, sets and complex numbers that it is meant to get."""
    number = _number(task_id)
    for conversions, numbers in _CONVERSIONS.items():
        if number in numbers:
            return [_converted(arguments, conversions) for arguments in calls]
    return calls


def _converted(arguments: list[Any], conversions: Sequence[_Convert]) -> list[Any]:
    converted = []
    for position, argument in enumerate(arguments):
        convert = conversions[min(position, len(conversions) - 1)]
        converted.append(convert(argument))
    return converted


def _number(task_id: str) -> int | None:
    """Return the 2 of `Mbpp/2`. None for a task of another benchmark."""
    match = _TASK_ID.fullmatch(task_id)
    return int(match[1]) if match else None
