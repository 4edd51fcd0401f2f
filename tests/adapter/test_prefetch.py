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
    counts, send = [], Server.send

    def counting(server, request):
        if count := request.count(b"child.run_script"):
            counts.append(count)
        send(server, request)

    monkeypatch.setattr(Server, "send", counting)
    return counts


@pytest.mark.parametrize(
    ("option", "counts"),
    [
        ("--failuremap-items=check", [3]),
        ("--failuremap-items=contract", [3]),
        ("-knot fixed", [2]),
        ("-kintegrity", [2]),
        ("-kattempt", [1]),
        ("-kfixed", [2]),  # a mark holds only if `broken` is caught, so that runs too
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


def test_slow_cases_are_spread_over_the_cores_one_by_one(cases, run, exchanges, monkeypatch):
    monkeypatch.setattr(prefetch, "_BATCH_SECONDS", 0)
    for number in range(10, 22):
        cases.short(f"PG-{number}")
    assert run().ret == 0
    assert exchanges == [2] * 12


def write_repaired(cases, count, **special):
    """`special` has other repairs for some of the cases, as in `PG12=...`."""
    for number in range(10, 10 + count):
        cases.short(f"PG{number}")
        cases.repair(special.get(f"PG{number}", cases.FIXED), f"PG{number}")


def test_large_cases_do_not_share_a_server_with_others(cases, run_in_batches, monkeypatch):
    """What a server holds counts against the memory cap of the child that it forks."""
    requests, send = [], Server.send
    monkeypatch.setattr(Server, "send", lambda s, text: (requests.append(text), send(s, text)))
    write_repaired(cases, 20)
    for number in (20, 21):
        cases.short(f"PG{number}", setup=f"DATA = '{'x' * 100_000}'\n")
    assert run_in_batches().ret == 0
    assert [text.count(b"child.run_script") for text in requests if b"DATA" in text] == [1] * 6


def test_a_failure_is_reported_before_a_later_case_has_ended(cases, run_in_batches, tmp_path):
    ended = tmp_path / "ended"
    waits = f"import time\ntime.sleep(30)\nopen({str(ended)!r}, 'w')\n{cases.FIXED}"
    write_repaired(cases, 60, PG33=cases.BROKEN, PG34=waits)
    result = run_in_batches("-x", "--failuremap-isolation=process", "--failuremap-timeout=60")
    result.stdout.fnmatch_lines(["FAILED *PG33::fixed*"])
    assert not ended.exists()


def test_an_item_with_a_timeout_marker_does_its_own_work(cases, run_in_batches):
    write_repaired(cases, 20, PG25=f"import time\ntime.sleep(3)\n{cases.FIXED}")
    cases.write(
        "conftest.py",
        "import pytest\n"
        "def pytest_collection_modifyitems(items):\n"
        "    for item in items:\n"
        "        if 'PG25::fixed' in item.nodeid:\n"
        "            item.add_marker(pytest.mark.timeout(0.5))\n",
    )
    run_in_batches("-x").stdout.fnmatch_lines(["FAILED *PG25::fixed*"])


PARSES_MEANWHILE = """
import threading
from pytest_failuremap._source.parsing import parse

class Error({base}):
    def __str__(self):
        thread = threading.Thread(target=parse, args=["x = 1"])
        thread.start()
        thread.join(0.3)
        print("held back:", thread.is_alive())
        return ""

def test_it():
    raise Error
"""


@pytest.mark.parametrize("base", ["Exception", "KeyboardInterrupt"])
def test_no_thread_parses_while_pytest_reads_a_traceback(cases, pytester, base):
    cases.write("test_it.py", PARSES_MEANWHILE.format(base=base))
    result = pytester.runpytest_subprocess("--failuremap", "-s")
    result.stdout.fnmatch_lines(["*held back: True"])


NO_THREAD_OF_OURS = """
import threading

def test_it():
    assert [each.name for each in threading.enumerate() if "failuremap" in each.name] == []
"""


@pytest.mark.parametrize("is_last_skipped", [False, True])
def test_no_thread_of_ours_lives_beside_another_test(cases, run, is_last_skipped):
    slow = f"import time\ntime.sleep(0.2)\n{cases.FIXED}"
    for folder in ("a", "c"):
        for number in (1, 2):
            cases.short(f"{folder}{number}", folder)
            cases.write(f"{folder}/repairs/{folder}{number}.py", slow)
    cases.write("b/test_between.py", NO_THREAD_OF_OURS)
    if is_last_skipped:
        skips = "    if 'a2' in item.nodeid:\n        pytest.skip()\n"
        cases.write("conftest.py", f"import pytest\ndef pytest_runtest_setup(item):\n{skips}")
    judged = 3 if is_last_skipped else 4
    result = run(MARKED, "a", "b", "c")
    result.assert_outcomes(passed=judged * 7 + 1, xfailed=judged * 3, skipped=(4 - judged) * 10)


def test_cases_after_another_test_are_still_judged_ahead(cases, run, exchanges):
    cases.short("A", "a")
    cases.write("b/test_between.py", NO_THREAD_OF_OURS)
    cases.short("C", "c")
    assert run("a", "b", "c").ret == 0
    assert exchanges == [2, 2]
