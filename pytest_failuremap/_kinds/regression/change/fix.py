"""Takes a fix out of today's code, in memory: all of it, or one part."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pytest_failuremap._kinds.regression.diffs.files import (
    Files,
    TextFile,
    Variant,
    is_python,
    only_changed,
    text_lines,
)
from pytest_failuremap._kinds.regression.diffs.fit import why_unusable
from pytest_failuremap._kinds.regression.diffs.imports import with_imports_changed
from pytest_failuremap._kinds.regression.diffs.syntax import undefined_names, words
from pytest_failuremap._kinds.regression.diffs.today import Edit

from .history import ProposedChange
from .piece import Piece


class Fix:
    """The pieces of a change that are not its tests, and what the project is without them.

    To take the fix out, what it edited goes back to the old version, and what it removed comes
    back. New code stays in, so that a test does not fail merely because a name is missing.
    """

    def __init__(self, pieces: Sequence[Piece], change: ProposedChange) -> None:
        self.change = change
        self._today = change.code
        self.additions = [piece for piece in pieces if piece.role == "new"]
        """The new code, which stays in."""
        # Set twice, since `_checked` reads this list to undo a piece with the rest of its part.
        self._going_back = [piece for piece in pieces if piece.role != "new"]
        self._going_back = [self._checked(piece) for piece in self._going_back]
        self.undoable = [piece for piece in self._going_back if not piece.obstacle]
        """All that goes back when the whole fix is taken out."""
        self.changes = [piece for piece in self._going_back if piece.role == "fix"]
        """The pieces that change existing code, whether or not they can be undone."""
        self.obstacles = {piece.part: piece.obstacle for piece in self.changes if piece.obstacle}
        """By part, why it cannot be taken out."""

    @property
    def parts(self) -> dict[str, list[Piece]]:
        """The pieces of each part that can be taken out, by the part's name."""
        by_part: dict[str, list[Piece]] = {}
        for piece in self.changes:
            if not piece.obstacle:
                by_part.setdefault(piece.part, []).append(piece)
        return by_part

    def without(self, pieces: Iterable[Piece]) -> Variant:
        """Return the project with these pieces undone, and with the removed code that they need."""
        undone = self._with_removed_code(pieces)
        variant = Variant(self._edited_files(undone))
        for piece in undone:
            variant = variant.then(piece.whole_files)
        return variant

    def can_stand_alone(self, piece: Piece) -> bool:
        """Whether this piece can be undone alone without leaving a name undefined in its file.

        A name that is undefined today, or was before the fix, does not count.
        """
        lost = self._lost_names(piece.path, self.without([piece]).files)
        return lost <= piece.missed_names

    def _checked(self, piece: Piece) -> Piece:
        """Return the piece, with an obstacle if its old code does not parse or uses a lost name."""
        if piece.obstacle or not piece.edits or not piece.buggy_words:
            return piece
        same_part = [other for other in self._going_back if other.part == piece.part]
        files = self.without(other for other in same_part if not other.obstacle).files
        reason = why_unusable(files, self._today.project, may_miss_names=True)
        if reason:
            return replace(piece, obstacle=reason)
        used_and_lost = self._lost_names(piece.path, files) & piece.buggy_words
        gone = used_and_lost - piece.missed_names
        if gone:
            reason = f"{piece.part} used `{min(gone)}`, which no longer exists"
            return replace(piece, obstacle=reason)
        return piece

    def _with_removed_code(self, pieces: Iterable[Piece]) -> list[Piece]:
        """Return the pieces, and those of the role `removed` that their old code needs.

        If an old function called a helper that the fix deleted, that comes back, with its helpers.
        """
        removed = [piece for piece in self._going_back if piece.role == "removed"]
        undone = list(pieces)
        for piece in undone:  # the list grows meanwhile
            # Old code that says `clean` needs the removed module of `from .util import clean`.
            imports = " ".join(piece.old_imports.get(word, "") for word in piece.buggy_words)
            named = piece.buggy_words | words(imports)
            for other in removed:
                if other.removed & named and not other.obstacle and other not in undone:
                    undone.append(other)
        # Definitions that come back to one place keep the order that they had.
        ranks = {piece: rank for rank, piece in enumerate(self._going_back)}
        return sorted(undone, key=lambda piece: ranks.get(piece, 0))

    def _lost_names(self, path: str, files: Files) -> frozenset[str]:
        """Return the global names that a file lacks with its content in `files`, but not today."""
        content = files.get(path)
        if content is None or not is_python(path):
            return frozenset()
        undefined = undefined_names("".join(text_lines(content)), despite_star=True)
        undefined_today = undefined_names("".join(self._today.file(path).lines), despite_star=True)
        return undefined - undefined_today

    def _edited_files(self, pieces: list[Piece]) -> Files:
        """Return the files in which these pieces' definitions and imports are undone."""
        edits: list[Edit] = []
        by_path: dict[str, list[Piece]] = {}
        for piece in pieces:
            edits += piece.edits
            by_path.setdefault(piece.path, []).append(piece)
        files = self._today.edited(edits)
        for path, in_file in by_path.items():
            drop = [piece.drop_import for piece in in_file if piece.drop_import]
            add = [piece.add_import for piece in in_file if piece.add_import]
            self._change_imports(files, path, drop, add)
            self._restore_needed_imports(files, path, in_file)
        return only_changed(files, self._today.project)

    def _restore_needed_imports(
        self, files: dict[str, bytes | None], path: str, pieces: list[Piece]
    ) -> None:
        """Give a file in `files` the old imports of the names that it has come to lack."""
        old_imports: dict[str, str] = {}
        for piece in pieces:
            old_imports.update(piece.old_imports)
        lost = sorted(self._lost_names(path, files))
        needed = [old_imports[name] for name in lost if name in old_imports]
        self._change_imports(files, path, drop=[], add=needed)

    def _change_imports(
        self, files: dict[str, bytes | None], path: str, drop: list[str], add: list[str]
    ) -> None:
        """Edit a file's imports in `files`. If it is not there yet, start from today's."""
        if drop or add:
            content = files.get(path, self._today.project.read(path))
            file = TextFile.decode(content or b"")
            files[path] = file.encode(with_imports_changed(file.lines, drop, add))
