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
    yield from _texts(case, _OPENING)
    sources = {name: stage.source for name, stage in case.stages.items() if name != "fixed"}
    first_lines = {}
    if case.repair and (text := case.repair.readable_text(case.context)):
        sources["fixed"] = text
        if case.repair.module:
            sources["fixed"], first_lines["fixed"] = _function_in(text, case.repair.name)
    if setup := case.data.get("setup"):
        yield Code("Setup", str(setup), "python")
    for name, source in sources.items():
        yield Code(f"{_TITLES[name]} ({name})", source, "python", first_lines.get(name, 1))
    if isinstance(checks := case.data.get("checks"), str):
        yield Code("Checks", checks, "python")
    for name in list(sources)[1:]:
        yield Code(f"From broken to {name}", _diff(case, name, sources[name]), "diff")
    yield from _texts(case, _CLOSING)
    yield Table("Digests and provenance", ("Field", "Value", "Note"), list(_facts(case)))


def recorded_tables(case: CaseBase) -> Iterator[Table]:
    """For where no run's results stand beside the case."""
    for name, stage in case.stages.items():
        rows = [
            (
                str(seen["check"]),
                *(show(seen.get(key), 40) for key in ("actual", "expected")),
                "passed" if seen["passed"] else "failed",
            )
            for seen in stage.recorded or ()
        ]
        if rows:
            yield Table(f"Recorded for {name}", ("Check", "Actual", "Expected", "Outcome"), rows)


def _texts(case: CaseBase, titles: dict[str, str]) -> Iterator[Text]:
    for key, title in titles.items():
        if isinstance(text := case.data.get(key), str) and text.strip():
            yield Text(title, text.strip())


def _diff(case: CaseBase, name: str, source: str) -> str:
    broken = case.stages["broken"]
    before = broken.source
    if broken.source == broken.script and "def check" not in source:
        before, _ = _function_in(before, case.entry)  # a repair holds no checks to compare with
    lines = difflib.unified_diff(
        before.splitlines(), source.splitlines(), "broken", name, lineterm=""
    )
    return "\n".join(lines)


def _function_in(source: str, name: str) -> tuple[str, int]:
    """Cut out what defines `name`, or keep the whole source. Also gives its first line's number."""
    script = parse_script(source)
    binders = script.binders(name.partition(".")[0]) if script else []
    if script is None or not binders:
        return source, 1
    node = script.statements[binders[-1]]
    return script.text(node) + "\n", lines_of(node).start


def _facts(case: CaseBase) -> Iterator[tuple[str, str, str]]:
    for name, stage in case.stages.items():
        found = digest(stage.source)
        if stage.sha256 is None:
            yield f"SHA-256 of {name}", found, "none recorded"
        else:
            note = "verified" if stage.sha256.lower() == found else f"the source has {found}"
            yield f"SHA-256 of {name}", stage.sha256, note
    if record_digest := case.data.get("sha256"):
        yield "Case digest", str(record_digest), "as published; it cannot be verified"
    verification = case.data.get("verification") or {}
    for name in case.stages:
        if (code := (verification.get(name) or {}).get("exit_code")) is not None:
            yield f"Exit code of {name}", str(code), "as recorded"
    provenance = case.data.get("provenance")
    facts = {key: case.data.get(key) for key in ("variant", "variants", "evaluation_group")}
    for key, value in {**facts, **(provenance if isinstance(provenance, dict) else {})}.items():
        if value is not None:
            yield key.replace("_", " ").capitalize(), str(value), ""
