"""A contract's document as typed data, with its defaults filled in. No code is loaded here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.names import slug, unique_names
from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._project.reference import Reference

from .forms import SIDES, Form, form_of
from .states.paths import Pattern, parse_pattern

NO_OP = "no-op"

# Engines are replayed from the start for each attempt, so they need more moves for as many.
_SHRINK_MOVES = {"functions": 600, "engines": 3_000}


@dataclass(frozen=True)
class NamedCode:
    """Code that the document names, and where it does so."""

    text: str
    at: FieldPath
    reference: Reference

    @property
    def is_javascript(self) -> bool:
        return needs_node(self.reference.file)


@dataclass(frozen=True)
class EngineSpec:
    """A side that keeps its own state."""

    start: NamedCode
    apply: NamedCode
    observe: NamedCode


@dataclass(frozen=True)
class HatchSpec:
    """One entry of `hatches`."""

    reason: str
    when: NamedCode
    reconcile: NamedCode | None
    excuses: tuple[Pattern, ...]


@dataclass(frozen=True)
class KnownBugSpec:
    """One entry of `known_bugs`."""

    reason: str
    when: NamedCode


@dataclass(frozen=True)
class PlayoutSpec:
    """The `playouts` key."""

    start: NamedCode | None
    """None for engines, which have their own."""
    moves: NamedCode
    over: NamedCode | None
    games: int
    max_moves: int
    seed: int
    stuck: Literal["fail", "stop"]
    shrink: int
    depth: int
    """0 if only random games are played."""


class ShadowSpec:
    """Reads a document that fits the schema. Raises InputError for keys that do not go together."""

    def __init__(self, document: Document, schema: Mapping[str, Any]) -> None:
        self.document = document
        data = document.data
        self.form: Form = form_of(document)
        self.module = self._module()
        self.traces: str | None = None
        if self.form == "traces":
            self.traces = data["shadow"]["traces"].strip()
        self.engines: dict[str, EngineSpec] = {}
        self.move_makers: dict[str, NamedCode] = {}
        """For each side that runs, the function that makes a move."""
        self._read_sides()

        self.applies = self._optional_name("applies")
        self.scenarios = self._optional_name("scenarios")
        self.kind_of = self._optional_name("kind_of")
        self.fields = self._patterns("fields")
        self.mutates_input: bool = data.get("mutates_input", False)
        self.hatches = {name: self._hatch(name) for name in data.get("hatches", {})}
        self.known_bugs = {name: self._known_bug(name) for name in data.get("known_bugs", {})}
        self.playouts = self._playouts(schema["properties"]["playouts"]["properties"])
        self.rejects_alike = not isinstance(data.get("rejects"), dict)
        """Whether one list serves both sides, which must then raise the same type."""
        self.rejects = {side: self._rejects(side) for side in self.move_makers}
        self.invariants = self._invariants()
        self.show = self._names_by_key("show")
        self.must_cover = self._names_by_key("must_cover")
        self.must_catch = self._names_by_key("must_catch")
        self._refuse_built_in_label()
        self._refuse_mixed_languages()

    @property
    def crosses_as_json(self) -> bool:
        """Whether a side is outside Python, so that both are compared after a trip as JSON."""
        in_node = any(name.is_javascript for name in self.move_makers.values())
        return in_node or self.form == "traces"

    @property
    def replaced_side(self) -> str:
        """The side whose `apply` a `must_catch` entry stands in for."""
        return "canonical" if self.form == "traces" else "shadow"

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

    def _read_sides(self) -> None:
        for side in SIDES:
            if self.form == "functions":
                self.move_makers[side] = self._name(side)
            elif side == "canonical" or self.form == "engines":
                names = (self._name(side, key) for key in ("start", "apply", "observe"))
                self.engines[side] = EngineSpec(*names)
                self.move_makers[side] = self.engines[side].apply

    def _name(self, *at: str | int, home: Reference | None = None) -> NamedCode:
        """Read a reference to code. A bare name is looked for in `home`, or else in `module`."""
        text = self._get(*at).strip()
        reference = Reference.parse(text, self.document.path.parent)
        if not reference.name:
            if reference.file:
                remedy = "Write `name`, `file.py:name` or `package.module:name`."
                raise self.document.error(f"`{text}` does not name a function", remedy, at=at)
            home = home or self.module
            if home is None:
                problem = f"there is no module to look for `{text}` in"
                remedy = f"Add `module: FILE.py`, or write `package.module:{text}`."
                raise self.document.error(problem, remedy, at=at)
            reference = Reference(text, home.module, home.file)
        name = NamedCode(text, at, reference)
        if name.is_javascript and self.form == "functions":
            problem = f"`{text}` runs in Node, which cannot be handed a copy of a Python state"
            remedy = "Write both sides as `{start: ..., apply: ..., observe: ...}`."
            raise self.document.error(problem, remedy, at=at)
        return name

    def _optional_name(self, *at: str) -> NamedCode | None:
        return None if self._get(*at) is None else self._name(*at)

    def _names_by_key(self, key: str) -> dict[str, NamedCode]:
        return {label: self._name(key, label) for label in self._get(key) or {}}

    def _invariants(self) -> dict[str, NamedCode]:
        count = len(self._get("invariants") or ())
        names = [self._name("invariants", index) for index in range(count)]
        labels = unique_names(name.reference.name for name in names)
        return dict(zip(labels, names, strict=True))

    def _rejects(self, side: str) -> list[NamedCode]:
        at = ("rejects",) if self.rejects_alike else ("rejects", side)
        home = self.module or Reference("", module="builtins")
        if self.form != "functions":
            apply = self.move_makers[side]
            if self.module is None or needs_node(self.module.file) != apply.is_javascript:
                home = apply.reference
        count = len(self._get(*at) or ())
        return [self._name(*at, index, home=home) for index in range(count)]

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

    def _known_bug(self, name: str) -> KnownBugSpec:
        reason = self._get("known_bugs", name, "reason").strip()
        return KnownBugSpec(reason, self._name("known_bugs", name, "when"))

    def _playouts(self, properties: Mapping[str, Any]) -> PlayoutSpec | None:
        if (given := self._get("playouts")) is None:
            return None
        defaults = {key: rule["default"] for key, rule in properties.items() if "default" in rule}
        settings = {**defaults, "shrink": _SHRINK_MOVES[self.form], "depth": 0, **given}
        # JSON Schema takes 10.0 for a whole number.
        return PlayoutSpec(
            start=self._optional_name("playouts", "start"),
            moves=self._name("playouts", "moves"),
            over=self._optional_name("playouts", "over"),
            games=int(settings["games"]),
            max_moves=int(settings["max_moves"]),
            seed=int(settings["seed"]),
            stuck=settings["stuck"],
            shrink=int(settings["shrink"]),
            depth=int(settings["depth"]),
        )

    def _refuse_built_in_label(self) -> None:
        for label, name in self.must_catch.items():
            if slug(label) == NO_OP:
                remedy = "Give this entry another name."
                raise self.document.error(f"`{NO_OP}` is built in", remedy, at=name.at)

    def _refuse_mixed_languages(self) -> None:
        """Require each function that is handed an engine to be in that engine's language."""
        for side, engine in self.engines.items():
            users: list[NamedCode | None] = [engine.apply, engine.observe, *self.rejects[side]]
            if side == "canonical" and self.playouts:
                users += [self.playouts.moves, self.playouts.over]
            if side == self.replaced_side:
                users += self.must_catch.values()
            language = "Node" if engine.start.is_javascript else "Python"
            for name in users:
                if name and name.is_javascript != engine.start.is_javascript:
                    problem = f"`{name.text}` cannot reach the {side} engine in {language}"
                    remedy = f"Write it in the language of `{engine.start.text}`."
                    raise self.document.error(problem, remedy, at=name.at)
        languages = {name.is_javascript for name in self.move_makers.values()}
        if len(languages) > 1 and self.rejects_alike and self._get("rejects"):
            problem = "Python and Node do not raise the same types"
            remedy = "Write `rejects: {canonical: [...], shadow: [...]}`."
            raise self.document.error(problem, remedy, at=("rejects",))
