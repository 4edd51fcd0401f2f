"""Takes a fix out of today's code, in memory: all of it, or one part."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from ..diffs.files import Files, TextFile, is_python, lines_of
from ..diffs.fit import why_unusable
from ..diffs.syntax import undefined_names
from ..diffs.today import Today
from .imports import with_imports_changed
from .piece import Piece


class Fix:
    """The pieces of a change that are not its tests."""

    def __init__(self, pieces: Sequence[Piece], today: Today) -> None:
        self._today = today
        self.pieces = [piece for piece in pieces if not piece.obstacle]
        """Those that can be undone."""
        checked = [self._checked(piece) for piece in pieces]
        self.pieces = [piece for piece in checked if not piece.obstacle]
        self.obstacles = {p.part: p.obstacle for p in checked if p.obstacle and p.role == "fix"}
        """By part, why it cannot be taken out."""

    @property
    def parts(self) -> dict[str, list[Piece]]:
        by_part: dict[str, list[Piece]] = {}
        for piece in self.pieces:
            if piece.role == "fix":
                by_part.setdefault(piece.part, []).append(piece)
        return by_part

    def has(self, *roles: str) -> bool:
        return any(piece.role in roles for piece in self.pieces)

    def without(self, pieces: Iterable[Piece]) -> Files:
        """The files that differ once these pieces are undone, with the old code that they need."""
        undone = self._with_old_code(list(pieces))
        while True:
            files = self._edited(undone)
            still_used = [piece for piece in undone if self._is_still_used(piece, files)]
            if not still_used:
                return files
            undone = [piece for piece in undone if piece not in still_used]

    def with_dependencies(self, kept: Collection[Piece]) -> list[Piece]:
        """These pieces, which are to stay, and the new code that they use."""
        found = list(kept)
        for piece in found:
            new_code = (
                other for other in self.pieces if other.role != "fix" and other not in found
            )
            found += [other for other in new_code if other.added & piece.fixed_words]
        return found

    def _checked(self, piece: Piece) -> Piece:
        """The piece, with an obstacle if its old code uses a name that is gone."""
        if piece.obstacle or not piece.edits or not piece.buggy_words:
            return piece
        together = [other for other in self.pieces if other.part == piece.part]
        files = self._edited(self._with_old_code(together))
        project = self._today.project
        if reason := why_unusable(files, project, may_miss_names=True):
            return replace(piece, obstacle=reason)
        if gone := (self._lost_names(piece.path, files) & piece.buggy_words) - piece.missed_names:
            reason = f"{piece.part} used `{min(gone)}`, which no longer exists"
            return replace(piece, obstacle=reason)
        return piece

    def _with_old_code(self, undone: list[Piece]) -> list[Piece]:
        for piece in undone:
            removed = (
                each for each in self.pieces if each.role == "removed" and each not in undone
            )
            needed = piece.buggy_words | self._words_of_old_imports(piece)
            undone += [each for each in removed if each.removed & needed]
        return [piece for piece in self.pieces if piece in undone]

    def _words_of_old_imports(self, piece: Piece) -> set[str]:
        statements = [piece.old_imports.get(word, "") for word in piece.buggy_words]
        return set(" ".join(statements).replace(".", " ").split())

    def _is_still_used(self, piece: Piece, files: Files) -> bool:
        is_new_code = piece.role != "fix" and bool(piece.added) and piece.name != "__all__"
        return is_new_code and not piece.added.isdisjoint(self._lost_names(piece.path, files))

    def _lost_names(self, path: str, files: Files) -> frozenset[str]:
        """The global names that the file would use and not have."""
        content = files.get(path)
        if content is None or not is_python(path):
            return frozenset()
        source, current = "".join(lines_of(content)), "".join(self._today.file(path).lines)
        return undefined_names(source, despite_star=True) - undefined_names(current, True)

    def _edited(self, pieces: list[Piece]) -> Files:
        files = self._today.edited(edit for piece in pieces for edit in piece.edits)
        for path in dict.fromkeys(piece.path for piece in pieces):
            own = [piece for piece in pieces if piece.path == path]
            drop = [piece.drop_import for piece in own if piece.drop_import]
            self._change_imports(files, path, drop, [p.add_import for p in own if p.add_import])
            if lost := self._lost_names(path, files):
                old = {name: text for piece in own for name, text in piece.old_imports.items()}
                needed = [old[name] for name in sorted(lost) if name in old]
                self._change_imports(files, path, [], needed)
        for piece in pieces:
            files.update(piece.files)
        project = self._today.project
        return {path: content for path, content in files.items() if content != project.read(path)}

    def _change_imports(
        self, files: dict[str, bytes | None], path: str, drop: list[str], add: list[str]
    ) -> None:
        if drop or add:
            file = TextFile.decode(files.get(path, self._today.project.read(path)) or b"")
            files[path] = file.encode(with_imports_changed(file.lines, drop, add))
