"""What a script prints under plain `python`, learnt without leaving isolation."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Any

from ...._isolation.job import Job
from ...._isolation.runner import Runner
from ...._model.text import clip
from ...._project.context import Context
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
        """A stage's entry under `verification`, if every run gives the same."""
        first = _run(self._first, stage, script)
        for again in (_run(runner, stage, script) for runner in self._others):
            if _spelt(again) != _spelt(first):
                pairs = zip(first["observations"], again["observations"], strict=False)
                label = next((a["check"] for a, b in pairs if _spelt(a) != _spelt(b)), None)
                raise Refusal(
                    f"{stage} differs between two runs"
                    + ("" if label is None else f' at "{label}"')
                    + ". Seed random numbers, pass the time in, and sort what comes from a set."
                )
        return first


def _run(runner: Runner, stage: str, script: str) -> dict[str, Any]:
    trace = runner.run(Job(f"{__package__}.child.run_plain", {"script": script}))
    match trace.events:
        case [[int(code), str(printed)]] if trace.ending == "finished":
            if observations := _observations(printed):
                passed = all(seen["passed"] for seen in observations)
                return {"exit_code": code, "passed": passed, "observations": observations}
            raise Refusal(
                f"{stage} prints no observations. Have `check` add a mapping with `check`, "
                "`actual`, `expected` and `passed` to the list `observations`."
            )
    last_words = clip(trace.output.decode(errors="replace").strip().rpartition("\n")[2], 200)
    reason = last_words if trace.ending == "exited" and last_words else f"it {trace.detail}"
    raise Refusal(f"{stage} does not reach its end as a plain script ({reason}). Mend its checks.")


def _observations(printed: str) -> list[dict[str, Any]]:
    """The code under test may have printed too."""
    for start in reversed([found.start() for found in _REPORT_START.finditer(printed)]):
        with suppress(ValueError, RecursionError):
            report, end = json.JSONDecoder().raw_decode(printed, start)
            found = report.get("observations")
            if not printed[end:].strip() and isinstance(found, list) and all(map(_is_seen, found)):
                return found
    return []


def _is_seen(entry: Any) -> bool:
    return isinstance(entry, dict) and "check" in entry and type(entry.get("passed")) is bool


def _spelt(value: Any) -> str:
    """As text, where NaN equals itself and 1 is not true."""
    return json.dumps(value, sort_keys=True)
