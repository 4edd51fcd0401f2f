"""Faults that Windows brings to the spawn path, each imitated on the system at hand."""

import os

import pytest


@pytest.fixture
def start_method(monkeypatch):
    monkeypatch.setenv("FAILUREMAP_START_METHOD", "spawn")


def at_start(jobs, code):
    """Have the server and each child run this as they start."""
    (jobs.folder / "sitecustomize.py").write_text(code)


@pytest.mark.skipif(os.name != "posix", reason="the imitation needs POSIX")
def test_the_time_limit_holds_when_a_group_cannot_be_killed(jobs):
    at_start(
        jobs,
        "from pytest_failuremap._isolation.child import process_tree\n"
        "process_tree.kill_group = lambda pid: None\n",
    )
    output = jobs.run("import time\ntime.sleep(10)\nchannel.send('outlived')", timeout=0.1)
    assert (output.ending, output.events) == ("timeout", [])


def test_output_has_plain_line_ends(jobs):
    at_start(jobs, "import sys\nfor s in sys.stdout, sys.stderr: s.reconfigure(newline='\\r\\n')")
    assert jobs.run("import sys\nprint('a')\nprint('b', file=sys.stderr)").output == b"a\nb\n"
