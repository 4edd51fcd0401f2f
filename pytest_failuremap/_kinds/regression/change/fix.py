"""Takes a fix out of today's code, in memory: all of it, or one part."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from pytest_failuremap._kinds.regression.diffs.files import (
    Files,
    TextFile,
    Variant,
    is_python,
    text_lines,
)
from pytest_failuremap._kinds.regression.diffs.fit import why_unusable
from pytest_failuremap._kinds.regression.diffs.imports import with_imports_changed
from pytest_failuremap._kinds.regression.diffs.syntax import undefined_names, words

from .history import ProposedChange
from .piece import Piece


class Fix:
    """The pieces of a change that are not its tests.

    What it added stays in, so that a test has little to miss. What it edited or removed goes back.
    """

    def __init__(self, pieces: Sequence[Piece], change: ProposedChange) -> None:
        self.change = change
        self._today = change.code
        self.additions = [piece for piece in pieces if piece.role == "new"]
        self._going_back = [piece for piece in pieces if piece.role != "new"]
        checked = [self._checked(piece) for piece in self._going_back]
        self._going_back = checked
        self.undoable = [piece for piece in checked if not piece.obstacle]
        self.changes = [piece for piece in checked if piece.role == "fix"]
        self.obstacles = {piece.part: piece.obstacle for piece in self.changes if piece.obstacle}
        """By part, why it cannot be taken out."""

    @property
    def parts(self) -> dict[str, list[Piece]]:
        """The parts that can be taken out."""
        by_part: dict[str, list[Piece]] = {}
        for piece in self.changes:
            if not piece.obstacle:
                by_part.setdefault(piece.part, []).append(piece)
        return by_part

    def without(self, pieces: Iterable[Piece]) -> Variant:
        """The project with these pieces undone, and with the old code that they need."""
        undone = self._with_old_code(list(pieces))
        variant = Variant(self._edited(undone))
        for piece in undone:
            variant = variant.then(piece.whole_files)
        return variant

    def can_stand_alone(self, piece: Piece) -> bool:
        """Whether a run of statements uses no name that only another run gives it."""
        return not self._lost_names(piece.path, self.without([piece]).files) - piece.missed_names

    def _checked(self, piece: Piece) -> Piece:
        """The piece, with an obstacle if its old code uses a name that is gone."""
        if piece.obstacle or not piece.edits or not piece.buggy_words:
            return piece
        together = [each for each in self._going_back if each.part == piece.part]
        files = self.without(each for each in together if not each.obstacle).files
        if reason := why_unusable(files, self._today.project, may_miss_names=True):
            return replace(piece, obstacle=reason)
        if gone := (self._lost_names(piece.path, files) & piece.buggy_words) - piece.missed_names:
            reason = f"{piece.part} used `{min(gone)}`, which no longer exists"
            return replace(piece, obstacle=reason)
        return piece

    def _with_old_code(self, undone: list[Piece]) -> list[Piece]:
        removed = [
            each for each in self._going_back if each.role == "removed" and not each.obstacle
        ]
        for piece in undone:
            imports = " ".join(piece.old_imports.get(word, "") for word in piece.buggy_words)
            needed = piece.buggy_words | words(imports)
            undone += [each for each in removed if each.removed & needed and each not in undone]
        # Definitions that come back to one place keep the order that they had.
        ranks = {piece: rank for rank, piece in enumerate(self._going_back)}
        return sorted(undone, key=lambda piece: ranks.get(piece, 0))

    def _lost_names(self, path: str, files: Files) -> frozenset[str]:
        """The global names that the file would use and not have."""
        content = files.get(path)
        if content is None or not is_python(path):
            return frozenset()
        source, current = "".join(text_lines(content)), "".join(self._today.file(path).lines)
        lost = undefined_names(source, despite_star=True)
        return lost - undefined_names(current, despite_star=True)

    def _edited(self, pieces: list[Piece]) -> Files:
        files = self._today.edited(chain.from_iterable(piece.edits for piece in pieces))
        for path in dict.fromkeys(piece.path for piece in pieces):
            own = [piece for piece in pieces if piece.path == path]
            drop = [piece.drop_import for piece in own if piece.drop_import]
            self._change_imports(files, path, drop, [p.add_import for p in own if p.add_import])
            if lost := self._lost_names(path, files):
                old: dict[str, str] = {}
                for piece in own:
                    old.update(piece.old_imports)
                needed = [old[name] for name in sorted(lost) if name in old]
                self._change_imports(files, path, [], needed)
        project = self._today.project
        return {path: content for path, content in files.items() if content != project.read(path)}

    def _change_imports(
        self, files: dict[str, bytes | None], path: str, drop: list[str], add: list[str]
    ) -> None:
        if drop or add:
            file = TextFile.decode(files.get(path, self._today.project.read(path)) or b"")
            files[path] = file.encode(with_imports_changed(file.lines, drop, add))
