"""Loads the plugins that give kinds, as the command has no pytest to do it."""

from __future__ import annotations

import importlib.metadata
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from pytest_failuremap._contracts.catalog import Kinds
from pytest_failuremap._files.access import absolute
from pytest_failuremap._kinds.registry import built_in_plugins, kinds_of
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.config import Project

_INI_KEY = "failuremap_plugins"


def load_kinds(files: Iterable[str], project: Project) -> Kinds:
    """Find the kinds: built in, installed, named by the project's ini key, and in these files."""
    plugins: list[object] = [*built_in_plugins(), *_installed_plugins()]
    # Each plugin's file, with the option or key that named it, for an error to point at.
    named_by = {absolute(name): "--plugin" for name in files}
    configured = project.words(_INI_KEY)
    if configured:
        # They import the project's code, as they do under pytest.
        roots = [str(root) for root in (*project.paths("pythonpath"), project.root)]
        sys.path[:0] = [root for root in roots if root not in sys.path]
    for name in configured:
        if name.endswith(".py"):
            named_by[absolute(project.root / name)] = _INI_KEY
        else:
            plugins.append(plugin_module(name, f"the plugin {name}"))
    for path, setting in named_by.items():
        plugins.append(_plugin_in_file(path, setting))
    return kinds_of(plugins)


def plugin_module(name: str, what: str) -> ModuleType:
    """Import a module by name. `what` says in an error what it is."""
    with _loading(what, "Mend it."):
        return importlib.import_module(name)


def _installed_plugins() -> Iterator[object]:
    """Load the pytest plugins that may give kinds. To load all the others would be slow."""
    for entry in importlib.metadata.entry_points(group="pytest11"):
        if not entry.module.startswith("pytest_failuremap.") and _may_give_kinds(entry):
            with _loading(f"the plugin {entry.name}", "Mend or uninstall it."):
                plugin = entry.load()
            yield plugin


def _may_give_kinds(entry: importlib.metadata.EntryPoint) -> bool:
    """Whether a plugin is worth loading: it depends on us, or has our hook's name in its source.

    Where that cannot be told, the answer is yes.
    """
    if entry.dist is None or any("failuremap" in need for need in entry.dist.requires or ()):
        return True
    stem = str(entry.dist.locate_file(entry.module.replace(".", "/")))
    for source in (Path(f"{stem}.py"), Path(stem, "__init__.py")):
        if source.is_file():
            return b"pytest_failuremap_kinds" in source.read_bytes()
    return True


def _plugin_in_file(path: Path, setting: str) -> ModuleType:
    """Import a file, once however often it is named. `setting` is what named it."""
    name = f"failuremap_plugin_{abs(hash(path))}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None or not path.is_file():
        raise InputError("this is not a Python file", f"Check {setting}.", place=str(path))
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))
    try:
        with _loading(str(path), "Mend it."):
            spec.loader.exec_module(module)
    except InputError:
        del sys.modules[name]
        raise
    return module


@contextmanager
def _loading(what: str, remedy: str) -> Iterator[None]:
    """Turn any exception in the block into an InputError, which says that `what` does not load."""
    try:
        yield
    except Exception as error:
        problem = f"{what} does not load: {type(error).__name__}: {error}"
        raise InputError(problem, remedy) from None
