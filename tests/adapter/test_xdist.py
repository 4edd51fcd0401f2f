import shutil
import socket
import subprocess
import sys

import pytest


@pytest.mark.parametrize("scheduler", ["load", "worksteal", "loadscope", "loadgroup"])
def test_any_scheduler_gives_the_same_results_and_summary(cases, pytester, scheduler):
    cases.short("A", checks="for n in (1, 10, 1):\n    check('same', solve(n, 10), 1)\n")
    cases.repair(id="A")
    cases.write("cases/other.json", "{}")
    # Last, so that a report which killed its worker would be lost without trace.
    cases.short("Z", fixed="def solve(total, size):\n    raise ValueError('\\ud800')\n")
    args = ["--failuremap", "cases", "-n2", f"--dist={scheduler}", "-Werror"]
    result = pytester.runpytest_subprocess(*args)
    result.assert_outcomes(passed=11, xfailed=6, failed=3)
    result.stdout.fnmatch_lines(
        [
            "2 cases: 0 open, 0 draft, 1 ready to mark, 1 expected-pass; 1 failing",
            "passed over 1 file with no contract",
        ]
    )


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_a_lost_result_fails_the_run(cases, pytester, workers):
    cases.short()
    pytester.makeconftest(
        """
        import pytest

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_protocol(item):
            return item.nodeid.endswith("integrity") or None
        """
    )
    result = pytester.runpytest_subprocess("--failuremap", "cases", workers)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines(["1 item gave no result*::record::integrity"])


def test_a_socket_worker_in_another_folder(cases, pytester, tmp_path):
    pytester.makeini("[pytest]\nfailuremap_paths = cases\ntestpaths = cases\n")
    cases.short(fixed=cases.ATTEMPT)
    remote = shutil.copytree(pytester.path, tmp_path / "remote")
    # Only the worker's copy passes, which shows whose files were run.
    (remote / "cases/repairs").mkdir()
    (remote / "cases/repairs/PG-001.py").write_text(cases.FIXED)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    command = [sys.executable, "-u", "-m", "execnet.script.socketserver", address]
    with subprocess.Popen(command, cwd=remote, stdout=subprocess.PIPE) as server:
        try:
            assert b"Accept loop" in server.stdout.readline()
            args = ["--dist=load", f"--tx=socket={address}//chdir={remote}"]
            result = pytester.runpytest_subprocess(*args, timeout=40)
        finally:
            server.kill()
    result.assert_outcomes(passed=7, xfailed=3)
    result.stdout.fnmatch_lines(["1 case: 0 open, 0 draft, 0 ready to mark, 1 expected-pass"])
