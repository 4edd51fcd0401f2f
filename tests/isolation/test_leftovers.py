"""No process or file outlives a run, however it ends. Every sleeper here also ends by itself."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from pytest_failuremap._isolation.child import process_tree

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

SLEEPER = """
import os, signal, time
def solve(total, size):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.makedirs("a/b")
    open("a/b/started", "w")
    time.sleep(60)
"""


@pytest.mark.skipif(not hasattr(os, "waitid"), reason="needs waitid")
def test_only_a_child_of_ours_is_ever_signalled(monkeypatch):
    targets = []
    with subprocess.Popen([sys.executable, "-Sc", ""]) as child, monkeypatch.context() as patch:
        patch.setattr(os, "kill", lambda target, number: targets.append(target))
        for pid in (-1, 0, 1, os.getpid(), os.getppid(), child.pid):
            process_tree.kill_group(pid)
        child.wait()
        process_tree.kill_group(child.pid)
    assert targets == [-child.pid, child.pid]


def eventually(condition):
    deadline = time.monotonic() + 40
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return value


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_pytest_is_stopped_midway(cases, tmp_path, signal_name, start_method):
    cases.short(fixed=SLEEPER)
    environment = {**os.environ, "TMPDIR": str(tmp_path), "FAILUREMAP_START_METHOD": start_method}
    # A shell that starts a job in the background leaves it ignoring SIGINT.
    cases.write("conftest.py", "import signal\nsignal.signal(2, signal.default_int_handler)")
    command = [sys.executable, "-m", "pytest", "--failuremap", "cases", "--failuremap-timeout=99"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as run:
        try:
            assert eventually(lambda: list(tmp_path.glob("*/scratch/a/b/started")))
            descendants = psutil.Process(run.pid).children(recursive=True)
            run.send_signal(getattr(signal, signal_name))
            assert run.wait(40) != 0
        finally:
            run.kill()
    assert len(descendants) >= 2
    assert eventually(lambda: all(map(has_ended, descendants)))
    assert os.listdir(tmp_path) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands orphans to the server")
@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_a_daemon_and_locked_deep_folders(cases, tmp_path, monkeypatch, start_method):
    monkeypatch.setenv("FAILUREMAP_START_METHOD", start_method)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    cases.repair(
        """
        import os, time
        def solve():
            if not (pid := os.fork()):
                os.setsid()
                time.sleep(60)
                os._exit(0)
            for _ in range(1200):
                os.mkdir("deeper")
                os.chdir("deeper")
                os.chmod("..", 0)
            return pid
        """
    )
    path = cases.short(broken="def solve(): pass", attempt=None, checks="check('a', solve(), 0)")
    daemon = int(cases.judge(path, isolation="process", timeout=30)["fixed::a"].actual)
    assert not psutil.pid_exists(daemon)
    assert os.listdir(tmp_path) == []
