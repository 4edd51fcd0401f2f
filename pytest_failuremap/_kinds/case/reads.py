"""Tells the gate what a case's `setup` and `checks` used of the project."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from pytest_failuremap._kinds.case.base import CaseBase
from pytest_failuremap._kinds.case.formats.stages import WRONG_STAGES
from pytest_failuremap._kinds.case.repairs import REPAIRS_FOLDER, Repair
from pytest_failuremap._kinds.case.run.events import StageTranscript
from pytest_failuremap._kinds.case.run.stage_runner import StageRunner
from pytest_failuremap._model.result import Result
from pytest_failuremap._source.names import IMPORTS
from pytest_failuremap._source.origins import OriginCheck
from pytest_failuremap._usage.child.uses import Use
from pytest_failuremap._usage.project_files import ProjectUses


def with_reads(
    result: Result, case: CaseBase, runner: StageRunner, repair: Repair | None
) -> Result:
    """Return `result` with the project's code and files that the checks used, for the gate.

    They come from the runs of the known-bad stages, and of `repair` if one is given. If the script
    imports or loads the project's code, these are run again to see which functions they call.
    """
    stages = [name for name in WRONG_STAGES if name in runner.stages]
    uses = ProjectUses(case.context, case.path.parent)
    _add_runs(uses, case, [runner.run(name) for name in stages])
    # Most cases import nothing of the project, and are spared the further runs.
    imports_the_project = any(use.how == "import" for use in uses.uses)
    if repair:
        _add_runs(uses, case, [runner.run_repair_once(repair)])
    if imports_the_project or any(use.how == "load" for use in uses.uses):
        _add_runs(uses, case, runner.runs_following_calls(stages, repair))
        uses.uses.add(Use("judge", "script", "", _judging_code(runner)))
    uses.uses = {use for use in uses.uses if not _is_of_repair(case, use)}
    return uses.added_to(result)


def _add_runs(uses: ProjectUses, case: CaseBase, runs: Iterable[StageTranscript]) -> None:
    """Add the modules that these runs imported, and what else they used."""
    for run in runs:
        if run.modules:
            uses.add_modules(run.modules, OriginCheck(case.context, case.path.parent))
        uses.add(run.uses)


def _judging_code(runner: StageRunner) -> str:
    """Return the script without the code under test. Its imports stay, for the checks to share."""
    script = runner.script("broken")
    lines = runner.stages["broken"].code_lines()
    if script is None:
        return ""
    under_test = {script.statements[position] for position in script.binders(runner.entry)}
    kept = []
    for node in script.statements:
        is_stage_code = lines is not None and lines[0] <= node.lineno <= lines[1]
        if node not in under_test and (isinstance(node, IMPORTS) or not is_stage_code):
            kept.append(ast.unparse(node))
    return "\n".join(kept)


def _is_of_repair(case: CaseBase, use: Use) -> bool:
    """Whether a use by the checks is of a repair's file, which the gate leaves free to change.

    That is any use of a file in `repairs/`. For a repair elsewhere, it is any use of its file but a
    `call` or a `load`.
    """
    if use.role != "judge" or use.how == "script":
        return False
    path = case.root / use.path
    folder = case.context.nearest(case.path.parent, REPAIRS_FOLDER)
    if folder and path.is_relative_to(folder):
        return True
    if case.repair is None or use.how in ("call", "load"):
        return False
    return path == case.repair.project_file(case.context)
