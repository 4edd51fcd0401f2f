"""The gate beside pytest's own options and other plugins."""

import os
import sys

import pytest


@pytest.mark.skipif(not hasattr(os, "fork"), reason="pytest-forked needs fork")
@pytest.mark.parametrize("asked_by", ["option", "marker"])
def test_forked_items_are_heard_of(repo, pytester, asked_by):
    repo.remove("cases/more/PG-2.yaml")
    if asked_by == "marker":
        hook = "def pytest_itemcollected(item): item.add_marker('forked')\n"
        repo.write("conftest.py", hook)
    repo.branch()
    command = [sys.executable, "-m", "pytest", "-p", "pytest_forked", "--failuremap", "cases"]
    command += ["--failuremap-gate=main", *["--forked"] * (asked_by == "option")]
    pytester.run(*command).stdout.fnmatch_lines(["The gate passed*"])
    repo.edit("cases/repairs/PG-1.py", "-(-total // size)", "total // size")
    pytester.run(*command).stdout.fnmatch_lines(["fails   PG-1: 1 check failed*"])
