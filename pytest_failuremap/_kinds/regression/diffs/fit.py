"""Fits a diff to today's code, which may have been reformatted, edited or moved since."""

from __future__ import annotations

from collections.abc import Collection

from pytest_failuremap._files.rooted import RootedTree
from pytest_failuremap._source.parsing import parse_or_none

from .changes import changes_between
from .files import Files, Variant, is_binary, is_python, only_changed, text_lines
from .hunks import place_hunk
from .model import Diff, FileDiff
from .place import Placed, place_change
from .results import AlreadyBuggy, Fitted, Stale
from .syntax import undefined_names
from .today import Edit, Today


def fit_diff(
    diff: Diff, today: Today, fails_with: Collection[str] = ()
) -> Fitted | Stale | AlreadyBuggy:
    """Put a diff's bug back into today's code, in memory, or say why that cannot be done.

    A diff that leaves a name undefined is stale, unless `fails_with` has `NameError`. Then the
    missing name is the bug.
    """
    edits = _place_diff(diff, today)
    if not isinstance(edits, list):
        return edits
    may_miss_names = "NameError" in fails_with
    files = today.edited(edits)
    _move_files(files, diff, today.project)
    if not may_miss_names:
        files = _keep_what_is_still_used(files, today)
    files = only_changed(files, today.project)
    modes = {}
    for file in diff.files:
        if file.buggy_path and file.is_executable is not None:
            modes[file.buggy_path] = file.is_executable
    if not files and not modes:
        return _with_nothing_to_undo(diff)
    reason = why_unusable(files, today.project, may_miss_names=may_miss_names)
    if reason:
        return Stale(reason)
    return Fitted(Variant(files, modes))


def why_unusable(files: Files, project: RootedTree, *, may_miss_names: bool) -> str | None:
    """Say why edited files cannot stand for the bug, or return None if they can.

    They cannot if they no longer parse or, unless `may_miss_names`, use a name that is gone.
    """
    for path, content in files.items():
        if not is_python(path):
            continue
        source = "".join(text_lines(content))
        current = "".join(text_lines(project.read(path)))
        if parse_or_none(source) is None and parse_or_none(current) is not None:
            return f"{path} is no longer valid Python with it"
        lost = undefined_names(source) - undefined_names(current)
        if lost and not may_miss_names:
            return f"it uses `{min(lost)}`, which no longer exists in {path}"
    return None


def _place_diff(diff: Diff, today: Today) -> Placed:
    """Return the edits of all the diff's hunks, or why one of them does not fit."""
    edits: list[Edit] = []
    stale: list[Stale] = []
    for file in diff.files:
        for placed in _place_file(file, today):
            # That a part of the bug is back must not hide behind another part that is stale.
            if isinstance(placed, AlreadyBuggy):
                return placed
            if isinstance(placed, Stale):
                stale.append(placed)
            else:
                edits += placed
    return stale[0] if stale else edits


def _place_file(file: FileDiff, today: Today) -> list[Placed]:
    """Place each of a file's hunks, or the file as a whole. `_move_files` deletes and renames."""
    content = today.project.read(file.path)
    if is_binary(content) and file.hunks:
        return [Stale(f"{file.path} is a binary file now")]
    if file.fixed_path is None:
        return [_place_new_file(file, content)]
    if file.buggy_path is None:
        return []
    if content is None:
        is_renamed = file.buggy_path != file.path
        if is_renamed and today.project.read(file.buggy_path) is not None:
            return [AlreadyBuggy(f"{file.path} is called {file.buggy_path} again")]
        # The definitions of a Python file that is gone may be found in another.
        if is_renamed or not is_python(file.path):
            return [Stale(f"{file.path} is gone")]
    return [place_hunk(hunk, file.path, today) for hunk in file.hunks]


def _place_new_file(file: FileDiff, current: bytes | None) -> Placed:
    """Create a file that the fix deleted. `current` is what is at its path today."""
    text = ""
    for hunk in file.hunks:
        text += "".join(hunk.buggy)
    if current is None:
        return [Edit(file.path, 0, 0, text)]
    if "".join(text_lines(current)) == text:
        return AlreadyBuggy(f"{file.path}, which the fix deleted, is there again")
    return Stale(f"there is another {file.path} now")


def _move_files(files: dict[str, bytes | None], diff: Diff, project: RootedTree) -> None:
    """Delete and rename, in `files`, the files that the diff deletes and renames."""
    for file in diff.files:
        if file.fixed_path == file.buggy_path:
            continue
        content = files.pop(file.path, project.read(file.path) or b"")
        files[file.path] = None
        if file.buggy_path:
            files[file.buggy_path] = content


def _keep_what_is_still_used(files: Files, today: Today) -> dict[str, bytes | None]:
    """Return the buggy files, but keep each top-level definition that they drop and still use.

    Undoing a fix removes the helpers and imports that it added. Code written since may need them.
    """
    result = dict(files)
    for path, content in files.items():
        if is_python(path):
            edits = _edits_that_keep_used_names(path, text_lines(content), today)
            result.update(today.edited(edits))
    return result


def _edits_that_keep_used_names(path: str, buggy_lines: list[str], today: Today) -> list[Edit]:
    """Return edits that turn today's file into `buggy_lines`, but keep definitions still in use.

    Those are the top-level ones that bind a name which `buggy_lines` would leave undefined. If
    there is no such name, return no edits: `buggy_lines` will do as they are.
    """
    current_lines = today.file(path).lines
    lost = undefined_names("".join(buggy_lines)) - undefined_names("".join(current_lines))
    if not lost:
        return []
    edits: list[Edit] = []
    for change in changes_between(current_lines, buggy_lines) or ():
        current = change.fixed
        if current and not current.owner and current.binds & lost:
            continue
        placed = place_change(change, path, today)
        if isinstance(placed, list):
            edits += placed
    return edits


def _with_nothing_to_undo(diff: Diff) -> Stale | AlreadyBuggy:
    """Return the result for a diff that fitted, and yet changed nothing.

    If it only removes lines, those are gone already, so the bug is back. Otherwise it is stale.
    """
    if all(hunk.only_removes for hunk in diff.hunks):
        return AlreadyBuggy(f"what the fix added to {', '.join(diff.paths)} is gone")
    return Stale("it changes no code any more")
