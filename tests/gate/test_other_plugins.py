"""The gate beside pytest's own options and other plugins."""

import os
import sys

import pytest

FORKED_OPTION = "def pytest_addoption(parser): parser.addoption('--forked', action='store_true')\n"

# What pytest-forked does to an item with its marker.
FORKING_PLUGIN = """\
import os, pickle, pytest
from _pytest.runner import runtestprotocol

def pytest_configure(config):
    config.addinivalue_line("markers", "forked")

def pytest_itemcollected(item):
    item.add_marker("forked")

def pytest_runtest_protocol(item):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(writing, pickle.dumps(runtestprotocol(item, log=False)))
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as stream:
        for report in pickle.load(stream):
            item.ihook.pytest_runtest_logreport(report=report)
    os.waitpid(child, 0)
    return True
"""


def test_the_forked_option_is_refused_by_name(repo):
    repo.write("conftest.py", FORKED_OPTION)
    assert "Drop --forked" in repo.refuses("--forked")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_an_item_that_runs_in_a_forked_process_is_heard_of(repo, pytester):
    repo.remove("cases/more/PG-2.yaml")
    repo.write("conftest.py", FORKING_PLUGIN)
    repo.branch()
    command = [sys.executable, "-m", "pytest", "--failuremap", "cases", "--failuremap-gate=main"]
    pytester.run(*command).stdout.fnmatch_lines(["The gate passed*"])
