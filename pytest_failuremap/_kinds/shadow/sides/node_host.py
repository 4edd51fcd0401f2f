"""The one Node process of a contract, and the JavaScript functions that are loaded into it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from pytest_failuremap._model.errors import HarnessError, InputError
from pytest_failuremap._node.lookup import find_node
from pytest_failuremap._node.process import NodeEnded, NodeProcess, NodeTimeout
from pytest_failuremap._project.reference import Reference
from pytest_failuremap._usage.child.uses import Role, Use

from .faults import Fault, as_json, not_json

_DRIVER = str(Path(__file__).with_name("driver.mjs"))
# Starting Node and compiling a large project may take far longer than a move.
_LEAST_SECONDS_TO_LOAD = 20.0


@dataclass(frozen=True)
class EngineInNode:
    """Stands for an engine that lives in Node."""

    side: str


@dataclass(frozen=True)
class NodeFunction:
    """A JavaScript function that can be called like a Python one, on plain data or an engine."""

    host: NodeHost
    number: int
    """The driver's key for it."""
    who: str
    """What messages call it, such as `invariant is_sorted`."""
    reference: Reference
    in_place: bool
    """Whether it may change its last argument instead of returning a value."""
    role: Role | None
    """On whose behalf it runs, if the gate wants to know."""

    def __call__(self, *arguments: Any) -> Any:
        """Call the function in Node: on a side's engine, or on arguments that are sent as JSON."""
        request: dict[str, Any]
        if arguments and isinstance(arguments[0], EngineInNode):
            request = {"operation": "inspect", "side": arguments[0].side}
        else:
            data = as_json(f"an argument of {self.who}", arguments)
            request = {"operation": "call", "args": data, "inPlace": self.in_place}
        return self.host.ask(self.who, {**request, "number": self.number})["value"]


class _ThrownReport(TypedDict, total=False):
    """An error, as `describe` in driver.mjs reports it.

    It has either `notJson`, or else `threw`, `type` and `trace`.
    """

    number: int
    """The function that is to blame."""
    notJson: str
    """Why what it returned cannot cross as JSON."""
    threw: str
    type: str
    trace: str


class NodeHost:
    """Runs a contract's JavaScript. It starts Node on first need, and again after it has ended."""

    def __init__(self, timeout: float, *, is_watched: bool = False) -> None:
        self._timeout = timeout
        self._is_watched = is_watched
        self._functions: list[NodeFunction] = []
        self._process: NodeProcess | None = None
        self._sides_started: set[str] = set()

    def load(
        self, reference: Reference, who: str, role: Role | None, *, in_place: bool = False
    ) -> NodeFunction:
        """Import a function. Raises InputError, with no place, if that cannot be done."""
        function = NodeFunction(self, len(self._functions), who, reference, in_place, role)
        self._import(self._process or self._start(), function)
        self._functions.append(function)
        return function

    def ask(self, who: str, request: Mapping[str, Any]) -> Any:
        """Send the driver a request, and wait for its answer. Raises Fault if the code fails."""
        process = self._process or self._start()
        if request["operation"] == "start":
            self._sides_started.add(request["side"])
        elif "side" in request and request["side"] not in self._sides_started:
            raise Fault("exited", f"the {request['side']} engine was lost when Node ended")
        answer = self._exchange(process, who, request, self._timeout)
        if "fault" in answer:
            raise self._fault(answer["fault"], answer.get("printed", ""))
        return answer

    def uses(self) -> list[Use]:
        """Return what the code has used since Node last started, for the gate."""
        if self._process is None:
            return []
        request = {"operation": "uses"}
        try:
            answer = self._exchange(self._process, "it", request, _LEAST_SECONDS_TO_LOAD)
        except Fault as fault:
            raise HarnessError(f"could not tell what its code used: {fault.message}") from None
        return [Use(*fields) for fields in answer["uses"]]

    def close(self) -> None:
        """End Node, and whatever it started."""
        if self._process:
            self._process.close()
        self._process = None
        self._sides_started.clear()

    def _start(self) -> NodeProcess:
        """Start Node, and import again the functions that an earlier process had."""
        node = find_node()
        if node is None:
            raise InputError("there is no `node` on PATH", "Install Node 22.18 or newer.")
        try:
            process = NodeProcess(node, _DRIVER)
        except OSError as error:
            remedy = "Check the `node` that is on PATH."
            raise InputError(f"Node did not start: {error}", remedy) from None
        self._process = process
        for function in self._functions:
            self._import(process, function)
        return process

    def _import(self, process: NodeProcess, function: NodeFunction) -> None:
        """Have the driver load a function. Raises InputError if it cannot."""
        request = {
            "operation": "load",
            "number": function.number,
            "file": str(function.reference.file),
            "name": function.reference.name,
            "role": function.role,
            "isWatched": self._is_watched,
        }
        timeout = max(self._timeout, _LEAST_SECONDS_TO_LOAD)
        try:
            answer = self._exchange(process, "importing it", request, timeout)
        except Fault as fault:
            raise InputError(fault.message, "Mend the module.") from None
        if "fault" in answer:
            raise InputError(answer["fault"]["threw"], "Mend the module.")
        if "problem" in answer:
            where = answer["trace"].partition("\n")[0]
            raise InputError(f"{answer['problem']} {where}".strip(), answer["remedy"])

    def _exchange(
        self, process: NodeProcess, who: str, request: Mapping[str, Any], timeout: float
    ) -> Any:
        """Send a request and return its answer. If none comes, end Node and raise Fault."""
        try:
            return process.ask(request, timeout)
        except NodeTimeout:
            remedy = "Mend it, or allow more time with --failuremap-timeout."
            message = f"{who} gave no answer within {timeout:g} s"
            fault = Fault("timeout", message, about=who, notes=[("remedy", remedy)])
        except NodeEnded as ending:
            fault = Fault("exited", f"{who} {ending}", about=who)
        except BaseException:  # such as Ctrl-C; the next request would get this one's answer
            self.close()
            raise
        self.close()
        printed = process.output().strip()
        if printed:
            fault.notes.insert(0, ("printed", printed))
        raise fault

    def _fault(self, report: _ThrownReport, printed: str) -> Fault:
        """Turn the driver's report of an error into a Fault."""
        who = self._functions[report["number"]].who
        if "notJson" in report:
            fault = not_json(f"what {who} returned", report["notJson"])
        else:
            innermost_frame = report["trace"].partition("\n")[0]
            about = f"{who} {report.get('type')} {innermost_frame}"
            fault = Fault("exception", f"{who} threw {report['threw']}", about=about)
            if report["trace"]:
                fault.notes.append(("raised", report["trace"]))
        if printed:
            fault.notes.append(("printed", printed))
        return fault
