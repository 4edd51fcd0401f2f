"""What a report shows of a shadow contract, above its results."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_failuremap._model.exhibits import Exhibit, Table, Text
from pytest_failuremap._model.text import plural

from .spec import ShadowSpec


def exhibits_of(spec: ShadowSpec) -> Iterator[Exhibit]:
    if description := spec.document.data.get("description", "").strip():
        yield Text("Description", description)
    yield Table("Comparison", ("Setting", "Value"), _settings(spec))
    if spec.hatches:
        yield Table("Hatches", ("Hatch", "Reason", "When", "Reconcile", "Excuses"), _hatches(spec))
    if spec.known_bugs:
        bugs = [(name, bug.reason, bug.when.text) for name, bug in spec.known_bugs.items()]
        yield Table("Known bugs", ("Bug", "Reason", "When"), bugs)


def _settings(spec: ShadowSpec) -> list[tuple[str, str]]:
    rows = [("Canonical", _side(spec, "canonical")), ("Shadow", _side(spec, "shadow"))]
    if spec.form == "functions":
        rows.append(("Applies to", spec.applies.text if spec.applies else "every move"))
    rows.append(("Fields", ", ".join(field.text for field in spec.fields) or "the whole state"))
    if playouts := spec.playouts:
        length = f"up to {plural(playouts.max_moves, 'move')}, seed {playouts.seed}"
        rows.append(("Playouts", f"{plural(playouts.games, 'game')} of {length}"))
        if playouts.depth:
            rows.append(("Depth", f"every sequence of up to {plural(playouts.depth, 'move')}"))
    return rows


def _side(spec: ShadowSpec, side: str) -> str:
    if engine := spec.engines.get(side):
        return ", ".join(f"{key}: {name.text}" for key, name in vars(engine).items())
    if side in spec.move_makers:
        return spec.move_makers[side].text
    return f"the traces {spec.traces}"


def _hatches(spec: ShadowSpec) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = []
    for name, hatch in spec.hatches.items():
        reconcile = hatch.reconcile.text if hatch.reconcile else ""
        excuses = ", ".join(field.text for field in hatch.excuses)
        rows.append((name, hatch.reason, hatch.when.text, reconcile, excuses))
    return rows
