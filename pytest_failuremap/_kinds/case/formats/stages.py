"""Makes a case's stages into whole scripts, whichever form the case was written in.

In the published form, each stage is a whole script with its own copy of the checks. In the short
form, a stage is only an implementation, and all share one `setup` and one `checks`.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from pytest_failuremap._kinds.case.child.load_repair import HARNESS_NAMES
from pytest_failuremap._model.document import Document, FieldPath

from .assembly import defines, pieces_of
from .source_map import SUPPLIED, FieldLines, FileLines, Origin, file_lines, origin_in

WRONG_STAGES = ("broken", "attempt")
"""The known-bad code: the bug, and a fix that does not work."""
STAGES = (*WRONG_STAGES, "fixed")
CODE_KEYS = ("setup", *STAGES, "checks")

_CHECK_IN_COMMENT = re.compile(r"^[^#\n]*#.*\S +check\(", re.M)


@dataclass(frozen=True)
class Stage:
    """One implementation together with the checks: `broken`, `attempt` or `fixed`."""

    name: str
    script: str
    """Defines `solve` and calls `check`."""
    source: str
    """What the author wrote: the script, or in the short form only the implementation."""
    sha256: str | None = None
    """The digest that a published record gives for `source`."""
    recorded: Sequence[Mapping[str, Any]] | None = None
    """The observations that a published record gives, one for each check."""
    # Scoring's stored digests are made from the repr, which must therefore stay as it is.
    pieces: Sequence[FieldLines] = field(default=(), repr=False)
    """What the script was put together from. Empty in the published form."""
    file: FileLines = field(default=FileLines(), repr=False, compare=False)

    @property
    def is_short(self) -> bool:
        return bool(self.pieces)

    def origin(self, line: int) -> Origin:
        """Return where a line of the script was written."""
        return origin_in(self.pieces, line) if self.is_short else Origin(self.name, line)

    def place(self, line: int) -> str:
        """Spell a line of the script as a place in the case's file."""
        return self.file.place(self.origin(line))

    def code_lines(self) -> list[int] | None:
        """Return the first and the last line between `setup` and `checks`. None if published."""
        if not self.is_short:
            return None
        # Only `__future__` imports stand above the first piece that is supplied.
        body_start = [piece.field for piece in self.pieces].index(SUPPLIED) + 1
        body = self.pieces[body_start:]
        setup = [piece for piece in body if piece.field == "setup"]
        checks = [piece for piece in body if piece.field == "checks"]
        first = _line_count(self.pieces[:body_start]) + _line_count(setup) + 1
        last = _line_count(self.pieces) - _line_count(checks)
        return [first, last]


def _line_count(pieces: Iterable[FieldLines]) -> int:
    return sum(piece.length for piece in pieces)


def digest(source: str) -> str:
    """Return the SHA-256 that a record gives for a stage's source."""
    return hashlib.sha256(source.encode("utf-8", "surrogatepass")).hexdigest()


def published_stages(document: Document) -> dict[str, Stage]:
    """Return the stages of a record, each of which is a whole script already."""
    file = file_lines(document, {name: ("implementations", name, "source") for name in STAGES})
    stages = {}
    for name in STAGES:
        given = document.data["implementations"].get(name)
        if given:
            source = given["source"]
            recorded = _recorded(document, name)
            _refuse_folded(document, source, ("implementations", name, "source"))
            stages[name] = Stage(name, source, source, given.get("sha256"), recorded, file=file)
    return stages


def _recorded(document: Document, stage: str) -> list[dict[str, Any]] | None:
    """Return a stage's recorded observations, or None if it has none.

    They are validated here, since the schema would take ten times as long over it.
    """
    run = (document.data.get("verification") or {}).get(stage) or {}
    observations: list[Any] = run.get("observations") or []
    for position, seen in enumerate(observations):
        if not (isinstance(seen, dict) and "check" in seen and type(seen.get("passed")) is bool):
            at = ("verification", stage, "observations", position)
            problem = "an observation needs `check`, and `passed` as true or false"
            raise document.error(problem, "Restore the record, or record it again.", at=at)
    return observations or None


def short_stages(document: Document) -> dict[str, Stage]:
    """Return the stages of a case in the short form, each put together into a script."""
    data = document.data
    for key in CODE_KEYS:
        if data.get(key):
            _refuse_folded(document, data[key], (key,))
    for name, taken in product(WRONG_STAGES, sorted(HARNESS_NAMES)):
        if defines(data.get(name, ""), taken):
            problem = f"the checks need the name `{taken}`"
            raise document.error(problem, "Rename this helper.", at=(name,))
    file = file_lines(document, {key: (key,) for key in CODE_KEYS})
    stages = {}
    for name in STAGES:
        if name in data:
            pieces = pieces_of(data, name)
            script = "".join(piece.text for piece in pieces)
            stages[name] = Stage(name, script, data[name], pieces=pieces, file=file)
    return stages


def _refuse_folded(document: Document, code: str, at: FieldPath) -> None:
    """Refuse code whose lines YAML has joined, since a `#` comment then swallows the next checks.

    A `>` block or unquoted text is always refused. Programs that write YAML wrap quoted text
    without harm, so that is refused only if a `check(` has ended up in a comment.
    """
    style = document.folded.get(code)
    if style is None:
        return
    is_quoted = style not in (">", "")
    if not is_quoted or _CHECK_IN_COMMENT.search(code):
        problem = "YAML joins the lines of code that is written this way, which can lose checks"
        raise document.error(problem, f"Write `{at[-1]}: |`, with the code below it.", at=at)
