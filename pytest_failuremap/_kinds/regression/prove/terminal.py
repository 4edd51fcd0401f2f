"""Writes a proof for the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from pytest_failuremap._model.text import clip, one_line

from .proof import Proof
from .rows import Row, about_parts, about_the_way, advice, rows_of

_WORD_WIDTH = len("passes-either-way")
_MESSAGE_WIDTH = 200


def terminal_text(proof: Proof) -> str:
    """Write the answer as paragraphs: the verdict, the tests, the parts, and what to do."""
    rows: list[str] = []
    for row in rows_of(proof):
        rows += _row_lines(row)
    paragraphs = [
        [proof.headline],
        rows,
        [about_the_way(proof)],
        list(_part_lines(proof)),
        _headed_list("Left in, since it cannot be taken out:", list(proof.obstacles.values())),
        _headed_list("Not run, since it no longer exists:", proof.gone_tests),
        [advice(proof)],
    ]
    return as_paragraphs(paragraphs)


def as_paragraphs(paragraphs: Iterable[Sequence[str]]) -> str:
    """Join the paragraphs that have any text. No line of them can steer a terminal."""
    texts = []
    for lines in paragraphs:
        if any(lines):
            texts.append("\n".join(one_line(line) for line in lines))
    return "\n\n".join(texts)


def _row_lines(row: Row) -> Iterator[str]:
    """Yield a test's word and name, and below them its reason and its failure."""
    subject = row.test or row.note
    if row.test and row.note:
        subject += f" ({row.note})"
    yield f"  {row.word:<{_WORD_WIDTH}}  {subject}"
    if row.evidence is None:
        return
    margin = " " * (_WORD_WIDTH + 4)
    if row.evidence.reason:
        yield margin + clip(row.evidence.reason, _MESSAGE_WIDTH)
    failure = row.evidence.failure
    if failure:
        place = f"  ({failure.where})" if failure.where else ""
        yield margin + clip(failure.headline, _MESSAGE_WIDTH) + place


def _part_lines(proof: Proof) -> Iterator[str]:
    yield about_parts(proof)
    for part in proof.unnoticed:
        note = f"; {part.note}" if part.note else ""
        yield f"  {part.name}  (line {part.line}{note})"


def _headed_list(heading: str, items: list[str]) -> list[str]:
    """Return a heading with its items below it, or no lines if there are no items."""
    if not items:
        return []
    return [heading, *(f"  {item}" for item in items)]
