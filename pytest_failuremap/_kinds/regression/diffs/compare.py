"""Decides whether one diff may take another's place, which the gate lets pass without a waiver."""

from __future__ import annotations

from collections.abc import Sequence

from pytest_failuremap._source.parsing import parse_or_none

from .files import Variant, is_python, margin_of, text_lines
from .fit import fit_diff
from .fragments import enclosing_name
from .model import Diff, Hunk
from .results import Fitted
from .sequences import replacements
from .statements import read_passage, tokens_of
from .syntax import canonical
from .today import Today


def same_change(old: Diff, new: Diff, today: Today) -> bool:
    """Whether the new diff is the old one again, or the same bug written against today's code.

    A diff that differs in more than layout must fit today's code, and quote it word for word. That
    is because its unchanged lines may later be run as old code, so they must not be made up. It
    must also give the same buggy code as the old diff or, if that no longer fits, remove and add
    the same lines.
    """
    if _without_layout(old) == _without_layout(new):
        return True
    new_fit = fit_diff(new, today)
    if not isinstance(new_fit, Fitted) or not _is_of_todays_code(new, today):
        return False
    old_fit = fit_diff(old, today)
    if not isinstance(old_fit, Fitted):
        return changed_lines(old) == changed_lines(new)
    if old_fit.buggy.executable != new_fit.buggy.executable:
        return False
    return _changed_code(old_fit.buggy, today) == _changed_code(new_fit.buggy, today)


def _without_layout(diff: Diff) -> list[object]:
    """Reduce a diff, for comparing, to all that it says but line numbers, comments and spaces."""
    parts: list[object] = []
    for file in diff.files:
        parts.append((file.fixed_path, file.buggy_path, file.is_executable))
        for hunk in file.hunks:
            parts.append((hunk.heading, _sides(hunk, file.path)))
    return parts


def _is_of_todays_code(diff: Diff, today: Today) -> bool:
    """Whether today's files have the fixed side of each hunk, word for word."""
    for file in diff.files:
        text = "".join(today.file(file.path).lines)
        for hunk in file.hunks:
            if "".join(hunk.fixed).strip() not in text:
                return False
    return True


def changed_lines(diff: Diff) -> list[object]:
    """Reduce a diff, for comparing, to its runs of removed and added lines, without context.

    Each run comes with the name of the definition that it is in, and follows its file's paths.
    """
    parts: list[object] = []
    for file in sorted(diff.files, key=lambda file: file.path):
        parts.append((file.fixed_path, file.buggy_path, file.is_executable))
        for hunk in file.hunks:
            fixed, buggy = _sides(hunk, file.path)
            for start, end, new_start, new_end in replacements(fixed, buggy):
                parts.append((enclosing_name(hunk), fixed[start:end], buggy[new_start:new_end]))
    return parts


def _sides(hunk: Hunk, path: str) -> tuple[list[str], list[str]]:
    """Return a hunk's fixed lines and its buggy lines. Of Python, only the code is kept."""
    if is_python(path):
        return _code_lines(hunk.fixed), _code_lines(hunk.buggy)
    return hunk.fixed, hunk.buggy


def _code_lines(lines: Sequence[str]) -> list[str]:
    """Spell each line as its margin and its tokens. Blank lines and comments are dropped.

    Each line is read alone, so that its context cannot matter.
    """
    spellings = []
    for line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        tokens = tokens_of(read_passage(line.lstrip()).statements)
        code = " ".join(token.text for token in tokens)
        # A line that is only a string gives no tokens, as it looks like a docstring.
        spellings.append(margin_of(line) + (code or line.strip()))
    return spellings


def _changed_code(buggy: Variant, today: Today) -> dict[str, str | None]:
    """Return, by path, the code of each file in which more than prose and layout has changed."""
    files = {}
    for path, content in buggy.files.items():
        code = _code_of(path, content)
        if code != _code_of(path, today.project.read(path)):
            files[path] = code
    return files


def _code_of(path: str, content: bytes | None) -> str | None:
    """Return a file's text for comparing, or None if there is no file.

    Valid Python is spelt without its comments, docstrings and layout.
    """
    if content is None:
        return None
    text = "".join(text_lines(content))
    tree = parse_or_none(text) if is_python(path) else None
    if tree is None:
        return text
    return canonical(tree, annotations=True)
