"""A generator that is a JavaScript or TypeScript export, run by one Node process."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ....._node.process import NodeEnded, NodeProcess
from ..observation import GeneratorFault, LoadError
from .source import ChosenDraws, Generated, Positions

_DRIVER = os.path.join(os.path.dirname(__file__), "driver.mjs")


class NodeSource:
    script: ChosenDraws | None = None

    def __init__(self, job: Mapping[str, Any]) -> None:
        self.file: str = job["generator"]["file"]
        self.calls = 0
        try:
            self._node = NodeProcess(job["node"], _DRIVER, in_job=True)
        except OSError as error:
            problem = f"Node did not start: {error}"
            raise LoadError(problem, "Check the `node` that is on PATH.") from None
        setup = {key: job[key] for key in ("generator", "params", "seed", "start")}
        self._node.send({"load": setup})
        try:
            answer = self._node.receive()
        except NodeEnded as ended:
            raise LoadError(f"it {ended}", "Mend the module.") from None
        if "problem" in answer:
            self.close()
            raise LoadError(answer["problem"], answer["remedy"], answer["trace"])

    def walk(self, count: int) -> Generated:
        return self._batch({"walk": count})

    def probe(self, states: Sequence[Positions], scripts: Sequence[ChosenDraws]) -> Generated:
        return self._batch({"states": states, "scripts": scripts})

    def close(self) -> None:
        self._node.close()

    def _batch(self, request: Mapping[str, Any]) -> Generated:
        values: list[float] = []
        draws: list[int] = []
        self._node.send(request)
        while True:
            try:
                answer = self._node.receive()
            except NodeEnded as ended:
                fault = GeneratorFault(status="exited", message=str(ended), details=[])
                return Generated(values, draws, fault)
            values += map(float, answer["values"])
            draws += answer["draws"]
            self.calls += len(answer["values"])
            if answer["isLast"]:
                return Generated(values, draws, answer.get("fault"))
