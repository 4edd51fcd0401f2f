"""`extremes`: the search over extreme draws, with the fixture's params and with the sweep's."""

from __future__ import annotations

from dataclasses import replace

from ...._model.result import Result
from ...._model.text import plural
from ..child.observation import Measurement, violations
from ..runs import FairnessRuns
from ..spec.sweep import Setup
from .messages import faulted, finite, violated

_KEEPS_STATE = (
    "Given the same positions and draws again, the generator answered differently. If it keeps "
    "state between calls, the search may have asked the impossible: set `extremes: false`."
)


def judge_extremes(runs: FairnessRuns) -> Result:
    fixture, *others = runs.spec.searches
    if fault := runs.sampled(fixture)["fault"]:
        return faulted(fault)
    # A sweep point whose seeded run goes wrong has items of its own that say so.
    sound = [setup for setup in others if not _went_wrong(runs.sampled(setup))]
    probes = 0
    for setup in (fixture, *sound):
        seen = runs.searched(setup)
        probes += seen["counts"].get("transitions", 0)
        if _went_wrong(seen):
            figures = {"probes": probes, **finite(seen["measurements"])}
            return replace(_failure(seen, setup), measurements=figures)
    message = f"the rules held in {plural(probes, 'probe')} with extreme draws"
    if others:
        message += f", in the fixture and at {plural(len(sound), 'sweep point')}"
    figures = {"probes": probes, **finite(runs.searched(fixture)["measurements"])}
    return Result("passed", message, measurements=figures)


def _went_wrong(seen: Measurement) -> bool:
    return bool(seen["fault"] or violations(seen))


def _failure(seen: Measurement, setup: Setup) -> Result:
    if name := next(iter(violations(seen)), None):
        opening = f"{name} breaks on extreme draws{setup.where}: "
        result = violated(seen["rules"][name], opening=opening, noun="probes")
    else:
        assert seen["fault"] is not None
        result = faulted(seen["fault"])
        result = replace(result, message=setup.opening + result.message)
    note = [("note", _KEEPS_STATE)] if seen["keeps_state"] else []
    return replace(result, details=[*result.details, *note])
