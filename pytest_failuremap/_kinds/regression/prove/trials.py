"""Runs the chosen tests with the fix, without it, and without each of its parts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..child.selectors import path_of
from ..diffs.files import EditedFiles, Files, is_python, lines_of
from ..diffs.missing_names import (
    added_names,
    missing_name_or_keyword,
    owners_of,
    vanished_names,
)
from ..diffs.syntax import parse
from ..run.evidence import Evidence, Trial
from ..run.outcomes import CannotTell, ChildRun, Failure
from ..run.prover import Prover
from ..suite.modules import imports_in
from .fix import Fix
from .history import ProposedChange
from .piece import Piece
from .progress import Progress
from .proof import Part

BY_HAND = "Put the bug back by hand, and write a contract with that diff."


class Trials:
    """`passing` is the run of the tests with the fix."""

    def __init__(
        self,
        change: ProposedChange,
        fix: Fix,
        selectors: Sequence[str],
        passing: ChildRun,
        prover: Prover,
    ) -> None:
        self._change = change
        self._fix = fix
        self._selectors = selectors
        self._passing = passing
        self._prover = prover
        self._done: list[tuple[Files, Trial]] = []
        self._rot: list[str] = []

    def whole(self) -> tuple[Files, Mapping[str, Evidence]]:
        """Take out all of the fix that the tests can load without."""
        files = self._loadable_files()
        if not self._selectors:
            return files, {}
        trial = self._run(files)
        if self._rot and not trial.catches:
            raise CannotTell(f"the fix cannot be taken out: {self._rot[0]}", BY_HAND)
        return files, trial.evidence

    def parts(self, progress: Progress) -> Iterator[Part]:
        parts = self._fix.parts
        for number, (name, pieces) in enumerate(parts.items(), 1):
            progress.stage = f"part {number} of {len(parts)}, {name}"
            part = Part(name, pieces[0].path, pieces[0].line, self._fix.without(pieces))
            is_unused = is_python(part.path) and self._passing.read.isdisjoint(part.files)
            if is_unused or not self._selectors:
                yield replace(part, note="no test loads its file" if self._selectors else "")
                continue
            trial = self._run(part.files, is_a_part=True)
            excused = [each for each in trial.evidence.values() if self._is_excused(each)]
            if trial.catches or not excused:
                yield replace(part, catches=trial.catches)
            elif not self._is_new_helper(pieces):
                yield replace(part, note=excused[0].reason.replace("the fix it", "it, a test"))
        progress.stage = ""

    def _is_excused(self, evidence: Evidence) -> bool:
        return evidence.word == "no-evidence" and evidence.failure is not None

    def _is_new_helper(self, pieces: list[Piece]) -> bool:
        """Whether the fix added it to a class for another of its parts to use."""
        others = [other for other in self._fix.pieces if other not in pieces]
        used = {word for other in others for word in other.fixed_words}
        return all(piece.added & used for piece in pieces)

    def _loadable_files(self) -> Files:
        """Leave in more and more of what the fix added, until the tests load."""
        fix = self._fix
        files = all_out = fix.without(fix.pieces)
        kept: list[Piece] = []
        may_stay = [p for p in fix.pieces if p.added or p.is_import or p.role == "removed"]
        while self._selectors and (rest := [piece for piece in may_stay if piece not in kept]):
            errors = self._prover.collect(self._selectors, files).load_errors
            failures = [
                why for name, why in errors.items() if name not in self._passing.load_errors
            ]
            if not failures:
                return files
            kept = fix.with_dependencies([*kept, *self._needed_to_load(failures, rest)])
            files = fix.without(piece for piece in fix.pieces if piece not in kept)
        # If nothing of the fix is left to take out, that the tests do not load is the answer.
        has_fix = any(piece.role == "fix" and piece not in kept for piece in fix.pieces)
        return files if has_fix or not fix.has("fix") else all_out

    def _needed_to_load(self, failures: list[Failure], pieces: list[Piece]) -> list[Piece]:
        links = [link for failure in failures for link in failure.chain]
        missing = {missing_name_or_keyword(*link) for link in links}
        # An enum names a missing member and says no more.
        missing.update(message for kind, message in links if kind == "AttributeError")
        named = [piece for piece in pieces if not missing.isdisjoint(piece.added)]
        not_fix = [piece for piece in pieces if piece.role != "fix"]
        if not named:
            return not_fix or [piece for piece in pieces if piece.is_import] or pieces
        # Python stops at the first name that is missing. Spare a run for each of the others.
        sources = map(self._change.today.read, set(map(path_of, self._selectors)))
        imported = {name for source in sources for name in _imported_words(source)}
        return named + [piece for piece in not_fix if piece.added & imported and piece not in named]

    def _run(self, files: Files, is_a_part: bool = False) -> Trial:
        for earlier_files, trial in self._done:
            if earlier_files == files:
                return trial
        added = added_names(self._change.today, files)

        def excuse(failure: Failure) -> str | None:
            return added.excuse(failure) or self._uses_what_is_gone(failure, files)

        is_enough = (lambda failure: True) if is_a_part else None
        trial = self._prover.without_fix(self._selectors, files, excuse, is_enough=is_enough)
        self._done.append((files, trial))
        return trial

    def _uses_what_is_gone(self, failure: Failure, files: Files) -> str | None:
        """Old code may fail only for want of something that a later commit removed."""
        change = self._change
        for link in failure.chain if change.is_earlier else ():
            name = missing_name_or_keyword(*link)
            if not name or name not in vanished_names(change.today, files):
                continue
            if owners_of(name, change.before) - owners_of(name, EditedFiles(change.today, files)):
                self._rot.append(f"the old code uses `{name}`, which no longer exists")
                return self._rot[-1]
        return None


def _imported_words(source: bytes | None) -> set[str]:
    """The names of the modules and members that a file imports."""
    tree = parse("".join(lines_of(source)))
    imports = imports_in(tree) if tree else ()
    return {name for found in imports for name in (*found.module.split("."), *found.member)}
