"""Adds to each failure the command that runs its item again."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from pytest_failuremap._files.access import relative
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.names import slug
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import command
from pytest_failuremap._project.context import Context

from .nodes import CheckItem
from .options import Options


class RerunCommands:
    """Writes the `rerun` row of a result's details."""

    def __init__(self, options: Options, context: Context) -> None:
        self._options = options
        self._context = context

    def add_to(self, item: CheckItem, results: dict[CheckId, Result]) -> None:
        """Give each failure in `results` a command that works from this run's folder."""
        if not item.contract.info.kind:  # an input that could not be read
            return
        is_debugging = self._options.settings.is_debugging
        for check_id, result in results.items():
            if result.outcome == "failed" or (is_debugging and result.cause):
                row = ("rerun", self._command(item, self._context.show))
                results[check_id] = replace(result, details=[*result.details, row])

    def from_root(
        self, item: CheckItem, results: Mapping[CheckId, Result]
    ) -> dict[CheckId, Result]:
        """Copy results for a report, with commands that work from the project's root."""
        show = partial(relative, start=self._options.settings.root)
        respelt = dict(results)
        for check_id, result in results.items():
            if result.details and result.details[-1][0] == "rerun":
                row = ("rerun", self._command(item, show))
                respelt[check_id] = replace(result, details=[*result.details[:-1], row])
        return respelt

    def _command(self, item: CheckItem, show: Callable[[Path], str]) -> str:
        """Write the command that repeats an item. `show` spells the paths in it."""
        options = list(self._options.rerun_options)
        repairs = self._options.settings.repairs
        if repairs and item.config.getoption("failuremap_repairs"):
            options.insert(0, f"--failuremap-repairs={show(repairs)}")
        for mark in item.config.getoption("failuremap_expect_pass") or ():
            if mark == "all" or slug(mark) == slug(item.contract.info.id):
                options.append(f"--failuremap-expect-pass={mark}")
        path = show(item.path)
        if path.startswith(("-", "@")):  # pytest would read it as an option, or a file of them
            path = f"./{path}"
        _, *names = item.nodeid.split("::")
        return command("pytest", "--failuremap", *options, "::".join([path, *names]))
