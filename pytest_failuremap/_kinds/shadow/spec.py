"""A contract's document as typed data, with its defaults filled in. No code is loaded here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..._model.document import Document, FieldPath
from ..._model.names import slug, unique_names
from ..._project.reference import Reference
from .states.paths import Pattern, parse_pattern

NO_OP = "no-op"


@dataclass(frozen=True)
class Name:
    """Code that the document names, and where it does so."""

    text: str
    at: FieldPath
    reference: Reference


@dataclass(frozen=True)
class HatchSpec:
    reason: str
    when: Name
    reconcile: Name | None
    excuses: tuple[Pattern, ...]


@dataclass(frozen=True)
class PlayoutSpec:
    start: Name
    moves: Name
    over: Name | None
    games: int
    max_moves: int
    seed: int
    stuck: str
    shrink: int


class ShadowSpec:
    def __init__(self, document: Document, schema: Mapping[str, Any]) -> None:
        self.document = document
        data = document.data
        self.module = self._module()
        self.canonical = self._name("canonical")
        self.shadow = self._name("shadow")
        self.applies = self._optional_name("applies")
        self.scenarios = self._optional_name("scenarios")
        self.fields = self._patterns("fields")
        self.mutates_input: bool = data.get("mutates_input", False)
        self.hatches = {name: self._hatch(name) for name in data.get("hatches", {})}
        self.playouts = self._playouts(schema["properties"]["playouts"]["properties"])
        self.rejects = self._names("rejects")
        invariants = self._names("invariants")
        labels = unique_names(name.reference.name for name in invariants)
        self.invariants = dict(zip(labels, invariants, strict=True))
        self.must_catch = {key: self._name("must_catch", key) for key in data.get("must_catch", {})}
        for key in self.must_catch:
            if slug(key) == NO_OP:
                remedy = "Give this entry another name."
                raise document.error(f"`{NO_OP}` is built in", remedy, at=("must_catch", key))

    def _get(self, *at: str | int) -> Any:
        value = self.document.data
        for key in at[:-1]:
            value = value[key]
        return value.get(at[-1]) if isinstance(value, dict) else value[at[-1]]

    def _module(self) -> Reference | None:
        if (text := self._get("module")) is None:
            return None
        module = Reference.parse(text, self.document.path.parent)
        if module.name:
            problem, remedy = f"`{text}` names more than a module", f"Remove `:{module.name}`."
            raise self.document.error(problem, remedy, at=("module",))
        return module

    def _name(self, *at: str | int) -> Name:
        text = self._get(*at).strip()
        reference = Reference.parse(text, self.document.path.parent)
        if reference.name:
            return Name(text, at, reference)
        if reference.file:
            remedy = "Write `name`, `file.py:name` or `package.module:name`."
            raise self.document.error(f"`{text}` does not name a function", remedy, at=at)
        if not self.module and at[0] != "rejects":
            remedy = f"Add `module: FILE.py`, or write `package.module:{text}`."
            raise self.document.error(f"there is no module to look for `{text}` in", remedy, at=at)
        home = self.module or Reference("", module="builtins")
        return Name(text, at, Reference(text, home.module, home.file))

    def _optional_name(self, *at: str) -> Name | None:
        return None if self._get(*at) is None else self._name(*at)

    def _names(self, key: str) -> list[Name]:
        return [self._name(key, index) for index in range(len(self._get(key) or ()))]

    def _patterns(self, *at: str) -> tuple[Pattern, ...]:
        patterns = []
        for index, text in enumerate(self._get(*at) or ()):
            if (pattern := parse_pattern(text)) is None:
                remedy = "Write it like `board.stacks`, `players[0]` or `players.*.hand`."
                raise self.document.error(f"`{text}` is not a path", remedy, at=(*at, index))
            patterns.append(pattern)
        return tuple(patterns)

    def _hatch(self, name: str) -> HatchSpec:
        return HatchSpec(
            self._get("hatches", name, "reason").strip(),
            self._name("hatches", name, "when"),
            self._optional_name("hatches", name, "reconcile"),
            self._patterns("hatches", name, "excuses"),
        )

    def _playouts(self, properties: Mapping[str, Any]) -> PlayoutSpec | None:
        if (given := self._get("playouts")) is None:
            return None
        # JSON Schema takes 10.0 for a whole number, so each value is given its default's type.
        settings = {
            key: type(rule["default"])(given.get(key, rule["default"]))
            for key, rule in properties.items()
            if "default" in rule
        }
        start, moves = self._name("playouts", "start"), self._name("playouts", "moves")
        return PlayoutSpec(start, moves, self._optional_name("playouts", "over"), **settings)
