"""Looks for a call that tells a surviving mutant from the repair.

It varies the arguments that the checks pass, learns the repair's answers, and asks each survivor
the same. A call that they answer differently is suggested as a new check.
"""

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
from .operators import literal_number
from .to_source import Speller, quoted

# The search makes as many varied calls as the repair can answer in this time, within these bounds.
_SEARCH_SECONDS = 2.0
_FEWEST_CALLS = 10
_MOST_CALLS = 1000
# The repair's cost is its processor time, or this share of its time on the clock if that is more.
# Processor time alone misses a repair that sleeps, and the clock alone is slowed by a busy machine.
_WEIGHT_OF_WAITING = 0.3
# How many of the checks' own calls are varied.
_CALLS_VARIED = 40
# In characters of source.
_LONGEST_CALL = 400
_LONGEST_RESULT = 1000
_LONGEST_CONSTANT = 20
# How often the repair is started, since a varied call may end its process.
_MOST_STARTS = 4
# For one survivor, how many of the checks that it failed are run again alone, to confirm one.
_CONFIRMATIONS = 5


@dataclass(frozen=True)
class Advice:
    """What the search found for one survivor."""

    calls_tried: int
    check: str = ""
    """A line that the repair was seen to pass and the mutant to fail."""
    refusal: str = ""
    """If there is no such line, an error that the repair raises on purpose and the mutant does not,
    as in `raised ValueError for solve(-1)`."""


class _RepairAnswer(NamedTuple):
    """What the repair gave for one call, and the line of a check that would expect it."""

    call: str
    line: str
    error: str = ""
    """`raised ValueError`, if that is how the repair answers."""


class Adviser:
    """Finds advice for survivors. Making one runs the repair on all the varied calls.

    After that, `advise` may be called from any thread.
    """

    def __init__(
        self, runners: Sequence[MutantRunner], survey: MutantRun, survivors: Sequence[Mutant]
    ) -> None:
        self._runners = runners
        self._runner = runners[0]
        """The runner at the case's own `N`, where `survey` was made."""
        self._speller = Speller(self._runner.script)
        self._files = {mutant.file for mutant in survivors}
        calls = [call for call in _calls_seen(survey) if self._call_source(call)]
        most = self._affordable_call_count(len(calls))
        varied = varied_calls(calls[:_CALLS_VARIED], _constants_near(survivors), most)
        writable = [call for call in varied if self._call_source(call)]
        self._answers = list(self._ask_repair(writable))

    def advise(self, mutant: Mutant) -> Advice:
        """Run a mutant on the varied calls, and look for one that it answers unlike the repair."""
        lines = [answer.line for answer in self._answers]
        observations = self._runner.run_extra_checks(lines, mutant)
        pairs = list(zip(self._answers, observations, strict=False))
        differing = [answer for answer, seen in pairs if not answer.error and not seen.passed]
        for answer in differing[:_CONFIRMATIONS]:
            if self._kills(answer.line, mutant):
                return Advice(len(pairs), check=answer.line)
        for answer, seen in pairs:
            if answer.error and _error_phrase(seen) != answer.error:
                return Advice(len(pairs), refusal=f"{answer.error} for {answer.call}")
        return Advice(len(pairs))

    def _affordable_call_count(self, calls_in_checks: int) -> int:
        """Work out how many calls fit into the search's time, from how long the checks took."""
        runner = self._runner
        seconds_for_checks = max(
            runner.cpu_seconds, runner.clock_seconds * _WEIGHT_OF_WAITING, 1e-6
        )
        affordable = _SEARCH_SECONDS * calls_in_checks / seconds_for_checks
        return int(min(_MOST_CALLS, max(_FEWEST_CALLS, affordable)))

    def _kills(self, line: str, mutant: Mutant) -> bool:
        """Whether the repair passes a check at every `N`, and the mutant fails it.

        The check is run without the other varied calls, which may have left state behind.
        """
        for runner in self._runners:
            of_repair = runner.run_extra_checks([line])
            if not of_repair or not of_repair[0].passed:
                return False
        of_mutant = self._runner.run_extra_checks([line], mutant)
        return bool(of_mutant) and not of_mutant[0].passed

    def _ask_repair(self, calls: list[Call]) -> Iterator[_RepairAnswer]:
        """Run the repair on these calls, and yield the answers that a check could expect.

        After a call that ends the process, the rest are asked in a new one, a few times over.
        """
        for _ in range(_MOST_STARTS):
            if not calls:
                return
            sources = [self._call_source(call) for call in calls]
            # `*[x] * 2` passes one result as both actual and expected, so that `check` reports it.
            lines = [f'check("", *[{source}] * 2)' for source in sources]
            observations = self._runner.run_extra_checks(lines)
            for call, source, line, seen in zip(calls, sources, lines, observations, strict=False):
                result = ""
                if seen.passed and seen.values:
                    result = self._result_source(seen.values.actual)
                if result:
                    label = quoted(f"near {call.near.removeprefix('near ')}")
                    yield _RepairAnswer(source, f"check({label}, {source}, {result})")
                elif seen.frames and self._is_refusal(seen):
                    yield _RepairAnswer(source, line, _error_phrase(seen))
            calls = calls[len(observations) :]

    def _is_refusal(self, seen: Observation) -> bool:
        """Whether an error came from a `raise` statement in the repair.

        Any other error only shows that the arguments were outside the contract.
        """
        frame = seen.frames[-1]
        filenames = {str(file.path or FIXED_FILE) for file in self._files}
        return frame.filename in filenames and "raise " in frame.text

    def _call_source(self, call: Call) -> str:
        """Write a call as source. Empty if it cannot be written, or is too long to suggest."""
        try:
            text = self._speller.call(self._runner.stage_runner.entry, call.args, call.kwargs)
        except ValueError:
            return ""
        has_valid_keywords = all(keyword.isidentifier() for keyword in call.kwargs)
        return text if has_valid_keywords and len(text) <= _LONGEST_CALL else ""

    def _result_source(self, value: Any) -> str:
        """Write a result as source. Empty if it cannot be written, or is too long to suggest."""
        try:
            text = self._speller.value(value)
        except ValueError:
            return ""
        return text if len(text) <= _LONGEST_RESULT else ""


def _calls_seen(survey: MutantRun) -> Iterator[Call]:
    """Yield each call of the repair in a survey, with the label of the check that came next."""
    since_last_check: list[Any] = []
    for name, *content in survey.events:
        if name == "arguments":
            since_last_check.append(decode(content[0]))
        elif name == "check":
            for args, kwargs in since_last_check:
                yield Call(args, kwargs, content[0]["label"])
            since_last_check = []


def _constants_near(survivors: Sequence[Mutant]) -> list[Any]:
    """List the numbers and short texts in the survivors' files, nearest to a survivor first."""
    by_distance = []
    for file in dict.fromkeys(mutant.file for mutant in survivors):
        mutated_lines = [mutant.edit.line for mutant in survivors if mutant.file == file]
        for node in ast.walk(file.tree):
            if not isinstance(node, ast.expr):
                continue
            value = _literal_text_or_number(node)
            if value is not None and len(str(value)) <= _LONGEST_CONSTANT:
                distance = min(abs(node.lineno - line) for line in mutated_lines)
                by_distance.append((distance, value))
    by_distance.sort(key=lambda pair: pair[0])
    return [value for _, value in by_distance]


def _literal_text_or_number(node: ast.expr) -> str | int | float | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return literal_number(node)


def _error_phrase(seen: Observation) -> str:
    """Return how a failure's message starts, such as `raised ValueError`."""
    return seen.message.partition(":")[0]
