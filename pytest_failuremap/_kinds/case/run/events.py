"""Runs a script to its end, starting again past each statement that kills the process."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pytest_failuremap._isolation.child.channel import OUTPUT_BREAK
from pytest_failuremap._isolation.job import JobOutput
from pytest_failuremap._kinds.case.child.sites import Point
from pytest_failuremap._usage.child.uses import Use
from pytest_failuremap._values.codec import decode

from .observation import STATUSES, Accident, Frame, Observation, Values

Execute = Callable[[Mapping[str, Any]], JobOutput]

LOADING = -1
"""The position of all that comes before the script has both `solve` and `check`."""

_CHILD_STATUSES = STATUSES - {"harness-error"}


@dataclass
class RunEvent:
    """What one top-level statement did."""

    checks: list[Observation] = field(default_factory=list)
    fault: Observation | None = None


@dataclass
class StageTranscript:
    """What a whole script did, by the position of each top-level statement."""

    steps: dict[int, RunEvent] = field(default_factory=dict)
    unloadable: Observation | None = None
    """Set if the code did not load, so that no check could run."""
    final: list[Values] = field(default_factory=list)
    """The values as they were when the script ended, if they were asked for."""
    exit_failed: bool = False
    """The script itself exited with an error code."""
    exited_at: int | None = None
    """The statement in which the script itself exited, with any code."""
    reached: set[Point] = field(default_factory=set)
    """What the probes in its statements reported."""
    uses: set[Use] = field(default_factory=set)
    """What it used, if it was watched."""
    modules: dict[str, str] = field(default_factory=dict)
    """The file of each module that it imported, by name."""

    @property
    def checks(self) -> list[Observation]:
        return [seen for step in self.steps.values() for seen in step.checks]

    @property
    def faults(self) -> list[Observation]:
        faults = [self.unloadable, *(step.fault for step in self.steps.values())]
        return [fault for fault in faults if fault]

    @property
    def has_passed(self) -> bool:
        return not self.faults and not self.exit_failed and all(s.passed for s in self.checks)


def run_script(execute: Execute, payload: Mapping[str, Any]) -> StageTranscript:
    run, skip = StageTranscript(), list[int]()
    while True:
        reader = _Reader(execute({**payload, "skip": skip}))
        attempt = reader.run
        for position, step in attempt.steps.items():
            # Earlier statements ran again only to rebuild the script's state.
            if run.steps.setdefault(position, step).fault is None and position == reader.fatal:
                run.steps[position].fault = step.fault
        run.unloadable, run.final = attempt.unloadable, attempt.final
        run.exit_failed, run.exited_at = attempt.exit_failed, attempt.exited_at
        run.reached |= attempt.reached
        run.uses |= attempt.uses
        run.modules |= attempt.modules
        if reader.fatal is None or run.unloadable or reader.fatal in skip:
            run.steps = dict(sorted(run.steps.items()))
            return run
        skip = [*skip, reader.fatal]


class _Reader:
    def __init__(self, trace: JobOutput) -> None:
        self.run = StageTranscript(modules=dict(trace.modules))
        self.fatal: int | None = None
        """The statement that the process did not survive."""
        self._outputs = iter(trace.output.split(OUTPUT_BREAK))
        self._position = LOADING
        self._is_loaded = False
        self._calls: list[str] = []
        self._cause: BaseException | None = None
        ending, detail = trace.ending, trace.detail
        try:
            for event in trace.events:
                self._take(*event)
        except (TypeError, ValueError, LookupError, AttributeError):
            ending, detail = "crash", "wrote to the result channel"
        if ending != "finished":
            self.fatal = self._position
            status = "not-plain-data" if ending == "flood" else ending
            self._fault(
                self._observation({"status": status, "message": detail, "from_solve": True})
            )

    def _take(self, name: str, content: Any = None) -> None:
        if name == "statement":
            if type(content) is not int or content <= self._position:
                raise ValueError(content)
            self._position = content
        elif name == "call":
            self._calls.append(str(content))
        elif name == "check":
            self._step().checks.append(self._observation(content))
        elif name == "fault":
            self._fault(self._observation(content))
        elif name == "refused":  # over a limit, so none of its checks count
            self.run.steps.clear()
            self._is_loaded = False
            self._fault(self._observation(content))
        elif name == "cause" and isinstance(content, BaseException):
            self._cause = content
        elif name == "loaded":
            self._is_loaded = True
        elif name == "exit":
            self.run.exit_failed, self.run.exited_at = bool(content), self._position
        elif name == "reached":
            line, column, kind = content
            self.run.reached.add((int(line), int(column), str(kind)))
        elif name == "use":
            role, how, path, its_name, line, column = content
            self.run.uses.add(Use(role, how, str(path), str(its_name), int(line), int(column)))
        elif name == "final":
            self.run.final = [Values(*decode(pair)) for pair in content]
        else:
            raise ValueError(name)

    def _step(self) -> RunEvent:
        return self.run.steps.setdefault(self._position, RunEvent())

    def _fault(self, fault: Observation) -> None:
        if fault.passed:
            raise ValueError(fault.status)
        if self._is_loaded:
            self._step().fault = fault
        else:
            self.run.unloadable = replace(fault, is_catch=False)

    def _observation(self, seen: Mapping[str, Any]) -> Observation:
        if seen["status"] not in _CHILD_STATUSES:
            raise ValueError(seen["status"])
        calls, self._calls = self._calls, []
        cause, self._cause = self._cause, None
        frames = [Frame(str(f), int(n), str(c), str(t)) for f, n, c, t in seen.get("frames", ())]
        return Observation(
            seen["status"],
            str(seen["label"]) if "label" in seen else None,
            Values(*decode(seen["values"])) if "values" in seen else None,
            str(seen.get("message", "")),
            calls,
            int(seen.get("call_count", len(calls))),
            frames,
            next(self._outputs, b"").decode("utf-8", "backslashreplace"),
            error_types=[str(name) for name in seen.get("types", ())],
            accident=_accident(**seen["accident"]) if "accident" in seen else None,
            is_catch=not seen.get("blind") and seen["status"] != "not-reached",
            is_from_solve=bool(seen.get("from_solve")),
            is_script_error=bool(seen.get("own")),
            cause=cause,
        )


def _accident(kind: str, message: str, types: list[str], file: str | None) -> Accident:
    return Accident(str(kind), str(message), [str(name) for name in types], str(file or ""))
