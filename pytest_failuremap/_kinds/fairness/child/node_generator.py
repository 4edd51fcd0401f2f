"""A generator that is a JavaScript or TypeScript export, run by one Node process."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .generator import ChosenDraws, Generated, LoadError, Positions
from .observation import GeneratorFault

_DRIVER = os.path.join(os.path.dirname(__file__), "driver.mjs")
_MARK = b"\x1efailuremap "


class NodeSource:
    script: ChosenDraws | None = None

    def __init__(self, job: Mapping[str, Any]) -> None:
        self.file: str = job["generator"]["file"]
        self.calls = 0
        try:
            self._node = subprocess.Popen(
                [job["node"], "--no-warnings", _DRIVER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        except OSError as error:
            problem = f"Node did not start: {error}"
            raise LoadError(problem, "Check the `node` that is on PATH.") from None
        setup = {key: job[key] for key in ("generator", "params", "seed", "start")}
        answer = next(self._ask({"load": setup}), None)
        if answer is None or "problem" in answer:
            self.close()
            answer = answer or {"problem": f"it {self._ending()}", "remedy": "Mend the module."}
            raise LoadError(answer["problem"], answer["remedy"], answer.get("trace", ""))

    def walk(self, count: int) -> Generated:
        return self._batch({"walk": count})

    def probe(self, states: Sequence[Positions], scripts: Sequence[ChosenDraws]) -> Generated:
        return self._batch({"states": states, "scripts": scripts})

    def close(self) -> None:
        """The driver leaves when its input ends."""
        for stream in filter(None, (self._node.stdin, self._node.stdout)):
            with contextlib.suppress(OSError):
                stream.close()
        self._node.wait()

    def _batch(self, request: Mapping[str, Any]) -> Generated:
        values: list[float] = []
        draws: list[int] = []
        for answer in self._ask(request):
            values += answer["values"]
            draws += map(int, answer["draws"])
            self.calls += len(answer["values"])
            if answer["isLast"]:
                return Generated(values, draws, answer.get("fault"))
        return Generated(
            values, draws, GeneratorFault(status="exited", message=self._ending(), details=[])
        )

    def _ask(self, request: Mapping[str, Any]) -> Iterator[Any]:
        assert self._node.stdin is not None
        assert self._node.stdout is not None
        with contextlib.suppress(OSError):  # if Node has gone, its output ends too
            self._node.stdin.write(json.dumps(request).encode() + b"\n")
            self._node.stdin.flush()
        for line in self._node.stdout:
            printed, mark, answer = line.partition(_MARK)
            if printed:
                os.write(2, printed)
            if mark and answer.endswith(b"\n"):
                yield json.loads(answer, parse_int=float)

    def _ending(self) -> str:
        return f"ended Node with code {self._node.wait()}"
