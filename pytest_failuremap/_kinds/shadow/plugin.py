"""Gives the `shadow` kind through the public hook."""

from .contract import ShadowContract


def pytest_failuremap_kinds() -> list[type[ShadowContract]]:
    return [ShadowContract]
