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

# Keys of the document.
BROKEN = "broken"
ATTEMPTS_FAIL_WITH = "attempts_fail_with"
MISSED_NAMES = "missed_names"
OLD_CODE = "old_code"


@dataclass(frozen=True)
class KnownBug:
    """One diff of a contract that the tests must catch: `broken`, or one of the attempts.

    An *attempt* is a wrong fix, such as half of the right one.
    """

    name: str
    text: str
    """The diff as it is written."""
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
        """Return what the gate holds the contract to: each diff, how it may fail, its old code."""
        terms = {}
        for name, bug in self.bugs.items():
            missed_names = None if bug.missed_names is None else sorted(bug.missed_names)
            terms[name] = {
                "diff": bug.text,
                "fails_with": sorted(bug.fails_with),
                MISSED_NAMES: missed_names,
                OLD_CODE: dict(bug.old_code),
            }
        return terms


def bugs_in_terms(terms: Mapping[str, Any]) -> dict[str, KnownBug]:
    """Read the diffs back from what `RegressionSpec.terms` returned."""
    bugs = {}
    for name, fields in terms.items():
        missed_names = fields[MISSED_NAMES]
        bugs[name] = KnownBug(
            name,
            fields["diff"],
            parse_diff(fields["diff"]),
            tuple(fields["fails_with"]),
            fields[OLD_CODE],
            accepts_any_failure=not terms[BROKEN]["fails_with"] and not fields["fails_with"],
            missed_names=None if missed_names is None else tuple(missed_names),
        )
    return bugs


def read_spec(document: Document) -> RegressionSpec:
    """Read a document that its schema has passed. Raises InputError for what that cannot see."""
    data = document.data
    tests = [_read_test(document, position) for position in range(len(data["tests"]))]
    bugs = {BROKEN: _read_bug(document, BROKEN, at=(BROKEN,), failures_at=("fails_with",))}
    for key in data.get("attempts", {}):
        name = str(key)
        at = ("attempts", key)
        taken = {slug(other) for other in bugs}
        if not slug(name) or slug(name) in taken:
            problem = f"the name `{name}` does not tell this attempt from the other diffs"
            raise document.error(problem, "Give it another.", at=at)
        bugs[name] = _read_bug(document, name, at, failures_at=(ATTEMPTS_FAIL_WITH, key))
    return RegressionSpec(document, tuple(dict.fromkeys(tests)), bugs)


def _read_bug(document: Document, name: str, at: FieldPath, failures_at: FieldPath) -> KnownBug:
    """Read the diff that is `at` a place, with the ways in which it fails from `failures_at`."""
    text = _value_at(document, at)
    fails_with = _read_fails_with(document, failures_at)
    missed_names = _value_at(document, (MISSED_NAMES, at[-1]))
    return KnownBug(
        name,
        text,
        _read_diff(document, text, at),
        fails_with,
        _read_old_code(document, (OLD_CODE, at[-1])),
        accepts_any_failure=not fails_with and not document.data.get("fails_with"),
        missed_names=None if missed_names is None else tuple(missed_names),
    )


def _value_at(document: Document, at: FieldPath) -> Any:
    """Return what a document has in a place, or None if it has nothing there."""
    value: Any = document.data
    for key in at:
        value = value.get(key) if value else None
    return value


def _read_test(document: Document, position: int) -> str:
    """Return a listed test, spelt as pytest spells its node id."""
    test: str = document.data["tests"][position]
    written, separator, names = test.strip().partition("::")
    remedy = "Give the test's node id, which starts at pytest's rootdir."
    return _path_inside(written, document, ("tests", position), remedy) + separator + names


def _path_inside(written: str, document: Document, at: FieldPath, remedy: str) -> str:
    """Normalise a path as it was written. Raises InputError if it leads out of the project."""
    path = posixpath.normpath(written.replace("\\", "/"))
    if PureWindowsPath(path).anchor or path.partition("/")[0] in (".", ".."):
        raise document.error(f"`{written}` is not a path inside the project", remedy, at=at)
    return path


def _read_fails_with(document: Document, at: FieldPath) -> tuple[str, ...]:
    """Read a list of the ways in which a diff may fail. Empty if there is none."""
    words: list[str] = _value_at(document, at) or []
    for position, word in enumerate(words):
        if not all(part.isidentifier() for part in word.split(".")):
            problem = f"`{word}` is not the name of an exception type"
            remedy = "Give a name such as IndexError, or timeout, memory or crash."
            raise document.error(problem, remedy, at=(*at, position))
    return tuple(words)


def _read_old_code(document: Document, at: FieldPath) -> dict[str, str]:
    """Read the old code of one diff, by path."""
    remedy = "Remove it, and run `failuremap refresh`."
    as_written = _value_at(document, at) or {}
    old_code = {}
    for written, source in as_written.items():
        path = _path_inside(str(written), document, (*at, written), remedy)
        if not is_python(path) or not _is_only_functions(source):
            problem = f"the old code for {path} is not just Python functions and imports"
            raise document.error(problem, remedy, at=(*at, written))
        old_code[path] = source
    return old_code


def _is_only_functions(source: str) -> bool:
    """Whether it parses, and has only functions, their classes and imports.

    A constant or a statement could be a test's data.
    """
    definitions = outline(split_lines(source))
    if definitions is None:
        return False
    for definition in definitions:
        if definition.kind not in ("function", "class", "import") or definition.is_a_constant:
            return False
    return True


def _read_diff(document: Document, text: str, at: FieldPath) -> Diff:
    """Parse a diff. Raises InputError, with its place in the document, if it is malformed."""
    # These are the YAML styles `>` and unquoted text over several lines. Quoted text is let by.
    if document.folded.get(text) in (">", ""):
        remedy = f"Write `{at[-1]}: |`, with the diff below it."
        raise document.error("YAML joins the lines of a diff that is written so", remedy, at=at)
    try:
        return parse_diff(text)
    except DiffError as error:
        problem = f"line {error.line} of the diff: {error.problem}"
        raise document.error(problem, error.remedy, at=at) from None
