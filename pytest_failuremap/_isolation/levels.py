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
    fork: bool
    landlock: int = 0
    """The version of Landlock in force, or 0."""
    seccomp: bool = False
    not_in_force: tuple[str, ...] = ()

    @property
    def level(self) -> str:
        return "sandbox" if self.landlock and self.seccomp else "process"

    def __str__(self) -> str:
        means = [] if self.fork else ["spawned"]
        means += [f"Landlock {self.landlock}"] if self.landlock else []
        means += ["seccomp"] if self.seccomp else []
        text = self.level + (f" ({', '.join(means)})" if means else "")
        return text + (
            f"; not in force: {', '.join(self.not_in_force)}" if self.not_in_force else ""
        )


def choose_isolation(level: str) -> Isolation:
    """`none` gets the strongest too: it applies only to the repair."""
    fork = sys.platform == "linux" and os.environ.get(START_METHOD_VARIABLE) != "spawn"
    gaps = [] if sys.platform == "linux" else ["the memory cap"]
    if level == "process":
        return Isolation(fork, not_in_force=tuple(gaps))
    landlock, seccomp = kernel_support() if fork else (0, False)
    if not fork and level == "sandbox":
        reason = (
            f"{START_METHOD_VARIABLE} is `spawn`" if sys.platform == "linux" else "it needs Linux"
        )
        raise InputError(f"the sandbox cannot be had here: {reason}", f"To go without, {_INSTEAD}")
    if not fork:
        gaps.append("the sandbox (it needs Linux and fork)")
    if fork and not landlock:
        gaps.append("file limits (no Landlock)")
    if fork and not seccomp:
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
    try:
        from .child import linux
    except ImportError:  # a Python built without ctypes
        return 0, False
    return linux.landlock_version(), linux.has_seccomp()
