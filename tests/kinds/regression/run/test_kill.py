"""A run that is killed changes nothing and leaves no process. The next one clears up after it."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

COMMANDS = {
    "prove": ["pytest_failuremap", "prove", "--base=HEAD"],
    "pytest": ["pytest", "--failuremap", "cases", "-p", "no:cacheprovider"],
}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("answer", [6, 5], ids=["with-the-fix", "without-it"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_in_the_middle_of_a_test(project, tmp_path, name, answer):
    started, armed = tmp_path / "started", tmp_path / "armed"
    project.edit("src/shop/sums.py", "n * 2", "n + 2")
    project.commit()
    project.edit("src/shop/sums.py", "n + 2", "n * 2")
    project.tests(f"""
        def test_double():
            if double(3) == {answer} and os.path.exists({str(armed)!r}):
                sleep = "open({str(started)!r}, 'w'); import time; time.sleep(60)"
                subprocess.run([sys.executable, "-c", sleep])
            assert double(3) == 6
    """)
    project.contract()
    armed.touch()
    before = project.snapshot()
    temporary = tmp_path / "temporary"
    command = [sys.executable, "-m", *COMMANDS[name]]
    environment = {**os.environ, "TMPDIR": str(temporary)}

    with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as run:
        while not started.exists():
            assert run.poll() is None
            time.sleep(0.01)
        descendants = run.children(recursive=True)
        run.send_signal(signal.SIGKILL)
    assert project.snapshot() == before
    assert still_running(descendants) == []

    assert list(temporary.iterdir())
    armed.unlink()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    assert list(temporary.iterdir()) == []


def still_running(processes):
    """Those that have not ended after a while. A container may never reap an orphan."""
    deadline = time.monotonic() + 20
    while (running := [*filter(is_running, processes)]) and time.monotonic() < deadline:
        time.sleep(0.05)
    return running


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
