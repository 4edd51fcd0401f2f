"""Writes a proof for the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_failuremap._model.text import clip, one_line

from .proof import Proof
from .rows import Row, about_parts, about_the_way, advice, rows_of

_WORD_WIDTH = len("passes-either-way")
_MESSAGE_WIDTH = 200


def terminal_text(proof: Proof) -> str:
    """Paragraphs: the verdict, the tests, the parts, and what to do."""
    paragraphs = [
        [proof.headline],
        [line for row in rows_of(proof) for line in _row_lines(row)],
        [about_the_way(proof)],
        list(_part_lines(proof)),
        _listed("Left in, since it cannot be taken out:", list(proof.obstacles.values())),
        _listed("Not run, since it no longer exists:", proof.gone_tests),
        [advice(proof)],
    ]
    return "\n\n".join("\n".join(map(one_line, lines)) for lines in paragraphs if any(lines))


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
    return [heading, *(f"  {item}" for item in items)] if items else []
