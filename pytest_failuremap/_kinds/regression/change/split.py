"""Splits the files of a change into its tests and its fix, and the fix into pieces."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pytest_failuremap._kinds.regression.child.selectors import path_of
from pytest_failuremap._kinds.regression.diffs.files import (
    TextFile,
    Variant,
    is_binary,
    is_python,
    text_lines,
)
from pytest_failuremap._kinds.regression.diffs.fit import fit_diff
from pytest_failuremap._kinds.regression.diffs.results import Fitted
from pytest_failuremap._kinds.regression.diffs.syntax import words
from pytest_failuremap._kinds.regression.diffs.write import make_diff
from pytest_failuremap._kinds.regression.run.outcomes import PytestResults
from pytest_failuremap._kinds.regression.suite.layout import SuiteLayout

from .ancillary import (
    PYTEST_SETTINGS,
    is_ancillary,
    is_in_a_package,
)
from .history import ProposedChange
from .module_pieces import module_name, module_pieces
from .piece import Piece

_COMPILED = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90")


@dataclass(frozen=True)
class SortedFiles:
    """The paths of a change, by what they are."""

    tests: list[str]
    ancillary: list[str]
    """Docs, changelogs, packaging, and whatever lies outside the rootdir."""
    code: list[str]

    def as_seen_in(self, run: PytestResults, change: ProposedChange) -> SortedFiles:
        """Sort again, by a run of the tests with the fix.

        A file that pytest made a test of is a test. An ancillary file that was read is code.
        Beside a change to Python code, a loose file that only tests open is their data.
        """
        holding_tests = set()
        for node_id, outcome in run.tests.items():
            path = path_of(node_id)
            if outcome.kind == "function" or not is_python(path):
                holding_tests.add(path)
        files = SortedFiles(list(self.tests), [], [])
        for path in sorted([*self.code, *self.ancillary]):
            if path in holding_tests or self._is_data_of_tests(path, run, change):
                files.tests.append(path)
            elif path in self.code or _was_read(path, change, run):
                files.code.append(path)
            else:
                files.ancillary.append(path)
        return files

    def _is_data_of_tests(self, path: str, run: PytestResults, change: ProposedChange) -> bool:
        openers = [source for source, _ in run.opened_from(path)]
        if not openers or not all(map(change.layout.is_test_file, openers)):
            return False
        return any(map(is_python, self.code)) and not is_in_a_package(path, change.today)


def sort_files(change: ProposedChange) -> SortedFiles:
    """Sort the changed files by their places and their text."""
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


def _was_read(path: str, change: ProposedChange, run: PytestResults) -> bool:
    if path.startswith("../"):
        return os.path.realpath(change.root / path) in map(os.path.realpath, run.read_elsewhere)
    if PYTEST_SETTINGS.fullmatch(posixpath.basename(path)):  # pytest reads these itself
        return any(path in outcome.read for outcome in run.tests.values())
    return path in run.read


def pieces_of(
    change: ProposedChange, files: SortedFiles, run: PytestResults | None = None
) -> list[Piece]:
    """The pieces of the change's code. `run` is that of the tests with the fix, if there is one."""
    pieces = []
    for path in files.code:
        if path not in change.old_paths.values():
            pieces += _file_pieces(path, change)
    additions = [piece for piece in pieces if piece.role == "new" and not piece.is_import]
    for index, piece in enumerate(pieces):
        if _only_serves(additions, piece, change, run or PytestResults()):
            pieces[index] = replace(piece, role="new")
    return list(_with_old_helpers_marked(pieces))


def _only_serves(
    additions: list[Piece], piece: Piece, change: ProposedChange, run: PytestResults
) -> bool:
    """Whether a piece is an import of new code, or a new data file that only new code opens."""
    if piece.is_import:
        is_of_new_code = any(piece.fixed_words & each.added for each in additions)
        return is_of_new_code and bool(piece.interface)
    if is_python(piece.path) or change.old_content(piece.path) is not None:
        return False
    new_code = {(each.path, each.name) for each in additions}
    openers = run.opened_from(piece.path)
    for path, line in openers:
        definition = change.code.definition_at(path, line)
        name = definition.full_name.partition(".")[0] if definition else ""
        if new_code.isdisjoint([(path, name), (path, "")]):
            return False
    return bool(openers)


def _file_pieces(path: str, change: ProposedChange) -> list[Piece]:
    fixed, buggy = change.after.read(path), change.old_content(path)
    if fixed == buggy and path not in change.links:
        return []  # its name or its mode has changed
    if obstacle := _obstacle(path, change):
        return [Piece("fix", path, obstacle=obstacle)]
    if fixed is not None and buggy is not None and text_lines(fixed) == text_lines(buggy):
        return []  # its line ends or its encoding have changed
    if is_python(path) and buggy is None:
        return [Piece("new", path, added=frozenset([module_name(path)]))]
    if is_python(path) and fixed is None:
        used = frozenset(words("".join(text_lines(buggy))))
        piece = Piece("removed", path, removed=frozenset([module_name(path)]), buggy_words=used)
        return [as_whole_file(piece, buggy, change)]
    if is_python(path) and (pieces := module_pieces(path, change)) is not None:
        return pieces
    missed_as = [posixpath.basename(path)] if buggy is None else []
    return [as_whole_file(Piece("fix", path, interface=frozenset(missed_as)), buggy, change)]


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


def as_whole_file(piece: Piece, buggy: bytes | None, change: ProposedChange) -> Piece:
    """The piece that gives a file this content, or makes the same change to today's file."""
    path = piece.path
    modes = {path: change.old_modes[path]} if path in change.old_modes else {}
    diff = make_diff(change.after, Variant({path: buggy}, modes))
    line = 1
    for hunk in diff.files[0].hunks[:1] if diff.files else ():
        line += hunk.start + next(n for n, text in enumerate(hunk.lines) if text[0] != " ")
    current = change.today.read(path)
    if text_lines(current) == text_lines(change.after.read(path)):
        if buggy and current and text_lines(buggy) != text_lines(current):
            # git may have given the working tree other line ends.
            buggy = TextFile.decode(current).encode(text_lines(buggy))
        files = {} if buggy == current else {path: buggy}
        return replace(piece, line=line, whole_files=Variant(files, modes))
    fitted = fit_diff(diff, change.code)
    if isinstance(fitted, Fitted):
        return replace(piece, line=line, whole_files=fitted.buggy)
    return replace(piece, obstacle=fitted.reason)


def _with_old_helpers_marked(pieces: list[Piece]) -> Iterator[Piece]:
    """A method or attribute that went because the fix stopped using it is no part of its own."""
    for piece in pieces:
        is_old_helper = False
        if "." in piece.name and piece.removed:
            others = [other for other in pieces if other.part != piece.part]
            is_old_helper = any(piece.removed & (p.buggy_words - p.fixed_words) for p in others)
        yield replace(piece, role="removed") if is_old_helper else piece
