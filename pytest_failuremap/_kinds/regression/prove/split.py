"""Splits the files of a change into its tests and its fix, and the fix into pieces."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..diffs.files import TextFile, is_binary, is_python, lines_of
from ..diffs.fit import fit_diff
from ..diffs.results import Fitted
from ..diffs.syntax import words
from ..diffs.today import Today
from ..diffs.write import make_diff
from ..run.outcomes import ChildRun
from ..suite.layout import SuiteLayout
from .ancillary import PYTEST_SETTINGS, is_ancillary
from .history import ProposedChange
from .module_pieces import module_name, module_pieces
from .piece import Piece

_COMPILED = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90")


@dataclass(frozen=True)
class SortedFiles:
    tests: list[str]
    ancillary: list[str]
    """Docs, changelogs, packaging, and whatever lies outside the rootdir."""
    code: list[str]


def sort_files(change: ProposedChange) -> SortedFiles:
    before, after = SuiteLayout(change.before), SuiteLayout(change.after)
    files = SortedFiles([], [], [])
    for path in change.paths:
        layout = before if change.after.read(path) is None else after
        if path.startswith("../"):
            files.ancillary.append(path)
        elif layout.is_test_file(path):
            files.tests.append(path)
        elif is_ancillary(path, layout.project) or _is_stray(path, change):
            files.ancillary.append(path)
        else:
            files.code.append(path)
    return files


def _is_stray(path: str, change: ProposedChange) -> bool:
    """Whether it may be a note or a report that is lying around."""
    return path in change.untracked and not is_python(path)


def pieces_of(
    change: ProposedChange, files: SortedFiles, run: ChildRun, today: Today
) -> list[Piece]:
    """`run` is that of the tests with the fix, which shows what they read."""
    read = [path for path in files.ancillary if _was_read(path, change, run)]
    pieces = []
    for path in sorted([*files.code, *read]):
        if path not in change.old_paths.values():
            pieces += _file_pieces(path, change, run, today)
    return list(_with_new_code_marked(pieces))


def _was_read(path: str, change: ProposedChange, run: ChildRun) -> bool:
    if path.startswith("../"):
        return os.path.realpath(change.root / path) in map(os.path.realpath, run.read_elsewhere)
    if PYTEST_SETTINGS.fullmatch(posixpath.basename(path)):  # pytest reads these itself
        return any(path in outcome.read for outcome in run.tests.values())
    return path in run.read


def _file_pieces(path: str, change: ProposedChange, run: ChildRun, today: Today) -> list[Piece]:
    if obstacle := _obstacle(path, change):
        return [Piece("fix", path, obstacle=obstacle)]
    fixed, buggy = change.after.read(path), change.before.read(change.old_paths.get(path, path))
    if fixed == buggy:
        return []  # its name or its mode has changed
    if is_python(path) and buggy is None:
        # A new module that the tests do not load can stay, which keeps a saved diff short.
        files = {path: None} if path in run.read else {}
        used = frozenset(words("".join(today.file(path).lines)))
        added = frozenset([module_name(path)])
        return [Piece("new", path, added=added, fixed_words=used, files=files)]
    if is_python(path) and fixed is None:
        used = frozenset(words("".join(lines_of(buggy))))
        piece = Piece("removed", path, removed=frozenset([module_name(path)]), buggy_words=used)
        return [_as_whole_file(piece, buggy, change)]
    pieces = module_pieces(path, change, today) if is_python(path) else None
    return [_as_whole_file(Piece("fix", path), buggy, change)] if pieces is None else pieces


def _obstacle(path: str, change: ProposedChange) -> str:
    if path.startswith("../"):
        return f"{path} lies outside pytest's rootdir"
    if path in change.links:
        return f"{path} is a link or a submodule"
    if is_binary(change.before.read(path)) or is_binary(change.after.read(path)):
        return f"{path} is a binary file"
    if path.endswith(_COMPILED):
        return f"{path} would have to be compiled again"
    return ""


def _as_whole_file(piece: Piece, buggy: bytes | None, change: ProposedChange) -> Piece:
    path = piece.path
    diff = make_diff(change.after, {path: buggy})
    if not diff.files:
        return replace(piece, obstacle=f"{path} changed only in its line ends or encoding")
    line = 1
    for hunk in diff.files[0].hunks[:1]:
        line += hunk.start + next(n for n, text in enumerate(hunk.lines) if text[0] != " ")
    current = change.today.read(path)
    if lines_of(current) == lines_of(change.after.read(path)):
        if buggy and current:  # git may have given the working tree other line ends
            buggy = TextFile.decode(current).encode(lines_of(buggy))
        return replace(piece, line=line, files={path: buggy})
    fitted = fit_diff(diff, change.today)
    if isinstance(fitted, Fitted):
        return replace(piece, line=line, files=fitted.files)
    return replace(piece, obstacle=fitted.reason)


def _with_new_code_marked(pieces: list[Piece]) -> Iterator[Piece]:
    """Settle the roles that depend on other pieces, in any file."""
    new_code = [each for each in pieces if each.role != "fix" and not each.is_import]
    new_names = {name for each in new_code if each.name != "__all__" for name in each.added}
    for piece in pieces:
        others = [other for other in pieces if other.part != piece.part]
        if piece.is_import and piece.role in ("new", "unclear") and piece.added:
            if piece.fixed_words & new_names:
                yield replace(piece, role="new")
            elif piece.role == "unclear":
                yield piece
            # Any other import that the fix added is harmless where it is.
        elif piece.name == "__all__" and piece.role == "unclear" and piece.added <= new_names:
            yield replace(piece, role="new")
        elif _is_old_helper(piece, others):
            yield replace(piece, role="removed")
        else:
            yield piece


def _is_old_helper(piece: Piece, others: list[Piece]) -> bool:
    """Whether it is a method or attribute that went because the fix stopped using it."""
    if "." not in piece.name:
        return False
    return any(piece.removed & (other.buggy_words - other.fixed_words) for other in others)
