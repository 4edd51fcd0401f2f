"""Lists the commits that say that they fix something, the newest first."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from pytest_failuremap._git.commands import git
from pytest_failuremap._model.errors import InputError

_SAYS_FIX = re.compile(
    r"(?<![a-z])((bug|hot)?fix(e[sd]|ing)?|bugs?|regressions?|crash(e[sd]|ing)?)(?![a-z])", re.I
)
_SAYS_CHORE = re.compile(
    r"\b(typos?|spelling|docs?|docstrings?|documentation|readme|changelog"
    r"|lint\w*|flake8|pyflakes|ruff|pep ?8"
    r"|types|typing|type[- ]?(hint|annotation|check|stub)\w*|mypy|pyright)\b",
    re.I,
)


@dataclass(frozen=True)
class PastFix:
    """A commit, or a merge that stands for its branch."""

    commit: str
    parents: list[str]
    date: str
    message: str

    @property
    def subject(self) -> str:
        """The message's first line, or its second if the first is only a merge's `Merge ...`."""
        lines = [line for line in self.message.splitlines() if line.strip()]
        if not lines:
            return ""
        if len(self.parents) > 1 and lines[0].startswith("Merge") and len(lines) > 1:
            return lines[1].strip()
        return lines[0].strip()


class FixFinder:
    """Finds the fixes in git's history, by their messages.

    `pattern` is what a fix's message matches, in place of the usual words.
    """

    def __init__(self, top: Path, pattern: str | None) -> None:
        self._top = top
        try:
            self._pattern = None if pattern is None else re.compile(pattern, re.I | re.M)
        except re.error as error:
            problem = f"`{pattern}` is not a regular expression: {error}"
            raise InputError(problem, "Give one such as 'fix|bug'.", place="--grep") from None

    def find(self, revisions: str) -> Iterator[PastFix]:
        """Yield the fixes in a range, newest first. Raises InputError at once for a bad range."""
        if not revisions.strip() or revisions.startswith("-"):
            raise _bad_range(revisions)
        return self._along(self._log("--first-parent", revisions), excluded=[])

    def _along(self, line: list[PastFix], excluded: list[str]) -> Iterator[PastFix]:
        """Yield the fixes on a line of first parents.

        `excluded` has a `^COMMIT` for each commit whose history is looked through elsewhere.
        """
        for entry in line:
            if len(entry.parents) == 1 and self._says_fix(entry):
                yield entry
            elif len(entry.parents) > 1:
                yield from self._in_merge(entry, excluded)

    def _in_merge(self, merge: PastFix, excluded: list[str]) -> Iterator[PastFix]:
        """Yield a merged branch as one fix, if any of its messages says that it is one.

        If other branches were merged into it in their turn, yield each fix on it instead.
        """
        outside = [f"^{merge.parents[0]}", *excluded]
        branch = self._log(*merge.parents[1:], *outside)
        on_branch = {entry.commit for entry in branch}
        has_merged_others = any(not on_branch.isdisjoint(entry.parents[1:]) for entry in branch)
        if has_merged_others:
            yield from self._along(self._log("--first-parent", merge.parents[1], *outside), outside)
            return

        commits = [entry for entry in branch if len(entry.parents) == 1]
        fixes = [commit for commit in commits if self._says_fix(commit)]
        if not commits or not (fixes or self._says_fix(merge)):
            return
        if len(commits) == 1:
            yield commits[0]
        elif merge.subject.startswith("Merge"):
            # Such a subject says nothing, so use the message of the branch's oldest fix or commit.
            oldest = fixes[-1] if fixes else commits[-1]
            yield replace(merge, message=oldest.message)
        else:
            yield merge

    def _says_fix(self, entry: PastFix) -> bool:
        if self._pattern:
            return bool(self._pattern.search(entry.message))
        return bool(_SAYS_FIX.search(entry.message)) and not _SAYS_CHORE.search(entry.subject)

    def _log(self, *words: str) -> list[PastFix]:
        """List the commits that `git log` gives for these arguments, whether fixes or not."""
        options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%P%n%cs%n%B")
        done = git(self._top, "log", *options, *words, "--")
        if done.returncode:
            raise _bad_range(words[-1])
        entries = []
        for record in done.stdout.decode(errors="replace").split("\0"):
            if record:
                commit, parents, date, message = record.split("\n", 3)
                entries.append(PastFix(commit, parents.split(), date, message))
        return entries


def _bad_range(revisions: str) -> InputError:
    remedy = "Give a commit or a range, such as HEAD or v1.0..main."
    return InputError(f"git does not know `{revisions}`", remedy, place="RANGE")
