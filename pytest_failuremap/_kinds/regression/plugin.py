"""Gives the `regression` kind through the public hook."""

from .contract import RegressionContract


def pytest_failuremap_kinds() -> list[type[RegressionContract]]:
    return [RegressionContract]
