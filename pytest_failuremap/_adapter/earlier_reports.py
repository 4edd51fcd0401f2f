"""Keeps an earlier run's report from being taken for that of a run which did not start."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pytest

from pytest_failuremap._adapter.options import report_paths
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._reports.formats import check_suffix, write_report
from pytest_failuremap._reports.json_report import is_report
from pytest_failuremap._reports.report import Report

ONLY_LISTING = (
    "cacheshow",
    "collectonly",
    "help",
    "markers",
    "setuponly",
    "setupplan",
    "show_fixtures_per_test",
    "showfixtures",
    "version",
)
"""With any of these options pytest judges nothing, and the last real run's reports should stay."""


def void_earlier_reports(early_config: pytest.Config) -> None:
    """Overwrite existing files at this run's report paths with a report that it did not start."""
    options = early_config.known_args_namespace
    if any(getattr(options, name, None) for name in ONLY_LISTING):
        return
    for path in earlier_reports(report_paths(early_config, options.failuremap_report)):
        with suppress(InputError):  # the run reports it, if it starts
            check_suffix(path, "--failuremap-report")
            write_report(Report((), faults=["the run did not start"]), path)


def earlier_reports(paths: Iterable[Path]) -> list[Path]:
    """Pick the paths that hold an earlier report: the files that exist, less any other JSON.

    A JSON file that is not a report may be a contract, which must not be overwritten.
    """
    existing = []
    for path in paths:
        if path.is_file() and (path.suffix.lower() != ".json" or is_report(path)):
            existing.append(path)
    return existing
