"""All that a run found, and what it amounts to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from .._model.gate_result import Finding, GateVerdict
from .._model.text import plural
from .._model.verdict import STATE_WORDS, State, Verdict
from .._project.shard import Shard

Status = Literal["passed", "partial", "failed"]

CHECK_OUTCOMES = ("failed", "not-run", "passed", "xfailed", "skipped")
_EFFECTS = ("fails", "waived", "good")


@dataclass(frozen=True)
class Scope:
    """What was asked of a run. Shards belong together only if they agree on all of it."""

    tool_version: str = ""
    commit: str = ""
    paths: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()
    repairs: str = ""
    expect_pass: tuple[str, ...] = ()
    variants: bool = False
    timeout: float = 5.0
    memory: int = 2048


@dataclass(frozen=True)
class Report:
    verdicts: Sequence[Verdict]
    gate: GateVerdict | None = None
    scope: Scope = field(default_factory=Scope)
    shard: Shard = field(default_factory=Shard)
    corpus: str = ""
    """For a shard, a digest of the contract files of the whole run."""
    isolation: Sequence[str] = ()
    """Several, if shards ran on machines that differ."""
    passed_over: int = 0
    faults: Sequence[str] = ()
    """Why the run fails, apart from its contracts and the gate: `the run was interrupted`."""
    omissions: Sequence[str] = ()
    """How the run left contracts out, so that they are not even listed."""
    other_failures: Sequence[str] = ()
    """The node ids that pytest reported as failed, but which have no failed result here."""
    started: str = ""
    seconds: float = 0.0

    @cached_property
    def states(self) -> dict[State, int]:
        counts = Counter(verdict.state for verdict in self.verdicts)
        return {state: counts[state] for state in STATE_WORDS}

    @cached_property
    def outcomes(self) -> dict[str, int]:
        counts = Counter[str](r.outcome for v in self.verdicts for r in v.results.values())
        counts["not-run"] = sum(len(verdict.missing) for verdict in self.verdicts)
        return {outcome: counts[outcome] for outcome in CHECK_OUTCOMES}

    def findings(self, *effects: str) -> list[Finding]:
        """In an order that does not depend on how the run was split."""
        found = self.gate.findings if self.gate else ()
        return sorted(
            {finding for finding in found if finding.effect in (effects or _EFFECTS)},
            key=lambda f: (_EFFECTS.index(f.effect), f.id, f.path, f.line, f.text, f.remedy),
        )

    @property
    def status(self) -> Status:
        return "failed" if self._failures() else "partial" if self._gaps() else "passed"

    @property
    def reasons(self) -> list[str]:
        """Why the status is not `passed`."""
        return [*self._failures(), *self._gaps()]

    def _failures(self) -> list[str]:
        reasons = list(self.faults)
        if failed := self.outcomes["failed"]:
            contracts = plural(self.states["failing"], "contract")
            reasons.append(f"{plural(failed, 'check')} failed in {contracts}")
        if failing := self.findings("fails"):
            reasons.append(f"the gate failed for {plural(len(failing), 'reason')}")
        if self.other_failures:
            reasons.append(f"{plural(len(self.other_failures), 'other test')} failed")
        judged = sum(self.outcomes[outcome] for outcome in ("passed", "xfailed", "failed"))
        if not judged and self.shard.of == 1:  # a shard's share may well be empty
            reasons.append("nothing was judged")
        return reasons

    def _gaps(self) -> list[str]:
        reasons = list(self.omissions)
        if self.outcomes["not-run"]:
            contracts = plural(sum(bool(verdict.missing) for verdict in self.verdicts), "contract")
            reasons.append(f"{contracts} did not run in full")
        if self.shard.of > 1:
            reasons.append(f"this is only shard {self.shard.number} of {self.shard.of}")
        return reasons
