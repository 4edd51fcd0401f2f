"""Measures how often a sample agrees with the known repair on calls that the checks do not make."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any, NamedTuple

from pytest_failuremap._kinds.case.mutation.nearby_arguments import Call
from pytest_failuremap._kinds.case.scoring.child.payloads import ProbePayload, Submission
from pytest_failuremap._project.context import Context
from pytest_failuremap._values.codec import decode, encode

from .client import ChecksClient, RunMode
from .probe_calls import unseen_calls

_CANDIDATES_FOR_EACH_CALL = 2
# A call that the known repair is slow over is dropped, so a sample's limit is generous.
_REPAIR_SECONDS = 0.1
_SAMPLE_SECONDS = 1.0
_MOST_DEATHS = 3
_TOLERANCE = 1e-6

_Answer = list[Any] | None
"""A list of the one value that a call gave. None if it raised, died or gave no plain value."""


class _Question(NamedTuple):
    """A call, as encoded `[args, kwargs]`, and the known repair's answer to it."""

    call: Any
    answer: _Answer


class Probe:
    """Compares samples with a case's known repair, on up to `most` calls that it makes up."""

    def __init__(self, client: ChecksClient, context: Context, known: str, most: int) -> None:
        """Choose the calls, and run the `known` repair on them."""
        self._client = client
        self._context = context
        visible = [Call(tuple(args), kwargs, "") for args, kwargs in client.visible_calls(known)]
        varied = unseen_calls(visible, _CANDIDATES_FOR_EACH_CALL * most)
        calls = [encode([call.args, call.kwargs]) for call in varied]
        answers = self._answers(Submission(code=known, role="known"), calls, _REPAIR_SECONDS)
        questions = []
        for call, answer in zip(calls, answers, strict=False):
            # The known repair raises where arguments are not valid. A sample may do anything there.
            if answer is not None:
                questions.append(_Question(call, answer))
        self._questions = _varied_answers_first(questions)[:most]

    def agreement(self, source: str) -> float | None:
        """Return the share of the calls on which a sample gives what the known repair gave.

        None if there are no calls, or it does not load. If it dies or hangs `_MOST_DEATHS` times,
        the calls that it never reached do not count.
        """
        calls = [question.call for question in self._questions]
        answers = self._answers(Submission(code=source, role="sample"), calls, _SAMPLE_SECONDS)
        if not answers:
            return None
        pairs = zip(answers, self._questions, strict=False)
        agreed = sum(_are_close(answer, question.answer) for answer, question in pairs)
        return agreed / len(answers)

    def _answers(self, sample: Submission, calls: Sequence[Any], seconds: float) -> list[_Answer]:
        """Make the calls, with `seconds` for each, and return the answers in order.

        There are fewer answers than calls if the code does not load, or keeps dying or hanging.
        """
        answers: list[_Answer] = []
        for _ in range(_MOST_DEATHS):
            if len(answers) == len(calls):
                break
            events = self._run_job(sample, calls[len(answers) :], seconds)
            if not events:
                break
            answers += [decode(event) for event in events[1:]]  # the first says that it loaded
            if len(answers) < len(calls):
                answers.append(None)  # for the call that ended its process
        return answers

    def _run_job(self, sample: Submission, calls: Sequence[Any], seconds: float) -> list[Any]:
        """Make the calls in one process, and return its events. Empty if the code did not load."""
        payload: ProbePayload = {
            **self._client.samples_payload([sample], RunMode()),
            "prelude": self._client.prelude,
            "rule": self._client.rule,
            "calls": calls,
        }
        job = self._client.job("probe_process", payload)
        limit = min(seconds, self._context.settings.timeout)
        events = self._context.runner().run(replace(job, timeout=limit)).events
        if not events:  # it may only be slow to load, so give it the usual limit
            events = self._context.runner().run(job).events
        return events


def _varied_answers_first(questions: list[_Question]) -> list[_Question]:
    """Reorder the questions so that their answers take turns: A A A B C becomes A B C A A.

    Only the first few are kept, so a sample that always gives the commonest answer earns little.
    """
    by_answer: dict[str, list[_Question]] = {}
    for question in questions:
        by_answer.setdefault(ascii(encode(question.answer)), []).append(question)
    ordered = []
    for turn in zip_longest(*by_answer.values()):
        ordered += [question for question in turn if question is not None]
    return ordered


def _are_close(one: Any, other: Any) -> bool:
    """Whether two plain values are equal, but for the rounding of floats."""
    if isinstance(one, float) and isinstance(other, float):
        is_close = math.isclose(one, other, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
        return is_close or (math.isnan(one) and math.isnan(other))
    if isinstance(one, list | tuple) and type(one) is type(other):
        if len(one) != len(other):
            return False
        return all(_are_close(left, right) for left, right in zip(one, other, strict=True))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_are_close(one[key], other[key]) for key in one)
    return bool(one == other)
