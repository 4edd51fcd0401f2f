"""Learns what a script prints under plain `python`, without leaving isolation."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from pytest_failuremap._isolation.job import Job, last_line
from pytest_failuremap._isolation.runner import JobRunner
from pytest_failuremap._model.text import clip
from pytest_failuremap._project.context import Context

from .standalone import Refusal

# Plain `python` orders sets anew in each run, so a record must not depend on one hash seed.
_OTHER_HASH_SEEDS = (1, 2, 3, 4)
_REPORT_START = re.compile(r'\{\s*"observations"|^\{', re.M)


class PlainRunner:
    """Runs a script under several hash seeds, and refuses one whose results depend on the seed."""

    def __init__(self, context: Context) -> None:
        self._first = context.runner()
        self._others = [context.runner(seed) for seed in _OTHER_HASH_SEEDS]

    def verification(self, stage: str, script: str) -> dict[str, Any]:
        """Make a stage's entry under `verification`. Raises Refusal unless all runs agree."""
        first = _run(self._first, stage, script)
        for runner in self._others:
            again = _run(runner, stage, script)
            if _as_json(again) != _as_json(first):
                remedy = "Seed random numbers, pass the time in, and sort what comes from a set."
                raise Refusal(f"{stage} differs between two runs{_where(first, again)}. {remedy}")
        return first


def _where(first: dict[str, Any], again: dict[str, Any]) -> str:
    """Name the first check at which two runs differ, if they differ at one."""
    for one, other in zip(first["observations"], again["observations"], strict=False):
        if _as_json(one) != _as_json(other):
            return f' at "{one["check"]}"'
    return ""


def _run(runner: JobRunner, stage: str, script: str) -> dict[str, Any]:
    ran = runner.run(Job(f"{__package__}.child.run_plain", {"script": script}))
    match ran.events:
        case [[int(code), str(printed)]] if ran.ending == "finished":
            if observations := _observations(printed):
                passed = all(seen["passed"] for seen in observations)
                return {"exit_code": code, "passed": passed, "observations": observations}
            raise Refusal(
                f"{stage} prints no observations. Have `check` add a mapping with `check`, "
                "`actual`, `expected` and `passed` to the list `observations`."
            )
    last_words = clip(last_line(ran.output), 200)
    reason = last_words if ran.ending == "exited" and last_words else f"it {ran.detail}"
    raise Refusal(f"{stage} does not reach its end as a plain script ({reason}). Mend its checks.")


def _observations(printed: str) -> list[dict[str, Any]]:
    """Find the report that ends the output. The code under test may have printed too."""
    for start in reversed([found.start() for found in _REPORT_START.finditer(printed)]):
        with suppress(ValueError, RecursionError):
            report, end = json.JSONDecoder().raw_decode(printed, start)
            found = report.get("observations")
            is_last = not printed[end:].strip()
            if is_last and isinstance(found, list) and all(map(_is_observation, found)):
                return found
    return []


def _is_observation(entry: Any) -> bool:
    return isinstance(entry, dict) and "check" in entry and type(entry.get("passed")) is bool


def _as_json(value: Any) -> str:
    """Spell a value for comparing, so that NaN equals itself and 1 is not true."""
    return json.dumps(value, sort_keys=True)
