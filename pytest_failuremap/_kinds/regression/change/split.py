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
        """Sort the files again, by what a run of the tests with the fix showed.

        A file in which pytest found a test is a test file. So is a data file outside any package
        that only tests opened, if the change edits Python code too. Any other ancillary file that
        was read is code.
        """
        holding_tests = set()
        for node_id, outcome in run.tests.items():
            path = path_of(node_id)
            # Other items of a Python file, such as its doctests, do not make it a test.
            if outcome.kind == "function" or not is_python(path):
                holding_tests.add(path)
        files = SortedFiles(tests=list(self.tests), ancillary=[], code=[])
        for path in sorted([*self.code, *self.ancillary]):
            if path in holding_tests or self._is_data_of_tests(path, run, change):
                files.tests.append(path)
            elif path in self.code or _was_read(path, change, run):
                files.code.append(path)
            else:
                files.ancillary.append(path)
        return files

    def _is_data_of_tests(self, path: str, run: PytestResults, change: ProposedChange) -> bool:
        """Whether only tests opened a file outside the packages, in a change to Python code."""
        openers = [source for source, _ in run.opened_from(path)]
        if not openers or not all(change.layout.is_test_file(opener) for opener in openers):
            return False
        # With no Python in the change, such a file may itself be the fix.
        changes_python = any(is_python(other) for other in self.code)
        return changes_python and not is_in_a_package(path, change.today)


def sort_files(change: ProposedChange) -> SortedFiles:
    """Sort the changed files into tests, ancillary files and code, without running anything."""
    before = SuiteLayout(change.before)
    after = SuiteLayout(change.after)
    files = SortedFiles(tests=[], ancillary=[], code=[])
    for path in change.paths:
        is_deleted = change.after.read(path) is None
        layout = before if is_deleted else after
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
    """Whether a file is untracked and not Python, as a note or a report lying around is."""
    return path in change.untracked and not is_python(path)


def _was_read(path: str, change: ProposedChange, run: PytestResults) -> bool:
    """Whether the run of the tests read this file."""
    if path.startswith("../"):
        read_elsewhere = {os.path.realpath(file) for file in run.read_elsewhere}
        return os.path.realpath(change.root / path) in read_elsewhere
    if PYTEST_SETTINGS.fullmatch(posixpath.basename(path)):  # pytest reads these itself
        return any(path in outcome.read for outcome in run.tests.values())
    return path in run.read


def pieces_of(
    change: ProposedChange, files: SortedFiles, run: PytestResults | None = None
) -> list[Piece]:
    """Cut the change's code into pieces. `run` is that of the tests with the fix, if any."""
    pieces = []
    for path in files.code:
        if path not in change.old_paths.values():  # a renamed file goes by its new path
            pieces += _file_pieces(path, change)
    additions = [piece for piece in pieces if piece.role == "new" and not piece.is_import]
    for index, piece in enumerate(pieces):
        if _only_serves_new_code(piece, additions, change, run or PytestResults()):
            pieces[index] = replace(piece, role="new")
    return list(_with_old_helpers_marked(pieces))


def _only_serves_new_code(
    piece: Piece, additions: list[Piece], change: ProposedChange, run: PytestResults
) -> bool:
    """Whether a piece only supports new code, and so stays in with it when the fix is taken out.

    That is an added import that passes a new name on to other modules, or a new data file that only
    new code opens.
    """
    if piece.is_import:
        is_of_new_code = any(piece.fixed_words & addition.added for addition in additions)
        return is_of_new_code and bool(piece.interface)
    if is_python(piece.path) or change.old_content(piece.path) is not None:
        return False
    new_code = {(addition.path, addition.name) for addition in additions}
    openers = run.opened_from(piece.path)
    for path, line in openers:
        definition = change.code.definition_at(path, line)
        outermost_name = definition.full_name.partition(".")[0] if definition else ""
        # A whole new module is a piece without a name.
        if (path, outermost_name) not in new_code and (path, "") not in new_code:
            return False
    return bool(openers)


def _file_pieces(path: str, change: ProposedChange) -> list[Piece]:
    """Return the pieces of one changed file.

    An edited Python module is cut up. Any other file, or one that does not parse, is one piece.
    """
    fixed = change.after.read(path)
    buggy = change.old_content(path)
    if fixed == buggy and path not in change.links:
        return []  # only its name or its mode has changed
    obstacle = _obstacle(path, change)
    if obstacle:
        return [Piece("fix", path, obstacle=obstacle)]
    if fixed is not None and buggy is not None and text_lines(fixed) == text_lines(buggy):
        return []  # only its line ends or its encoding have changed
    if is_python(path) and buggy is None:
        return [Piece("new", path, added=frozenset([module_name(path)]))]
    if is_python(path) and fixed is None:
        used = frozenset(words("".join(text_lines(buggy))))
        piece = Piece("removed", path, removed=frozenset([module_name(path)]), buggy_words=used)
        return [as_whole_file(piece, buggy, change)]
    if is_python(path):
        pieces = module_pieces(path, change)
        if pieces is not None:
            return pieces
    piece = Piece("fix", path)
    if buggy is None:  # once a new file is undone, code may miss it by its name
        piece = replace(piece, interface=frozenset([posixpath.basename(path)]))
    return [as_whole_file(piece, buggy, change)]


def _obstacle(path: str, change: ProposedChange) -> str:
    """Say why a file of this kind cannot be put back. Empty if it can."""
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
    """Fill in a piece so that undoing it gives its file this content, and its old mode.

    If the file has been edited since the change, the same difference is fitted to today's.
    """
    path = piece.path
    modes = {}
    if path in change.old_modes:
        modes[path] = change.old_modes[path]
    diff = make_diff(change.after, Variant({path: buggy}, modes))
    line = 1
    if diff.hunks:
        first_hunk = diff.hunks[0]
        line += first_hunk.start + first_hunk.changed_positions[0]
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
    """Yield the pieces, with the role `removed` for each that `_is_old_helper` picks out.

    Such a piece is then no part of its own, and comes back with the code that used it.
    """
    for piece in pieces:
        yield replace(piece, role="removed") if _is_old_helper(piece, pieces) else piece


def _is_old_helper(piece: Piece, pieces: list[Piece]) -> bool:
    """Whether the fix removed this member of a class, and another part stopped using it."""
    is_removed_member = "." in piece.name and bool(piece.removed)
    if not is_removed_member:
        return False
    for other in pieces:
        no_longer_used = other.buggy_words - other.fixed_words
        if other.part != piece.part and piece.removed & no_longer_used:
            return True
    return False
