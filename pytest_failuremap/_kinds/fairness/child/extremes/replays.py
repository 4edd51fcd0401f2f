"""Tries extreme draws in whole runs, for a sequence or for rules that read earlier records.

A replay starts the code afresh from the seed, and gives chosen draws to bursts of up to `DEPTH`
records in a row. The records in between keep the LCG's, so every replay is a run that the code
could really make.
"""

import itertools
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from pytest_failuremap._kinds.fairness.child.sources.source import ChosenDraws, SequenceSource
from pytest_failuremap._kinds.fairness.child.walk import Walk
from pytest_failuremap._kinds.fairness.engine.audit import Audit, Keep
from pytest_failuremap._kinds.fairness.engine.blocks.moves import Limits
from pytest_failuremap._kinds.fairness.engine.observation import (
    Measurement,
    add_earlier_counts,
    blank_measurement,
    went_wrong,
)
from pytest_failuremap._kinds.fairness.engine.payloads import ReplaysJob
from pytest_failuremap._kinds.fairness.engine.rules.factory import make_rules

from .scripts import DEPTH, HIGHEST, LOWEST, all_scripts

_LONGEST_SCRIPT = 64
_LONGEST_REPLAY = 20_000
_LONGEST_SHIFTED_REPLAY = 2000
_MOST_SHIFTS = 4
_LEAST_MIXED_RECORDS = 4000
_MOST_MIXED_REPLAYS = 100
# How many records are made before and after the search, to see whether state outlives a restart.
_RECORDS_COMPARED = 100


class ScriptedRun(NamedTuple):
    """The plan of one replay."""

    transitions: int
    chosen: dict[int, ChosenDraws]
    """The script of each record that has one, by the record's index."""


def search_by_replays(source: SequenceSource, job: ReplaysJob) -> Measurement:
    """Make the replays until one goes wrong, or only the one that the job names.

    State outside the sequence, as in a global, outlives a restart. Then `keeps_state` is set, and
    only the first replay in a process can be believed.
    """
    limits = Limits(*job["limits"])
    rules = make_rules(limits, job["rules"], job["params"])
    span = max((rule.span for rule in rules), default=1)
    length = min(max(1, job["most_draws"]), _LONGEST_SCRIPT)
    replays = enumerate(_plan_replays(job["transitions"], span, length, limits))
    if job["replay"] is not None:
        only = itertools.islice(replays, job["replay"], job["replay"] + 1)
        return _make_replays(source, job, only)
    compared = min(_RECORDS_COMPARED, job["transitions"])
    before = source.walk(compared)
    measured = _make_replays(source, job, replays)
    source.restart({})
    measured["keeps_state"] = source.walk(compared) != before
    return measured


def _make_replays(
    source: SequenceSource, job: ReplaysJob, replays: Iterator[tuple[int, ScriptedRun]]
) -> Measurement:
    """Make each numbered replay in turn until one goes wrong, and add up their counts."""
    total = blank_measurement()
    for number, replay in replays:
        source.restart(replay.chosen)
        rules = make_rules(Limits(*job["limits"]), job["rules"], job["params"])
        audit = Audit(rules, Keep(), seed=source.seed, chosen=replay.chosen)
        Walk(source, job).audit(audit, replay.transitions, until_caught=True)
        total = add_earlier_counts(total, audit.measured)
        total["last_replay"] = number
        if went_wrong(total):
            break
    fault = total["fault"]
    if fault:
        fault["message"] = f"on extreme draws, {fault['message']}"
    return total


def _plan_replays(
    transitions: int, span: int, length: int, limits: Limits
) -> Iterator[ScriptedRun]:
    """Yield the replays, in the same order every time, with the likeliest to find a fault first.

    `span` is the most records in a row that any rule reads to judge one. `length` is the number of
    draws in a script.
    """
    # No window holds two bursts, so a rule about an average is not held to a run of extremes.
    period = DEPTH + max(DEPTH, span)
    scripts = all_scripts(length, limits)

    # Bursts of only the lowest or only the highest draw, shifted to fall on different records.
    count = min(transitions, max(_LONGEST_SHIFTED_REPLAY, period))
    for shift in range(0, min(period, count, _MOST_SHIFTS * DEPTH), DEPTH):
        for draw in (LOWEST, HIGHEST):
            indexes = itertools.chain.from_iterable(_bursts(shift, period, count))
            yield ScriptedRun(count, dict.fromkeys(indexes, (draw,) * length))

    # Bursts that mix two scripts. A short run is replayed many times, to give them enough records.
    chance = Random(0)
    count = min(transitions, _LONGEST_REPLAY)
    repeats = min(max(1, _LEAST_MIXED_RECORDS // count), _MOST_MIXED_REPLAYS)
    for _ in range(repeats):
        yield ScriptedRun(count, _mixed_bursts(chance, scripts, period, count))

    # Each script by itself from the very start, where a sequence sets itself up.
    count = min(transitions, DEPTH + span)
    for script in scripts:
        yield ScriptedRun(count, dict.fromkeys(range(DEPTH), script))


def _mixed_bursts(
    chance: Random, scripts: list[ChosenDraws], period: int, count: int
) -> dict[int, ChosenDraws]:
    """Choose the draws of a run whose bursts each switch between two scripts at random.

    A fault may need one script and then the other.
    """
    length = len(scripts[0])
    lowest_and_highest = [(LOWEST,) * length, (HIGHEST,) * length]

    def pick(options: list[ChosenDraws]) -> ChosenDraws:
        return options[int(chance.random() * len(options))]  # the same in every Python

    chosen = {}
    first = int(chance.random() * min(period, count))
    for burst in _bursts(first, period, count):
        pair = lowest_and_highest if chance.random() < 0.25 else [pick(scripts), pick(scripts)]
        for index in burst:
            chosen[index] = pick(pair)
    return chosen


def _bursts(first: int, period: int, count: int) -> Iterator[range]:
    """Yield the indexes of each burst in a run of `count` records. One starts every `period`."""
    for start in range(first, count, period):
        yield range(start, min(start + DEPTH, count))
