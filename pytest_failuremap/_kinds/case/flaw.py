"""What is wrong with a case itself, as against its repair."""

from typing import NamedTuple

RESTORE_RECORD = "Restore the record, or record it again."


class Flaw(NamedTuple):
    """One reason not to trust a case's checks, in words for the user."""

    problem: str
    remedy: str
