"""Which isolation this machine can give, and how the header says so."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass

from pytest_failuremap._model.errors import InputError

START_METHOD_VARIABLE = "FAILUREMAP_START_METHOD"
_LANDLOCK_GOVERNS_TRUNCATION = 3
_INSTEAD = "ask for the isolation level `process`."


@dataclass(frozen=True)
class Isolation:
    """The means by which this machine isolates a child."""

    fork: bool
    """Whether children are forked from a server, rather than started as new interpreters."""
    landlock: int = 0
    """The version of Landlock in force, or 0."""
    seccomp: bool = False
    not_in_force: tuple[str, ...] = ()
    """The protections that were wanted and cannot be had, in the words of pytest's header."""

    @property
    def level(self) -> str:
        return "sandbox" if self.landlock and self.seccomp else "process"

    def __str__(self) -> str:
        """Describe it for pytest's header, as in `sandbox (Landlock 6, seccomp)`."""
        means = []
        if not self.fork:
            means.append("spawned")
        if self.landlock:
            means.append(f"Landlock {self.landlock}")
        if self.seccomp:
            means.append("seccomp")
        text = self.level
        if means:
            text += f" ({', '.join(means)})"
        if self.not_in_force:
            text += f"; not in force: {', '.join(self.not_in_force)}"
        return text


def choose_isolation(level: str) -> Isolation:
    """Return the strongest isolation that this machine can give, or for `process`, no sandbox.

    The level `none` gets the strongest too, since it exempts only the repair. The level `sandbox`
    raises InputError if there can be no sandbox.
    """
    is_linux = sys.platform == "linux"
    fork = is_linux and os.environ.get(START_METHOD_VARIABLE) != "spawn"
    gaps = [] if is_linux else ["the memory cap"]
    if level == "process":
        return Isolation(fork, not_in_force=tuple(gaps))
    if not fork:
        if level == "sandbox":
            reason = f"{START_METHOD_VARIABLE} is `spawn`" if is_linux else "it needs Linux"
            problem = f"the sandbox cannot be had here: {reason}"
            raise InputError(problem, f"To go without, {_INSTEAD}")
        gaps.append("the sandbox (it needs Linux and fork)")
        return Isolation(fork, not_in_force=tuple(gaps))

    landlock, seccomp = kernel_support()
    if not landlock:
        gaps.append("file limits (no Landlock)")
    if not seccomp:
        gaps.append("socket, signal and fork limits (no seccomp filter)")
    if 0 < landlock < _LANDLOCK_GOVERNS_TRUNCATION:
        gaps.append("protection of readable files from truncation (it needs Linux 6.2)")
    isolation = Isolation(fork, landlock, seccomp, tuple(gaps))
    if level == "sandbox" and isolation.level != "sandbox":
        raise InputError(
            f"the sandbox cannot be had here, for want of {' and '.join(gaps)}",
            f"Use Linux 5.13 or later with Landlock on, or {_INSTEAD}",
        )
    return isolation


def kernel_support() -> tuple[int, bool]:
    """Return the kernel's version of Landlock or 0, and whether we can use seccomp."""
    try:
        from .child import linux
    except ImportError:  # a Python built without ctypes
        return 0, False
    return linux.landlock_version(), linux.has_seccomp()
