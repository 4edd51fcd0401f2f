"""Writes a report in the format that a path's suffix names."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path

from pytest_failuremap._files.access import replacing
from pytest_failuremap._model.errors import InputError

from .report import Report

# Loaded on use: the page brings Jinja with it.
_MODULES = {".json": "json_report", ".md": "markdown", ".html": "page"}


def check_suffix(path: Path, option: str) -> None:
    """Raise InputError, placed at `option`, unless the suffix names a format."""
    if path.suffix.lower() not in _MODULES:
        problem = f"`{path.name}` does not name a report format"
        raise InputError(problem, "End it with .json, .md or .html.", place=option)


def write_report(report: Report, path: Path) -> None:
    """Write the report. An earlier file is replaced only once the new one is whole."""
    module = import_module(f"{__package__}.{_MODULES[path.suffix.lower()]}")
    with replacing(path) as stream:
        for part in module.render(report):
            stream.write(part.encode("utf-8", "backslashreplace"))
