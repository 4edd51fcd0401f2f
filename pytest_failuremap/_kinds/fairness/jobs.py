"""Runs this kind's tasks in a child process, and says how one that gave no answer ended."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, cast

from pytest_failuremap._isolation.job import Job, JobOutput
from pytest_failuremap._model.errors import HarnessError, InputError
from pytest_failuremap._model.text import clip
from pytest_failuremap._node.lookup import find_node
from pytest_failuremap._project.addresses import module_source
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.imports import above_packages
from pytest_failuremap._source.origins import OriginCheck
from pytest_failuremap._usage.child.uses import Role, Use
from pytest_failuremap._usage.project_files import ProjectUses

from .engine.observation import GeneratorFault
from .engine.payloads import FairnessEvent, FunctionLocation, GeneratorJob, PlayerJob
from .spec.code_ref import CodeRef
from .spec.read import FairnessSpec

_LINES_SHOWN = 10
_LINE_WIDTH = 200


class ChildAnswer(NamedTuple):
    """What came of one job."""

    report: Any
    """The task's `Measurement` or `SearchReport`, or None if it was cut short."""
    last_event: FairnessEvent
    """Tells how far a task got that was cut short. It is empty if nothing was sent."""
    output: JobOutput

    def add_output_to(self, fault: GeneratorFault | None) -> None:
        """Add the end of what the code printed to the fault's details, if there is a fault."""
        printed = self.output.output.decode(errors="replace").strip()
        if fault and printed:
            lines = [clip(line, _LINE_WIDTH) for line in printed.splitlines()[-_LINES_SHOWN:]]
            fault["details"].append(("output", "\n".join(lines)))


class Jobs:
    """Runs one contract's jobs in child processes, and checks that they loaded the right code.

    If the gate needs it, `uses` also collects the files and functions that the user's code used.
    """

    def __init__(self, spec: FairnessSpec, context: Context) -> None:
        self._spec = spec
        self._document = spec.document
        self._context = context
        self._folder = spec.document.path.parent
        # Watching records what the user's code calls and reads. It serves the gate's comparison of
        # known-bad code, `cleared` and `seen`, so a contract without those needs none.
        self._is_watching = context.settings.reports_reads and bool(spec.judging_code)
        self.working_folder = str(context.settings.root)
        self.uses = ProjectUses(context, self._folder)

    def run(
        self,
        task: str,
        payload: GeneratorJob | PlayerJob,
        code: Collection[CodeRef],
        hash_seed: int = 0,
    ) -> ChildAnswer:
        """Run the module `task` under `child/` in a fresh process. `code` is what it will load.

        Raises InputError if it got another copy of the project's code, such as a stale install.
        """
        context = self._context
        roots = (*context.import_roots, str(self._document.path.parent))
        job = Job(f"{__package__}.child.{task}", payload, roots)
        output = context.trusting_runner(hash_seed).run(job)
        last = output.events[-1] if output.events else {}
        if not isinstance(last, dict):
            raise HarnessError("the code under test wrote to the result channel")
        last_event = cast(FairnessEvent, last)
        report = last_event.get("report") if output.ending == "finished" else None
        origins = self._vouch_for(code, output.modules)
        if self._is_watching and report:
            self.uses.add_modules(output.modules, origins)
            self.uses.add(Use(*fields) for fields in last_event.get("uses", ()))
            self.uses.add(self._use_by_name(function, output.modules) for function in code)
        return ChildAnswer(report, last_event, output)

    def role_of(self, code: CodeRef) -> Role | None:
        """Return the role under which to record the code's uses, or None if nothing is watched."""
        if not self._is_watching:
            return None
        if code not in self._spec.judging_code:
            return "tested"
        return "judge" if code.form == "player" else "known-bad"

    def _vouch_for(self, code: Collection[CodeRef], modules: Mapping[str, str]) -> OriginCheck:
        """Raise InputError unless the `modules` that a child imported are the project's own."""
        neighbours = []
        for function in code:
            if function.reference.file:
                neighbours.append(above_packages(function.reference.file.parent))
        neighbours.append(self._folder)
        origins = OriginCheck(self._context, self._folder, list(dict.fromkeys(neighbours)))
        for function in code:
            try:
                origins.require_own(modules, function.reference.module)
            except InputError as error:
                raise self._document.error(error.problem, error.remedy, at=function.at) from None
        return origins

    def _use_by_name(self, code: CodeRef, modules: Mapping[str, str]) -> Use:
        """Return the `Use` which says that the contract names this function, and in which file.

        It is a `hold` if the terms have a digest of the function's code, and otherwise a `name`.
        """
        reference = code.reference
        role = self.role_of(code)
        assert role is not None
        file = reference.file or module_source(self._context, reference.module, self._folder)
        if file and role != "tested":
            return Use(role, "hold", str(file), reference.name)
        return Use(role, "name", str(file or modules.get(reference.module, "")), reference.name)

    def how_it_ended(self, answer: ChildAnswer) -> str:
        """Say how a child ended that sent no report, as a phrase: `made no progress for 5 s`."""
        if answer.output.ending == "timeout":
            return f"made no progress for {self._context.settings.timeout:g} s"
        return answer.output.detail

    def location_of(self, code: CodeRef) -> FunctionLocation:
        """Say where a child finds the code. Raises InputError if its file is missing."""
        self.require_file(code)
        return FunctionLocation(
            module=code.reference.module,
            file=str(code.reference.file or ""),
            name=code.reference.name,
            roots=self._context.import_roots,
        )

    def require_file(self, code: CodeRef) -> None:
        """Raise InputError if the contract names a file that is not there."""
        file = code.reference.file
        if file and not os.path.isfile(file):
            problem = f"there is no file {self._context.show(file)}"
            raise self._document.error(problem, "Paths start at the contract's folder.", at=code.at)

    def node_for(self, code: CodeRef) -> str:
        """Return the path of Node, or "" for Python code. Raises InputError if it is missing."""
        if not code.needs_node:
            return ""
        node = find_node()
        if node:
            return node
        problem = f"`{code.text}` needs Node, and there is no `node` on PATH"
        raise self._document.error(problem, "Install Node.js.", at=code.at)
