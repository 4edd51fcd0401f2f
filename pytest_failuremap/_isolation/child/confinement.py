"""Confines a child that has just been forked. Every child enters the sandbox here. Linux only."""

import os
from collections.abc import Mapping
from resource import setrlimit
from typing import Any

from pytest_failuremap._isolation.child import linux
from pytest_failuremap._isolation.child.lifecycle import resource_limits


class Confinement:
    """A server's limits and sandbox, made once so that a child needs only a few system calls."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        """Of `config`, only `memory`, `landlock` and `seccomp` are read. See `RunnerSettings`."""
        self._limits = resource_limits(config["memory"])
        self._sandbox: linux.Sandbox | None = None
        if config["landlock"] or config["seccomp"]:
            self._sandbox = linux.Sandbox(config["landlock"], config["seccomp"])

    def ruleset(self, readable: list[str], listable: list[str], folder: str) -> int | None:
        """Make the file rules for `confine`, and return their descriptor. None without Landlock.

        `folder` is all that a child may write in.
        """
        if self._sandbox is None:
            return None
        return self._sandbox.ruleset(readable, listable, [folder, os.devnull])

    def confine(self, scratch: str, ruleset: int | None) -> None:
        """Put this process in its own group, its folder, its limits and the sandbox."""
        os.setpgid(0, 0)
        linux.die_with_parent()
        os.chdir(scratch)
        for limit, sizes in self._limits:
            setrlimit(limit, sizes)
        if self._sandbox is not None:
            self._sandbox.enter(ruleset)
