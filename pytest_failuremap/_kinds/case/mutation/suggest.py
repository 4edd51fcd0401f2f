"""Looks for a call that tells a surviving mutant from the repair."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pytest_failuremap._kinds.case.repairs import FIXED_FILE
from pytest_failuremap._kinds.case.run.observation import Observation
from pytest_failuremap._values.codec import decode

from .mutant_runner import Mutant, MutantRun, MutantRunner
from .nearby_arguments import Call, varied_calls
from .operators import number
from .to_source import Speller, quoted

MOST_CALLS = 1000

_SEARCH_SECONDS = 2.0
# A repair that sleeps must not make the search long, nor a busy machine make it short.
_WEIGHT_OF_WAITING = 0.3
_CALLS_VARIED = 40
_LONGEST_CALL = 400
_LONGEST_RESULT = 1000
_RESTARTS = 4
_CONFIRMATIONS = 5


@dataclass(frozen=True)
class Advice:
    """What the search found for one survivor."""

    calls_tried: int
    check: str = ""
    """A line that the repair was seen to pass and the mutant to fail."""
    refusal: str = ""
    """Failing that, a call that the repair raises an error for and the mutant does not."""


class _RepairAnswer(NamedTuple):
    """What the repair gave for one call, and the line of a check that would expect it."""

    call: str
    line: str
    error: str = ""
    """`raised ValueError`, if that is how the repair answers."""


class Adviser:
    """Asks the repair once about all the varied calls. `advise` may be called from any thread."""

    def __init__(
        self, runners: Sequence[MutantRunner], survey: MutantRun, survivors: Sequence[Mutant]
    ) -> None:
        self._runners = runners
        runner = self._runner = runners[0]
        self._speller = Speller(runner.script)
        self._sources = {mutant.source for mutant in survivors}
        calls = [call for call in _calls_seen(survey) if self._write(call)]
        cost = max(runner.seconds, runner.elapsed * _WEIGHT_OF_WAITING, 1e-6)
        affordable = _SEARCH_SECONDS * len(calls) / cost
        most = int(min(MOST_CALLS, max(10, affordable)))
        varied = varied_calls(calls[:_CALLS_VARIED], _constants(survivors), most)
        self._answers = list(self._ask_repair([call for call in varied if self._write(call)]))

    def advise(self, mutant: Mutant) -> Advice:
        observed = self._runner.append([answer.line for answer in self._answers], mutant)
        pairs = list(zip(self._answers, observed, strict=False))
        failed = [answer for answer, seen in pairs if not answer.error and not seen.passed]
        for answer in failed[:_CONFIRMATIONS]:
            if self._kills(answer.line, mutant):
                return Advice(len(pairs), check=answer.line)
        for answer, seen in pairs:
            if answer.error and _error(seen) != answer.error:
                return Advice(len(pairs), refusal=f"{answer.error} for {answer.call}")
        return Advice(len(pairs))

    def _kills(self, line: str, mutant: Mutant) -> bool:
        """Whether a check kills a mutant by itself, with nothing left behind by earlier calls."""

        def verdicts(runner: MutantRunner, code: Mutant | None) -> list[bool]:
            return [seen.passed for seen in runner.append([line], code)]

        is_right = all(verdicts(runner, None) == [True] for runner in self._runners)
        return is_right and verdicts(self._runner, mutant) == [False]

    def _ask_repair(self, calls: list[Call]) -> Iterator[_RepairAnswer]:
        """Learn the repair's answers. A call that ends the process is passed over, a few times."""
        for _ in range(_RESTARTS):
            texts = list(map(self._write, calls))
            lines = [f'check("", *[{text}] * 2)' for text in texts]
            observed = self._runner.append(lines) if lines else []
            for call, text, line, seen in zip(calls, texts, lines, observed, strict=False):
                if seen.passed and seen.values and (result := self._result(seen.values.actual)):
                    label = quoted(f"near {call.near.removeprefix('near ')}")
                    yield _RepairAnswer(text, f"check({label}, {text}, {result})")
                elif seen.frames and self._is_refusal(seen):
                    yield _RepairAnswer(text, line, _error(seen))
            calls = calls[len(observed) :]

    def _is_refusal(self, seen: Observation) -> bool:
        """Whether the repair raised the error itself.

        Any other error only shows that the arguments were outside the contract.
        """
        frame = seen.frames[-1]
        files = {str(source.file or FIXED_FILE) for source in self._sources}
        return frame.filename in files and "raise " in frame.text

    def _write(self, call: Call) -> str:
        """Write a call as source. Empty if it cannot be written, or is too long to suggest."""
        try:
            text = self._speller.call(self._runner.stage_runner.entry, call.args, call.kwargs)
        except ValueError:
            return ""
        is_callable = all(map(str.isidentifier, call.kwargs))
        return text if is_callable and len(text) <= _LONGEST_CALL else ""

    def _result(self, value: Any) -> str:
        try:
            text = self._speller.value(value)
        except ValueError:
            return ""
        return text if len(text) <= _LONGEST_RESULT else ""


def _calls_seen(survey: MutantRun) -> Iterator[Call]:
    waiting: list[Any] = []
    for name, *content in survey.events:
        if name == "arguments":
            waiting.append(decode(content[0]))
        elif name == "check":
            yield from (Call(args, kwargs, content[0]["label"]) for args, kwargs in waiting)
            waiting = []


def _constants(survivors: Sequence[Mutant]) -> Iterator[Any]:
    """List the numbers and texts in the repair, those nearest to a survivor first."""
    found = []
    for source in dict.fromkeys(mutant.source for mutant in survivors):
        lines = [mutant.edit.line for mutant in survivors if mutant.source == source]
        for node in ast.walk(source.tree):
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
            value = getattr(node, "value", "") if is_text else number(node)
            if isinstance(node, ast.expr) and value is not None and len(str(value)) <= 20:
                found.append((min(abs(node.lineno - line) for line in lines), value))
    return (value for _, value in sorted(found, key=lambda pair: pair[0]))


def _error(seen: Observation) -> str:
    return seen.message.partition(":")[0]
