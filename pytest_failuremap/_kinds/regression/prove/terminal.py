"""Writes a proof for the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pytest_failuremap._model.text import clip, one_line

from .proof import Proof
from .rows import Row, about_parts, about_the_way, advice, rows_of

_WORD_WIDTH = len("passes-either-way")
_MESSAGE_WIDTH = 200


def terminal_text(proof: Proof) -> str:
    """Paragraphs: the verdict, the tests, the parts, and what to do."""
    rows: list[str] = []
    for row in rows_of(proof):
        rows += _row_lines(row)
    paragraphs = [
        [proof.headline],
        rows,
        [about_the_way(proof)],
        list(_part_lines(proof)),
        _listed("Left in, since it cannot be taken out:", list(proof.obstacles.values())),
        _listed("Not run, since it no longer exists:", proof.gone_tests),
        [advice(proof)],
    ]
    return as_paragraphs(paragraphs)


def as_paragraphs(paragraphs: Iterable[Sequence[str]]) -> str:
    """Join the paragraphs that have any text. No line of them can steer a terminal."""
    texts = []
    for lines in paragraphs:
        if any(lines):
            texts.append("\n".join(map(one_line, lines)))
    return "\n\n".join(texts)


def _row_lines(row: Row) -> Iterator[str]:
    subject = f"{row.test} ({row.note})" if row.test and row.note else row.test or row.note
    yield f"  {row.word:<{_WORD_WIDTH}}  {subject}"
    margin = " " * (_WORD_WIDTH + 4)
    if row.evidence and row.evidence.reason:
        yield margin + clip(row.evidence.reason, _MESSAGE_WIDTH)
    if row.evidence and (failure := row.evidence.failure):
        place = f"  ({failure.where})" if failure.where else ""
        yield margin + clip(failure.headline, _MESSAGE_WIDTH) + place


def _part_lines(proof: Proof) -> Iterator[str]:
    yield about_parts(proof)
    for part in proof.unnoticed:
        note = f"; {part.note}" if part.note else ""
        yield f"  {part.name}  (line {part.line}{note})"


def _listed(heading: str, items: list[str]) -> list[str]:
    if not items:
        return []
    return [heading, *(f"  {item}" for item in items)]
