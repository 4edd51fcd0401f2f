"""Finds the code that a contract names, in Python or in Node."""

from __future__ import annotations

import builtins
import importlib
import inspect
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from pytest_failuremap._isolation.child.loaded_modules import files_of
from pytest_failuremap._kinds.shadow.spec import NamedCode, ShadowSpec
from pytest_failuremap._model.document import FieldPath
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import suggestion
from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.reference import Reference
from pytest_failuremap._source.imports import above_packages, importing_from
from pytest_failuremap._source.loading import MissingName, find_name, load_module
from pytest_failuremap._source.origins import OriginCheck
from pytest_failuremap._values.raised import error_text, user_frames

from .engines import EngineSide, NodeSide, PythonSide
from .functions import UserFunction
from .node_host import NodeFunction, NodeHost
from .watch import ContractWatch


class CodeLoader:
    """Loads a contract's code on request. Raises InputError, naming the field, if it cannot."""

    def __init__(
        self, spec: ShadowSpec, context: Context, watch: ContractWatch | None = None
    ) -> None:
        self._spec = spec
        self._context = context
        self._folder = above_packages(spec.document.path.parent)
        self._modules: dict[tuple[str, Path | None], ModuleType] = {}
        # The folders that the contract's files are imported from, as a set that keeps its order.
        self._neighbours = dict.fromkeys([self._folder])
        self._node: NodeHost | None = None
        # Failures are kept too, or a module that hangs would do so again for every check.
        self._node_functions: dict[FieldPath, NodeFunction | InputError] = {}
        self._watch = watch
        # The size of `sys.modules` when their origins were last checked.
        self._modules_vouched_for = 0

    def vouched(self, judge: Callable[[], Result]) -> Result:
        """Call a check's `judge`, and return its result.

        Raises InputError if the contract's code has imported another copy of the project, such as a
        stale install. Under the gate, the result also gets the functions and files that were used.
        """
        if self._watch is None:
            result = judge()
            self._check_new_imports()
            return result
        with self._watch.watching_misses():
            result = judge()
        self._check_new_imports()
        self._take_uses_of_node()
        return self._watch.added_to(result)

    def _check_new_imports(self) -> None:
        """Check the origin of what the contract's Python functions imported as they ran."""
        if self._modules and len(sys.modules) != self._modules_vouched_for:
            self._require_own_code(Reference(""), at=())

    def imports(self) -> AbstractContextManager[None]:
        """Return a context in which imports look in the contract's folder and the project's roots.

        Run the contract's code in it, since a function may import things when it is called.
        """
        return importing_from(self._folder, self._context.import_roots)

    def keep_importable(self) -> None:
        """Add the contract's folders to the end of the import path, for use outside `imports`."""
        entries = (str(self._folder), *self._context.import_roots)
        sys.path += [entry for entry in dict.fromkeys(entries) if entry not in sys.path]

    def close(self) -> None:
        """End Node, if it was started."""
        if self._node:
            self._take_uses_of_node()
            self._node.close()

    def _take_uses_of_node(self) -> None:
        if self._node and self._watch:
            self._watch.uses.add(self._node.uses())

    def function(self, name: NamedCode, role: str, *, in_place: bool = False) -> UserFunction:
        """Load a function. `role` is what messages call it, such as `invariant`.

        With `in_place`, it may change its last argument and return nothing.
        """
        shown = name.reference.name
        if self._spec.engines and role in ("canonical", "shadow", "known-bad"):
            shown = name.text  # both sides are likely to call theirs `apply`
        if name.is_javascript:
            in_node = self._load_in_node(name, f"{role} {shown}", in_place=in_place)
            if self._watch:
                self._watch.note_named(name, str(name.reference.file))
            return UserFunction(shown, role, in_node)
        code = self._find(name)
        if not callable(code):
            problem = f"`{name.text}` is a {type(code).__name__}, which cannot be called"
            raise self._spec.document.error(problem, "Name a function.", at=name.at)
        if inspect.iscoroutinefunction(code):
            remedy = "Name a plain function that runs it with `asyncio.run`."
            raise self._spec.document.error(f"`{name.text}` is async", remedy, at=name.at)
        if self._watch:
            module = self._import(name.reference, name.at)
            self._watch.note_named(name, getattr(module, "__file__", None) or "")
            code = self._watch.watched(name, code)
        return UserFunction(shown, role, code)

    def optional(
        self, name: NamedCode | None, role: str, *, in_place: bool = False
    ) -> UserFunction | None:
        """Load a function that the contract may leave out."""
        return self.function(name, role, in_place=in_place) if name else None

    def engine(self, side: str) -> EngineSide:
        """Load one side's `start`, `apply` and `observe`."""
        names = self._spec.engines[side]
        start = self.function(names.start, side)
        apply = self.function(names.apply, side)
        observe = self.function(names.observe, side)
        if names.apply.is_javascript:
            types = tuple(name.reference.name for name in self._spec.rejects[side])
            return NodeSide(side, start, apply, observe, types)
        return PythonSide(start, apply, observe, self.rejects(side), self._spec.crosses_as_json)

    def rejects(self, side: str) -> tuple[type[BaseException], ...]:
        """Load the exception types with which a Python side may refuse a move."""
        return tuple(self._exception_type(name) for name in self._spec.rejects[side])

    def _exception_type(self, name: NamedCode) -> type[BaseException]:
        value = self._find(name, default=vars(builtins).get(name.text))
        if not (isinstance(value, type) and issubclass(value, Exception)):
            problem = f"`{name.text}` is not an exception type"
            raise self._spec.document.error(problem, "Name a class such as ValueError.", at=name.at)
        return value

    def _load_in_node(self, name: NamedCode, who: str, *, in_place: bool) -> NodeFunction:
        """Load a JavaScript function, once for each field that names it."""
        self._require_file(name.reference, name.at)
        if self._node is None:
            self._node = NodeHost(self._context.settings.timeout, is_watched=bool(self._watch))
            self._context.add_cleanup(self._node.close)
        loaded = self._node_functions.get(name.at)
        if loaded is None:
            role = self._watch.role_of(name) if self._watch else None
            try:
                loaded = self._node.load(name.reference, who, role, in_place=in_place)
            except InputError as error:
                problem = f"{self._show(name.reference)} cannot be loaded: {error.problem}"
                loaded = self._spec.document.error(problem, error.remedy, at=name.at)
            self._node_functions[name.at] = loaded
        if isinstance(loaded, InputError):
            raise loaded
        return loaded

    def _find(self, name: NamedCode, default: Any = None) -> Any:
        """Return the Python object that is named, or `default` if given and there is none."""
        module = self._spec.module
        if module and not needs_node(module.file):  # first, as it may prepare the way for others
            self._import(module, ("module",))
        try:
            return find_name(self._import(name.reference, name.at), name.reference.name)
        except MissingName as missing:
            if default is not None:
                return default
            hint = suggestion(missing.part, dir(missing.owner))
            problem = f"there is no `{name.reference.name}` in {self._show(name.reference)}"
            remedy = hint or "Define it there, or correct the name."
            raise self._spec.document.error(problem, remedy, at=name.at) from None

    def _import(self, reference: Reference, at: FieldPath) -> ModuleType:
        """Import a Python module once, and check its origin. An error names the field `at`."""
        key = (reference.module, reference.file)
        if key in self._modules:
            return self._modules[key]
        self._require_file(reference, at)
        importlib.invalidate_caches()
        file = str(reference.file or "")
        load = partial(load_module, reference.module, file, self._context.import_roots)
        # A file is imported from its own folder, and a dotted name from the contract's.
        import_path = nullcontext() if reference.file else self.imports()
        try:
            with import_path:
                module: ModuleType = self._watch.load(load) if self._watch else load()
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a `pytest.skip` or `sys.exit` must not read as success
            problem = f"{self._show(reference)} cannot be imported: {error_text(error)}"
            raise self._spec.document.error(problem, self._import_remedy(error), at=at) from error
        self._require_own_code(reference, at)
        return self._modules.setdefault(key, module)

    def _require_own_code(self, reference: Reference, at: FieldPath) -> None:
        """Raise InputError if an import got another copy of the project, such as a stale install.

        Every loaded module is checked, so `reference` may be empty. Under the gate, the modules are
        also reported to the watch.
        """
        if reference.file:
            self._neighbours[above_packages(reference.file.parent)] = None
        neighbours = list(self._neighbours)
        with self.imports():
            modules = files_of(sys.modules)
        try:
            origins = OriginCheck(self._context, self._spec.document.path.parent, neighbours)
            origins.require_own(modules, reference.module)
        except InputError as error:
            raise self._spec.document.error(error.problem, error.remedy, at=at) from None
        self._modules_vouched_for = len(sys.modules)
        if self._watch:
            self._watch.uses.add_modules(modules, origins)

    def _require_file(self, reference: Reference, at: FieldPath) -> None:
        if reference.file and not reference.file.is_file():
            problem = f"there is no file {self._show(reference)}"
            raise self._spec.document.error(problem, "Paths start at the contract's folder.", at=at)

    def _import_remedy(self, error: BaseException) -> str:
        if isinstance(error, ModuleNotFoundError):
            return "Correct the name, install it, or add its folder to pytest's `pythonpath`."
        frames = user_frames(error)
        if frames:
            return f"See {self._context.show(Path(frames[-1].filename))}:{frames[-1].lineno}."
        return "Mend it."

    def _show(self, reference: Reference) -> str:
        return self._context.show(reference.file) if reference.file else reference.module
