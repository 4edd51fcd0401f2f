"""A case's stages as whole scripts, whichever form the case was written in."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...._model.document import Document, FieldPath

WRONG_STAGES = ("broken", "attempt")
STAGES = (*WRONG_STAGES, "fixed")
CODE_KEYS = ("setup", *STAGES, "checks")

_CHECK = """\
def check(label, actual, expected):
    passed = actual == expected
    observations.append(dict(check=label, actual=actual, expected=expected, passed=passed))
"""
_FUTURE_IMPORT = re.compile(r"^from __future__ import .*\n?", re.M)
_DEFINES_CHECK = re.compile(r"^(?:def +check *\(|check *=[^=])", re.M)
_CHECK_IN_COMMENT = re.compile(r"^[^#\n]*#.*\S +check\(", re.M)
_DEFINES_OURS = re.compile(
    r"^(?:(?:def|class) +(check|observations)\b|(check|observations) *=[^=])", re.M
)


@dataclass(frozen=True)
class Stage:
    name: str
    script: str
    """Defines `solve` and calls `check`."""
    source: str
    """What the author wrote: the script, or in the short form only the implementation."""
    sha256: str | None = None
    recorded: Sequence[Mapping[str, Any]] | None = None


def digest(source: str) -> str:
    """The SHA-256 that a record gives for a stage's source."""
    return hashlib.sha256(source.encode("utf-8", "surrogatepass")).hexdigest()


def published_stages(document: Document) -> dict[str, Stage]:
    stages = {}
    for name in STAGES:
        if given := document.data["implementations"].get(name):
            source, recorded = given["source"], _recorded(document, name)
            _refuse_folded(document, source, ("implementations", name, "source"))
            stages[name] = Stage(name, source, source, given.get("sha256"), recorded)
    return stages


def _recorded(document: Document, stage: str) -> list[dict[str, Any]] | None:
    """Checked here and not by the schema, which would take ten times as long over them."""
    run = (document.data.get("verification") or {}).get(stage) or {}
    observations: list[Any] = run.get("observations") or []
    for position, seen in enumerate(observations):
        if not (isinstance(seen, dict) and "check" in seen and type(seen.get("passed")) is bool):
            at = ("verification", stage, "observations", position)
            problem = "an observation needs `check`, and `passed` as true or false"
            raise document.error(problem, "Restore the record, or record it again.", at=at)
    return observations or None


def short_stages(document: Document) -> dict[str, Stage]:
    data = document.data
    for key in filter(data.get, CODE_KEYS):
        _refuse_folded(document, data[key], (key,))
    for name in WRONG_STAGES:
        if taken := _DEFINES_OURS.search(data.get(name, "")):
            problem = f"the checks need the name `{taken[1] or taken[2]}`"
            raise document.error(problem, "Rename this helper.", at=(name,))
    return {n: Stage(n, _script(data, data[n]), data[n]) for n in STAGES if n in data}


def _refuse_folded(document: Document, code: str, at: FieldPath) -> None:
    """Once lines are joined, a `#` comment swallows every check after it. Programs that write YAML
    wrap quoted text soundly, so that is refused only where it shows the harm."""
    style = document.folded.get(code)
    if style in (">", "") or (style and _CHECK_IN_COMMENT.search(code)):
        problem = "YAML joins the lines of code that is written this way, which can lose checks"
        raise document.error(problem, f"Write `{at[-1]}: |`, with the code below it.", at=at)


def _script(data: Mapping[str, Any], implementation: str) -> str:
    setup = data.get("setup", "")
    parts = [setup, implementation, "" if _DEFINES_CHECK.search(setup) else _CHECK, data["checks"]]
    body = "".join(part.rstrip("\n") + "\n" for part in parts if part.strip())
    futures = "".join(line.rstrip("\n") + "\n" for line in _FUTURE_IMPORT.findall(body))
    head = f"N = {data.get('variants', [1])[0]}\nobservations = []\n"
    return futures + head + _FUTURE_IMPORT.sub("", body)
