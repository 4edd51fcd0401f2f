import importlib.util
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

CLUSTER = """
import sys
from distributed import LocalCluster
if __name__ == "__main__":
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        print(json.dumps([cluster.scheduler_address, cluster.workers[0].pid]), flush=True)
        sys.stdin.read()
"""
# Dask is never imported in this process. It replaces a finder on `sys.meta_path`, and once pytester
# had put that list back, no later test could find an installed package's metadata.
IMPATIENT_COMMAND = """
from pytest_failuremap._cli.main import main
from pytest_failuremap._kinds.case.scoring.bulk import dask_pool
dask_pool._WORKER_SECONDS = 1
raise SystemExit(main())
"""


@pytest.fixture
def cluster(require, tmp_path):
    """Its address, and one of its workers. They run in a folder of their own."""
    require(importlib.util.find_spec("distributed"), "dask.distributed")
    (tmp_path / "cluster.py").write_text("import json" + CLUSTER)
    with subprocess.Popen(
        [sys.executable, "cluster.py"],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        address, pid = json.loads(process.stdout.readline())
        yield address, psutil.Process(pid)


def test_a_cluster_with_no_workers_is_waited_for_aloud(
    require, write_case, write_samples, sandbox, pytester
):
    require(importlib.util.find_spec("distributed"), "dask.distributed")
    write_case()
    write_samples(["def solve(x): return 2 * x"])
    script = CLUSTER.replace("n_workers=2", "n_workers=0").replace("cluster.workers[0].pid", "0")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", "import json" + script], **pipes) as process:
        address, _ = json.loads(process.stdout.readline())
        command = ["score", "cases", "samples.jsonl", "--output=results.jsonl", f"--dask={address}"]
        ran = pytester.run(sys.executable, "-c", IMPATIENT_COMMAND, *command, timeout=120)
    assert ran.ret == 2
    ran.stdout.fnmatch_lines(["Waiting up to 1 s for a worker*"])


def test_a_worker_killed_midway_loses_and_repeats_nothing(
    cluster, write_case, write_samples, sandbox, results, pytester
):
    address, worker = cluster
    write_case()
    nap = "import time; time.sleep(0.03)\n"
    samples = [f"{nap}def solve(x): return {n % 3} * x  # {n}" for n in range(120)]
    write_samples(samples)
    output, written_at_kill = Path("results.jsonl"), []

    def kill_midway():
        for _ in range(6000):
            if output.exists() and output.stat().st_size and worker.children():
                worker.kill()
                written_at_kill.append(output.read_bytes().count(b"\n"))
                return
            time.sleep(0.01)

    killer = threading.Thread(target=kill_midway)
    killer.start()
    command = ["score", "cases", "samples.jsonl", f"--output={output}", f"--dask={address}"]
    ran = pytester.run(sys.executable, "-m", "pytest_failuremap", *command, timeout=120)
    killer.join()
    assert ran.ret == 0
    assert 0 < written_at_kill[0] < 120
    assert [(r["solution"], r["passed"]) for r in results()] == [
        (sample, n % 3 == 2) for n, sample in enumerate(samples)
    ]


def test_the_extra_is_named_when_it_is_missing(write_case, write_samples, score, monkeypatch):
    monkeypatch.setitem(sys.modules, "pytest_failuremap._kinds.case.scoring.bulk.dask_pool", None)
    write_case()
    write_samples(["def solve(x): return x"])
    assert "with its extra, `dask`" in score("--dask=unused").err


def test_resume_follows_the_files_that_the_workers_use(
    cluster, write_case, write_samples, sandbox, results, pytester
):
    write_case(checks="from tables import WANT\ncheck('three', solve(3), WANT)")
    write_samples(["def solve(x): return 2 * x"])
    command = ["score", "cases", "samples.jsonl", "--output=results.jsonl", f"--dask={cluster[0]}"]
    for wanted in (6, 77):
        Path("tables.py").write_text(f"WANT = {wanted}")
        pytester.run(sys.executable, "-m", "pytest_failuremap", *command, "--resume", timeout=120)
        assert results()[0]["passed"] is (wanted == 6)
