"""Measures how often a sample agrees with the known repair on calls that the checks do not make."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from pytest_failuremap._kinds.case.mutation.nearby_arguments import Call
from pytest_failuremap._kinds.case.scoring.child.payloads import ProbePayload, Submission
from pytest_failuremap._project.context import Context
from pytest_failuremap._values.codec import decode, encode

from .client import ChecksClient, RunMode
from .probe_calls import unseen_calls

_CANDIDATES_FOR_EACH_CALL = 2
# A call that the known repair is slow over is dropped, so a sample's limit is generous.
_REPAIR_SECONDS, _SAMPLE_SECONDS = 0.1, 1.0
_MOST_DEATHS = 3
_TOLERANCE = 1e-6

_Answer = list[Any] | None
"""A list of the one value that a call gave. None if it raised, died or gave no plain value."""


class Probe:
    """Holds up to `most` calls for one case, each with the known repair's answer."""

    def __init__(self, client: ChecksClient, context: Context, known: str, most: int) -> None:
        self._client = client
        self._context = context
        visible = [Call(tuple(args), kwargs, "") for args, kwargs in client.visible_calls(known)]
        varied = unseen_calls(visible, _CANDIDATES_FOR_EACH_CALL * most)
        calls = [encode([call.args, call.kwargs]) for call in varied]
        answers = self._answers(Submission(code=known, role="known"), calls, _REPAIR_SECONDS)
        # The known repair raises where arguments are not valid, and a sample may do anything there.
        answered = [pair for pair in zip(calls, answers, strict=False) if pair[1] is not None]
        self._calls_and_answers = _varied_answers_first(answered)[:most]

    def agreement(self, source: str) -> float | None:
        """The share of the calls on which a sample agrees. None if no call could be made."""
        calls = [call for call, _ in self._calls_and_answers]
        answers = self._answers(Submission(code=source, role="sample"), calls, _SAMPLE_SECONDS)
        if not answers:
            return None
        pairs = zip(answers, self._calls_and_answers, strict=False)
        return sum(_are_close(answer, wanted) for answer, (_, wanted) in pairs) / len(answers)

    def _answers(self, sample: Submission, calls: Sequence[Any], seconds: float) -> list[_Answer]:
        """The answers to the first calls: all of them, unless the code keeps dying or hanging."""
        answers: list[_Answer] = []
        for _ in range(_MOST_DEATHS):
            if len(answers) == len(calls):
                break
            payload: ProbePayload = {
                **self._client.samples_payload([sample], RunMode()),
                "prelude": self._client.prelude,
                "rule": self._client.rule,
                "calls": calls[len(answers) :],
            }
            job = self._client.job("probe_process", payload)
            limit = min(seconds, self._context.settings.timeout)
            events = self._context.runner().run(replace(job, timeout=limit)).events
            if not events:  # it may only be slow to load
                events = self._context.runner().run(job).events
            if not events:
                break
            answers += [decode(event) for event in events[1:]]
            if len(answers) < len(calls):
                answers.append(None)
        return answers


def _varied_answers_first(answered: list[tuple[Any, _Answer]]) -> list[tuple[Any, _Answer]]:
    """Take a call for each answer in turn, so that always giving the commonest earns little."""
    by_answer: dict[str, list[tuple[Any, _Answer]]] = {}
    for call, answer in answered:
        by_answer.setdefault(ascii(encode(answer)), []).append((call, answer))
    return [pair for turn in zip_longest(*by_answer.values()) for pair in turn if pair]


def _are_close(one: Any, other: Any) -> bool:
    """Whether two plain values are equal, but for the rounding of floats."""
    if isinstance(one, float) and isinstance(other, float):
        is_close = math.isclose(one, other, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
        return is_close or (math.isnan(one) and math.isnan(other))
    if isinstance(one, list | tuple) and type(one) is type(other):
        return len(one) == len(other) and all(map(_are_close, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_are_close(one[key], other[key]) for key in one)
    return bool(one == other)
