"""All that the gate holds a shadow contract to, as JSON data."""

from __future__ import annotations

from typing import Any

from ..._project.addresses import Address, address_of
from ..._project.context import Context
from ..._source.locate import Sources
from .spec import Name, ShadowSpec
from .states.paths import Pattern


def terms_of(spec: ShadowSpec, context: Context) -> dict[str, Any]:
    """Code under test goes by where it lives, and the code that judges it by its syntax."""
    sources = Sources(context, spec.document.path.parent)
    under_test = [sources.define(name.reference) for name in (spec.canonical, spec.shadow)]
    adapter = spec.module and sources.start(spec.module).file

    def located(name: Name) -> list[Address]:
        """Where it is defined, after each of the project's modules that hands it on."""
        *on_the_way, last = sources.trail(name.reference)
        places = [*(each for each in on_the_way if each.file != adapter), last]
        return [address_of(context, each.file, each.module, each.name) for each in places]

    def guarded(name: Name | None) -> dict[str, Any] | None:
        if name is None:
            return None
        definition = sources.define(name.reference)
        code = sources.fingerprint(definition, under_test)
        # With the source in hand, it does not matter which file holds it.
        return {"name": definition.name if code else str(definition), "code": code}

    def part_of_the_game(name: Name | None) -> dict[str, Any] | None:
        """The engine's own, unless it is written in the contract's module."""
        if name is None or sources.define(name.reference).file == adapter:
            return guarded(name)
        return {"located": located(name)}

    playouts = spec.playouts
    return {
        "canonical": located(spec.canonical),
        "shadow": located(spec.shadow),
        "one_function": under_test[0] == under_test[1],
        "applies": guarded(spec.applies),
        "fields": _paths(spec.fields),
        "hatches": {
            name: {
                "when": guarded(hatch.when),
                "reconcile": guarded(hatch.reconcile),
                "excuses": _paths(hatch.excuses),
            }
            for name, hatch in spec.hatches.items()
        },
        "scenarios": guarded(spec.scenarios),
        "playouts": playouts
        and {
            "start": part_of_the_game(playouts.start),
            "moves": part_of_the_game(playouts.moves),
            "over": part_of_the_game(playouts.over),
            "games": playouts.games,
            "max_moves": playouts.max_moves,
            "seed": playouts.seed,
            "stuck": playouts.stuck,
        },
        "invariants": {label: guarded(name) for label, name in spec.invariants.items()},
        "must_catch": {label: guarded(name) for label, name in spec.must_catch.items()},
        "rejects": sorted({sources.define(name.reference).name for name in spec.rejects}),
        "mutates_input": spec.mutates_input,
    }


def _paths(patterns: tuple[Pattern, ...]) -> list[list[str]]:
    return [list(segments) for segments in sorted({pattern.segments for pattern in patterns})]
