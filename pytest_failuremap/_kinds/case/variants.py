"""Makes a case's variants: the same stages and checks, with another value of the variable `N`."""

from __future__ import annotations

import re
from dataclasses import replace

from .base import CaseBase
from .child.harness import MOST_CHECKS
from .formats.stages import Stage
from .n_value import n_of, with_n
from .run.stage_runner import StageRunner

_MOST_VARIANTS = 100
# As in "N, supplied as 1 through 5".
_RANGE = re.compile(
    r"\bN\b[^.]{0,80}?(?<![\w-])(\d{1,9}) *(?:through|to|\.\.+|[-\u2013]) *(\d{1,9})\b"
)


def declared_values(case: CaseBase) -> list[int]:
    """Return every `N` that the case says it has, its own among them. Empty if it says nothing.

    A published record names them in the prose of its `variant_policy`.
    """
    if "variants" in case.data:
        return [int(n) for n in case.data["variants"]]
    policy = case.data.get("variant_policy")
    if not isinstance(policy, str):
        return []
    bounds = _RANGE.search(" ".join(policy.split()))
    if bounds is None:
        return []
    values = range(int(bounds[1]), int(bounds[2]) + 1)
    if not 0 < len(values) <= _MOST_VARIANTS:
        problem = f"the range of N must hold 1 to {_MOST_VARIANTS} values"
        raise case.document.error(problem, "List them under `variants`.", at=("variant_policy",))
    return list(values)


def other_values(case: CaseBase) -> dict[str, int]:
    """Return each `N` but that of the case's own script, by the name of its group: `fixed-n2`."""
    values = declared_values(case)
    own_n = n_of(case.stages["broken"].script) if values else None
    return {f"fixed-n{n}": n for n in values if n != own_n}


def runner_at(case: CaseBase, n: int) -> StageRunner:
    """Return the runner of the case at another `N`, which is made on first need.

    Raises InputError if `N` cannot be set, or if the case then makes no checks or too many.
    """
    if n in case.runners_by_n:
        return case.runners_by_n[n]
    runner = StageRunner(
        stages_at(case, n), case.entry, case.context, adapts_n=True, folder=case.path.parent
    )
    if not 0 < len(runner.labels) <= MOST_CHECKS:
        count = f"more than {MOST_CHECKS:,}" if runner.labels else "no"
        raise case.document.error(
            f"{case.id} makes {count} checks at N = {n}", "Mend its checks, or drop that variant."
        )
    case.runners_by_n[n] = runner
    return runner


def stages_at(case: CaseBase, n: int) -> dict[str, Stage]:
    """Return the case's stages with another `N`, and without what was recorded at its own."""
    stages = {}
    for name, stage in case.stages.items():
        script = with_n(stage.script, n)
        if script is None and name == "fixed":
            script = stage.script  # a repair needs no `N` of its own
        if script is None:
            raise case.document.error(
                f"N cannot be set to {n} in the {name} stage of {case.id}",
                "The script must compile, and set N once, to a whole number, at its top level.",
            )
        # A published stage's source is its script. In the short form, the source has no `N = ...`.
        source = script if stage.source == stage.script else stage.source
        stages[name] = replace(stage, script=script, source=source, sha256=None, recorded=None)
    return stages
