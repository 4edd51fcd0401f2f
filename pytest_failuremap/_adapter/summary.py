"""The header line, and the short summary at the end of a run."""

from __future__ import annotations

from bisect import insort
from collections import Counter, defaultdict

import pytest

from .._model.text import clip, command, one_line, plural, tallied
from .._model.verdict import State, Verdict
from .._project.context import Context
from .options import Options

_REPAIR_STATES: dict[State, str] = {
    "open": "open",
    "draft": "draft",
    "ready": "ready to mark",
    "expected-pass": "expected-pass",
}
_OTHER_STATES: dict[State, str] = {"holds": "holding", "incomplete": "partly run"}
_NOTES_SHOWN = 20
_WRONG_CHECKS_SHOWN = 3


class Summary:
    def __init__(self, options: Options, context: Context) -> None:
        self.passed_over = 0
        self.lost: list[str] = []
        self._options = options
        self._context = context
        self._states: defaultdict[str, Counter[State]] = defaultdict(Counter)
        self._failing: Counter[str] = Counter()
        self._notes: list[tuple[str, list[str]]] = []
        self._note_count = 0

    def count(self, verdict: Verdict) -> None:
        kind = verdict.info.kind
        self._states[kind][verdict.repair_state or verdict.state] += 1
        self._failing[kind] += verdict.failed
        if note := self._note(verdict):
            self._note_count += 1
            insort(self._notes, (verdict.info.id, note))
            del self._notes[_NOTES_SHOWN:]

    def pytest_report_header(self) -> str:
        settings, isolation = self._options.settings, str(self._context.isolation)
        if settings.isolation == "none":
            isolation = f"none for repairs, otherwise {isolation}"
        shard = self._options.shard
        share = f"; shard {shard.number}/{shard.of}" if shard.of > 1 else ""
        limits = f"{settings.timeout:g} s a check, {settings.memory} MB a process"
        return f"failuremap: isolation {isolation}; {limits}{share}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        lines = [self._counts(kind) for kind in sorted(self._states, key=lambda k: (not k, k))]
        lines += [line for _, note in self._notes for line in note]
        if self._note_count > len(self._notes):
            lines.append(f"... and {self._note_count - len(self._notes):,} more")
        if self.passed_over:
            lines.append(f"passed over {plural(self.passed_over, 'file')} with no contract")
        if lines or self.lost:
            terminalreporter.section("failuremap")
        for line in lines:
            terminalreporter.line(one_line(line))
        if self.lost:
            text = f"{plural(len(self.lost), 'item')} gave no result, so the run fails"
            terminalreporter.line(one_line(f"{text}. The first is {self.lost[0]}"), red=True)

    def _counts(self, kind: str) -> str:
        states, total = self._states[kind], self._states[kind].total()
        if not kind:
            return plural(total, "invalid input")
        has_repairs = any(state in states for state in _REPAIR_STATES)
        words = [f"{states[s]:,} {word}" for s, word in _REPAIR_STATES.items() if has_repairs]
        words += [f"{states[s]:,} {word}" for s, word in _OTHER_STATES.items() if states[s]]
        failing = [f"{self._failing[kind]:,} failing"] if self._failing[kind] else []
        counts = "; ".join(filter(None, [", ".join(words), *failing]))
        return f"{plural(total, kind if has_repairs else f'{kind} contract')}: {counts}"

    def _note(self, verdict: Verdict) -> list[str]:
        info, state = verdict.info, verdict.repair_state
        if state == "ready":
            return [f"{info.id} is ready to mark: {self._mark_command(verdict)}"]
        if state != "draft":
            counts = ", ".join(tallied(verdict.tally))
            return [f"{info.id}: {counts}"] if counts else []
        judged = [
            (s, verdict.results[s]) for s in info.check_ids if s.standing and s in verdict.results
        ]
        wrong = [(check_id, result) for check_id, result in judged if result.outcome != "passed"]
        if not wrong:
            return []
        lines = [f"{info.id} is a draft that fails {len(wrong)} of {plural(len(judged), 'check')}:"]
        for check_id, result in wrong[:_WRONG_CHECKS_SHOWN]:
            label = clip(check_id.label, 60) or check_id.name
            lines.append(f'  {check_id.group} "{label}": {clip(result.message, 120)}')
        return lines

    def _mark_command(self, verdict: Verdict) -> str:
        settings = self._options.settings
        words = self._context.cases_option(settings.root / verdict.info.path)
        if settings.repairs:
            words.append(f"--repairs={self._context.show(settings.repairs)}")
        return command("failuremap", "mark", *words, verdict.info.id)
