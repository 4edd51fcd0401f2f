"""Contract-based failure cases for pytest. This module lists the whole public API."""

# pytest imports this package at every start, and so does each isolated process, so the names
# load on first use. Even `typing` is too heavy for the latter.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._contracts.contract import Change, Check, Contract
    from ._kinds.case.scoring.scorer import Scorer
    from ._kinds.shadow.production import ShadowDivergence, load_shadow
    from ._model.document import Document
    from ._model.errors import InputError
    from ._model.exhibits import Code, Plot, Series, Table, Text
    from ._model.result import Result

__all__ = [
    "Change",
    "Check",
    "Code",
    "Contract",
    "Document",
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
    "Change": "_contracts.contract",
    "Check": "_contracts.contract",
    "Code": "_model.exhibits",
    "Contract": "_contracts.contract",
    "Document": "_model.document",
    "InputError": "_model.errors",
    "Plot": "_model.exhibits",
    "Result": "_model.result",
    "Scorer": "_kinds.case.scoring.scorer",
    "Series": "_model.exhibits",
    "ShadowDivergence": "_kinds.shadow.production",
    "Table": "_model.exhibits",
    "Text": "_model.exhibits",
    "load_shadow": "_kinds.shadow.production",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
