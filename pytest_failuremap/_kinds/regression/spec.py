"""A regression contract's document, read and checked. No other file is opened."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from pytest_failuremap._model.document import Document, FieldPath
from pytest_failuremap._model.names import slug

from .diffs.files import is_python, split_lines
from .diffs.model import Diff
from .diffs.outline import outline
from .diffs.unified import DiffError, parse_diff

BROKEN = "broken"
ATTEMPTS_FAIL_WITH = "attempts_fail_with"
MISSED_NAMES = "missed_names"
OLD_CODE = "old_code"


@dataclass(frozen=True)
class KnownBug:
    """`broken`, or one of the attempts."""

    name: str
    text: str
    diff: Diff
    fails_with: tuple[str, ...] = ()
    """The ways in which it is known to fail."""
    old_code: Mapping[str, str] = field(default_factory=dict)
    """By path, the functions around the diff as they were when it last merged."""
    accepts_any_failure: bool = False
    """Whether the contract says nothing of how it fails."""
    missed_names: tuple[str, ...] | None = None
    """The only names that its misfits may miss or call wrongly. None if that was not recorded."""


@dataclass(frozen=True)
class RegressionSpec:
    """The tests and the diffs of one contract."""

    document: Document
    tests: tuple[str, ...]
    bugs: Mapping[str, KnownBug]
    """By name, with `broken` first."""

    def terms(self) -> dict[str, Any]:
        """What the gate holds the contract to: each diff, how it may fail, and its old code."""
        terms = {}
        for name, bug in self.bugs.items():
            terms[name] = {
                "diff": bug.text,
                "fails_with": sorted(bug.fails_with),
                MISSED_NAMES: None if bug.missed_names is None else sorted(bug.missed_names),
                OLD_CODE: dict(bug.old_code),
            }
        return terms


def read_spec(document: Document) -> RegressionSpec:
    """Raises InputError for what the schema cannot see."""
    data = document.data
    tests = [_test(document, position) for position in range(len(data["tests"]))]
    bugs = {BROKEN: _bug(document, BROKEN, (BROKEN,), ("fails_with",))}
    for key in data.get("attempts", {}):
        name, at = str(key), ("attempts", key)
        if not slug(name) or slug(name) in map(slug, bugs):
            problem = f"the name `{name}` does not tell this attempt from the other diffs"
            raise document.error(problem, "Give it another.", at=at)
        bugs[name] = _bug(document, name, at, (ATTEMPTS_FAIL_WITH, key))
    return RegressionSpec(document, tuple(dict.fromkeys(tests)), bugs)


def _bug(document: Document, name: str, at: FieldPath, failures_at: FieldPath) -> KnownBug:
    """One diff, with the ways in which it fails from `failures_at`."""
    text = _value(document, at)
    fails_with = _fails_with(document, failures_at)
    missed_names = _value(document, (MISSED_NAMES, at[-1]))
    return KnownBug(
        name,
        text,
        _diff(document, text, at),
        fails_with,
        _old_code(document, (OLD_CODE, at[-1])),
        accepts_any_failure=not fails_with and not document.data.get("fails_with"),
        missed_names=None if missed_names is None else tuple(missed_names),
    )


def _value(document: Document, at: FieldPath) -> Any:
    """What a document has in a place, or None."""
    value: Any = document.data
    for key in at:
        value = value.get(key) if value else None
    return value


def _test(document: Document, position: int) -> str:
    """A listed test, spelt as pytest spells its node id."""
    test: str = document.data["tests"][position]
    written, separator, names = test.strip().partition("::")
    remedy = "Give the test's node id, which starts at pytest's rootdir."
    return _path_inside(written, document, ("tests", position), remedy) + separator + names


def _path_inside(written: str, document: Document, at: FieldPath, remedy: str) -> str:
    path = posixpath.normpath(written.replace("\\", "/"))
    if PureWindowsPath(path).anchor or path.partition("/")[0] in (".", ".."):
        raise document.error(f"`{written}` is not a path inside the project", remedy, at=at)
    return path


def _fails_with(document: Document, at: FieldPath) -> tuple[str, ...]:
    words: list[str] = _value(document, at) or []
    for position, word in enumerate(words):
        if not all(part.isidentifier() for part in word.split(".")):
            problem = f"`{word}` is not the name of an exception type"
            remedy = "Give a name such as IndexError, or timeout, memory or crash."
            raise document.error(problem, remedy, at=(*at, position))
    return tuple(words)


def _old_code(document: Document, at: FieldPath) -> dict[str, str]:
    """Old code is functions and their imports. A constant or a statement could be a test's data."""
    remedy = "Remove it, and run `failuremap refresh`."
    old_code = {}
    for written, source in (_value(document, at) or {}).items():
        path = _path_inside(str(written), document, (*at, written), remedy)
        definitions = outline(split_lines(source)) if is_python(path) else None
        kinds = {each.kind for each in definitions or ()}
        has_constants = any(each.is_a_constant for each in definitions or ())
        if definitions is None or has_constants or not kinds <= {"function", "class", "import"}:
            problem = f"the old code for {path} is not just Python functions and imports"
            raise document.error(problem, remedy, at=(*at, written))
        old_code[path] = source
    return old_code


def _diff(document: Document, text: str, at: FieldPath) -> Diff:
    if document.folded.get(text) in (">", ""):
        remedy = f"Write `{at[-1]}: |`, with the diff below it."
        raise document.error("YAML joins the lines of a diff that is written so", remedy, at=at)
    try:
        return parse_diff(text)
    except DiffError as error:
        problem = f"line {error.line} of the diff: {error.problem}"
        raise document.error(problem, error.remedy, at=at) from None
