"""Fits a diff to today's code, which may have been reformatted, edited or moved since."""

from __future__ import annotations

from collections.abc import Collection

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._source.parsing import parse_or_none

from .changes import changes_between
from .files import Files, Variant, is_binary, is_python, text_lines
from .hunks import place_hunk
from .model import Diff, FileDiff
from .place import place_change
from .results import AlreadyBuggy, Fitted, Stale
from .syntax import undefined_names
from .today import Edit, Today


def fit_diff(
    diff: Diff, today: Today, fails_with: Collection[str] = ()
) -> Fitted | Stale | AlreadyBuggy:
    """Put the bug back, in memory. `fails_with` tells a bug that is a missing name from rot."""
    project = today.project
    edits: list[Edit] = []
    misfits: list[Stale | AlreadyBuggy] = []
    for file in diff.files:
        for placed in _place_file(file, today):
            if isinstance(placed, list):
                edits += placed
            else:
                misfits.append(placed)
    if misfits:
        # That a part of the bug is back must not hide behind another part that is stale.
        return max(misfits, key=lambda misfit: isinstance(misfit, AlreadyBuggy))
    files = today.edited(edits)
    for file in diff.files:
        if file.fixed_path != file.buggy_path:
            content = files.pop(file.path, project.read(file.path) or b"")
            files[file.path] = None
            if file.buggy_path:
                files[file.buggy_path] = content
    if "NameError" not in fails_with:
        files = _keep_what_is_still_used(files, today)
    files = {path: content for path, content in files.items() if content != project.read(path)}
    modes = {file.path: file.is_executable for file in diff.files if file.is_executable is not None}
    if not files and not modes:
        return _with_nothing_to_undo(diff)
    if reason := why_unusable(files, project, "NameError" in fails_with):
        return Stale(reason)
    return Fitted(Variant(files, modes))


def why_unusable(files: Files, project: RootedTree, may_miss_names: bool = False) -> str | None:
    """Why the edited files cannot stand for the bug: they do not parse, or use a lost name."""
    for path in filter(is_python, files):
        source, current = "".join(text_lines(files[path])), "".join(text_lines(project.read(path)))
        if parse_or_none(source) is None and parse_or_none(current) is not None:
            return f"{path} is no longer valid Python with it"
        lost = undefined_names(source) - undefined_names(current)
        if lost and not may_miss_names:
            return f"it uses `{min(lost)}`, which no longer exists in {path}"
    return None


def _place_file(file: FileDiff, today: Today) -> list[list[Edit] | Stale | AlreadyBuggy]:
    content = today.project.read(file.path)
    if is_binary(content) and file.hunks:
        return [Stale(f"{file.path} is a binary file now")]
    if file.fixed_path is None:
        text = "".join("".join(hunk.buggy) for hunk in file.hunks)
        if content is None:
            return [[Edit(file.path, 0, 0, text)]]
        if "".join(text_lines(content)) == text:
            return [AlreadyBuggy(f"{file.path}, which the fix deleted, is there again")]
        return [Stale(f"there is another {file.path} now")]
    if file.buggy_path is None:
        return [[]]
    if content is None and file.buggy_path != file.path:
        if today.project.read(file.buggy_path) is not None:
            return [AlreadyBuggy(f"{file.path} is called {file.buggy_path} again")]
        return [Stale(f"{file.path} is gone")]
    if content is None and not is_python(file.path):
        return [Stale(f"{file.path} is gone")]
    return [place_hunk(hunk, file.path, today) for hunk in file.hunks]


def _keep_what_is_still_used(files: Files, today: Today) -> dict[str, bytes | None]:
    """Leave in the helpers and imports that the fix added, if other code has come to use them."""
    result = dict(files)
    for path in filter(is_python, files):
        lines, current = text_lines(files[path]), today.file(path).lines
        lost = undefined_names("".join(lines)) - undefined_names("".join(current))
        changes = changes_between(current, lines) if lost else None
        edits: list[Edit] = []
        for change in changes or ():
            fixed = change.fixed
            if not fixed or fixed.owner or not fixed.binds & lost:
                placed = place_change(change, path, today)
                edits += placed if isinstance(placed, list) else []
        if edits:
            result.update(today.edited(edits))
    return result


def _with_nothing_to_undo(diff: Diff) -> Stale | AlreadyBuggy:
    """Everything fitted and nothing changed: the diff only removes what is not there."""
    if all(hunk.only_removes for hunk in diff.hunks):
        return AlreadyBuggy(f"what the fix added to {', '.join(diff.paths)} is gone")
    return Stale("it changes no code any more")
