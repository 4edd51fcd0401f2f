"""Starts one of this kind's drivers in Node, and has it load the user's code."""

from collections.abc import Mapping
from typing import Any

from pytest_failuremap._kinds.fairness.engine.observation import LoadError
from pytest_failuremap._node.process import NodeEnded, NodeProcess


def start_driver(node: str, driver: str, setup: Mapping[str, Any]) -> tuple[NodeProcess, Any]:
    """Start Node on a driver script, and return the process with its answer to `setup`.

    Raises LoadError if Node does not start, or cannot load the user's code.
    """
    try:
        process = NodeProcess(node, driver, in_job=True)
    except OSError as error:
        problem = f"Node did not start: {error}"
        raise LoadError(problem, "Check the `node` that is on PATH.") from None
    process.send({"load": setup})
    try:
        answer = process.receive()
    except NodeEnded as ended:
        raise LoadError(f"it {ended}", "Mend the module.") from None
    if "problem" in answer:
        process.close()
        raise LoadError(answer["problem"], answer["remedy"], answer["trace"])
    return process, answer


def uses_of(process: NodeProcess) -> list[Any]:
    """Ask a driver what the user's code has used.

    The list is empty if Node has ended, which fails a check anyway.
    """
    process.send({"uses": True})
    try:
        return list(process.receive()["uses"])
    except NodeEnded:
        return []
