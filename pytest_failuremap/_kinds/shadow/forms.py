"""Tells which form a contract has, and refuses the keys that mean nothing in it."""

from __future__ import annotations

from typing import Literal

from pytest_failuremap._model.document import Document

Form = Literal["functions", "engines", "traces"]
"""What the two sides are: functions from state to state, engines that each keep their own state,
or one engine and the games that another recorded."""

SIDES = ("canonical", "shadow")

_ENGINE_KEYS = ("start", "apply", "observe")
_NOT_FOR_ENGINES = {
    "applies": "An engine that skipped a move would be out of step from then on.",
    "mutates_input": "An engine's `apply` always changes it.",
}
_NOT_FOR_TRACES = dict.fromkeys(
    ("scenarios", "playouts"), "A recording can only make the moves that it holds."
)


def form_of(document: Document) -> Form:
    """Tell a contract's form from its `canonical` and `shadow`.

    Raises InputError if the sides are of two forms, or a key does not suit theirs.
    """
    canonical = document.data["canonical"]
    shadow = document.data["shadow"]
    if isinstance(canonical, str) != isinstance(shadow, str):
        side = "canonical" if isinstance(canonical, str) else "shadow"
        other = "shadow" if side == "canonical" else "canonical"
        problem = f"`{side}` is a function, but `{other}` is a mapping"
        remedy = f"Write `{side}: {{start: ..., apply: ..., observe: ...}}`."
        raise document.error(problem, remedy, at=(side,))
    if isinstance(canonical, str):
        _check_functions(document)
        return "functions"
    _refuse_keys(document, _NOT_FOR_ENGINES, "engines")
    if "traces" in shadow:
        _check_traces(document)
        return "traces"
    _check_engines(document)
    return "engines"


def _check_functions(document: Document) -> None:
    if "playouts" in document.data and "start" not in document.data["playouts"]:
        remedy = "Add it. Name a function () -> state."
        raise document.error("`start` is missing", remedy, at=("playouts",))


def _check_engines(document: Document) -> None:
    for key in _ENGINE_KEYS:
        if key not in document.data["shadow"]:
            remedy = "Give `start`, `apply` and `observe`, or else `traces`."
            raise document.error(f"`{key}` is missing", remedy, at=("shadow",))
    if "start" in document.data.get("playouts", {}):
        remedy = "Remove it. Each game begins with the `start` of each side."
        raise document.error("`start` does not go with engines", remedy, at=("playouts", "start"))


def _check_traces(document: Document) -> None:
    for key in _ENGINE_KEYS:
        if key in document.data["shadow"]:
            remedy = "Remove one of them, or give each a contract of its own."
            raise document.error(f"`{key}` does not go with `traces`", remedy, at=("shadow", key))
    _refuse_keys(document, _NOT_FOR_TRACES, "`traces`")


def _refuse_keys(document: Document, reasons: dict[str, str], what: str) -> None:
    """Raise InputError if the document has a key of `reasons`, which do not go with `what`."""
    for key, reason in reasons.items():
        if key in document.data:
            problem = f"`{key}` does not go with {what}"
            raise document.error(problem, f"Remove it. {reason}", at=(key,))
