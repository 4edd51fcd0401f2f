"""Reads our options and ini keys, once."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from pytest_failuremap._documents.discovery import FileFinder
from pytest_failuremap._files.access import absolute
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.settings import Settings, parse_choice, settings_from
from pytest_failuremap._project.shard import Shard

_SETTINGS = ("repairs", "expect_pass", "variants", "isolation", "timeout", "memory")


@dataclass(frozen=True)
class Options:
    """A pytest run's options: the `settings` that `failuremap` has too, and pytest's own."""

    settings: Settings
    anywhere: bool
    """Whether to collect contracts in all of pytest's paths, not only in `failuremap_paths`."""
    item_per_contract: bool
    """Whether each contract is one item, rather than one item for each check."""
    shard: Shard
    gate: str | None
    """The ref to compare with, or None for no gate."""
    reports: tuple[Path, ...]
    on_github: bool
    rerun_options: tuple[str, ...]
    """The options that a rerun command must repeat, less those of repairs and marks."""

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.settings.paths

    @property
    def keeps_everything(self) -> bool:
        """Whether whole results are kept, with details and exhibits. Only a report needs them."""
        return bool(self.reports) or self.on_github

    @property
    def keeps_verdicts(self) -> bool:
        """Whether verdicts are kept to the end, which a gate or a report needs."""
        return bool(self.gate) or self.keeps_everything


def read_options(config: pytest.Config) -> Options:
    """Read our options and ini keys. Raises InputError for a value that is not allowed."""
    given = {name: config.getoption(f"failuremap_{name}") for name in _SETTINGS}
    ini = {name: _ini(config, name) for name in (*_SETTINGS, "paths")}
    root = config.rootpath
    settings = settings_from(root, config.getini("pythonpath"), ini, given, "--failuremap-")
    if config.getoption("usepdb", False):
        settings = replace(settings, isolation=given["isolation"] or "none", is_debugging=True)
    for path in settings.paths:
        if not path.exists():
            raise InputError(f"{path} does not exist", "Correct it.", place="failuremap_paths")
    items, items_place = _option_or_ini(config, "items")
    shard, shard_place = _option_or_ini(config, "shard")
    gate, gate_place = _option_or_ini(config, "gate")
    if gate == "" and gate_place.startswith("--"):  # an unset variable in a CI script
        raise InputError("the ref is empty", "Name one, such as origin/main.", place=gate_place)
    items = parse_choice(items or "check", ("check", "contract"), items_place)
    # The finder knows nothing of --ignore, since a ledger's entries may be for an ignored file.
    finder = FileFinder(tuple(config.getini("norecursedirs")))
    has_arguments = config.args_source == pytest.Config.ArgsSource.ARGS
    return Options(
        settings=replace(settings, reports_reads=bool(gate), is_gated=bool(gate), finder=finder),
        anywhere=config.option.failuremap and (has_arguments or not settings.paths),
        item_per_contract=items == "contract",
        shard=Shard() if shard is None else Shard.parse(shard, shard_place),
        gate=gate or None,
        reports=report_paths(config, config.getoption("failuremap_report")),
        on_github=os.environ.get("GITHUB_ACTIONS") == "true",
        rerun_options=_rerun_options(config),
    )


def report_paths(config: pytest.Config, given: list[str] | None) -> tuple[Path, ...]:
    """Return the paths that the report option gives, or else those of its ini key."""
    if given:
        return tuple(absolute(path) for path in given)
    return tuple(absolute(config.rootpath / path) for path in config.getini("failuremap_report"))


def argument_paths(config: pytest.Config) -> list[Path]:
    """List the paths that pytest was given or chose by itself, less any `::name` at their ends."""
    start = config.invocation_params.dir
    paths = []
    for word in config.args:
        path, _, _ = str(word).partition("::")
        paths.append(absolute(start / path))
    return paths


def _ini(config: pytest.Config, name: str) -> Any:
    """Read the ini key `failuremap_NAME`. Raises InputError if its value has the wrong type."""
    try:
        return config.getini(f"failuremap_{name}")
    except (TypeError, ValueError) as error:
        raise InputError(str(error), "Correct it.", place=f"failuremap_{name}") from None


def _option_or_ini(config: pytest.Config, name: str) -> tuple[str | None, str]:
    """Return an option's value, else its ini key's, and the name of the one that was used."""
    given = config.getoption(f"failuremap_{name}")
    if given is not None:
        return given, f"--failuremap-{name}"
    return _ini(config, name) or None, f"failuremap_{name}"


def _rerun_options(config: pytest.Config) -> tuple[str, ...]:
    """List the options of this run that a command must repeat to get the same results."""
    # Always `--option=value`: pytest takes a separate path for a test path, and moves the rootdir.
    names = ("isolation", "timeout", "memory", "items")
    words = []
    for name in names:
        value = config.getoption(f"failuremap_{name}")
        if value:
            words.append(f"--failuremap-{name}={value}")
    if config.option.failuremap_variants:
        words.append("--failuremap-variants")
    return tuple(words)
