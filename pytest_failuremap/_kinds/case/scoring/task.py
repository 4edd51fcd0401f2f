"""As much of a case as scoring needs. It can be sent to another machine, and holds no repair."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ...._source.names import bound_names
from ...._source.script import parse_script
from ..contract import Case
from ..formats.stages import WRONG_STAGES, Stage
from .child.prelude import global_names

_QUOTED_NAME = re.compile(r"`(\w+)")


class Group(NamedTuple):
    """The checks at one value of `N`."""

    prefix: str
    """For their labels: empty for the case's own `N`, and else `fixed-n2::`."""
    broken: Stage
    wrong: tuple[str, ...]
    """`broken`, and `attempt` if there is one, as samples would give them."""


@dataclass(frozen=True)
class ScoringTask:
    id: str
    category: str
    family: str
    entry: str
    head: str
    """What a bare body continues."""
    public: tuple[str, ...]
    """Names in the script that a repair is meant to have, even if the checks use them too."""
    is_task: bool
    groups: tuple[Group, ...]
    digest: str = ""


def subject_of(case: Case) -> ScoringTask:
    wrong = tuple(_as_sample(case.stages[n], case.entry) for n in WRONG_STAGES if n in case.stages)
    groups = [Group("", _lightened(case.stages["broken"]), wrong)]
    if case.context.settings.variants:
        for name, runner in case.variant_runners().items():
            groups.append(Group(f"{name}::", runner.stages["broken"], wrong))
    prompt = case.data.get("prompt") if case.is_task else None
    head = prompt or _signature(case)
    public = tuple(sorted(_public_names(case, prompt or "")))
    terms = (case.entry, head, public, case.is_task, tuple(groups))
    digest = hashlib.sha256(ascii(terms).encode()).hexdigest()
    return ScoringTask(case.id, case.category, case.family, *terms, digest)


def ledger_repair(case: Case) -> Path | None:
    """The file of a repair that lives outside `repairs/`."""
    repair = case.repair
    if repair is None or repair.origin != "ledger":
        return None
    return case.context.module_file(repair.module) if repair.module else repair.file


def _lightened(stage: Stage) -> Stage:
    """Of what was recorded, only the labels matter here."""
    labels = [{"check": seen["check"]} for seen in stage.recorded or ()]
    return replace(stage, recorded=labels or None)


def _as_sample(stage: Stage, entry: str) -> str:
    """The broken script is cut down to its `solve`, to show that the seal gives it enough."""
    script = parse_script(stage.script) if stage.source == stage.script else None
    if script is None or stage.name != "broken":
        return stage.source
    futures = [node for node in script.statements if getattr(node, "module", "") == "__future__"]
    own = [script.statements[position] for position in script.binders(entry)]
    return "".join(script.text(node) + "\n" for node in (*futures, *own))


def _signature(case: Case) -> str:
    script = parse_script(case.stages["broken"].script)
    for node in reversed(script.statements) if script else ():
        if isinstance(node, ast.FunctionDef) and node.name == case.entry:
            return f"def {case.entry}({ast.unparse(node.args)}):\n"
    return f"def {case.entry}({case.data.get('contract_signature') or ''}):\n"


def _public_names(case: Case, prompt: str) -> set[str]:
    """What the prompt defines, the contract quotes, or the other stages' `solve` uses."""
    names = set(_QUOTED_NAME.findall(str(case.data.get("contract") or "")))
    if prompt:
        script = parse_script(prompt) or parse_script(prompt + "    pass\n")
        return names.union(*map(bound_names, script.statements if script else ()))
    for stage in case.stages.values():
        if stage.name != "broken" and (script := parse_script(stage.source)):
            own = script.statements if stage.source != stage.script else []
            with contextlib.suppress(SyntaxError):
                for node in own or [script.statements[at] for at in script.binders(case.entry)]:
                    names |= global_names(script, node)
            names -= set[str]().union(*map(bound_names, own))
    return names
