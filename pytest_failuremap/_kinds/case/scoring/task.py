"""Takes from a case as much as scoring needs, in a form that can be sent to another machine."""

from __future__ import annotations

import ast
import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from pytest_failuremap._documents.validation import PROSE_KEYS
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.formats.humaneval_inputs import input_labels
from pytest_failuremap._kinds.case.formats.stages import WRONG_STAGES, Stage
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.names import bound_names, global_names
from pytest_failuremap._source.script import Script, parse_script

from .child.name_sets import names_in
from .child.payloads import PackedInputs
from .child.study.findings import may_use_files

_QUOTED_NAME = re.compile(r"`(\w+)")


class CheckGroup(NamedTuple):
    """A case's checks at one value of `N`. With `--variants`, a case has several groups."""

    prefix: str
    """Put before each check's label, as `fixed-n2::` is. Empty for the case's own `N`."""
    broken: Stage
    """The stage whose script supplies the checks."""
    wrong: tuple[str, ...]
    """The code of `broken`, and then of any `attempt`, as a sample would give it."""


class KnownRepair(NamedTuple):
    """A repair that is marked as right, or a task's canonical solution."""

    repair: Repair
    as_sample: str
    """Its code as a sample would give it. Empty if its file is missing or cannot be read."""


class TaskInputs(NamedTuple):
    """The inputs of a task of HumanEval+ or MBPP+. Each is one check."""

    packed: PackedInputs
    base_count: int
    """How many inputs are the original benchmark's. The `plus_count` added ones follow them."""
    plus_count: int
    prelude: str
    """The prompt, as a module."""
    time_limit: float | None
    """The seconds for each input. If None, they are worked out from the canonical solution's."""

    def labels(self) -> list[str]:
        return input_labels(self.base_count, self.plus_count)


@dataclass(frozen=True)
class ScoringTask:
    """One case, as the engine sees it."""

    id: str
    category: str
    family: str
    entry: str
    """The name of the function that a sample must define, such as `solve`."""
    head: str
    """The `def` line or the prompt. A sample that is only the function's body goes under it."""
    public: tuple[str, ...]
    """Names in the script that a repair is meant to have, even if the checks use them too."""
    is_task: bool
    """It comes from a benchmark of the HumanEval family."""
    groups: tuple[CheckGroup, ...]
    stages: Mapping[str, Stage] = field(default_factory=dict)
    data: Mapping[str, Any] = field(default_factory=dict)
    """The case's fields, less its prose. The integrity check reads these and `stages`."""
    known: KnownRepair | None = None
    inputs: TaskInputs | None = None
    """A task that has these has no `groups`."""
    flaw: str = ""
    """Why it cannot be judged, if reading it showed that."""
    may_use_project: bool = False
    """Its code may open the project's files, so it is run once to see which. If False, its samples
    may read only the libraries and what the preamble opens."""
    digest: str = ""
    """A digest of all that decides a verdict, or whether the case can give one at all."""


def scoring_task(case: Case) -> ScoringTask:
    """Make a task of a case. Raises InputError for a variant that could not fail a repair."""
    stages = case.stages
    wrong = tuple(_as_sample(stages[name], case.entry) for name in WRONG_STAGES if name in stages)
    groups = [CheckGroup("", _with_only_labels(stages["broken"]), wrong)]
    if case.context.settings.variants:
        for name, runner in case.variant_runners().items():
            groups.append(CheckGroup(f"{name}::", runner.stages["broken"], wrong))
    prompt = case.data.get("prompt") if case.is_task else None
    head = prompt or _signature(case)
    public = tuple(sorted(_public_names(case, prompt or "")))
    data = {key: value for key, value in case.data.items() if key not in (*PROSE_KEYS, "task")}
    known = _known_repair(case)
    known_code = known.as_sample if known else None
    return ScoringTask(
        id=case.id,
        category=case.category,
        family=case.family,
        entry=case.entry,
        head=head,
        public=public,
        is_task=case.is_task,
        groups=tuple(groups),
        stages=stages,
        data=data,
        known=known,
        may_use_project=may_use_project(stages["broken"].script, case.context),
        digest=task_digest(case.entry, head, public, case.is_task, groups, data, known_code),
    )


