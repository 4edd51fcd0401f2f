"""Prepares what is the same for every sample of a case: its compiled checks, and its prelude."""

import marshal
import warnings
from functools import lru_cache
from types import CodeType
from typing import Any

from ...child.harness import SCRIPT_FILE, CompiledScript
from .study.findings import Findings, study

PREAMBLE_FILE = "<preamble>"


class SealedScript:
    """A case's script, ready for any number of samples. Making one runs none of its code."""

    def __init__(self, payload: dict[str, Any]) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            code_lines = payload["code_lines"] or ()
            self.script = _compiled(payload["script"], payload["entry"], *code_lines)
            self.findings: Findings = payload["findings"] or study(
                self.script, payload["entry"], payload["public"], payload["attempts"]
            )
            self._preludes = [
                _compile(payload["preamble"], PREAMBLE_FILE),
                _compile(self.findings["prelude"], SCRIPT_FILE),
            ]

    def load_request(self, sample: CodeType) -> bytes:
        """The request that has a fresh process run the preludes, and then this sample."""
        arguments = (self._preludes, self.findings["class_names"], sample, self.script.entry)
        return marshal.dumps(("load", arguments))


@lru_cache(maxsize=4)  # a case's known code and its first samples come in one job after another
def _compiled(source: str, entry: str, *code_lines: int) -> CompiledScript:
    payload = {"script": source, "filename": SCRIPT_FILE, "entry": entry}
    return CompiledScript({**payload, "code_lines": code_lines or None})


@lru_cache(maxsize=8)
def _compile(source: str, filename: str) -> CodeType:
    return compile(source, filename, "exec", dont_inherit=True)
