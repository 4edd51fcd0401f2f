"""The content of an answer, in the order and at the length that a reviewer wants."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from pytest_failuremap._kinds.regression.child.selectors import without_parameters
from pytest_failuremap._kinds.regression.run.evidence import Evidence, Word
from pytest_failuremap._model.text import plural

from .proof import Proof

_ORDER: tuple[Word, ...] = ("fails-with-fix", "catches", "no-evidence", "passes-either-way")
_MOST_ROWS_A_WORD = 10


@dataclass(frozen=True)
class Row:
    """One test, or those of its parameters that have the same word."""

    word: Word
    test: str
    """Empty in the row that counts the tests which are left out."""
    note: str = ""
    evidence: Evidence | None = None


def rows_of(proof: Proof) -> Iterator[Row]:
    for word in _ORDER:
        found = proof.with_word(word)
        by_function: dict[str, list[str]] = {}
        for node_id in found:
            by_function.setdefault(without_parameters(node_id), []).append(node_id)
        for function, (first, *others) in list(by_function.items())[:_MOST_ROWS_A_WORD]:
            if not others:
                yield Row(word, first, "", found[first])
            elif found[first].failure:
                yield Row(word, first, f"and {plural(len(others), 'more parameter')}", found[first])
            else:
                yield Row(word, function, plural(len(others) + 1, "parameter"), found[first])
        if len(by_function) > _MOST_ROWS_A_WORD:
            yield Row(word, "", plural(len(by_function) - _MOST_ROWS_A_WORD, "more test"))


def about_parts(proof: Proof) -> str:
    """The sentence above the list of unnoticed parts. Empty if there is nothing to say."""
    total = len(proof.parts)
    unnoticed = sum(not part.catches for part in proof.parts)
    has_unnoticed_lines = len(proof.unnoticed) > unnoticed
    if unnoticed and not proof.with_word("catches"):
        return "No test notices the fix:"
    if unnoticed == total and total:
        return "The tests notice these parts only when they are taken out together:"
    if unnoticed:
        lines = ", nor some lines of the others" if has_unnoticed_lines else ""
        return f"No test notices {unnoticed} of the fix's {total} parts{lines}:"
    if has_unnoticed_lines:
        return "No test notices some lines of the fix:"
    if total > 1:
        return f"Each of the fix's {total} parts is noticed when it is taken out alone."
    return ""


def about_the_way(proof: Proof) -> str:
    if proof.way == "old code":
        return "The fix has been rewritten since, so its own code was tried in place of today's."
    return ""


def advice(proof: Proof) -> str:
    """What to do about a fix that is not proven."""
    if proof.nothing_to_prove or proof.with_word("fails-with-fix") or proof.with_word("catches"):
        return ""
    return "Add a test that fails without the fix, or name one with --test."
