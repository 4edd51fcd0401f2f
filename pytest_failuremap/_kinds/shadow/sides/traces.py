"""Finds and reads the games that another engine recorded, as JSON Lines with a line a move."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NoReturn

from pytest_failuremap._files.access import Tree, absolute, relative
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import suggestion
from pytest_failuremap._project.context import Context

COMPARED_KEYS = ("result", "state")

_WILDCARDS = frozenset("*?[")
_REMEDY = 'Write one move a line, as {"move": ..., "result": ..., "state": ...}.'


@dataclass(frozen=True)
class TraceLine:
    """One recorded move."""

    place: str
    """The file and the line."""
    move: Any
    recorded: dict[str, Any]
    """Whichever of `result` and `state` the line gives."""


def find_traces(tree: Tree, folder: Path, pattern: str) -> dict[str, Path]:
    """Find the files that a glob matches, each named by its path below the glob's fixed folders.

    So `traces/*.jsonl` gives the name `a.jsonl` to `traces/a.jsonl`.
    """
    segments = list(Path(pattern.replace("\\", "/")).parts)
    while len(segments) > 1 and _WILDCARDS.isdisjoint(segments[0]):
        folder = absolute(folder / segments.pop(0))
    files = sorted(set(_matching(tree, folder, segments)))
    return {relative(file, folder): file for file in files}


def _matching(tree: Tree, path: Path, segments: Sequence[str]) -> Iterator[Path]:
    """Yield what `Path.glob` would, but in any revision, since the gate lists the base's too."""
    if not segments:
        if tree.is_file(path):
            yield path
        return
    if not tree.is_dir(path):
        return
    first, *rest = segments
    if first == "**":
        yield from _matching(tree, path, rest)
    for name in tree.names(path):
        if name.startswith(".") and not first.startswith("."):
            continue
        if first == "**":
            yield from _matching(tree, path / name, segments)
        elif fnmatchcase(name, first):
            yield from _matching(tree, path / name, rest)


def read_trace(context: Context, file: Path) -> Iterator[TraceLine]:
    """Parse a trace line by line. Raises InputError at the first line that is not a move."""
    shown = context.show(file)
    for number, text in _numbered_lines(context, file):
        yield _parse(text, f"{shown}:{number}")


def trace_digest(context: Context, file: Path) -> str:
    """Digest what a trace records, whatever its layout. A bad line counts by its text."""
    digest = hashlib.sha256()
    for _, text in _numbered_lines(context, file):
        try:
            line = _parse(text, "")
            content = [line.move, line.recorded]
        except InputError:
            content = [text]
        digest.update(json.dumps(content, sort_keys=True).encode())
    return digest.hexdigest()


def _numbered_lines(context: Context, file: Path) -> list[tuple[int, str]]:
    """Return a file's lines that are not blank, each with its number."""
    lines = (context.read_text(file) or "").split("\n")
    return [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def _parse(text: str, place: str) -> TraceLine:
    """Read one line of a trace. Raises InputError, at `place`, if it is not a move."""
    try:
        data = json.loads(text, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        problem = f"this is not JSON: {error.msg} (column {error.colno})"
        raise InputError(problem, _REMEDY, place=place) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not JSON: {error}", _REMEDY, place=place) from None
    if not isinstance(data, dict) or "move" not in data:
        raise InputError("this line has no `move`", _REMEDY, place=place)
    # Other keys, such as a time, are passed over. But one that looks like a misspelt `result` or
    # `state` is refused, since that value would silently go uncompared.
    absent = [key for key in COMPARED_KEYS if key not in data]
    for key in data:
        if key in COMPARED_KEYS:
            continue
        hint = suggestion(key.lower(), absent)
        if hint:
            raise InputError(f"`{key}` is not a known key", hint, place=place)
    recorded = {key: data[key] for key in COMPARED_KEYS if key in data}
    return TraceLine(place, data["move"], recorded)


def _refuse_constant(word: str) -> NoReturn:
    """Refuse `NaN` and `Infinity`, which Python's parser takes though they are not JSON."""
    raise ValueError(f"it has {word}")
