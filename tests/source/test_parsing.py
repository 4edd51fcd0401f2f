"""Contracts are judged on several threads, and each of them parses."""

import gc
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_failuremap._source.parsing import parse
from pytest_failuremap._source.script import parse_script

SOURCE = "x = [[[1, f(2)], {3: y}]]\n" * 200


@pytest.fixture
def collections_switch_threads():
    """As they do whenever a `__del__` or a weak reference's callback runs."""

    def pause(phase, info):
        time.sleep(0.0001)

    gc.callbacks.append(pause)
    yield
    gc.callbacks.remove(pause)


def count_statements(depth):
    if depth:
        return count_statements(depth - 1)
    return len(parse(SOURCE).body), len(parse_script(SOURCE).statements)


def test_threads_can_parse_at_once(collections_switch_threads):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_statements, range(12))) == [(200, 200)] * 12
    assert ("ignore", None, Warning, None, 0) not in warnings.filters
