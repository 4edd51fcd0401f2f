"""Turns the events of a script's process into a transcript of the run.

`child/messages.py` lists the events. If a statement kills the process, the script is run again
without it, so that the later checks still get their verdicts.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from pytest_failuremap._isolation.child.channel import OUTPUT_BREAK
from pytest_failuremap._isolation.job import JobOutput
from pytest_failuremap._kinds.case.child.messages import AccidentFields, ObservationFields
from pytest_failuremap._kinds.case.child.sites import Point
from pytest_failuremap._usage.child.uses import Use
from pytest_failuremap._values.codec import decode

from .observation import STATUSES, Accident, Frame, Observation, Values

LOADING = -1
"""The position of all that comes before the script has both `solve` and `check`."""

_CHILD_STATUSES = STATUSES - {"harness-error"}


@dataclass
class StatementResult:
    """What one top-level statement did."""

    checks: list[Observation] = field(default_factory=list)
    fault: Observation | None = None
    """Set if it raised an exception, or killed the process."""


@dataclass
class StageTranscript:
    """What a whole script did."""

    steps: dict[int, StatementResult] = field(default_factory=dict)
    """The top-level statements that made a check or failed, by position."""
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
        """Every check that gave a verdict, in order."""
        checks = []
        for step in self.steps.values():
            checks += step.checks
        return checks

    @property
    def faults(self) -> list[Observation]:
        """Every failure that is not the verdict of a check, in order."""
        faults = [step.fault for step in self.steps.values() if step.fault]
        return [self.unloadable, *faults] if self.unloadable else faults

    @property
    def has_passed(self) -> bool:
        if self.faults or self.exit_failed:
            return False
        return all(seen.passed for seen in self.checks)


def run_to_the_end(run_skipping: Callable[[list[int]], JobOutput]) -> StageTranscript:
    """Run a script, starting again past each statement that kills the process.

    `run_skipping(positions)` runs the script once, without the statements at those positions.
    """
    whole = StageTranscript()
    skip: list[int] = []
    while True:
        reader = _EventReader(run_skipping(skip))
        fatal_position = reader.fatal_position
        _add_attempt(whole, reader.transcript, fatal_position)
        if fatal_position is None or whole.unloadable or fatal_position in skip:
            whole.steps = dict(sorted(whole.steps.items()))
            return whole
        skip = [*skip, fatal_position]


def _add_attempt(
    whole: StageTranscript, attempt: StageTranscript, fatal_position: int | None
) -> None:
    """Merge what one process did into the transcript of the whole run.

    `attempt` is that process's transcript, and has nothing to do with the stage of that name.
    """
    for position, step in attempt.steps.items():
        # A statement's first result stands: it ran again only to rebuild the script's state.
        first_result = whole.steps.setdefault(position, step)
        if position == fatal_position and first_result.fault is None:
            first_result.fault = step.fault
    whole.unloadable = attempt.unloadable
    whole.final = attempt.final
    whole.exit_failed = attempt.exit_failed
    whole.exited_at = attempt.exited_at
    whole.reached |= attempt.reached
    whole.uses |= attempt.uses
    whole.modules |= attempt.modules


class _EventReader:
    """Reads the output of one process into `transcript`.

    The code under test could have written the events, so a malformed one counts as its crash.
    """

    def __init__(self, output: JobOutput) -> None:
        self.transcript = StageTranscript(modules=dict(output.modules))
        self.fatal_position: int | None = None
        """The statement that the process did not survive. None if it finished."""
        self._printed = iter(output.output.split(OUTPUT_BREAK))
        """What was printed before each check or fault."""
        self._position = LOADING
        self._is_loaded = False
        # These two wait for the check or fault that they belong to.
        self._calls: list[str] = []
        self._cause: BaseException | None = None
        try:
            for event in output.events:
                self._read_event(*event)
        except (TypeError, ValueError, LookupError, AttributeError):
            self._note_death("crash", "wrote to the result channel")
        else:
            if output.ending == "flood":
                self._note_death("not-plain-data", output.detail)
            elif output.ending != "finished":
                self._note_death(output.ending, output.detail)

    def _read_event(self, name: str, content: Any = None) -> None:
        transcript = self.transcript
        if name == "statement":
            if type(content) is not int or content <= self._position:
                raise ValueError(content)
            self._position = content
        elif name == "call":
            self._calls.append(str(content))
        elif name == "check":
            self._current_step().checks.append(self._observation(content))
        elif name == "fault":
            self._note_fault(self._observation(content))
        elif name == "refused":  # over a limit, so none of its checks count
            transcript.steps.clear()
            self._is_loaded = False
            self._note_fault(self._observation(content))
        elif name == "cause" and isinstance(content, BaseException):  # only from `in_process.py`
            self._cause = content
        elif name == "loaded":
            self._is_loaded = True
        elif name == "exit":
            transcript.exit_failed = bool(content)
            transcript.exited_at = self._position
        elif name == "reached":
            line, column, kind = content
            transcript.reached.add((int(line), int(column), str(kind)))
        elif name == "use":
            role, how, path, used_name, line, column = content
            transcript.uses.add(Use(role, how, str(path), str(used_name), int(line), int(column)))
        elif name == "final":
            transcript.final = [Values(*decode(pair)) for pair in content]
        else:
            raise ValueError(name)

    def _current_step(self) -> StatementResult:
        return self.transcript.steps.setdefault(self._position, StatementResult())

    def _note_death(self, status: str, message: str) -> None:
        """Blame the end of the process on the statement that was running."""
        self.fatal_position = self._position
        fault = self._observation({"status": status, "message": message, "from_solve": True})
        self._note_fault(fault)

    def _note_fault(self, fault: Observation) -> None:
        if fault.passed:
            raise ValueError(fault.status)
        if self._is_loaded:
            self._current_step().fault = fault
        else:
            self.transcript.unloadable = replace(fault, is_catch=False)

    def _observation(self, fields: ObservationFields) -> Observation:
        """Make an observation of these fields, and of the calls and output since the last one."""
        status = fields["status"]
        if status not in _CHILD_STATUSES:
            raise ValueError(status)
        calls = self._calls
        cause = self._cause
        self._calls = []
        self._cause = None
        label = str(fields["label"]) if "label" in fields else None
        values = Values(*decode(fields["values"])) if "values" in fields else None
        accident = _accident(fields["accident"]) if "accident" in fields else None
        frames = []
        for filename, line, function, text in fields.get("frames", ()):
            frames.append(Frame(str(filename), int(line), str(function), str(text)))
        return Observation(
            status=status,
            label=label,
            values=values,
            message=str(fields.get("message", "")),
            calls=calls,
            call_count=int(fields.get("call_count", len(calls))),
            frames=frames,
            output=next(self._printed, b"").decode("utf-8", "backslashreplace"),
            error_types=[str(name) for name in fields.get("types", ())],
            accident=accident,
            is_catch=not fields.get("blind") and status != "not-reached",
            is_from_solve=bool(fields.get("from_solve")),
            is_script_error=bool(fields.get("own")),
            cause=cause,
        )


def _accident(fields: AccidentFields) -> Accident:
    types = [str(name) for name in fields["types"]]
    return Accident(str(fields["kind"]), str(fields["message"]), types, str(fields["file"] or ""))
