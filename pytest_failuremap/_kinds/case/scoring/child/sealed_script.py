"""Prepares what is the same for every sample of a case: its compiled checks, and its prelude."""

import warnings
from functools import lru_cache
from typing import NamedTuple

from pytest_failuremap._kinds.case.child.harness import SCRIPT_FILE, CompiledScript

from .payloads import ScriptPayload
from .study.findings import Findings, study


class SealedScript(NamedTuple):
    """A case's script, ready for any number of samples."""

    script: CompiledScript
    findings: Findings


def sealed_script(payload: ScriptPayload) -> SealedScript:
    """Compile a script, and study it unless the payload has the findings. None of its code runs."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code_lines = payload["code_lines"] or ()
        script = _compiled(payload["script"], payload["entry"], *code_lines)
        findings = payload["findings"] or study(
            script, payload["entry"], payload["public"], payload["attempts"]
        )
    return SealedScript(script, findings)


@lru_cache(maxsize=4)  # a case's known code and its first samples come in one job after another
def _compiled(source: str, entry: str, *code_lines: int) -> CompiledScript:
    return CompiledScript(source, SCRIPT_FILE, entry, code_lines or None)
