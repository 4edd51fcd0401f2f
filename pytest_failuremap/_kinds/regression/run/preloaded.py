"""What a child pytest had loaded when it stopped to fork. Its children do not load that again."""

from __future__ import annotations

from dataclasses import dataclass, replace

from pytest_failuremap._kinds.regression.diffs.files import Files

from .outcomes import PytestResults


@dataclass(frozen=True)
class Preloaded:
    """The state of a waiting server or session, which tells whether it can serve another run."""

    run: PytestResults
    """The files that it had read by then, and the time that it had taken."""
    files: Files
    """The changes that the project had at the time."""

    def suits(self, files: Files) -> bool:
        """Whether it can serve a run whose changed files are `files`.

        It can if each file that it has read would have the same content as when it was read.
        """
        return self._already_read(self.files) == self._already_read(files)

    def _already_read(self, files: Files) -> Files:
        """Return those of the changes that are to files which it has read."""
        return {path: content for path, content in files.items() if path in self.run.read}

    def added_to(self, run: PytestResults) -> PytestResults:
        """Add what was loaded before the fork to a child's run, as if there had been no fork."""
        return replace(
            run,
            read=run.read | self.run.read,
            read_elsewhere=run.read_elsewhere | self.run.read_elsewhere,
            openers=run.openers | self.run.openers,
            load_seconds=run.load_seconds + self.run.load_seconds,
        )
