"""Shadow contracts: a second implementation of a move must agree with the canonical engine."""

from .contract import ShadowContract


def pytest_failuremap_kinds() -> list[type[ShadowContract]]:
    return [ShadowContract]
