"""Contract-based failure cases for pytest. This module lists the whole public API."""

# pytest imports this package at every start, and so does each isolated process, so the names
# load on first use. Even `typing` is too heavy for the latter.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._core.contract import Change, Check, Contract
    from ._core.errors import InputError
    from ._core.exhibits import Code, Plot, Series, Table, Text
    from ._core.result import Result
    from ._kinds.shadow.production import ShadowDivergence, load_shadow
    from ._scoring.scorer import Scorer

__all__ = [
    "Change",
    "Check",
    "Code",
    "Contract",
    "InputError",
    "Plot",
    "Result",
    "Scorer",
    "Series",
    "ShadowDivergence",
    "Table",
    "Text",
    "load_shadow",
]

_HOMES = {
    "Change": "_core.contract",
    "Check": "_core.contract",
    "Code": "_core.exhibits",
    "Contract": "_core.contract",
    "InputError": "_core.errors",
    "Plot": "_core.exhibits",
    "Result": "_core.result",
    "Scorer": "_scoring.scorer",
    "Series": "_core.exhibits",
    "ShadowDivergence": "_kinds.shadow.production",
    "Table": "_core.exhibits",
    "Text": "_core.exhibits",
    "load_shadow": "_kinds.shadow.production",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
