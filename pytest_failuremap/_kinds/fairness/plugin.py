"""Gives the `fairness` kind through the public hook."""

from .contract import Fairness


def pytest_failuremap_kinds() -> list[type[Fairness]]:
    return [Fairness]
