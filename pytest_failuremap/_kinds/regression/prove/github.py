"""Shows a proof on GitHub Actions: in the step summary, and on each part that no test notices."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from pytest_failuremap._reports.github import (
    Annotation,
    append_to_step_summary,
    lines_that_fit,
    workflow_commands,
)
from pytest_failuremap._reports.markdown_escape import code, prose

from .proof import Proof
from .rows import Row, about_parts, about_the_way, advice, rows_of


def add_summary(proof: Proof) -> None:
    append_to_step_summary(lambda room: lines_that_fit(room, _summary_lines(proof)))


def add_error_summary(message: str) -> None:
    append_to_step_summary(lambda room: [f"### Could not tell\n\n{prose(message)}\n"])


def annotation_lines(proof: Proof, root: Path) -> list[str]:
    on_parts = []
    for part in proof.unnoticed:
        texts = [f"No test fails when this change to {part.name} alone is put back as it was."]
        if part.note:
            texts = [f"No test notices {part.name}: {part.note}."]
        title = "No test notices this part of the fix"
        on_parts.append(Annotation(part.name, part.path, part.line, title, texts))
    lines = list(
        workflow_commands("error" if proof.needs_every_part else "warning", on_parts, root)
    )
    if proof.exit_code and not (proof.needs_every_part and on_parts):
        verdict = Annotation("", "", 1, "failuremap prove", [proof.headline, advice(proof)])
        lines += workflow_commands("error", [verdict], root)
    return lines


def _summary_lines(proof: Proof) -> Iterator[str]:
    yield f"### {prose(proof.headline)}\n"
    if proof.tests:
        yield "\n| Test | Result | Why |\n|---|---|---|\n"
        yield from map(_table_row, rows_of(proof))
    if sentence := about_the_way(proof):
        yield f"\n{prose(sentence)}\n"
    if sentence := about_parts(proof):
        yield f"\n{sentence}\n\n"
    for part in proof.unnoticed:
        note = f": {prose(part.note)}" if part.note else ""
        yield f"- {code(part.name)}, line {part.line}{note}\n"
    if proof.obstacles:
        yield "\nLeft in, since it cannot be taken out:\n\n"
        yield from (f"- {prose(reason)}\n" for reason in proof.obstacles.values())
    if proof.gone_tests:
        yield "\nNot run, since it no longer exists:\n\n"
        yield from (f"- {code(test)}\n" for test in proof.gone_tests)
    if sentence := advice(proof):
        yield f"\n{sentence}\n"


def _table_row(row: Row) -> str:
    subject = [code(row.test) if row.test else "", row.note]
    why = []
    if row.evidence and row.evidence.reason:
        why.append(prose(row.evidence.reason))
    if row.evidence and row.evidence.failure:
        why.append(code(row.evidence.failure.headline))
    return f"| {' '.join(filter(None, subject))} | `{row.word}` | {'<br>'.join(why)} |\n"
