"""Where kinds come from. The built-in ones implement the same hook as any plugin's."""

from __future__ import annotations

import importlib
import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

from .._contracts.contract import Contract
from .._model.errors import InputError

_BUILT_IN = ("case", "fairness", "shadow")


def built_in_plugins() -> list[ModuleType]:
    return [importlib.import_module(f"{__package__}.{name}.plugin") for name in _BUILT_IN]


def kinds_from(answers: Iterable[Iterable[type[Contract]] | None]) -> list[type[Contract]]:
    """The kinds in the hook's answers, checked, in a stable order."""
    kinds: dict[str, type[Contract]] = {}
    for answer in answers:
        for kind in [answer] if isinstance(answer, type) else answer or ():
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


def installed_plugins() -> list[object]:
    """pytest plugins that depend on us. Loading all the others would be slow and do nothing."""
    plugins = []
    for entry in importlib.metadata.entry_points(group="pytest11"):
        if entry.module.startswith("pytest_failuremap.") or not _may_give_kinds(entry):
            continue
        try:
            plugins.append(entry.load())
        except Exception as error:
            problem = f"the plugin {entry.name} does not load: {type(error).__name__}: {error}"
            raise InputError(problem, "Mend or uninstall it.") from None
    return plugins


def _may_give_kinds(entry: importlib.metadata.EntryPoint) -> bool:
    if entry.dist is None or any("failuremap" in need for need in entry.dist.requires or ()):
        return True
    stem = str(entry.dist.locate_file(entry.module.replace(".", "/")))
    sources = [path for path in (Path(f"{stem}.py"), Path(stem, "__init__.py")) if path.is_file()]
    return not sources or b"pytest_failuremap_kinds" in sources[0].read_bytes()


def plugin_in_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"failuremap_plugin_{len(sys.modules)}", path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError("this is not a Python file", "Check --plugin.", place=str(path))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.absolute().parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        problem = f"does not load: {type(error).__name__}: {error}"
        raise InputError(problem, "Mend it.", place=str(path)) from None
    return module
