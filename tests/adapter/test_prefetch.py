"""Cases that are judged ahead, whose runs go to a server together."""

import os
import sys

import pytest

from pytest_failuremap._adapter import prefetch, runtest
from pytest_failuremap._isolation.server_client import Server

MARKED = "--failuremap-expect-pass=all"


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setattr(runtest, "spare_cores", lambda: 1)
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


@pytest.fixture(params=[0, 1], ids=["one core", "two cores"])
def run_in_batches(request, pytester, monkeypatch):
    """Every case counts as quick, however busy this machine is."""
    monkeypatch.setattr(runtest, "spare_cores", lambda: request.param)
    monkeypatch.setattr(prefetch, "_BATCH_SECONDS", 1000)
    return lambda *args: pytester.runpytest("--failuremap", MARKED, *args)


def test_quick_cases_share_exchanges_and_keep_their_own_verdicts(cases, run_in_batches, exchanges):
    for number in range(10, 34):
        cases.short(f"PG-{number}")
        cases.repair(cases.BROKEN if number == 22 else cases.FIXED, f"PG-{number}")
    result = run_in_batches()
    result.assert_outcomes(passed=24 * 7 - 1, xfailed=24 * 3, failed=1)
    result.stdout.fnmatch_lines(["FAILED *PG-22::fixed*"])
    assert sum(exchanges) == 24 * 3
    assert max(exchanges) > 3


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_repair_that_ends_its_server_spoils_no_other_case(cases, run_in_batches):
    ending = "import os\nSERVER = os.getppid()\ndef solve(*_):\n    os.kill(SERVER, 9)\n"
    for number in range(10, 26):
        cases.short(f"PG-{number}")
        cases.repair(ending if number == 15 else cases.FIXED, f"PG-{number}")
    result = run_in_batches("--failuremap-isolation=process")
    result.assert_outcomes(passed=16 * 7 - 3, xfailed=16 * 3, failed=3)


def test_slow_cases_are_judged_one_by_one(cases, run_in_batches, exchanges, monkeypatch):
    monkeypatch.setattr(prefetch, "_BATCH_SECONDS", 0)
    for number in range(10, 22):
        cases.short(f"PG-{number}")
    assert run_in_batches().ret == 0
    assert exchanges == [2] * 12
