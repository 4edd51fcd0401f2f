"""Gives the `case` kind through the public hook."""

from .contract import Case


def pytest_failuremap_kinds() -> list[type[Case]]:
    return [Case]
