"""Words a proof's rows and sentences, which the terminal and GitHub's summary both show."""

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
    """A count, such as "and 2 more parameters"."""
    evidence: Evidence | None = None


def rows_of(proof: Proof) -> Iterator[Row]:
    """Yield a row for each test function under each word, the most telling word first."""
    for word in _ORDER:
        evidence = proof.with_word(word)
        by_function: dict[str, list[str]] = {}
        for node_id in evidence:
            by_function.setdefault(without_parameters(node_id), []).append(node_id)
        for node_ids in list(by_function.values())[:_MOST_ROWS_A_WORD]:
            yield _row_of(node_ids, evidence[node_ids[0]])
        if len(by_function) > _MOST_ROWS_A_WORD:
            yield Row(word, "", plural(len(by_function) - _MOST_ROWS_A_WORD, "more test"))


def _row_of(node_ids: list[str], evidence: Evidence) -> Row:
    """Make the row for some parameters of one function, given the evidence of the first."""
    first, *others = node_ids
    if not others:
        return Row(evidence.word, first, "", evidence)
    if evidence.failure:
        return Row(evidence.word, first, f"and {plural(len(others), 'more parameter')}", evidence)
    count = plural(len(node_ids), "parameter")
    return Row(evidence.word, without_parameters(first), count, evidence)


def about_parts(proof: Proof) -> str:
    """Return the sentence above the list of unnoticed parts. Empty if there is nothing to say."""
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
    """Return a sentence if the fix was tried in its old code. Otherwise it is empty."""
    if proof.way == "old code":
        return "The fix has been rewritten since, so its own code was tried in place of today's."
    return ""


def advice(proof: Proof) -> str:
    """Say what to do about a fix that no test catches. Empty for any other answer."""
    if proof.nothing_to_prove or proof.with_word("fails-with-fix") or proof.with_word("catches"):
        return ""
    return "Add a test that fails without the fix, or name one with --test."
