"""The limits on what we read. Those on what isolated code returns are in `_isolation`."""

from __future__ import annotations

from pytest_failuremap._model.errors import InputError

MB = 1024 * 1024

DOCUMENT_BYTES = 16 * MB
FILE_BYTES = 256 * MB
NESTING = 100
"""How deep the lists and mappings of a document may lie within each other."""
STRAYS = 100_000
"""How many documents in one file may be something other than contracts."""
FAULTS = 1000
"""How many documents in one file may be invalid."""


def too_large(place: str, line: int = 1, what: str = "this document") -> InputError:
    """Make the error for a document over `DOCUMENT_BYTES`."""
    problem = f"{what} is over the limit of {DOCUMENT_BYTES // MB} MB a document"
    return InputError(problem, "Make it smaller.", place=f"{place}:{line}", line=line)


def too_deep(place: str, line: int) -> InputError:
    """Make the error for a document over `NESTING`."""
    problem = f"this document is over the nesting limit of {NESTING}"
    return InputError(problem, "Flatten it.", place=f"{place}:{line}", line=line)


def too_many(place: str, limit: int, what: str) -> InputError:
    """Make the error for a file over `STRAYS` or `FAULTS`."""
    problem = f"is over a file's limit of {limit:,} {what}, so the rest was not read"
    return InputError(problem, "Mend it, or leave it out with --ignore.", place=place)


def file_too_large(place: str) -> InputError:
    """Make the error for a file over `FILE_BYTES`."""
    problem = f"is over the limit of {FILE_BYTES // MB} MB a file"
    return InputError(problem, "Split it, or use JSON Lines, which may be any length.", place=place)
