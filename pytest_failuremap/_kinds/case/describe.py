"""What a report shows of a case, above its results."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

from pytest_failuremap._model.exhibits import Code, Exhibit, Table, Text
from pytest_failuremap._source.names import lines_of
from pytest_failuremap._source.script import parse_script
from pytest_failuremap._values.show import show

from .base import CaseBase
from .formats.stages import digest

# The fields of prose that are shown above the code and below it, each with its title.
_OPENING = {
    "abstract": "Summary",
    "description": "Description",
    "root_cause": "Root cause",
    "failed_approach": "Unsuccessful approach",
    "contract": "Contract",
    "relevance": "Why it matters",
}
_CLOSING = {"limitations": "Scope", "method": "Method", "variant_policy": "Variants"}
_TITLES = {"broken": "The failure", "attempt": "The unsuccessful fix", "fixed": "The repair"}


def describe_case(case: CaseBase) -> Iterator[Exhibit]:
    """Yield a case's prose, its code, the diff of each fix, and its digests."""
    yield from _texts(case, _OPENING)
    sources = {name: stage.source for name, stage in case.stages.items() if name != "fixed"}
    first_lines = {}
    repair_text = case.repair.readable_text(case.context) if case.repair else ""
    if case.repair and repair_text:
        sources["fixed"] = repair_text
        if case.repair.module:
            sources["fixed"], first_lines["fixed"] = _function_in(repair_text, case.repair.name)
    setup = case.data.get("setup")
    if setup:
        yield Code("Setup", str(setup), "python")
    for name, source in sources.items():
        yield Code(f"{_TITLES[name]} ({name})", source, "python", first_lines.get(name, 1))
    checks = case.data.get("checks")
    if isinstance(checks, str):  # a published record has only their count
        yield Code("Checks", checks, "python")
    for name, source in sources.items():
        if name != "broken":
            yield Code(f"From broken to {name}", _diff_from_broken(case, name, source), "diff")
    yield from _texts(case, _CLOSING)
    rows = [*_digest_rows(case), *_provenance_rows(case)]
    yield Table("Digests and provenance", ("Field", "Value", "Note"), rows)


def recorded_tables(case: CaseBase) -> Iterator[Table]:
    """Yield a table of each stage's recorded observations, to show where there is no run."""
    for name, stage in case.stages.items():
        rows = []
        for seen in stage.recorded or ():
            actual = show(seen.get("actual"), 40)
            expected = show(seen.get("expected"), 40)
            outcome = "passed" if seen["passed"] else "failed"
            rows.append((str(seen["check"]), actual, expected, outcome))
        if rows:
            yield Table(f"Recorded for {name}", ("Check", "Actual", "Expected", "Outcome"), rows)


def _texts(case: CaseBase, titles: dict[str, str]) -> Iterator[Text]:
    """Yield those of these fields that the case has text for."""
    for key, title in titles.items():
        text = case.data.get(key)
        if isinstance(text, str) and text.strip():
            yield Text(title, text.strip())


def _diff_from_broken(case: CaseBase, name: str, source: str) -> str:
    """Return a unified diff from `broken` to `source`, which is the code of the stage `name`."""
    broken = case.stages["broken"]
    before = broken.source
    # A published `broken` holds the checks too. If `source` does not, compare only its function.
    if broken.source == broken.script and "def check" not in source:
        before, _ = _function_in(before, case.entry)
    lines = difflib.unified_diff(
        before.splitlines(), source.splitlines(), "broken", name, lineterm=""
    )
    return "\n".join(lines)


def _function_in(source: str, name: str) -> tuple[str, int]:
    """Return the code that defines `name`, or else all the source, and its first line number."""
    script = parse_script(source)
    binders = script.binders(name.partition(".")[0]) if script else []
    if script is None or not binders:
        return source, 1
    node = script.statements[binders[-1]]
    return script.text(node) + "\n", lines_of(node).start


def _digest_rows(case: CaseBase) -> Iterator[tuple[str, str, str]]:
    """Yield a field, a value and a note for each stage's digest, and for the record's own."""
    for name, stage in case.stages.items():
        field = f"SHA-256 of {name}"
        computed = digest(stage.source)
        if stage.sha256 is None:
            yield field, computed, "none recorded"
        elif stage.sha256.lower() == computed:
            yield field, stage.sha256, "verified"
        else:
            yield field, stage.sha256, f"the source has {computed}"
    if case.data.get("sha256"):
        yield "Case digest", str(case.data["sha256"]), "as published; it cannot be verified"


def _provenance_rows(case: CaseBase) -> Iterator[tuple[str, str, str]]:
    """Yield a field, a value and a note for what the record says of how it was made."""
    verification = case.data.get("verification") or {}
    for name in case.stages:
        summary = verification.get(name) or {}
        if summary.get("exit_code") is not None:
            yield f"Exit code of {name}", str(summary["exit_code"]), "as recorded"
    facts = {key: case.data.get(key) for key in ("variant", "variants", "evaluation_group")}
    provenance = case.data.get("provenance")
    if isinstance(provenance, dict):
        facts.update(provenance)
    for key, value in facts.items():
        if value is not None:
            yield key.replace("_", " ").capitalize(), str(value), ""
