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
        id_ = difference.id
        words = [*options, "--", id_] if id_.startswith("-") else [id_, *options]
        waive = command("failuremap", "waive", *words)
        if self._is_trial_merge:
            # On the branch itself the merge base is older, and the waiver would be bound to that.
            return f", merge {self._base.ref} into the branch first, then: {waive}"
        return f": {waive}"

    @cached_property
    def _is_trial_merge(self) -> bool:
        return is_trial_merge(self._base)

    def _options(self, difference: Difference) -> Sequence[str]:
        """What the command needs in order to find this run's configuration, folder and kind."""
        show, settings = self._context.show, self._context.settings
        options = []
        if self._invocation.named_file:
            options.append(f"--config={show(self._invocation.named_file)}")
        if self._invocation.has_rootdir:
            options.append(f"--rootdir={show(settings.root)}")
        usual_paths = settings.paths or [absolute("cases")]
        is_usual = settings.root == Path.cwd() and set(self._paths) == set(usual_paths)
        if self._paths and (self._invocation.has_rootdir or not is_usual):
            homes = filter(self._absolute(difference.path).is_relative_to, self._paths)
            options.append(f"--cases={show(next(homes, self._paths[0]))}")
        if difference.kind in self._conftests:
            options.append(f"--plugin={show(self._absolute(self._conftests[difference.kind]))}")
        return options

    def _absolute(self, path: str) -> Path:
        return absolute(self._context.settings.root / path)
