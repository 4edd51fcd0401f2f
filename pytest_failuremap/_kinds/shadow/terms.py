"""Reads a shadow contract's terms: all that the gate holds it to, as JSON data.

Code under test may change, so the terms only say where it is. Code that judges may not, so they
hold digests of it. Waivers are bound to a digest of the terms, so an optional key that a contract
does not use is left out.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pytest_failuremap._model.document import FieldPath
from pytest_failuremap._node.lookup import needs_node
from pytest_failuremap._project.addresses import Address, address_of
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.digests.javascript import js_fingerprint
from pytest_failuremap._source.locate import FunctionSite, Sources

from .sides.traces import find_traces, trace_digest
from .spec import EngineSpec, HatchSpec, NamedCode, PlayoutSpec, ShadowSpec
from .states.paths import Pattern


def terms_of(spec: ShadowSpec, context: Context) -> dict[str, Any]:
    """Read a contract's terms from one revision, running none of its code."""
    return _terms(spec, context, _CodeTerms(spec, context))


def judge_sites(spec: ShadowSpec, context: Context) -> dict[FieldPath, FunctionSite]:
    """Find where each judge is defined, by the field of the contract that names it."""
    code = _CodeTerms(spec, context)
    _terms(spec, context, code)  # which fills in `code.judges`
    return code.judges


def _terms(spec: ShadowSpec, context: Context, code: _CodeTerms) -> dict[str, Any]:
    canonical = code.located(spec.move_makers["canonical"])
    shadow = None if spec.traces else code.located(spec.move_makers["shadow"])
    terms = {
        "canonical": canonical,
        "shadow": shadow,
        "one_function": code.has_one_side(),
        "applies": code.digests(spec.applies),
        "fields": _paths(spec.fields),
        "hatches": {name: _hatch(hatch, code) for name, hatch in spec.hatches.items()},
        "scenarios": code.digests(spec.scenarios),
        "playouts": _playouts(spec.playouts, code),
        "invariants": code.digests_by_label(spec.invariants),
        "must_catch": code.digests_by_label(spec.must_catch),
        "rejects": _rejects(spec, code),
        "mutates_input": spec.mutates_input,
    }
    engines = {side: _engine(engine, code) for side, engine in spec.engines.items()}
    optional = {
        "engines": engines,
        "traces": _traces(spec, context),
        "must_cover": code.digests_by_label(spec.must_cover),
        "known_bugs": {label: code.digests(bug.when) for label, bug in spec.known_bugs.items()},
    }
    return terms | {key: value for key, value in optional.items() if value}


