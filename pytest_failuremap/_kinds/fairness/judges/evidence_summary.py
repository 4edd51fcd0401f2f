"""`summary.json`: all that a run measured, in bytes that depend on nothing but the run."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pytest_failuremap._files.access import unreadable
from pytest_failuremap._kinds.fairness.engine.observation import Measurement
from pytest_failuremap._kinds.fairness.spec.read import FairnessSpec

from .messages import finite_figures

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_LARGEST_EXACT_INTEGER = 2**53


def summarise(spec: FairnessSpec, measured: Measurement, commit: str | None) -> dict[str, Any]:
    """Make the summary. It is a stored format: a change to it makes everyone's evidence stale."""
    fixture = spec.fixture
    form = spec.subject.form
    file = Path(measured["source_file"])
    parameters: dict[str, Any] = {}
    counts = dict(measured["counts"])
    limits = {name: value for name, value in fixture.limits._asdict().items() if value is not None}
    if form == "trace":
        counts.pop("draws", None)
    else:
        parameters.update(seed=fixture.seed, transitions=spec.transitions)
    if form == "generator":
        parameters["start"] = fixture.start
    if form == "sequence":
        del limits["tolerance"]
    parameters.update(params=dict(sorted(fixture.params.items())), limits=limits)
    rules = {}
    for name, tally in sorted(measured["rules"].items()):
        rules[name] = {"applied": tally["applied"], "violations": tally["violations"]}
    source_digest = _sha256(file) if file.name else None
    summary = {
        "format": "fairness-evidence",
        "version": 1,
        "id": spec.document.data["id"],
        "source_commit": commit,
        "parameters": parameters,
        "counts": counts,
        "rules": rules,
        "measurements": finite_figures(measured["measurements"]),
        "sha256": {form: source_digest, "csv": measured["csv_sha256"]},
    }
    return {key: _whole_numbers(value) for key, value in summary.items()}


def encode(summary: dict[str, Any]) -> bytes:
    """Return the bytes of `summary.json`."""
    return json.dumps(summary, indent=2, allow_nan=False).encode() + b"\n"


def stored_commit(stored: Any) -> str | None:
    """Return the commit that a parsed summary names, or None if it has no well-formed one."""
    commit = stored.get("source_commit") if isinstance(stored, dict) else None
    return commit if isinstance(commit, str) and _COMMIT.fullmatch(commit) else None


class SummaryField(NamedTuple):
    """A field in which two summaries differ: its dotted name, and its two values as text."""

    name: str
    stored: str
    fresh: str


def differing_fields(stored: Any, fresh: Any, at: str = "") -> Iterator[SummaryField]:
    """Yield each field that differs between two summaries, or between their parts named `at`."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in {**fresh, **stored}:
            name = f"{at}.{key}" if at else key
            if key not in stored:
                yield SummaryField(name, stored="absent", fresh="present")
            elif key not in fresh:
                yield SummaryField(name, stored="present", fresh="absent")
            else:
                yield from differing_fields(stored[key], fresh[key], name)
    elif json.dumps(stored) != json.dumps(fresh):
        yield SummaryField(at or "its content", json.dumps(stored), json.dumps(fresh))


def _whole_numbers(value: Any) -> Any:
    """Write 336, not 336.0, whichever language or spelling it came from."""
    if isinstance(value, dict):
        return {key: _whole_numbers(inner) for key, inner in value.items()}
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and abs(value) <= _LARGEST_EXACT_INTEGER else value


def _sha256(file: Path) -> str:
    """Digest a file with LF line ends, so that a checkout on Windows gives the same."""
    digest = hashlib.sha256()
    try:
        with open(file, "rb") as stream:
            for line in stream:
                digest.update(line[:-2] + b"\n" if line.endswith(b"\r\n") else line)
    except OSError as error:
        raise unreadable(str(file), error) from None
    return digest.hexdigest()
