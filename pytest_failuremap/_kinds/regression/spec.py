"""A regression contract's document, read and checked. No other file is opened."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath

from ..._model.document import Document, FieldPath
from ..._model.names import slug
from .diffs.model import Diff
from .diffs.unified import DiffError, parse_diff

BROKEN = "broken"


@dataclass(frozen=True)
class KnownBug:
    """`broken`, or one of the attempts."""

    name: str
    text: str
    diff: Diff
    fails_with: tuple[str, ...] = ()
    """The ways in which a test must fail to catch it. Empty if any will do."""


@dataclass(frozen=True)
class RegressionSpec:
    document: Document
    tests: tuple[str, ...]
    bugs: Mapping[str, KnownBug]
    """By name, with `broken` first."""


def read_spec(document: Document) -> RegressionSpec:
    """Raises InputError for what the schema cannot see."""
    data = document.data
    tests = [_test(document, position) for position in range(len(data["tests"]))]
    diff = _diff(document, data[BROKEN], (BROKEN,))
    bugs = {BROKEN: KnownBug(BROKEN, data[BROKEN], diff, _fails_with(document))}
    for key, text in data.get("attempts", {}).items():
        name, at = str(key), ("attempts", key)
        if not slug(name) or slug(name) in map(slug, bugs):
            problem = f"the name `{name}` does not tell this attempt from the other diffs"
            raise document.error(problem, "Give it another.", at=at)
        bugs[name] = KnownBug(name, text, _diff(document, text, at))
    return RegressionSpec(document, tuple(dict.fromkeys(tests)), bugs)


def _test(document: Document, position: int) -> str:
    """A listed test, spelt as pytest spells its node id."""
    written, separator, names = document.data["tests"][position].strip().partition("::")
    path = posixpath.normpath(written.replace("\\", "/"))
    if PureWindowsPath(path).anchor or path.partition("/")[0] in (".", ".."):
        problem = f"`{written}` is not a path inside the project"
        remedy = "Give the test's node id, which starts at pytest's rootdir."
        raise document.error(problem, remedy, at=("tests", position))
    return f"{path}{separator}{names}"


def _fails_with(document: Document) -> tuple[str, ...]:
    words: list[str] = document.data.get("fails_with", [])
    for position, word in enumerate(words):
        if not all(part.isidentifier() for part in word.split(".")):
            problem = f"`{word}` is not the name of an exception type"
            remedy = "Give a name such as IndexError, or timeout, memory or crash."
            raise document.error(problem, remedy, at=("fails_with", position))
    return tuple(words)


def _diff(document: Document, text: str, at: FieldPath) -> Diff:
    if document.folded.get(text) in (">", ""):
        remedy = f"Write `{at[-1]}: |`, with the diff below it."
        raise document.error("YAML joins the lines of a diff that is written so", remedy, at=at)
    try:
        return parse_diff(text)
    except DiffError as error:
        problem = f"line {error.line} of the diff: {error.problem}"
        raise document.error(problem, error.remedy, at=at) from None
