"""Only the code's own use of time counts against it. Every loop here also ends by itself."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from pytest_failuremap._isolation.child import clock
from pytest_failuremap._isolation.child.channel import limit_in_force
from pytest_failuremap._isolation.job import Answer, read_job_output
from pytest_failuremap._model.errors import HarnessError

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

SPIN = "import time\nwhile time.process_time() < 20: pass"
ENDLESS = {
    "spins": SPIN,
    "sleeps": "import time\ntime.sleep(20)",
    "polls": "import time\nfor _ in range(20_000): time.sleep(0.001)",
    "waits for a thread": f"import threading as t\nt.Thread(target=exec, args=[{SPIN!r}]).start()\n"
    "t.Event().wait(20)",
    "waits for a process": "import subprocess, sys\n"
    f"subprocess.run([sys.executable, '-c', {SPIN!r}])",
}


@pytest.mark.parametrize("how", ENDLESS)
def test_code_that_does_not_end_is_stopped(jobs, how):
    output = jobs.run(ENDLESS[how], timeout=0.1)
    assert (output.ending, output.detail) == ("timeout", "did not finish within 0.1 s")


def test_progress_restarts_the_limit(jobs):
    code = "import time\nfor _ in range(8): time.sleep(0.05); channel.beat()"
    assert jobs.run(code, timeout=0.3).ending == "finished"


@linux_only
def test_waiting_for_a_core_does_not_count(jobs):
    """With five rivals on its core, the job takes several times its limit."""
    core = {min(os.sched_getaffinity(0))}
    code = f"""
        import os, time
        os.sched_setaffinity(0, {core})
        start, used = time.monotonic(), time.process_time()
        while time.monotonic() < start + 0.6 and time.process_time() < used + 0.2:
            pass
    """
    with ExitStack() as stack:
        for _ in range(5):
            rival = stack.enter_context(subprocess.Popen([sys.executable, "-c", SPIN]))
            stack.callback(rival.kill)
            os.sched_setaffinity(rival.pid, core)
        assert jobs.run(code, timeout=0.3).ending == "finished"


@linux_only
def test_a_child_stopped_from_outside_gets_no_verdict(jobs):
    child, _, future = jobs.start(ENDLESS["sleeps"], timeout=1)
    os.kill(child, signal.SIGSTOP)
    with pytest.raises(HarnessError, match="stopped from outside"):
        future.result()
    assert jobs.run("pass").ending == "finished"


@posix_only
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGUSR1"])
def test_a_child_killed_from_outside_gets_no_verdict(jobs, name):
    child, _, future = jobs.start(ENDLESS["sleeps"])
    os.kill(child, getattr(signal, name))
    with pytest.raises(HarnessError, match=f"killed from outside, by {name}"):
        future.result()


@posix_only
def test_code_that_kills_itself_has_crashed(jobs):
    for statement, name in [
        ("os.kill(os.getpid(), 9)", "SIGKILL"),
        ("signal.raise_signal(15)", "SIGTERM"),
        ("os.abort()", "SIGABRT"),
        ("signal.setitimer(0, 0.001); time.sleep(20)", "SIGALRM"),
    ]:
        output = jobs.run(f"import os, signal, time\nchannel.send(1)\n{statement}")
        assert (output.events, output.ending) == ([1], "crash")
        assert output.detail == f"was killed by {name}"


def readings(monkeypatch, *, share, wants_to_run, gap=0.06):
    """When and why a clock of one second ends a job that gets this share of a core."""
    now = 0.0

    def activity_of(pids):
        used = now * share
        return SimpleNamespace(processor_seconds=used, wants_to_run=wants_to_run, is_stopped=False)

    monkeypatch.setattr(clock, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(clock, "activity_of", activity_of)
    timer = clock.Clock(1)
    timer.restart(1)
    while not (reason := timer.read()):
        now += gap
    return reason, round(now)


@pytest.mark.parametrize(
    ("share", "wants_to_run", "wanted"),
    [
        (1, True, ("timeout", 1)),
        (8, True, ("timeout", 1)),
        (0.2, True, ("timeout", 5)),
        (0, False, ("timeout", 1)),
        (0.001, True, ("starved", 60)),
    ],
)
def test_the_clock(monkeypatch, share, wants_to_run, wanted):
    assert readings(monkeypatch, share=share, wants_to_run=wants_to_run) == wanted


def test_time_in_which_the_whole_machine_stood_still_is_not_sleep(monkeypatch):
    assert readings(monkeypatch, share=0, wants_to_run=False, gap=30) == ("starved", 60)


def test_a_starved_child_gets_no_verdict():
    with pytest.raises(HarnessError, match="too busy"):
        read_job_output(Answer(-9, "starved", False, b"ready\n", b""), 5)


@pytest.mark.parametrize(
    ("sent", "limit"),
    [
        (b"ready\n", 5),
        (b'\t{"seconds_allowed":1.5}\t\n["check"]\n', 1.5),
        (b'{"seconds_allowed":1.5}\t\n["check"]\t\n', 5),
        (b'{"seconds_allowed":1.5}\t\n{"seconds_allowed":2.', 1.5),
        (b'{"seconds_allowed":99.0}\t\n', 5),
    ],
)
def test_a_child_can_only_shorten_its_limit_and_only_until_its_next_progress(sent, limit):
    assert limit_in_force(sent, 5) == limit
