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
"""The label of the built-in `must-catch` check, whose wrong shadow does nothing."""

# The default of `shrink`. Engines get more, as each try at a shorter game starts them anew.
_SHRINK_MOVES = {"functions": 600, "engines": 3_000}


@dataclass(frozen=True)
class NamedCode:
    """Code that the document names, and where it does so."""

    text: str
    """The name as it is written, such as `model.py:apply`."""
    at: FieldPath
    """The field that holds it."""
    reference: Reference

    @property
    def is_javascript(self) -> bool:
        return needs_node(self.reference.file)


@dataclass(frozen=True)
class EngineSpec:
    """The three functions of an engine, which is a side that keeps its own state."""

    start: NamedCode
    apply: NamedCode
    observe: NamedCode


@dataclass(frozen=True)
class HatchSpec:
    """One entry of `hatches`: a difference that the two sides are meant to have."""

    reason: str
    when: NamedCode
    reconcile: NamedCode | None
    excuses: tuple[Pattern, ...]


@dataclass(frozen=True)
class KnownBugSpec:
    """One entry of `known_bugs`: a difference that is not mended yet."""

    reason: str
    when: NamedCode


@dataclass(frozen=True)
class PlayoutSpec:
    """The `playouts` key: which games of legal moves to play."""

    start: NamedCode | None
    """None for engines, which have their own."""
    moves: NamedCode
    over: NamedCode | None
    games: int
    max_moves: int
    seed: int
    stuck: Literal["fail", "stop"]
    """What happens if a game that is not over has no legal move."""
    shrink: int
    """How many moves may be played to shorten one failure."""
    depth: int
    """Every sequence of up to so many moves is played too. 0 if only random games are."""


