"""Cases that are judged ahead, whose runs go to a server together."""

import os
import sys

import pytest

from pytest_failuremap._isolation.server_client import Server

MARKED = "--failuremap-expect-pass=all"


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setattr("pytest_failuremap._adapter.runtest.spare_cores", lambda: 1)
    return lambda *args: pytester.runpytest("--failuremap", *args)


@pytest.fixture
def exchanges(monkeypatch):
    """How many stages each request to a server held."""
    counts, ask = [], Server.ask

    def counting(server, request, count):
        counts.extend([count] * (b"run_script" in request))
        return ask(server, request, count)

    monkeypatch.setattr(Server, "ask", counting)
    return counts


@pytest.mark.parametrize(
    ("option", "counts"),
    [
        ("--failuremap-items=check", [3]),
        ("--failuremap-items=contract", [3]),
        ("-knot fixed", [2]),
        ("-kintegrity", [2]),
        ("-kattempt", [1]),
        ("-kfixed", [1]),
    ],
)
def test_what_was_selected_runs_in_one_exchange(cases, run, exchanges, option, counts):
    cases.short()
    cases.repair()
    assert run(MARKED, option).ret == 0
    assert exchanges == counts


def test_each_run_starts_afresh(cases, run):
    leaving_marks = (
        "import os, sys\n"
        "assert not os.listdir() and not hasattr(sys, 'seen')\n"
        "sys.seen = open('seen', 'w')\n"
    )
    cases.short(setup=leaving_marks)
    cases.repair()
    run(MARKED).assert_outcomes(passed=7, xfailed=3)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_repair_that_ends_its_server_fails_alone(cases, run):
    cases.short()
    cases.repair("import os\nSERVER = os.getppid()\ndef solve(*_):\n    os.kill(SERVER, 9)\n")
    result = run("--failuremap-isolation=process")
    result.assert_outcomes(passed=4, xfailed=3, failed=3)
    result.stdout.fnmatch_lines(["*fixed*the fork server stopped*"])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
def test_what_one_stage_sent_does_not_count_against_the_next(cases, run):
    flooding = cases.BROKEN + "import os\nfor _ in range(100): os.write(3, b' ' * (1 << 20))\n"
    cases.short(broken=flooding, attempt=None)
    cases.repair("def solve(total, size):\n    bytes(60 << 20)\n    return -(-total // size)\n")
    run(MARKED, "--failuremap-memory=128").assert_outcomes(passed=6, xfailed=1)
