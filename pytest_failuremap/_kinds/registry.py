"""Gathers the kinds from plugins. The built-in ones implement the same hook as any other."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from types import ModuleType

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._model.errors import InputError

_BUILT_IN = ("case", "fairness", "regression", "shadow")


def built_in_plugins() -> list[ModuleType]:
    """Import the `plugin.py` of each built-in kind."""
    return [importlib.import_module(f"{__package__}.{name}.plugin") for name in _BUILT_IN]


def kinds_from(answers: Iterable[Iterable[type[Contract]] | None]) -> list[type[Contract]]:
    """Return the kinds in what each plugin's `pytest_failuremap_kinds` returned, sorted by name.

    Raises InputError for anything that is not a kind, and for two kinds of one name.
    """
    kinds: dict[str, type[Contract]] = {}
    for answer in answers:
        # A hook may return one class by itself, or nothing.
        given = [answer] if isinstance(answer, type) else answer
        for kind in given or ():
            is_contract = isinstance(kind, type) and issubclass(kind, Contract)
            if not (is_contract and hasattr(kind, "kind") and hasattr(kind, "schema")):
                remedy = "Return subclasses of Contract that set `kind` and `schema`."
                raise InputError(f"pytest_failuremap_kinds gave {kind!r}", remedy)
            first_of_this_name = kinds.setdefault(kind.kind, kind)
            if first_of_this_name is not kind:
                raise InputError(f"two plugins give the kind `{kind.kind}`", "Rename one.")
    return [kinds[name] for name in sorted(kinds)]


def kinds_of(plugins: Iterable[object]) -> list[type[Contract]]:
    """Return the kinds that these plugins give, by calling their hooks without pytest."""
    answers = []
    for plugin in plugins:
        hook = getattr(plugin, "pytest_failuremap_kinds", None)
        if hook:
            answers.append(hook())
    return kinds_from(answers)
