"""All that a run found, and what it amounts to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from pytest_failuremap._model.gate_result import EFFECTS, Finding, GateVerdict
from pytest_failuremap._model.text import plural
from pytest_failuremap._model.verdict import STATE_WORDS, State, Verdict
from pytest_failuremap._project.shard import Shard

Status = Literal["passed", "partial", "failed"]

CHECK_OUTCOMES = ("failed", "not-run", "passed", "xfailed", "skipped")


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
    """One run, or the merged shards of one. Every format is made from this."""

    verdicts: Sequence[Verdict]
    gate: GateVerdict | None = None
    scope: Scope = field(default_factory=Scope)
    shard: Shard = field(default_factory=Shard)
    corpus: str = ""
    """For a shard, a digest of the contract files of the whole run."""
    isolation: Sequence[str] = ()
    """The isolation level, such as `sandbox`. Several, if shards ran on machines that differ."""
    passed_over: int = 0
    """How many files held no contract."""
    faults: Sequence[str] = ()
    """Why the run fails, apart from its contracts and the gate: `the run was interrupted`."""
    omissions: Sequence[str] = ()
    """Why some contracts are not even listed: `only what failed last time was run`."""
    other_failures: Sequence[str] = ()
    """The node ids that pytest reported as failed, but which have no failed result here."""
    started: str = ""
    seconds: float = 0.0

    @cached_property
    def states(self) -> dict[State, int]:
        """How many contracts are in each state, by their checks alone."""
        return _count_states(verdict.state for verdict in self.verdicts)

    @cached_property
    def shown_states(self) -> dict[State, int]:
        """How many contracts are in each state, as people are shown it."""
        return _count_states(self.shown_state(verdict) for verdict in self.verdicts)

    def shown_state(self, verdict: Verdict) -> State:
        """A contract's state as people are shown it: one that the gate rejects is failing too."""
        is_rejected = verdict.info.kind and verdict.info.id in self._rejected
        return "failing" if is_rejected else verdict.state

    @cached_property
    def _rejected(self) -> set[str]:
        """The ids of the contracts for which the gate fails."""
        return {finding.id for finding in self.findings("fails")}

    @cached_property
    def outcomes(self) -> dict[str, int]:
        """How many checks had each outcome."""
        counts: Counter[str] = Counter()
        for verdict in self.verdicts:
            counts.update(result.outcome for result in verdict.results.values())
            counts["not-run"] += len(verdict.missing)
        return {outcome: counts[outcome] for outcome in CHECK_OUTCOMES}

    @cached_property
    def bugs_caught(self) -> int:
        return sum(len(verdict.catches) for verdict in self.verdicts)

    def findings(self, *effects: str) -> list[Finding]:
        """List the gate's findings with these effects, or all of them."""
        if self.gate is None:
            return []
        wanted = effects or EFFECTS
        return _in_order(finding for finding in self.gate.findings if finding.effect in wanted)

    @cached_property
    def warnings(self) -> list[Finding]:
        """The warnings of the gate and of the checks, less those for which the gate fails."""
        warnings = self.findings("warning")
        failing = {(finding.id, finding.text) for finding in self.findings("fails")}
        for verdict in self.verdicts:
            info = verdict.info
            for text in verdict.warnings:
                if (info.id, text) not in failing:
                    warnings.append(Finding("warning", info.id, text, "", info.path, info.line))
        return _in_order(warnings)

    @property
    def status(self) -> Status:
        if self._failures():
            return "failed"
        return "partial" if self._gaps() else "passed"

    @property
    def reasons(self) -> list[str]:
        """Why the status is not `passed`."""
        return [*self._failures(), *self._gaps()]

    def _failures(self) -> list[str]:
        """List the reasons for which the run fails."""
        reasons = list(self.faults)
        failed = self.outcomes["failed"]
        if failed:
            contracts = plural(self.states["failing"], "contract")
            reasons.append(f"{plural(failed, 'check')} failed in {contracts}")
        failing = self.findings("fails")
        if failing:
            reasons.append(f"the gate failed for {plural(len(failing), 'reason')}")
        if self.other_failures:
            reasons.append(f"{plural(len(self.other_failures), 'other test')} failed")
        judged = sum(self.outcomes[outcome] for outcome in ("passed", "xfailed", "failed"))
        if not judged and self.shard.of == 1:  # a shard's share may well be empty
            reasons.append("nothing was judged")
        return reasons

    def _gaps(self) -> list[str]:
        """List the reasons for which the run is only partial."""
        reasons = list(self.omissions)
        if self.outcomes["not-run"]:
            incomplete = [verdict for verdict in self.verdicts if verdict.missing]
            reasons.append(f"{plural(len(incomplete), 'contract')} did not run in full")
        if self.shard.of > 1:
            reasons.append(f"this is only shard {self.shard.number} of {self.shard.of}")
        return reasons


def _count_states(states: Iterable[State]) -> dict[State, int]:
    counts = Counter(states)
    return {state: counts[state] for state in STATE_WORDS}


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Sort findings, without repeats, in an order that does not depend on how the run was split."""
    return sorted(
        set(findings),
        key=lambda f: (EFFECTS.index(f.effect), f.id, f.path, f.line, f.text, f.remedy),
    )
