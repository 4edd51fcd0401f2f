"""Writes the `failuremap waive` command that makes a waiver which this run would accept."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from pytest_failuremap._files.access import absolute
from pytest_failuremap._git.merge_base import Base, is_trial_merge
from pytest_failuremap._model.text import command
from pytest_failuremap._project.context import Context

from .difference import Compared, Difference
from .revisions import Invocation


class WaiveAdvice:
    """Says how to waive a difference, in words that follow "if it is meant"."""

    def __init__(
        self, base: Base, context: Context, invocation: Invocation, compared: Compared
    ) -> None:
        self._base = base
        self._context = context
        self._invocation = invocation
        self._conftests = compared.conftests
        self._paths = [self._absolute(path) for path in compared.paths]

    def __call__(self, difference: Difference) -> str:
        options = [f"--base={self._base.ref}", *self._options(difference), "--reason=TEXT"]
        if difference.id.startswith("-"):  # it would be read as an option
            words = [*options, "--", difference.id]
        else:
            words = [difference.id, *options]
        waive = command("failuremap", "waive", *words)
        if self._is_trial_merge:
            # On the branch itself the merge base is older, and the waiver would be bound to that.
            return f", merge {self._base.ref} into the branch first, then: {waive}"
        return f": {waive}"

    @cached_property
    def _is_trial_merge(self) -> bool:
        return is_trial_merge(self._base)

    def _options(self, difference: Difference) -> Sequence[str]:
        """List the options by which the command finds this run's configuration, folder and kind."""
        show = self._context.show
        settings = self._context.settings
        options = []
        if self._invocation.named_file:
            options.append(f"--config={show(self._invocation.named_file)}")
        if self._invocation.has_rootdir:
            options.append(f"--rootdir={show(settings.root)}")
        usual_paths = settings.paths or [absolute("cases")]
        is_usual = settings.root == Path.cwd() and set(self._paths) == set(usual_paths)
        if self._paths and (self._invocation.has_rootdir or not is_usual):
            options.append(f"--cases={show(self._path_that_holds(difference))}")
        if difference.kind in self._conftests:
            conftest = self._absolute(self._conftests[difference.kind])
            options.append(f"--plugin={show(conftest)}")
        return options

    def _path_that_holds(self, difference: Difference) -> Path:
        """Pick the run's path under which a contract lies, or else the run's first."""
        file = self._absolute(difference.path)
        for path in self._paths:
            if file.is_relative_to(path):
                return path
        return self._paths[0]

    def _absolute(self, path: str) -> Path:
        return absolute(self._context.settings.root / path)
