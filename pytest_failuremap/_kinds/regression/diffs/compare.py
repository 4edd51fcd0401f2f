"""Decides whether one diff may take another's place, which the gate lets pass without a waiver."""

from __future__ import annotations

from collections.abc import Sequence

from pytest_failuremap._kinds.regression.diffs.files import Variant, is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.fit import fit_diff
from pytest_failuremap._kinds.regression.diffs.hunks import enclosing_name
from pytest_failuremap._kinds.regression.diffs.model import Diff, Hunk
from pytest_failuremap._kinds.regression.diffs.results import Fitted
from pytest_failuremap._kinds.regression.diffs.sequences import replacements
from pytest_failuremap._kinds.regression.diffs.statements import read_block, tokens_of
from pytest_failuremap._kinds.regression.diffs.syntax import canonical
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._source.parsing import parse_or_none


def same_change(old: Diff, new: Diff, today: Today) -> bool:
    """Whether the new diff is the old one again, or the same bug written against today's code.

    A diff's context may be run in place of today's code. So it must be real code, and not made up.
    """
    if _code_of(old) == _code_of(new):
        return True
    fitted = fit_diff(new, today)
    if not isinstance(fitted, Fitted) or not _is_of_todays_code(new, today):
        return False
    old_fitted = fit_diff(old, today)
    if isinstance(old_fitted, Fitted):
        return _resulting_code(old_fitted.buggy, today) == _resulting_code(fitted.buggy, today)
    return changed_lines(old) == changed_lines(new)


def _code_of(diff: Diff) -> list[object]:
    """All that a diff says, but for line numbers, comments and spaces."""
    found: list[object] = []
    for file in diff.files:
        found.append((file.fixed_path, file.buggy_path, file.is_executable))
        for hunk in file.hunks:
            found.append((hunk.heading, _sides(hunk, file.path)))
    return found


def _is_of_todays_code(diff: Diff, today: Today) -> bool:
    for file in diff.files:
        text = "".join(today.file(file.path).lines)
        if not all("".join(hunk.fixed).strip() in text for hunk in file.hunks):
            return False
    return True


def changed_lines(diff: Diff) -> list[object]:
    """Each run of removed and added lines, with its file and the definition that it is in."""
    found: list[object] = []
    for file in sorted(diff.files, key=lambda file: file.path):
        found.append((file.fixed_path, file.buggy_path, file.is_executable))
        for hunk in file.hunks:
            fixed, buggy = _sides(hunk, file.path)
            for start, end, new_start, new_end in replacements(fixed, buggy):
                found.append((enclosing_name(hunk), fixed[start:end], buggy[new_start:new_end]))
    return found


def _sides(hunk: Hunk, path: str) -> tuple[list[str], list[str]]:
    if is_python(path):
        return _code_lines(hunk.fixed), _code_lines(hunk.buggy)
    return hunk.fixed, hunk.buggy


def _code_lines(lines: Sequence[str]) -> list[str]:
    """Each line's indentation and tokens. Lines are read alone, so that context cannot matter."""
    result = []
    for line in lines:
        statements = read_block(line.lstrip()).statements
        tokens = [token.text for token in tokens_of(statements)]
        if line.strip() and not line.lstrip().startswith("#"):
            margin = line[: len(line) - len(line.lstrip())]
            result.append(margin + (" ".join(tokens) or line.strip()))
    return result


def _resulting_code(buggy: Variant, today: Today) -> tuple[object, object]:
    files = {}
    for path, content in buggy.files.items():
        code = _code(path, content)
        if code != _code(path, today.project.read(path)):
            files[path] = code
    return files, buggy.executable


def _code(path: str, content: bytes | None) -> str | None:
    if content is None:
        return None
    text = "".join(text_lines(content))
    tree = parse_or_none(text) if is_python(path) else None
    return canonical(tree, annotations=True) if tree else text
