"""The two ways that a run fails without judging anything."""

from __future__ import annotations


class InputError(Exception):
    """Something the user gave us is wrong. Shown as a place and a remedy, never a traceback.

    `place` is what to look at: a file, often with a line and a field, or an option.
    """

    def __init__(self, problem: str, remedy: str = "", *, place: str = "", line: int = 1) -> None:
        super().__init__(problem)
        self.problem = problem
        self.remedy = remedy
        self.place = place
        self.line = line

    @property
    def headline(self) -> str:
        """The place and the problem, without the remedy."""
        return f"{self.place}: {self.problem}" if self.place else self.problem

    def __str__(self) -> str:
        return f"{self.headline}. {self.remedy}" if self.remedy else self.headline


class HarnessError(Exception):
    """A failure that is our fault or the machine's. Never an xfail, and never a wrong answer."""


def is_interruption(error: BaseException) -> bool:
    """Whether the user asked to stop: Ctrl-C, or quitting pdb or pytest's wrapper of it."""
    # By name, since this module may import neither pytest nor the debugger.
    package = type(error).__module__.lstrip("_").partition(".")[0]
    is_quit = (package, type(error).__name__) in (("bdb", "BdbQuit"), ("pytest", "Exit"))
    return is_quit or isinstance(error, KeyboardInterrupt)
