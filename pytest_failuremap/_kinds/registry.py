"""Where kinds come from. The built-in ones implement the same hook as any plugin's."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from types import ModuleType

from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._model.errors import InputError

_BUILT_IN = ("case", "fairness", "regression", "shadow")


def built_in_plugins() -> list[ModuleType]:
    return [importlib.import_module(f"{__package__}.{name}.plugin") for name in _BUILT_IN]


def kinds_from(answers: Iterable[Iterable[type[Contract]] | None]) -> list[type[Contract]]:
    """Check the hook's answers, and return their kinds in a stable order."""
    kinds: dict[str, type[Contract]] = {}
    for answer in answers:
        given = [answer] if isinstance(answer, type) else answer
        for kind in given or ():
            is_contract = isinstance(kind, type) and issubclass(kind, Contract)
            if not (is_contract and hasattr(kind, "kind") and hasattr(kind, "schema")):
                remedy = "Return subclasses of Contract that set `kind` and `schema`."
                raise InputError(f"pytest_failuremap_kinds gave {kind!r}", remedy)
            if kinds.setdefault(kind.kind, kind) is not kind:
                raise InputError(f"two plugins give the kind `{kind.kind}`", "Rename one.")
    return [kinds[name] for name in sorted(kinds)]


def kinds_of(plugins: Iterable[object]) -> list[type[Contract]]:
    """Call the hook outside pytest. It takes no arguments, so this needs no plugin manager."""
    hooks = (getattr(plugin, "pytest_failuremap_kinds", None) for plugin in plugins)
    return kinds_from(hook() for hook in hooks if hook)
