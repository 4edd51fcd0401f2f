"""Gets observations: of a generator from a child process, of a trace from its file."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..._isolation.job import Job, JobOutput
from ..._model.errors import HarnessError
from ..._model.text import clip
from ..._node.lookup import find_node
from ..._project.context import Context
from .child.js_numbers import js_number
from .child.observation import GeneratorFault, Measurement, blank_observation
from .spec.read import FairnessSpec, GeneratorRef
from .spec.sweep import Setup
from .traces.audit import observe_trace
from .traces.csv_file import TraceFile

_LINES_SHOWN, _LINE_WIDTH = 10, 200


class FairnessRuns:
    def __init__(self, spec: FairnessSpec, context: Context) -> None:
        self.spec = spec
        self.context = context
        self._sampled: dict[str, Measurement] = {}
        self._searched: dict[str, Measurement] = {}

    def sampled(self, setup: Setup) -> Measurement:
        """The run that all the rules of one group share."""
        if setup.group not in self._sampled:
            self._sampled[setup.group] = self.observe(self.spec.subject, setup)
        return self._sampled[setup.group]

    def searched(self, setup: Setup) -> Measurement:
        """The search over extreme draws, which starts from that group's run."""
        if setup.group not in self._searched:
            # A wrong count of draws in the seeded run would end the search at its first probe.
            draws = self.sampled(setup)["rules"].get("draws")
            if draws and draws["first"]:
                setup = replace(setup, limits=setup.limits._replace(draws=None))
            self._searched[setup.group] = self.observe(self.spec.subject, setup, extremes=True)
        return self._searched[setup.group]

    def observe(
        self,
        subject: GeneratorRef,
        setup: Setup,
        *,
        extremes: bool = False,
        until_caught: bool = False,
        transitions: int | None = None,
        hash_seed: int = 0,
        csv: Path | None = None,
    ) -> Measurement:
        """Raises InputError if the subject's file or Node is missing, or a trace is unreadable."""
        reference = subject.reference
        if reference.file and not os.path.isfile(reference.file):
            problem = f"there is no file {self.context.show(reference.file)}"
            remedy = "Paths start at the contract's folder."
            raise self.spec.document.error(problem, remedy, at=subject.at)
        if subject.is_trace:
            with open(csv, "wb") if csv else contextlib.nullcontext() as stream:
                seen = observe_trace(self.spec, trace_file(subject, self.context), stream)
            seen["source_file"] = str(reference.file)
            return seen
        payload = {
            "generator": {
                "module": reference.module,
                "file": str(reference.file or ""),
                "name": reference.name,
            },
            "node": self._node(subject),
            "folder": str(self.context.settings.root),
            "seed": setup.seed,
            "start": setup.start,
            "params": setup.params,
            "limits": setup.limits,
            "rules": self.spec.rule_texts,
            "transitions": transitions or self.spec.transitions,
            "extremes": extremes,
            "until_caught": until_caught,
            "csv": str(csv or ""),
        }
        roots = (*self.context.import_roots, str(self.spec.document.path.parent))
        trace = self.context.trusting_runner(hash_seed).run(
            Job("pytest_failuremap._kinds.fairness.child.task", payload, roots)
        )
        return self._observation(trace, extremes)

    def _node(self, subject: GeneratorRef) -> str:
        if not subject.needs_node:
            return ""
        if node := find_node():
            return node
        problem = f"`{subject.text}` needs Node, and there is no `node` on PATH"
        raise self.spec.document.error(problem, "Install Node.js.", at=subject.at)

    def _observation(self, trace: JobOutput, extremes: bool) -> Measurement:
        last = trace.events[-1] if trace.events else {}
        if not isinstance(last, dict):
            raise HarnessError("the generator wrote to the result channel")
        is_whole = trace.ending == "finished" and "seen" in last
        seen: Measurement = last["seen"] if is_whole else self._cut_short(trace, last, extremes)
        if seen["fault"] and (printed := trace.output.decode(errors="replace").strip()):
            lines = [clip(line, _LINE_WIDTH) for line in printed.splitlines()[-_LINES_SHOWN:]]
            seen["fault"]["details"].append(("output", "\n".join(lines)))
        return seen

    def _cut_short(
        self, trace: JobOutput, progress: Mapping[str, Any], extremes: bool
    ) -> Measurement:
        what, details = trace.detail, []
        if trace.ending == "timeout":
            what = f"made no progress for {self.context.settings.timeout:g} s"
            if progress.get("script"):
                details.append(("draws", ", ".join(map(js_number, progress["script"]))))
        if extremes:
            when = "on extreme draws"
        elif "calls" in progress:
            when = f"at or after transition {progress['calls'] + 1}"
        else:
            when = "while loading or soon after,"
        message = f"{when} the generator {what}"
        return blank_observation(
            GeneratorFault(status=trace.ending, message=message, details=details)
        )


def trace_file(subject: GeneratorRef, context: Context) -> TraceFile:
    path = subject.reference.file
    assert path is not None
    return TraceFile(lambda: context.tree.open(path), context.show(path))
