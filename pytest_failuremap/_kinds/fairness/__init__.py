"""Fairness contracts: evidence that a seeded generator never asks the impossible."""

from ..._core.contract import Contract
from .contract import Fairness


def pytest_failuremap_kinds() -> list[type[Contract]]:
    return [Fairness]
