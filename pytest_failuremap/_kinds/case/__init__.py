"""Failure cases: a bug, a fix that does not work, and the checks that catch both."""

from .contract import Case


def pytest_failuremap_kinds() -> list[type[Case]]:
    return [Case]
