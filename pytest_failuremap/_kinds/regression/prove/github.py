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

from .proof import Part, Proof
from .rows import Row, about_parts, about_the_way, advice, rows_of


def add_summary(proof: Proof) -> None:
    """Append the proof to the step summary, as much of it as fits."""
    append_to_step_summary(lambda room: lines_that_fit(room, _summary_lines(proof)))


def add_error_summary(message: str) -> None:
    """Append to the step summary why `prove` could not tell."""
    append_to_step_summary(lambda room: [f"### Could not tell\n\n{prose(message)}\n"])


def annotation_lines(proof: Proof, root: Path) -> list[str]:
    """Return the workflow commands that annotate each unnoticed part, and a failed proof."""
    on_parts = [_annotation_of(part) for part in proof.unnoticed]
    if proof.needs_every_part and on_parts:
        return list(workflow_commands("error", on_parts, root))
    lines = list(workflow_commands("warning", on_parts, root))
    if proof.exit_code:
        verdict = Annotation("", "", 1, "failuremap prove", [proof.headline, advice(proof)])
        lines += workflow_commands("error", [verdict], root)
    return lines


def _annotation_of(part: Part) -> Annotation:
    if part.note:
        text = f"No test notices {part.name}: {part.note}."
    else:
        text = f"No test fails when this change to {part.name} alone is put back as it was."
    title = "No test notices this part of the fix"
    return Annotation(part.name, part.path, part.line, title, [text])


def _summary_lines(proof: Proof) -> Iterator[str]:
    """Yield the answer as Markdown: the verdict, the tests, the parts, and what to do."""
    yield f"### {prose(proof.headline)}\n"
    if proof.tests:
        yield "\n| Test | Result | Why |\n|---|---|---|\n"
        for row in rows_of(proof):
            yield _table_row(row)
    way_sentence = about_the_way(proof)
    if way_sentence:
        yield f"\n{prose(way_sentence)}\n"
    parts_sentence = about_parts(proof)
    if parts_sentence:
        yield f"\n{parts_sentence}\n\n"
    for part in proof.unnoticed:
        note = f": {prose(part.note)}" if part.note else ""
        yield f"- {code(part.name)}, line {part.line}{note}\n"
    if proof.obstacles:
        yield "\nLeft in, since it cannot be taken out:\n\n"
        for reason in proof.obstacles.values():
            yield f"- {prose(reason)}\n"
    if proof.gone_tests:
        yield "\nNot run, since it no longer exists:\n\n"
        for test in proof.gone_tests:
            yield f"- {code(test)}\n"
    what_to_do = advice(proof)
    if what_to_do:
        yield f"\n{what_to_do}\n"


def _table_row(row: Row) -> str:
    """Write a row as Markdown: the test, its word, and its reason and failure."""
    subject = []
    if row.test:
        subject.append(code(row.test))
    if row.note:
        subject.append(row.note)
    why = []
    if row.evidence and row.evidence.reason:
        why.append(prose(row.evidence.reason))
    if row.evidence and row.evidence.failure:
        why.append(code(row.evidence.failure.headline))
    return f"| {' '.join(subject)} | `{row.word}` | {'<br>'.join(why)} |\n"
