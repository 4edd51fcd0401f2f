"""The limits on what we read. Those on what isolated code returns are in `_isolation`."""

from __future__ import annotations

from pytest_failuremap._model.errors import InputError

MB = 1024 * 1024

DOCUMENT_BYTES = 16 * MB
FILE_BYTES = 256 * MB
NESTING = 100
STRAYS = 100_000
"""How many documents in one file may be something other than contracts."""
FAULTS = 1000
"""How many documents in one file may be invalid."""


def too_large(place: str, line: int = 1, what: str = "this document") -> InputError:
    problem = f"{what} is over the limit of {DOCUMENT_BYTES // MB} MB a document"
    return InputError(problem, "Make it smaller.", place=f"{place}:{line}", line=line)


def too_deep(place: str, line: int) -> InputError:
    problem = f"this document is over the nesting limit of {NESTING}"
    return InputError(problem, "Flatten it.", place=f"{place}:{line}", line=line)


def too_many(place: str, limit: int, what: str) -> InputError:
    problem = f"is over a file's limit of {limit:,} {what}, so the rest was not read"
    return InputError(problem, "Mend it, or leave it out with --ignore.", place=place)


def file_too_large(place: str) -> InputError:
    problem = f"is over the limit of {FILE_BYTES // MB} MB a file"
    return InputError(problem, "Split it, or use JSON Lines, which may be any length.", place=place)
