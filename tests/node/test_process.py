import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pytest_failuremap._node import process
from pytest_failuremap._node.process import NodeEnded, NodeProcess, NodeTimeout

BRIDGE = Path(process.__file__).with_name("bridge.mjs").as_uri()
# Bounded, so that it ends by itself if it is not killed.
BUSY = "for (const end = Date.now() + 60_000; Date.now() < end; );"


@pytest.fixture
def node(require):
    return require(shutil.which("node"), "Node")


@pytest.fixture
def driver(tmp_path):
    def write(body):
        path = tmp_path / "driver.mjs"
        path.write_text(
            f'import {{ loadExport, send, serve }} from "{BRIDGE}";\n'
            'import { spawn } from "node:child_process";\nimport { writeSync } from "node:fs";\n'
            f"await serve(async (request) => {{ {body} }});"
        )
        return str(path)

    return write


@pytest.fixture
def start(node, driver):
    started = []

    def start(body):
        started.append(NodeProcess(node, driver(body)))
        return started[-1]

    yield start
    for one in started:
        one.close()


def has_ended(pid):
    for _ in range(400):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_what_is_printed_is_kept_apart_from_answers(start):
    echo = start("console.log('logged'); writeSync(1, '[no newline'); return request;")
    for request in ({"n": 1}, "é\n\u2028" * 100_000):
        echo.send(request)
        assert echo.receive(30) == request
    echo.close()
    assert echo.output().count("logged") == echo.output().count("[no newline") == 2


def test_asking_gives_the_answer_to_a_request_of_any_size_until_node_ends(start):
    echo = start("if (request === 'leave') process.exit(3); return request;")
    for request in ("short", "long" * 100_000, "short"):
        assert echo.ask(request, 30) == request
    for _ in range(2):
        with pytest.raises(NodeEnded):
            echo.ask("leave", 30)


def test_an_exit_is_told_each_time_that_an_answer_is_asked_for(start):
    leaver = start("process.exit(3);")
    for _ in range(2):
        leaver.send({})
        with pytest.raises(NodeEnded, match="ended Node with code 3"):
            leaver.receive(30)


def test_a_timeout_kills_node_and_what_it_started(start):
    busy = start(
        "const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)']);"
        f"await send([process.pid, child.pid]); {BUSY}"
    )
    busy.send({})
    pids = busy.receive(30)
    with pytest.raises(NodeTimeout):
        busy.receive(0.05)
    assert [has_ended(pid) for pid in pids] == [True, True]


def test_a_busy_node_ends_with_its_parent(node, driver):
    program = (
        "import os, sys; from pytest_failuremap._node.process import NodeProcess\n"
        "node = NodeProcess(*sys.argv[1:]); node.send({})\n"
        "print(node.receive(30), flush=True); os._exit(0)"
    )
    path = driver(f"await send(process.pid); {BUSY}")
    assert has_ended(int(subprocess.check_output([sys.executable, "-c", program, node, path])))


@pytest.fixture
def call(start, tmp_path):
    def call(file, source, name):
        (tmp_path / file).write_text(source)
        caller = start("const f = await loadExport(...request); return f.problem ? f : f();")
        caller.send([str(tmp_path / file), name])
        return caller.receive(30)

    return call


def test_a_method_is_bound_to_its_owner(call):
    assert call("m.mjs", "export const o = { n: 7, get() { return this.n; } };", "o.get") == 7


@pytest.mark.parametrize("name", ["", "default"])
def test_the_default_export_that_tsc_writes_for_commonjs_loads(call, name):
    source = (
        'Object.defineProperty(exports, "__esModule", { value: true });\n'
        "exports.default = next;\nfunction next() { return 7; }"
    )
    assert call("m.cjs", source, name) == 7
