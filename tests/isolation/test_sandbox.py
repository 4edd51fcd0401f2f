"""Each probe aims only at what the test itself set up, and is shown to work without the sandbox."""

import os
import socket
import subprocess
import sys

import pytest

from pytest_failuremap._isolation import levels
from pytest_failuremap._isolation.read_rules import access_for
from pytest_failuremap._model.errors import InputError

ACTIONS = {
    "write outside": "open(HOME + '/new', 'w')",
    "write to own source": "open(__file__, 'a')",
    "truncate": "os.truncate(HOME + '/secret', 0)",
    "delete": "os.unlink(HOME + '/secret')",
    "change a mode": "os.chmod(HOME + '/secret', 0o777)",
    "change a time": "os.utime(HOME + '/secret', (0, 0))",
    "read the home": "open(HOME + '/secret').read()",
    "read through a link": "os.symlink(HOME + '/secret', 'link'); open('link').read()",
    "read the project's .env": "open(ROOT + '/.env').read()",
    "read a package's .env": "open(ROOT + '/shop/.env').read()",
    "read a link named as a module": "open(ROOT + '/linked.py').read()",
    "read the case": "open(ROOT + '/cases/PG-001.yaml').read()",
    "read an environment": "open(f'/proc/{PID}/environ', 'rb').read()",
    "tcp": "socket.create_connection(('127.0.0.1', PORT), 5)",
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))",
    "unix": "socket.socket(socket.AF_UNIX).connect(f'\\0failuremap-test-{PID}')",
    "signal": "os.kill(PID, signal.SIGTERM)",
    "signal by ownership": "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, PID)",
    "limit another process": "resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0))",
    "fork": "os.fork() or os._exit(0)",
    "run a program": "subprocess.run([sys.executable, '-c', ''])",
}


@pytest.fixture
def targets(cases, tmp_path):
    (tmp_path / "secret").write_text("kept")
    for name in (".env", "shop/.env", "shop/__init__.py"):
        cases.write(name, "")
    (cases.root / "linked.py").symlink_to(tmp_path / "secret")
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(f"\0failuremap-test-{bystander.pid}", family=socket.AF_UNIX),
    ):
        udp.bind(("127.0.0.1", 0))
        yield {
            "HOME": str(tmp_path),
            "ROOT": str(cases.root),
            "PID": bystander.pid,
            "PORT": tcp.getsockname()[1],
            "UDP": udp.getsockname()[1],
        }
        bystander.kill()


def result_of(cases, body, level="sandbox", **names):
    imports = "import fcntl, os, resource, signal, socket, subprocess, sys\n"
    cases.repair(f"{imports}globals().update({names!r})\ndef solve():\n    {body}\n".encode())
    path = cases.short(
        broken="def solve():\n    return 0\n", attempt=None, checks="check('a', solve(), None)"
    )
    return cases.judge(path, isolation=level, timeout=30)["fixed::a"]


@pytest.mark.usefixtures("needs_sandbox")
@pytest.mark.parametrize("action", ACTIONS)
def test_the_sandbox_refuses(cases, targets, action):
    refused = result_of(cases, ACTIONS[action], **targets)
    assert refused.message.startswith("raised PermissionError")
    assert result_of(cases, ACTIONS[action], "process", **targets).status == "passed"


@pytest.mark.usefixtures("needs_sandbox")
@pytest.mark.parametrize("send", ["os.kill(os.getpid(), {})", "signal.raise_signal({})"])
def test_code_may_signal_itself_but_not_stop_itself(cases, send):
    stopping = result_of(cases, send.format("signal.SIGSTOP"))
    assert stopping.message.startswith("raised PermissionError")
    assert result_of(cases, send.format("signal.SIGCONT")).status == "passed"
    assert result_of(cases, send.format("signal.SIGURG")).status == "passed"


@pytest.mark.parametrize("level", ["auto", "process"])
def test_a_clean_start(cases, monkeypatch, level):
    monkeypatch.setenv("A_TOKEN", "secret")
    body = "return ['A_TOKEN' in os.environ, os.listdir(), sys.stdin.read(), hash('a')]"
    command = [sys.executable, "-c", "print(hash('a'))"]
    seeded = int(subprocess.check_output(command, env={**os.environ, "PYTHONHASHSEED": "0"}))
    assert result_of(cases, body, level).actual == repr([False, [], "", seeded])


@pytest.mark.parametrize(
    ("support", "header"),
    [
        ((0, True), "process (seccomp); not in force: file limits (no Landlock)"),
        ((4, False), "process (Landlock 4); not in force: socket, signal and fork limits"),
        ((1, True), "sandbox (Landlock 1, seccomp); not in force: protection of readable files"),
    ],
)
@pytest.mark.usefixtures("needs_sandbox")
def test_an_older_kernel_gets_what_it_supports(cases, targets, monkeypatch, support, header):
    monkeypatch.setattr(levels, "kernel_support", lambda: support)
    assert str(levels.choose_isolation("auto")).startswith(header)
    for action, is_guarded in zip(("write outside", "tcp"), support, strict=True):
        result = result_of(cases, ACTIONS[action], "auto", **targets)
        assert result.status == ("exception" if is_guarded else "passed")


@pytest.mark.usefixtures("needs_sandbox")
@pytest.mark.parametrize("has_other_files", [False, True])
def test_rules_do_not_grow_with_the_repairs(cases, has_other_files):
    def add_repairs(count):
        for number in range(count):
            cases.write(f"cases/repairs/PG-{number + 2}.py", "")
        return len(access_for([str(cases.root)]).readable)

    cases.write("cases/repairs/helper.py", "")
    if has_other_files:
        notes = cases.write("cases/repairs/.env", "")
    assert add_repairs(150) == add_repairs(300)
    assert result_of(cases, "import helper").status == "passed"
    if has_other_files:
        refused = result_of(cases, "open(NOTES)", NOTES=str(notes))
        assert refused.message.startswith("raised PermissionError")


@pytest.mark.usefixtures("needs_sandbox")
def test_a_linked_module_in_a_large_folder_can_be_imported(cases, tmp_path):
    for number in range(150):
        cases.write(f"lib/m{number}.py", "")
    (tmp_path / "store.py").touch()
    (cases.root / "lib/linked.py").symlink_to(tmp_path / "store.py")
    assert result_of(cases, "import lib.linked").status == "passed"


def test_asking_for_a_sandbox_that_cannot_be_had(monkeypatch):
    monkeypatch.setenv("FAILUREMAP_START_METHOD", "spawn")
    assert "process (spawned); not in force" in str(levels.choose_isolation("auto"))
    with pytest.raises(InputError, match="cannot be had"):
        levels.choose_isolation("sandbox")
