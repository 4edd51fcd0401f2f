"""Learns what a script prints under plain `python`, without leaving isolation."""

from __future__ import annotations

import json
import re
from typing import Any, TypedDict

from pytest_failuremap._isolation.job import Job, last_line
from pytest_failuremap._isolation.runner import JobRunner
from pytest_failuremap._model.text import clip
from pytest_failuremap._project.context import Context

from .child.run_plain import PlainScriptPayload
from .standalone import Refusal

# Plain `python` orders sets anew in each run, so a record must not depend on one hash seed.
_OTHER_HASH_SEEDS = (1, 2, 3, 4)
# Where the JSON that a script prints last may begin.
_REPORT_START = re.compile(r'\{\s*"observations"|^\{', re.M)


class StageVerification(TypedDict):
    """What a stage's script was seen to give, as a record stores it under `verification`."""

    exit_code: int
    passed: bool
    observations: list[dict[str, Any]]


class PlainRunner:
    """Runs a script under several hash seeds, and refuses one whose results depend on the seed."""

    def __init__(self, context: Context) -> None:
        self._first_runner = context.runner()
        self._other_runners = [context.runner(seed) for seed in _OTHER_HASH_SEEDS]

    def verification(self, stage: str, script: str) -> StageVerification:
        """Run a stage's script, and return what it gave. Raises Refusal unless all runs agree."""
        first = _run(self._first_runner, stage, script)
        for runner in self._other_runners:
            again = _run(runner, stage, script)
            if _as_json(again) != _as_json(first):
                remedy = "Seed random numbers, pass the time in, and sort what comes from a set."
                where = _where_runs_differ(first, again)
                raise Refusal(f"{stage} differs between two runs{where}. {remedy}")
        return first


def _where_runs_differ(first: StageVerification, again: StageVerification) -> str:
    """Return ` at "LABEL"` for the first check at which two runs differ. Empty if there is none."""
    for one, other in zip(first["observations"], again["observations"], strict=False):
        if _as_json(one) != _as_json(other):
            return f' at "{one["check"]}"'
    return ""


def _run(runner: JobRunner, stage: str, script: str) -> StageVerification:
    """Run a script once. Raises Refusal unless it reaches its end and prints its observations."""
    payload: PlainScriptPayload = {"script": script}
    output = runner.run(Job(f"{__package__}.child.run_plain", payload))
    match output.events:
        case [[int(exit_code), str(printed)]] if output.ending == "finished":
            observations = _printed_observations(printed)
            if not observations:
                raise Refusal(
                    f"{stage} prints no observations. Have `check` add a mapping with `check`, "
                    "`actual`, `expected` and `passed` to the list `observations`."
                )
            passed = all(observation["passed"] for observation in observations)
            return {"exit_code": exit_code, "passed": passed, "observations": observations}
    last_words = clip(last_line(output.output), 200)
    reason = last_words if output.ending == "exited" and last_words else f"it {output.detail}"
    raise Refusal(f"{stage} does not reach its end as a plain script ({reason}). Mend its checks.")


def _printed_observations(printed: str) -> list[dict[str, Any]]:
    """Return the observations in the JSON that ends a script's output. Empty if there is none.

    The code under test may have printed too, so each possible start is tried, from the last.
    """
    starts = [match.start() for match in _REPORT_START.finditer(printed)]
    for start in reversed(starts):
        try:
            report, end = json.JSONDecoder().raw_decode(printed, start)
        except (ValueError, RecursionError):
            continue
        observations = report.get("observations")
        ends_the_output = not printed[end:].strip()
        if not ends_the_output or not isinstance(observations, list):
            continue
        if all(_is_observation(entry) for entry in observations):
            return observations
    return []


def _is_observation(entry: Any) -> bool:
    return isinstance(entry, dict) and "check" in entry and type(entry.get("passed")) is bool


def _as_json(value: Any) -> str:
    """Spell a value as JSON for comparing, so that NaN equals NaN, and `1` differs from `True`."""
    return json.dumps(value, sort_keys=True)