class ShadowSpec:
    """Reads a document that fits the schema. Raises InputError for keys that do not go together."""

    def __init__(self, document: Document, schema: Mapping[str, Any]) -> None:
        self.document = document
        data = document.data
        self.form: Form = form_of(document)
        self.module = self._read_module()
        """Where bare names are looked for."""
        self.traces: str | None = None
        """The pattern of the files, if the shadow is a recording."""
        if self.form == "traces":
            self.traces = data["shadow"]["traces"].strip()
        self.engines: dict[str, EngineSpec] = {}
        """By side. Empty if the sides are functions, and without `shadow` for traces."""
        self.move_makers: dict[str, NamedCode] = {}
        """For each side that runs, the function that makes a move."""
        self._read_sides()

        self.applies = self._read_optional_name("applies")
        self.scenarios = self._read_optional_name("scenarios")
        self.kind_of = self._read_optional_name("kind_of")
        self.fields = self._read_patterns("fields")
        self.mutates_input: bool = data.get("mutates_input", False)
        self.hatches = {name: self._read_hatch(name) for name in data.get("hatches", {})}
        self.known_bugs = {name: self._read_known_bug(name) for name in data.get("known_bugs", {})}
        self.playouts = self._read_playouts(schema["properties"]["playouts"]["properties"])
        self.rejects_alike = not isinstance(data.get("rejects"), dict)
        """Whether one list serves both sides, which must then raise the same type."""
        self.rejects = {side: self._read_rejects(side) for side in self.move_makers}
        self.invariants = self._read_invariants()
        self.show = self._read_names_by_label("show")
        self.must_cover = self._read_names_by_label("must_cover")
        self.must_catch = self._read_names_by_label("must_catch")
        self._refuse_built_in_label()
        self._refuse_mixed_languages()
        self._refuse_one_list_for_two_languages()

    @property
    def crosses_as_json(self) -> bool:
        """Whether a side is outside Python, so that both are compared after a trip as JSON."""
        in_node = any(name.is_javascript for name in self.move_makers.values())
        return in_node or self.form == "traces"

    @property
    def replaced_side(self) -> str:
        """The side whose `apply` a `must_catch` entry stands in for."""
        return "canonical" if self.form == "traces" else "shadow"

    def _value_at(self, *at: str | int) -> Any:
        """Return the document's value at a path. None if the last key is not there."""
        value = self.document.data
        for key in at[:-1]:
            value = value[key]
        return value.get(at[-1]) if isinstance(value, dict) else value[at[-1]]

    def _read_module(self) -> Reference | None:
        text = self._value_at("module")
        if text is None:
            return None
        module = Reference.parse(text, self.document.path.parent)
        if module.name:
            problem = f"`{text}` names more than a module"
            remedy = f"Remove `:{module.name}`."
            raise self.document.error(problem, remedy, at=("module",))
        return module

    def _read_sides(self) -> None:
        """Fill in `move_makers` and `engines`."""
        for side in SIDES:
            if self.form == "functions":
                self.move_makers[side] = self._read_name(side)
            elif side == "canonical" or self.form == "engines":
                engine = EngineSpec(
                    start=self._read_name(side, "start"),
                    apply=self._read_name(side, "apply"),
                    observe=self._read_name(side, "observe"),
                )
                self.engines[side] = engine
                self.move_makers[side] = engine.apply

    def _read_name(self, *at: str | int, home: Reference | None = None) -> NamedCode:
        """Read a reference to code. A bare name is looked for in `home`, or else in `module`."""
        text = self._value_at(*at).strip()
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

    def _read_optional_name(self, *at: str) -> NamedCode | None:
        return None if self._value_at(*at) is None else self._read_name(*at)

    def _read_names_by_label(self, key: str) -> dict[str, NamedCode]:
        return {label: self._read_name(key, label) for label in self._value_at(key) or {}}

    def _read_invariants(self) -> dict[str, NamedCode]:
        """Read the list of invariants, and label each with its function's name, made unique."""
        count = len(self._value_at("invariants") or ())
        names = [self._read_name("invariants", index) for index in range(count)]
        labels = unique_names(name.reference.name for name in names)
        return dict(zip(labels, names, strict=True))

    def _read_rejects(self, side: str) -> list[NamedCode]:
        """Read the exception types with which one side may refuse a move.

        A bare name is looked for in `module`, or else among the builtins. For an engine, the file
        of its `apply` is used if there is no `module` in the engine's language.
        """
        at = ("rejects",) if self.rejects_alike else ("rejects", side)
        home = self.module or Reference("", module="builtins")
        if self.form != "functions":
            apply = self.move_makers[side]
            if self.module is None or needs_node(self.module.file) != apply.is_javascript:
                home = apply.reference
        count = len(self._value_at(*at) or ())
        return [self._read_name(*at, index, home=home) for index in range(count)]

    def _read_patterns(self, *at: str) -> tuple[Pattern, ...]:
        patterns = []
        for index, text in enumerate(self._value_at(*at) or ()):
            pattern = parse_pattern(text)
            if pattern is None:
                remedy = "Write it like `board.stacks`, `players[0]` or `players.*.hand`."
                raise self.document.error(f"`{text}` is not a path", remedy, at=(*at, index))
            patterns.append(pattern)
        return tuple(patterns)

    def _read_hatch(self, name: str) -> HatchSpec:
        return HatchSpec(
            self._value_at("hatches", name, "reason").strip(),
            self._read_name("hatches", name, "when"),
            self._read_optional_name("hatches", name, "reconcile"),
            self._read_patterns("hatches", name, "excuses"),
        )

    def _read_known_bug(self, name: str) -> KnownBugSpec:
        reason = self._value_at("known_bugs", name, "reason").strip()
        return KnownBugSpec(reason, self._read_name("known_bugs", name, "when"))

    def _read_playouts(self, properties: Mapping[str, Any]) -> PlayoutSpec | None:
        """Read `playouts`, with the defaults that its `properties` in the schema give."""
        given = self._value_at("playouts")
        if given is None:
            return None
        defaults = {key: rule["default"] for key, rule in properties.items() if "default" in rule}
        settings = {**defaults, "shrink": _SHRINK_MOVES[self.form], "depth": 0, **given}
        # JSON Schema takes 10.0 for a whole number.
        return PlayoutSpec(
            start=self._read_optional_name("playouts", "start"),
            moves=self._read_name("playouts", "moves"),
            over=self._read_optional_name("playouts", "over"),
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
            given_the_engine: list[NamedCode | None] = [
                engine.apply,
                engine.observe,
                *self.rejects[side],
            ]
            if side == "canonical" and self.playouts:
                given_the_engine += [self.playouts.moves, self.playouts.over]
            if side == self.replaced_side:
                given_the_engine += self.must_catch.values()
            language = "Node" if engine.start.is_javascript else "Python"
            for name in given_the_engine:
                if name and name.is_javascript != engine.start.is_javascript:
                    problem = f"`{name.text}` cannot reach the {side} engine in {language}"
                    remedy = f"Write it in the language of `{engine.start.text}`."
                    raise self.document.error(problem, remedy, at=name.at)

    def _refuse_one_list_for_two_languages(self) -> None:
        """Require `rejects` to have a list for each side, if one is in Python and one in Node."""
        languages = {name.is_javascript for name in self.move_makers.values()}
        if len(languages) > 1 and self.rejects_alike and self._value_at("rejects"):
            problem = "Python and Node do not raise the same types"
            remedy = "Write `rejects: {canonical: [...], shadow: [...]}`."
            raise self.document.error(problem, remedy, at=("rejects",))
