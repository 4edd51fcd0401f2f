"""What a kind that names its judges tells the gate, beyond what every contract does."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pytest_failuremap._contracts.contract import Change, Contract
from pytest_failuremap._model.document import FieldPath


@dataclass(frozen=True)
class CodeEdit(Change):
    """A change to the digest of a judge, which covers the helpers in its file too.

    The gate drops it if the run shows that only the code under test changed there.
    """


class NamesJudges(Contract):
    """A contract whose terms hold the code of the judges that it names."""

    reports_reads = True

    @abstractmethod
    def judge_sites(self) -> Mapping[FieldPath, tuple[Path | None, str]]:
        """The file and the name of each judge, by the field that names it. This runs nothing."""
