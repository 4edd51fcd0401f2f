"""What the host process has done to signals, and what befalls a server, changes no verdict."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from pytest_failuremap._isolation.processes import exit_codes_kept
from pytest_failuremap._model.errors import HarnessError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

ALARM = "import signal, time\nsignal.setitimer(signal.ITIMER_REAL, 0.001)\ntime.sleep(5)"


@pytest.fixture
def ignore():
    handlers = {}

    def ignore(number):
        handlers[number] = signal.signal(number, signal.SIG_IGN)

    yield ignore
    for number, handler in handlers.items():
        signal.signal(number, handler)


def test_the_host_ignores_signals(ignore, jobs):
    ignore(signal.SIGCHLD)
    ignore(signal.SIGALRM)
    assert jobs.run("import os\nos._exit(3)").detail == "exited with code 3"
    assert jobs.run(ALARM).detail == "was killed by SIGALRM"


def test_the_host_blocks_signals(jobs):
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGALRM})
    try:
        assert jobs.run(ALARM).detail == "was killed by SIGALRM"
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def test_exit_codes_are_kept_for_the_hosts_own_subprocesses(ignore):
    ignore(signal.SIGCHLD)
    with exit_codes_kept():
        assert subprocess.call([sys.executable, "-Sc", "raise SystemExit(3)"]) == 3
    assert signal.getsignal(signal.SIGCHLD) == signal.SIG_IGN


@pytest.mark.skipif(not hasattr(os, "waitid"), reason="needs waitid")
def test_a_stopped_server_is_replaced(jobs):
    child, server, future = jobs.start("import time\ntime.sleep(20)")
    os.kill(server, signal.SIGSTOP)
    with pytest.raises(HarnessError, match="server was stopped from outside"):
        future.result(30)
    assert not psutil.pid_exists(child)
    assert jobs.run("pass").ending == "finished"


def test_a_run_can_be_ended_while_its_server_is_stopped(jobs):
    child, server, future = jobs.start("import time\ntime.sleep(20)")
    os.kill(server, signal.SIGSTOP)
    jobs.close()
    assert isinstance(future.exception(30), HarnessError)
    assert not psutil.pid_exists(server)
    assert not psutil.pid_exists(child)


def test_requests_and_answers_larger_than_a_pipe(jobs):
    text = "0123456789" * 100_000
    assert jobs.run(f"channel.send({text!r})").events == [text]
