"""Refuses a command line on which one of our options led pytest away from its configuration."""

from __future__ import annotations

import os
from itertools import pairwise

import pytest

from pytest_failuremap._files.access import Disk, absolute
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.text import command
from pytest_failuremap._project.config import find_configuration

from .options import argument_paths


def refuse_lost_configuration(config: pytest.Config) -> None:
    """Raise InputError if pytest took an option's value for a test path, and so missed its file.

    pytest looks for that file before it knows our options. The gate and the marks would be lost.
    """
    if config.getoption("inifilename"):
        return
    start = config.invocation_params.dir
    words = [str(word) for word in config.invocation_params.args]
    for option, value in pairwise(words):
        takes_value = option.startswith("--failuremap-") and option != "--failuremap-variants"
        if not takes_value or "=" in option or not os.path.exists(start / value):
            continue
        # Look for the file as pytest would have, had it known the option.
        paths = argument_paths(config) or [start]
        meant = find_configuration(Disk(), absolute(os.path.commonpath(paths)))
        if meant and (config.inipath is None or config.inipath.parent != meant.root):
            problem = f"pytest took {value} for a test path, and missed the project's configuration"
            raise InputError(problem, f"Write {command(f'{option}={value}')}", place=option)