class _CodeTerms:
    """Gives the terms of each function: where code under test lives, or a judge's digests."""

    def __init__(self, spec: ShadowSpec, context: Context) -> None:
        self.judges: dict[FieldPath, FunctionSite] = {}
        """Where each function is defined that `digests` was asked about, by the field naming it."""
        self._spec = spec
        self._context = context
        self._folder = spec.document.path.parent
        self._sources = Sources(context, self._folder)
        self._module_file = self._sources.start(spec.module).file if spec.module else None
        starts = [engine.start for engine in spec.engines.values()]
        self._under_test = [
            self.definition_of(name) for name in (*spec.move_makers.values(), *starts)
        ]

    def definition_of(self, name: NamedCode) -> FunctionSite:
        return self._trail(name)[-1]

    def located(self, name: NamedCode) -> list[Address]:
        """List the project's modules that re-export a function, and last the one that defines it.

        The contract's own `module` is left out if it only re-exports it.
        """
        *on_the_way, definition = self._trail(name)
        sites = [site for site in on_the_way if site.file != self._module_file]
        sites.append(definition)
        return [address_of(self._context, site.file, site.module, site.name) for site in sites]

    def digests(self, name: NamedCode | None) -> dict[str, Any] | None:
        """Digest a judge and what it uses in its file, less the code under test."""
        if name is None:
            return None
        definition = self.definition_of(name)
        self.judges[name.at] = definition
        if definition.file and needs_node(definition.file):
            source = self._context.read_text(definition.file) or ""
            free = {site.root for site in self._under_test if site.file == definition.file}
            code = {definition.name: js_fingerprint(definition.file, source, definition.name, free)}
        else:
            code = self._sources.fingerprint(definition, self._under_test)
        # With digests the bare name is enough, so the file may move. Without, its place counts.
        return {"name": definition.name if code else str(definition), "code": code}

    def digests_by_label(self, names: Mapping[str, NamedCode]) -> dict[str, Any]:
        return {label: self.digests(name) for label, name in names.items()}

    def of_playout_function(self, name: NamedCode | None) -> dict[str, Any] | None:
        """Give the terms of `start`, `moves` or `over`.

        It judges if it is in `module` or, for engines, in the contract's folder. Elsewhere it is
        part of the code under test.
        """
        if name is None:
            return None
        file = self.definition_of(name).file
        is_beside_contract = file is not None and file.parent == self._folder
        if file == self._module_file or (self._spec.engines and is_beside_contract):
            return self.digests(name)
        return {"located": self.located(name)}

    def has_one_side(self) -> bool:
        """Whether both sides are one function or, for engines, share both `apply` and `start`."""
        spec = self._spec
        if spec.traces:
            return False
        pairs = [list(spec.move_makers.values())]
        if spec.engines:
            pairs.append([engine.start for engine in spec.engines.values()])
        return all(self.definition_of(one) == self.definition_of(other) for one, other in pairs)

    def _trail(self, name: NamedCode) -> list[FunctionSite]:
        """List each place that re-exports a name, and last the one that defines it."""
        if name.is_javascript:  # its imports are not followed
            return [FunctionSite("", name.reference.name, name.reference.file)]
        return self._sources.trail(name.reference)


def _hatch(hatch: HatchSpec, code: _CodeTerms) -> dict[str, Any]:
    return {
        "when": code.digests(hatch.when),
        "reconcile": code.digests(hatch.reconcile),
        "excuses": _paths(hatch.excuses),
    }


def _engine(engine: EngineSpec, code: _CodeTerms) -> dict[str, Any]:
    """Give an engine's `start` and `observe`. Its `apply` stands under the side's own key."""
    return {"start": code.located(engine.start), "observe": code.digests(engine.observe)}


def _playouts(playouts: PlayoutSpec | None, code: _CodeTerms) -> dict[str, Any] | None:
    if playouts is None:
        return None
    terms = {
        "start": code.of_playout_function(playouts.start),
        "moves": code.of_playout_function(playouts.moves),
        "over": code.of_playout_function(playouts.over),
        "games": playouts.games,
        "max_moves": playouts.max_moves,
        "seed": playouts.seed,
        "stuck": playouts.stuck,
    }
    if playouts.depth:
        terms["depth"] = playouts.depth
    return terms


def _rejects(spec: ShadowSpec, code: _CodeTerms) -> list[str]:
    """List the types under `rejects` by name, and by side if each side has a list of its own."""
    type_names = set()
    for side, names in spec.rejects.items():
        whose = "" if spec.rejects_alike else f" ({side})"
        type_names |= {code.definition_of(name).name + whose for name in names}
    return sorted(type_names)


def _traces(spec: ShadowSpec, context: Context) -> dict[str, str]:
    """Return the digest of each trace, by its name."""
    if spec.traces is None:
        return {}
    files = find_traces(context.tree, spec.document.path.parent, spec.traces)
    return {name: trace_digest(context, file) for name, file in files.items()}


def _paths(patterns: tuple[Pattern, ...]) -> list[list[str]]:
    """List each path's segments, so that order, repeats and spelling make no difference."""
    distinct = {pattern.segments for pattern in patterns}
    return [list(segments) for segments in sorted(distinct)]