def may_use_project(source: str, context: Context) -> bool:
    """Whether code may open a file of the project, judging by its imports and uses of `open`."""
    script = parse_script(source)
    return script is not None and may_use_files(script, context.module_file)


def ledger_repair(case: Case) -> Path | None:
    """Return the file of the case's repair if the ledger says where that is, and else None.

    Such a file may lie outside `repairs/`, so it must be hidden from samples by its own path.
    """
    repair = case.repair
    if repair is None or repair.origin != "ledger":
        return None
    return case.context.module_file(repair.module) if repair.module else repair.file


def task_digest(*terms: object) -> str:
    return hashlib.sha256(ascii(terms).encode()).hexdigest()


def _known_repair(case: Case) -> KnownRepair | None:
    """Return the case's repair if it is marked as passing. A draft is not known to be right."""
    repair = case.repair
    if repair is None or case.standing != "expected-pass":
        return None
    code = repair.readable_text(case.context)
    if code and repair.name != case.entry:
        code += f"\n{case.entry} = {repair.name}\n"
    return KnownRepair(repair, code)


def _with_only_labels(stage: Stage) -> Stage:
    """Return the stage with only the labels of its recorded observations, and no values."""
    labels = [{"check": seen["check"]} for seen in stage.recorded or ()]
    return replace(stage, recorded=labels or None)


def _as_sample(stage: Stage, entry: str) -> str:
    """Return a stage's code as a sample would give it.

    If `broken` is a whole script, only its `solve` and its `__future__` imports are kept. A sealed
    run of that shows whether the prelude has all else that a sample needs.
    """
    if stage.name != "broken" or stage.source != stage.script:
        return stage.source
    script = parse_script(stage.script)
    if script is None:
        return stage.source
    futures = [node for node in script.statements if getattr(node, "module", "") == "__future__"]
    return "".join(script.text(node) + "\n" for node in (*futures, *_binders(script, entry)))


def _binders(script: Script, entry: str) -> list[ast.stmt]:
    """Return the top-level statements that bind the name `entry`, by `def` or otherwise."""
    return [script.statements[position] for position in script.binders(entry)]


def _signature(case: Case) -> str:
    """Return the `def` line of the bug's function, or else make one from the contract."""
    script = parse_script(case.stages["broken"].script)
    if script is not None:
        for node in reversed(script.statements):
            if isinstance(node, ast.FunctionDef) and node.name == case.entry:
                return f"def {case.entry}({ast.unparse(node.args)}):\n"
    return f"def {case.entry}({case.data.get('contract_signature') or ''}):\n"


def _public_names(case: Case, prompt: str) -> set[str]:
    """Find the names in the script that a sample may use, even if the checks use them too.

    They are the names in backticks in the case's `contract` text, and those that the prompt
    defines. With no prompt, the global names that `attempt` and `fixed` rely on count instead.
    """
    names = set(_QUOTED_NAME.findall(str(case.data.get("contract") or "")))
    if prompt:
        # A prompt may end at a `def` line, with no body.
        script = parse_script(prompt) or parse_script(prompt + "    pass\n")
        if script is not None:
            names |= names_in(script.statements, bound_names)
        return names
    for stage in case.stages.values():
        if stage.name == "broken":
            continue
        script = parse_script(stage.source)
        if script is None:
            continue
        if stage.source == stage.script:  # a whole script, of which only `solve` counts
            names |= names_in(_binders(script, case.entry), global_names)
        else:  # only an implementation, which needs what it uses and does not define
            names |= names_in(script.statements, global_names)
            names -= names_in(script.statements, bound_names)
    return names
