"""Decides whether two diffs make the same change, which the gate lets pass without a waiver."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from difflib import SequenceMatcher

from .files import ProjectFiles, is_python, lines_of
from .fit import fit_diff
from .model import Diff, Hunk
from .results import Fitted
from .statements import read_block
from .syntax import canonical, parse


def same_change(one: Diff, other: Diff, project: ProjectFiles) -> bool:
    """Whether both lead to the same code. Where one does not fit, their keys are compared."""
    if one == other:
        return True
    first, second = fit_diff(one, project), fit_diff(other, project)
    if isinstance(first, Fitted) and isinstance(second, Fitted):
        return _resulting_code(first, project) == _resulting_code(second, project)
    return type(first) is type(second) and change_key(one) == change_key(other)


def change_key(diff: Diff) -> str:
    """A digest of the paths and changed lines, without context, line numbers, comments or layout.

    It is the same on every Python, since waivers are bound to it.
    """
    files = []
    for file in sorted(diff.files, key=lambda file: file.path):
        edits = [edit for hunk in file.hunks for edit in _edits(hunk, is_python(file.path))]
        files.append([file.fixed_path, file.buggy_path, edits])
    return hashlib.sha256(json.dumps(files).encode()).hexdigest()[:16]


def _edits(hunk: Hunk, as_python: bool) -> list[list[list[str]]]:
    """The removed and the added lines of each run of changes."""
    sides = [hunk.fixed, hunk.buggy]
    if as_python:
        sides = [_code_lines(side) for side in sides]
    fixed, buggy = sides
    opcodes = SequenceMatcher(None, fixed, buggy, autojunk=False).get_opcodes()
    return [[fixed[a:b], buggy[c:d]] for tag, a, b, c, d in opcodes if tag != "equal"]


def _code_lines(lines: Sequence[str]) -> list[str]:
    """Each line's indentation and tokens. Lines are read alone, so that context cannot matter."""
    result = []
    for line in lines:
        statements = read_block(line.lstrip()).statements
        tokens = [token.text for statement in statements for token in statement.tokens]
        if line.strip() and not line.lstrip().startswith("#"):
            margin = line[: len(line) - len(line.lstrip())]
            result.append(margin + (" ".join(tokens) or line.strip()))
    return result


def _resulting_code(fitted: Fitted, project: ProjectFiles) -> dict[str, str | None]:
    result = {}
    for path, content in fitted.files.items():
        code = _code(path, content)
        if code != _code(path, project.read(path)):
            result[path] = code
    return result


def _code(path: str, content: bytes | None) -> str | None:
    if content is None:
        return None
    text = "".join(lines_of(content))
    tree = parse(text) if is_python(path) else None
    return canonical(tree, annotations=True) if tree else text
