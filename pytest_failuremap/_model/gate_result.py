"""What the gate found, as the terminal and the reports are given it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

EFFECTS = ("fails", "waived", "warning", "good")
"""What a finding can mean for the gate, most urgent first."""


@dataclass(frozen=True)
class Finding:
    """One line of the gate's verdict."""

    effect: Literal["fails", "waived", "warning", "good"]
    id: str
    """The contract, or empty if this is about the whole run."""
    text: str
    remedy: str = ""
    """What to do about a finding that fails, or the reason given for one that is waived."""
    path: str = ""
    """From the project's root, with forward slashes."""
    line: int = 1


@dataclass(frozen=True)
class GateVerdict:
    """All that the gate found against one base."""

    ref: str
    """The base as the user named it, such as `origin/main`."""
    base: str
    """The merge base's commit."""
    findings: Sequence[Finding]

    @property
    def passed(self) -> bool:
        return all(finding.effect != "fails" for finding in self.findings)
