"""Prints the header line, and the short summary at the end of a run."""

from __future__ import annotations

from bisect import insort
from collections import Counter, defaultdict
from typing import NamedTuple

import pytest

from pytest_failuremap._model.failure_text import catch_lines
from pytest_failuremap._model.text import clip, command, one_line, plural, tallied
from pytest_failuremap._model.verdict import State, Verdict, state_count
from pytest_failuremap._project.context import Context

from .options import Options

_REPAIR_STATES: tuple[State, ...] = ("open", "draft", "ready", "expected-pass")
_OTHER_STATES: tuple[State, ...] = ("holds", "incomplete")
_NOTES_SHOWN = 20
_WRONG_CHECKS_SHOWN = 3
_IDS_SHOWN = 5

# The order of notes: what asks for action comes before what only informs.
_WARNING, _REPAIR, _TALLY = range(3)


class _Note(NamedTuple):
    """What the summary says about one contract."""

    rank: int
    """`_WARNING`, `_REPAIR` or `_TALLY`. Notes sort by it, and then by the contract's id."""
    id: str
    lines: list[str]


class Summary:
    """Counts verdicts as they come in, and keeps only what it will print."""

    def __init__(self, options: Options, context: Context) -> None:
        self.passed_over = 0
        self.lost: list[str] = []
        self._options = options
        self._context = context
        self._states: defaultdict[str, Counter[State]] = defaultdict(Counter)
        """For each kind, how many contracts are in each state. An unreadable input has no kind."""
        self._failing: Counter[str] = Counter()
        """How many contracts of each kind have failed."""
        self._bugs_caught = 0
        self._repairs_holding = 0
        self._needing_attention: list[str] = []
        self._notes: list[_Note] = []
        """The most urgent notes so far, in order."""
        self._note_count = 0

    def count(self, verdict: Verdict) -> None:
        """Add a contract's verdict to the counts, and keep its notes if they will be shown."""
        info = verdict.info
        self._states[info.kind][verdict.repair_state or verdict.state] += 1
        self._failing[info.kind] += verdict.failed
        self._bugs_caught += len(verdict.catches)
        self._repairs_holding += verdict.repair_holds
        if verdict.failed or verdict.warnings:
            self._needing_attention.append(info.id if info.kind else info.path)
        for note in self._notes_on(verdict):
            self._note_count += 1
            insort(self._notes, note)
            del self._notes[_NOTES_SHOWN:]

    def pytest_report_header(self) -> str:
        settings = self._options.settings
        isolation = str(self._context.isolation)
        if settings.isolation == "none":
            isolation = f"none for repairs, otherwise {isolation}"
        shard = self._options.shard
        share = f"; shard {shard.number}/{shard.of}" if shard.of > 1 else ""
        limits = f"{settings.timeout:g} s a check, {settings.memory} MB a process"
        return f"failuremap: isolation {isolation}; {limits}{share}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not (self._states or self.passed_over or self.lost):
            return
        terminalreporter.section("failuremap")
        if self._states:
            markup = {"bold": True, self._colour(): True}
            terminalreporter.line(one_line(self._headline()), **markup)
        for kind in sorted(self._states, key=lambda kind: (not kind, kind)):  # invalid inputs last
            terminalreporter.line(one_line(self._counts(kind)))
        for note in self._notes:
            for line in note.lines:
                terminalreporter.line(one_line(line), yellow=note.rank == _WARNING)
        if self._note_count > len(self._notes):
            terminalreporter.line(f"... and {self._note_count - len(self._notes):,} more")
        if self.passed_over:
            files = plural(self.passed_over, "file")
            terminalreporter.line(f"passed over {files} with no contract")
        if self.lost:
            text = f"{plural(len(self.lost), 'item')} gave no result, so the run fails"
            terminalreporter.line(one_line(f"{text}. The first is {self.lost[0]}"), red=True)

    def _headline(self) -> str:
        """Say how many known bugs were caught, how many repairs hold, and what needs attention."""
        parts = [f"{plural(self._bugs_caught, 'known bug')} caught"]
        if any(self._has_repairs(kind) for kind in self._states):
            verb = "holds" if self._repairs_holding == 1 else "hold"
            parts.append(f"{plural(self._repairs_holding, 'repair')} {verb}")
        names = sorted(set(self._needing_attention))
        if names:
            verb = "needs" if len(names) == 1 else "need"
            listed = ", ".join(names[:_IDS_SHOWN])
            if len(names) > _IDS_SHOWN:
                listed += ", ..."
            parts.append(f"{len(names):,} {verb} attention: {listed}")
        elif not self.lost:
            parts.append("no check failed")
        return ", ".join(parts)

    def _colour(self) -> str:
        if self._failing.total() or self.lost:
            return "red"
        return "yellow" if self._needing_attention else "green"

    def _has_repairs(self, kind: str) -> bool:
        """Whether a kind's contracts take repairs, as cases do."""
        return any(self._states[kind][state] for state in _REPAIR_STATES)

    def _counts(self, kind: str) -> str:
        """Count one kind's contracts by state: `3 cases: 1 open, 0 draft, ...; 1 failing`."""
        states = self._states[kind]
        if not kind:
            return plural(states.total(), "invalid input")
        shown = [state for state in _OTHER_STATES if states[state]]
        if self._has_repairs(kind):
            shown = [*_REPAIR_STATES, *shown]
        counts = [state_count(state, states[state]) for state in shown]
        parts = [", ".join(counts)] if counts else []
        if self._failing[kind]:
            parts.append(f"{self._failing[kind]:,} failing")
        noun = kind if self._has_repairs(kind) else f"{kind} contract"
        return f"{plural(states.total(), noun)}: {'; '.join(parts)}"

    def _notes_on(self, verdict: Verdict) -> list[_Note]:
        """Write a note of a contract's warnings, and one of its repair or else its tally."""
        contract_id = verdict.info.id
        notes = []
        warnings = [f"warning: {contract_id}: {text}" for text in verdict.warnings]
        if warnings:
            notes.append(_Note(_WARNING, contract_id, warnings))
        if verdict.repair_state == "ready":
            lines = [f"{contract_id} is ready to mark: {self._mark_command(verdict)}"]
            lines += [f"  {line}" for line in catch_lines(verdict)]
            notes.append(_Note(_REPAIR, contract_id, lines))
        elif verdict.repair_state == "draft":
            lines = _draft_lines(verdict)
            if lines:
                notes.append(_Note(_REPAIR, contract_id, lines))
        else:
            counts = ", ".join(tallied(verdict.tally))
            if counts:
                notes.append(_Note(_TALLY, contract_id, [f"{contract_id}: {counts}"]))
        return notes

    def _mark_command(self, verdict: Verdict) -> str:
        """Write the command that marks a contract's repair as expected to pass."""
        settings = self._options.settings
        words = self._context.cases_option(settings.root / verdict.info.path)
        if settings.repairs:
            words.append(f"--repairs={self._context.show(settings.repairs)}")
        return command("failuremap", "mark", *words, verdict.info.id)


def _draft_lines(verdict: Verdict) -> list[str]:
    """Say which checks a draft still gets wrong."""
    of_repair = [check_id for check_id in verdict.info.check_ids if check_id.standing]
    judged = [check_id for check_id in of_repair if check_id in verdict.results]
    wrong = [check_id for check_id in judged if verdict.results[check_id].outcome != "passed"]
    if not wrong:
        return []
    share = f"{len(wrong)} of {plural(len(judged), 'check')}"
    lines = [f"{verdict.info.id} is a draft that fails {share}:"]
    for check_id in wrong[:_WRONG_CHECKS_SHOWN]:
        label = clip(check_id.label, 60) or check_id.name
        message = clip(verdict.results[check_id].message, 120)
        lines.append(f'  {check_id.group} "{label}": {message}')
    return lines
