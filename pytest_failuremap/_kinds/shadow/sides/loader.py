"""The code that a contract names, loaded."""

from __future__ import annotations

import builtins
import importlib
import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from ...._model.document import FieldPath
from ...._model.text import clip, suggestion
from ...._project.context import Context
from ...._project.reference import Reference
from ...._source.imports import above_packages, import_file, importing_from
from ..spec import HatchSpec, Name, ShadowSpec
from ..states.paths import Pattern
from ..states.snapshot import display
from .faults import Fault, call, error_text, frames_of


@dataclass(frozen=True)
class Function:
    """Calling one raises nothing but Fault."""

    name: str
    role: str
    code: Callable[..., Any]

    def __call__(self, *arguments: Any) -> Any:
        return call(str(self), self.code, *arguments)

    def holds(self, *arguments: Any) -> bool:
        answer = self(*arguments)
        if inspect.isgenerator(answer):  # which is true, whatever it would yield
            raise self.not_a_bool(answer)
        return bool(call(str(self), bool, answer))

    def not_a_bool(self, answer: Any) -> Fault:
        found = "a generator" if inspect.isgenerator(answer) else clip(display(answer), 80)
        return Fault("not-a-bool", f"{self} returned {found}, not True or False", about=self.name)

    def __str__(self) -> str:
        return f"{self.role} {self.name}"


@dataclass(frozen=True)
class Hatch:
    name: str
    when: Function
    reconcile: Function | None
    excuses: tuple[Pattern, ...]


@dataclass(frozen=True)
class LoadedFunctions:
    """All that it takes to judge one move."""

    canonical: Function
    shadow: Function
    applies: Function | None
    fields: tuple[Pattern, ...]
    hatches: tuple[Hatch, ...]
    invariants: Mapping[str, Function]
    rejects: tuple[type[BaseException], ...]
    mutates_input: bool


@dataclass(frozen=True)
class Game:
    start: Function
    moves: Function
    over: Function | None
    may_stick: bool


class Loader:
    """Raises InputError, naming the field, for whatever cannot be loaded."""

    def __init__(self, spec: ShadowSpec, context: Context) -> None:
        self._spec = spec
        self._context = context
        self._folder = above_packages(spec.document.path.parent)
        self._modules: dict[tuple[str, Path | None], ModuleType] = {}

    def imports(self) -> AbstractContextManager[None]:
        """Run the contract's code in this, since a function may import things too."""
        return importing_from(self._folder, self._context.import_roots)

    def keep_importable(self) -> None:
        """For code that must run outside `imports`. These come last, so they hide nothing."""
        entries = (str(self._folder), *self._context.import_roots)
        sys.path += [entry for entry in dict.fromkeys(entries) if entry not in sys.path]

    def subject(self) -> LoadedFunctions:
        spec = self._spec
        return LoadedFunctions(
            self.function(spec.canonical, "canonical"),
            self.function(spec.shadow, "shadow"),
            self._optional(spec.applies, "applies"),
            spec.fields,
            tuple(self._hatch(name, hatch) for name, hatch in spec.hatches.items()),
            {label: self.function(name, "invariant") for label, name in spec.invariants.items()},
            tuple(map(self._exception, spec.rejects)),
            spec.mutates_input,
        )

    def game(self) -> Game | None:
        if (playouts := self._spec.playouts) is None:
            return None
        return Game(
            self.function(playouts.start, "start"),
            self.function(playouts.moves, "moves"),
            self._optional(playouts.over, "over"),
            playouts.stuck == "stop",
        )

    def function(self, name: Name, role: str) -> Function:
        code = self._find(name)
        if not callable(code):
            problem = f"`{name.text}` is a {type(code).__name__}, which cannot be called"
            raise self._spec.document.error(problem, "Name a function.", at=name.at)
        if inspect.iscoroutinefunction(code):
            remedy = "Name a plain function that runs it with `asyncio.run`."
            raise self._spec.document.error(f"`{name.text}` is async", remedy, at=name.at)
        return Function(name.reference.name, role, code)

    def _optional(self, name: Name | None, role: str) -> Function | None:
        return self.function(name, role) if name else None

    def _hatch(self, name: str, hatch: HatchSpec) -> Hatch:
        role = f"hatch {name}:"
        reconcile = self._optional(hatch.reconcile, role)
        return Hatch(name, self.function(hatch.when, role), reconcile, hatch.excuses)

    def _exception(self, name: Name) -> type[BaseException]:
        found = self._find(name, default=vars(builtins).get(name.text))
        if not (isinstance(found, type) and issubclass(found, Exception)):
            problem = f"`{name.text}` is not an exception type"
            raise self._spec.document.error(problem, "Name a class such as ValueError.", at=name.at)
        return found

    def _find(self, name: Name, default: Any = None) -> Any:
        if self._spec.module:  # first, since it may prepare the way for the others
            self._import(self._spec.module, ("module",))
        found: Any = self._import(name.reference, name.at)
        for part in name.reference.name.split("."):
            if not hasattr(found, part):
                if default is not None:
                    return default
                remedy = suggestion(part, dir(found)) or "Define it there, or correct the name."
                problem = f"there is no `{name.reference.name}` in {self._show(name.reference)}"
                raise self._spec.document.error(problem, remedy, at=name.at)
            found = getattr(found, part)
        return found

    def _import(self, reference: Reference, at: FieldPath) -> ModuleType:
        key, shown = (reference.module, reference.file), self._show(reference)
        if key in self._modules:
            return self._modules[key]
        if reference.file and not reference.file.is_file():
            remedy = "Paths start at the contract's folder."
            raise self._spec.document.error(f"there is no file {shown}", remedy, at=at)
        importlib.invalidate_caches()
        try:
            if reference.file:
                module = import_file(reference.file, self._context.import_roots)
            else:
                with self.imports():
                    module = importlib.import_module(reference.module)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a `pytest.skip` or `sys.exit` must not read as success
            problem = f"{shown} cannot be imported: {error_text(error)}"
            raise self._spec.document.error(problem, self._remedy(error), at=at) from error
        return self._modules.setdefault(key, module)

    def _remedy(self, error: BaseException) -> str:
        if isinstance(error, ModuleNotFoundError):
            return "Correct the name, install it, or add its folder to pytest's `pythonpath`."
        for frame in frames_of(error)[-1:]:
            return f"See {self._context.show(Path(frame.filename))}:{frame.lineno}."
        return "Mend it."

    def _show(self, reference: Reference) -> str:
        return self._context.show(reference.file) if reference.file else reference.module
