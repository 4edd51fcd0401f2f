"""A generator or a sequence that is a JavaScript or TypeScript export, run by one Node process."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from pytest_failuremap._kinds.fairness.child.node_driver import start_driver, uses_of
from pytest_failuremap._kinds.fairness.engine.observation import GeneratorFault
from pytest_failuremap._kinds.fairness.engine.payloads import RunJob, SourceSetup
from pytest_failuremap._node.process import NodeEnded

from .source import ChosenDraws, Generated, Positions

_DRIVER = os.path.join(os.path.dirname(__file__), "driver.mjs")


class NodeSource:
    """A `GeneratorSource` and a `SequenceSource` that has `driver.mjs` call the user's code.

    With `gives_records`, even a generator's positions come as records, as replays need.
    """

    script: ChosenDraws | None = None

    def __init__(self, job: RunJob, *, gives_records: bool) -> None:
        self.file = job["generator"]["file"]
        self.calls = 0
        self._gives_records = gives_records
        setup = {key: value for key, value in job.items() if key in SourceSetup.__required_keys__}
        setup["gives_records"] = gives_records
        self._node, answer = start_driver(job["node"], _DRIVER, setup)
        self.seed: int = answer["seed"]

    def walk(self, count: int) -> Generated:
        return self._batch({"walk": count})

    def probe(self, states: Sequence[Positions], scripts: Sequence[ChosenDraws]) -> Generated:
        return self._batch({"states": states, "scripts": scripts})

    def restart(self, chosen: Mapping[int, ChosenDraws]) -> None:
        # Thousands of records share a few scripts, so each script is sent once.
        scripts = list(dict.fromkeys(chosen.values()))
        number_of = {script: number for number, script in enumerate(scripts)}
        number_at_index = {index: number_of[script] for index, script in chosen.items()}
        self._node.send({"restart": number_at_index, "scripts": scripts})

    def uses(self) -> list[Any]:
        """Return what the code has used, if it was given a role."""
        return uses_of(self._node)

    def close(self) -> None:
        self._node.close()

    def _batch(self, request: Mapping[str, Any]) -> Generated:
        """Send a request, and put together the parts of its answer."""
        values: list[Any] = []
        draws: list[int] = []
        self._node.send(request)
        while True:
            try:
                answer = self._node.receive()
            except NodeEnded as ended:
                fault = GeneratorFault(status="exited", message=str(ended), details=[])
                return Generated(values, draws, fault)
            if self._gives_records:
                values += answer["values"]
            else:
                values += [float(position) for position in answer["values"]]
            draws += answer["draws"]
            self.calls += len(answer["values"])
            if answer["isLast"]:
                return Generated(values, draws, answer.get("fault"))
