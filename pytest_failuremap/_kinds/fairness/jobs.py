"""Runs this kind's tasks in a child process, and says how one that gave no answer ended."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._isolation.job import Job, JobOutput
from ..._model.document import Document
from ..._model.errors import HarnessError
from ..._model.text import clip
from ..._node.lookup import find_node
from ..._project.context import Context
from .child.observation import GeneratorFault
from .spec.code_ref import CodeRef

_LINES_SHOWN, _LINE_WIDTH = 10, 200


class ChildAnswer(NamedTuple):
    seen: Any
    """What the task reported, or None if it was cut short."""
    progress: Mapping[str, Any]
    """The last that it said before that."""
    output: JobOutput

    def add_output_to(self, fault: GeneratorFault | None) -> None:
        """What the code printed helps only if it went wrong."""
        printed = self.output.output.decode(errors="replace").strip()
        if fault and printed:
            lines = [clip(line, _LINE_WIDTH) for line in printed.splitlines()[-_LINES_SHOWN:]]
            fault["details"].append(("output", "\n".join(lines)))


class Jobs:
    def __init__(self, document: Document, context: Context) -> None:
        self._document = document
        self._context = context

    def run(self, task: str, payload: Mapping[str, Any], hash_seed: int = 0) -> ChildAnswer:
        """`task` is a module under `child`."""
        context = self._context
        payload = {**payload, "folder": str(context.settings.root)}
        roots = (*context.import_roots, str(self._document.path.parent))
        job = Job(f"{__package__}.child.{task}", payload, roots)
        output = context.trusting_runner(hash_seed).run(job)
        last = output.events[-1] if output.events else {}
        if not isinstance(last, dict):
            raise HarnessError("the code under test wrote to the result channel")
        seen = last.get("seen") if output.ending == "finished" else None
        return ChildAnswer(seen, last, output)

    def how_it_ended(self, answer: ChildAnswer) -> str:
        if answer.output.ending == "timeout":
            return f"made no progress for {self._context.settings.timeout:g} s"
        return answer.output.detail

    def address(self, code: CodeRef) -> dict[str, str]:
        """Where the child finds the code."""
        self.require_file(code)
        reference = code.reference
        file = str(reference.file or "")
        return {"module": reference.module, "file": file, "name": reference.name}

    def require_file(self, code: CodeRef) -> None:
        file = code.reference.file
        if file and not os.path.isfile(file):
            problem = f"there is no file {self._context.show(file)}"
            raise self._document.error(problem, "Paths start at the contract's folder.", at=code.at)

    def node_for(self, code: CodeRef) -> str:
        """The path of Node, or "" for Python code. Raises InputError if it is missing."""
        if not code.needs_node:
            return ""
        if node := find_node():
            return node
        problem = f"`{code.text}` needs Node, and there is no `node` on PATH"
        raise self._document.error(problem, "Install Node.js.", at=code.at)
