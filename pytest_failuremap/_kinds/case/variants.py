"""A case at its other values of `N`."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ..._project.context import Context
from ..._source.script import MOST_CHECKS, Script
from .formats.stages import Stage
from .repairs import Repair
from .run.alignment import parse
from .run.stage_runner import Bench

if TYPE_CHECKING:
    from .contract import Case

_MOST_VARIANTS = 100
_RANGE = re.compile(
    r"\bN\b[^.]{0,80}?(?<![\w-])(\d{1,9}) *(?:through|to|\.\.+|[-\u2013]) *(\d{1,9})\b"
)


class VariantBench(Bench):
    """Any case may be a variant, judged with a repair that was copied from one of its siblings."""

    def _code_of(self, repair: Repair) -> dict[str, Any] | None:
        if not repair.is_production:
            repair = _RepairFor(**vars(repair), script=self.stages["broken"].script)
        return super()._code_of(repair)


@dataclass(frozen=True)
class _RepairFor(Repair):
    script: str = ""

    def text(self, context: Context) -> str | None:
        text = super().text(context)
        return text and with_n_of(text, self.script)


def with_n_of(repair: str, script: str) -> str:
    """An edited copy of the whole script brings an `N` along, which must follow the script's.
    In any other repair, `N` is the author's own."""
    # Nested too deeply, or with an `N` too large to spell: it is judged as it stands.
    with suppress(RecursionError, ValueError, MemoryError):
        if is_script_copy(repair) and (n := n_of(script)) is not None:
            return with_n(repair, n) or repair
    return repair


def is_script_copy(repair: str) -> bool:
    parsed = parse(repair) if "observations" in repair else None
    return bool(parsed and parsed.binders("observations"))


def declared_values(case: Case) -> list[int]:
    """Every `N` that the case says it has, its own among them. Empty if it says nothing."""
    data: Mapping[str, Any] = case.data
    if "variants" in data:
        return [int(n) for n in data["variants"]]
    policy = data.get("variant_policy")
    if not isinstance(policy, str) or not (found := _RANGE.search(" ".join(policy.split()))):
        return []
    values = range(int(found[1]), int(found[2]) + 1)
    if not 0 < len(values) <= _MOST_VARIANTS:
        problem = f"the range of N must hold 1 to {_MOST_VARIANTS} values"
        raise case.document.error(problem, "List them under `variants`.", at=("variant_policy",))
    return list(values)


def other_values(case: Case) -> dict[str, int]:
    """The values of `N` that the case's own script does not have, by the name of their group."""
    values = declared_values(case)
    own = n_of(case.stages["broken"].script) if values else None
    return {f"fixed-n{n}": n for n in values if n != own}


def bench_at(case: Case, n: int) -> Bench:
    """Raises InputError for a variant that could not fail a repair."""
    bench = VariantBench(stages_at(case, n), case.entry, case.context)
    if not 0 < len(bench.labels) <= MOST_CHECKS:
        count = f"more than {MOST_CHECKS:,}" if bench.labels else "no"
        raise case.document.error(
            f"{case.id} makes {count} checks at N = {n}", "Mend its checks, or drop that variant."
        )
    return bench


def stages_at(case: Case, n: int) -> dict[str, Stage]:
    """What was recorded at one `N` says nothing of another, so it is left behind."""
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
        source = script if stage.source == stage.script else stage.source
        stages[name] = replace(stage, script=script, source=source, sha256=None, recorded=None)
    return stages


def n_of(source: str) -> int | None:
    script = parse(source)
    value = _value_of_n(script) if script else None
    return None if value is None else int(ast.literal_eval(value))


def with_n(source: str, n: int) -> str | None:
    script = parse(source)
    if script is None or (value := _value_of_n(script)) is None:
        return None
    line = script.lines[value.lineno - 1].encode()  # the tree counts columns in bytes
    changed = line[: value.col_offset] + str(n).encode() + line[value.end_col_offset :]
    return "\n".join(
        [*script.lines[: value.lineno - 1], changed.decode(), *script.lines[value.lineno :]]
    )


def _value_of_n(script: Script) -> ast.expr | None:
    match [script.statements[position] for position in script.binders("N")]:
        case [ast.Assign([ast.Name()], value) | ast.AnnAssign(value=ast.expr() as value)]:
            is_number = re.fullmatch(r"-?\d+", ast.unparse(value))
            return value if is_number and value.lineno == value.end_lineno else None
    return None
