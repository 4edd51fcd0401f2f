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


def test_a_scratch_folder_that_is_still_in_use_is_left_behind(jobs):
    at_start(
        jobs,
        "import os\n"
        "def rmdir(path, rmdir=os.rmdir):\n"
        f"    if os.path.exists({str(jobs.folder / 'in-use')!r}): raise PermissionError(path)\n"
        "    rmdir(path)\n"
        "os.rmdir = rmdir\n",
    )
    (jobs.folder / "in-use").touch()
    first = jobs.run("import os\nos.mkdir('held')\nchannel.send([os.getppid(), os.getcwd()])")
    second = jobs.run("import os\nchannel.send([os.getppid(), os.getcwd(), os.listdir()])")
    (jobs.folder / "in-use").unlink()
    [(server, folder)], [(same_server, other_folder, names)] = first.events, second.events
    assert (same_server, names) == (server, [])
    assert other_folder != folder


@pytest.mark.skipif(os.name != "posix", reason="the imitation needs POSIX")
def test_a_helper_that_goes_on_printing_spoils_no_answer(jobs):
    at_start(
        jobs,
        "from pytest_failuremap._isolation.child import process_tree\n"
        "process_tree.kill_orphans = lambda: None\n",
    )
    helper = "import time\nfor _ in range(3000): print('x' * 200, flush=True); time.sleep(0.001)"
    code = f"""
        import subprocess, sys
        subprocess.Popen([sys.executable, "-Sc", {helper!r}], start_new_session=True)
        channel.send("first")
    """
    assert jobs.run(code).events == ["first"]
    assert jobs.run("channel.send('second')").events == ["second"]
