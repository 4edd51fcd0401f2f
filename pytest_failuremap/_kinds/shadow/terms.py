"""All that the gate holds a shadow contract to, as JSON data.

Waivers are bound to a digest of these terms, so a key that a contract does not use is left out.
"""

from __future__ import annotations

from typing import Any

from pytest_failuremap._model.document import FieldPath
from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._project.addresses import Address, address_of
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.digests.javascript import js_fingerprint
from pytest_failuremap._source.locate import FunctionSite, Sources

from .sides.traces import find_traces, trace_digest
from .spec import NamedCode, PlayoutSpec, ShadowSpec
from .states.paths import Pattern


def terms_of(spec: ShadowSpec, context: Context) -> dict[str, Any]:
    """Read a contract's terms from one revision, running none of its code."""
    return _terms(spec, context, _CodeTerms(spec, context))


def judge_sites(spec: ShadowSpec, context: Context) -> dict[FieldPath, FunctionSite]:
    """Find where each function is defined that the terms hold by its code."""
    code = _CodeTerms(spec, context)
    _terms(spec, context, code)
    return code.judges


def _terms(spec: ShadowSpec, context: Context, code: _CodeTerms) -> dict[str, Any]:
    terms = {
        "canonical": code.located(spec.move_makers["canonical"]),
        "shadow": None if spec.traces else code.located(spec.move_makers["shadow"]),
        "one_function": code.has_one_side(),
        "applies": code.guarded(spec.applies),
        "fields": _paths(spec.fields),
        "hatches": {
            name: {
                "when": code.guarded(hatch.when),
                "reconcile": code.guarded(hatch.reconcile),
                "excuses": _paths(hatch.excuses),
            }
            for name, hatch in spec.hatches.items()
        },
        "scenarios": code.guarded(spec.scenarios),
        "playouts": _playouts(spec.playouts, code) if spec.playouts else None,
        "invariants": {label: code.guarded(name) for label, name in spec.invariants.items()},
        "must_catch": {label: code.guarded(name) for label, name in spec.must_catch.items()},
        "rejects": _rejects(spec, code),
        "mutates_input": spec.mutates_input,
    }
    optional = {
        "engines": {
            side: {"start": code.located(engine.start), "observe": code.guarded(engine.observe)}
            for side, engine in spec.engines.items()
        },
        "traces": _traces(spec, context),
        "must_cover": {label: code.guarded(name) for label, name in spec.must_cover.items()},
        "known_bugs": {label: code.guarded(bug.when) for label, bug in spec.known_bugs.items()},
    }
    return terms | {key: value for key, value in optional.items() if value}


class _CodeTerms:
    """Describes code under test by where it lives, and the code that judges it by its syntax."""

    def __init__(self, spec: ShadowSpec, context: Context) -> None:
        self.judges: dict[FieldPath, FunctionSite] = {}
        """Those that have been `guarded` so far."""
        self._spec = spec
        self._context = context
        self._folder = spec.document.path.parent
        self._sources = Sources(context, self._folder)
        self._module_file = self._sources.start(spec.module).file if spec.module else None
        starts = [engine.start for engine in spec.engines.values()]
        self._under_test = [self.define(name) for name in (*spec.move_makers.values(), *starts)]

    def define(self, name: NamedCode) -> FunctionSite:
        return self._trail(name)[-1]

    def located(self, name: NamedCode) -> list[Address]:
        """Where a function is defined, after each of the project's modules that hands it on."""
        *on_the_way, last = self._trail(name)
        places = [each for each in on_the_way if each.file != self._module_file] + [last]
        return [address_of(self._context, each.file, each.module, each.name) for each in places]

    def guarded(self, name: NamedCode | None) -> dict[str, Any] | None:
        """Digests of a function and of what it uses in its file, less the code under test."""
        if name is None:
            return None
        definition = self.judges[name.at] = self.define(name)
        if definition.file and needs_node(definition.file):
            source = self._context.read_text(definition.file) or ""
            free = {each.root for each in self._under_test if each.file == definition.file}
            code = {definition.name: js_fingerprint(definition.file, source, definition.name, free)}
        else:
            code = self._sources.fingerprint(definition, self._under_test)
        # With the source in hand, it does not matter which file holds it.
        return {"name": definition.name if code else str(definition), "code": code}

    def part_of_the_game(self, name: NamedCode | None) -> dict[str, Any] | None:
        """Describe `start`, `moves` or `over`: the engine's own, unless the contract wrote it."""
        if name is None:
            return None
        file = self.define(name).file
        is_beside_contract = file is not None and file.parent == self._folder
        if file == self._module_file or (self._spec.engines and is_beside_contract):
            return self.guarded(name)
        return {"located": self.located(name)}

    def has_one_side(self) -> bool:
        """Whether the shadow is just the canonical side again. Two engines may share an `apply`."""
        spec = self._spec
        if spec.traces:
            return False
        pairs = [list(spec.move_makers.values())]
        if spec.engines:
            pairs.append([engine.start for engine in spec.engines.values()])
        return all(self.define(one) == self.define(other) for one, other in pairs)

    def _trail(self, name: NamedCode) -> list[FunctionSite]:
        if name.is_javascript:  # its imports are not followed
            return [FunctionSite("", name.reference.name, name.reference.file)]
        return self._sources.trail(name.reference)


def _playouts(playouts: PlayoutSpec, code: _CodeTerms) -> dict[str, Any]:
    terms = {
        "start": code.part_of_the_game(playouts.start),
        "moves": code.part_of_the_game(playouts.moves),
        "over": code.part_of_the_game(playouts.over),
        "games": playouts.games,
        "max_moves": playouts.max_moves,
        "seed": playouts.seed,
        "stuck": playouts.stuck,
    }
    if playouts.depth:
        terms["depth"] = playouts.depth
    return terms


def _rejects(spec: ShadowSpec, code: _CodeTerms) -> list[str]:
    """The names of the types. Where each side has a list of its own, they say whose they are."""
    found = set()
    for side, names in spec.rejects.items():
        whose = "" if spec.rejects_alike else f" ({side})"
        found |= {code.define(name).name + whose for name in names}
    return sorted(found)


def _traces(spec: ShadowSpec, context: Context) -> dict[str, str]:
    if spec.traces is None:
        return {}
    files = find_traces(context.tree, spec.document.path.parent, spec.traces)
    return {name: trace_digest(context, file) for name, file in files.items()}


def _paths(patterns: tuple[Pattern, ...]) -> list[list[str]]:
    return [list(segments) for segments in sorted({pattern.segments for pattern in patterns})]
