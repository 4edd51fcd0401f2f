"""What a report shows of a shadow contract, above its results."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_failuremap._model.exhibits import Exhibit, Table, Text
from pytest_failuremap._model.text import plural

from .spec import ShadowSpec


def exhibits_of(spec: ShadowSpec) -> Iterator[Exhibit]:
    """Yield the description, and tables of the settings, the hatches and the known bugs."""
    description = spec.document.data.get("description", "").strip()
    if description:
        yield Text("Description", description)
    yield Table("Comparison", ("Setting", "Value"), _setting_rows(spec))
    if spec.hatches:
        yield Table(
            "Hatches", ("Hatch", "Reason", "When", "Reconcile", "Excuses"), _hatch_rows(spec)
        )
    if spec.known_bugs:
        bugs = [(name, bug.reason, bug.when.text) for name, bug in spec.known_bugs.items()]
        yield Table("Known bugs", ("Bug", "Reason", "When"), bugs)


def _setting_rows(spec: ShadowSpec) -> list[tuple[str, str]]:
    rows = [
        ("Canonical", _describe_side(spec, "canonical")),
        ("Shadow", _describe_side(spec, "shadow")),
    ]
    if spec.form == "functions":
        rows.append(("Applies to", spec.applies.text if spec.applies else "every move"))
    rows.append(("Fields", ", ".join(field.text for field in spec.fields) or "the whole state"))
    playouts = spec.playouts
    if playouts:
        length = f"up to {plural(playouts.max_moves, 'move')}, seed {playouts.seed}"
        rows.append(("Playouts", f"{plural(playouts.games, 'game')} of {length}"))
        if playouts.depth:
            rows.append(("Depth", f"every sequence of up to {plural(playouts.depth, 'move')}"))
    return rows


def _describe_side(spec: ShadowSpec, side: str) -> str:
    """Name the code of one side, or the pattern of the traces that stand for it."""
    engine = spec.engines.get(side)
    if engine:
        return ", ".join(f"{key}: {name.text}" for key, name in vars(engine).items())
    if side in spec.move_makers:
        return spec.move_makers[side].text
    return f"the traces {spec.traces}"


def _hatch_rows(spec: ShadowSpec) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for name, hatch in spec.hatches.items():
        reconcile = hatch.reconcile.text if hatch.reconcile else ""
        excuses = ", ".join(field.text for field in hatch.excuses)
        rows.append((name, hatch.reason, hatch.when.text, reconcile, excuses))
    return rows
