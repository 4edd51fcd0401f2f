"""Many samples of one case, sealed, beside a script a sample and a bare fork. Linux only.

    python tests/benchmarks/scoring.py [--samples=1500] [--workers=1,2] [--rounds=3]

Every contender is timed as a whole process, on the same distinct samples of FA-98381 and the same
cores, one for each worker. The rounds are interleaved.

`--bulk=100000` measures memory and leaks instead.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
RECORD = ROOT.parent / "shared" / "published" / "FA-98381.json"
SCRIPT_SAMPLES = 100  # an interpreter for each sample is too slow to give it them all

# Each contender defines `judge(source)`. Workers are forked once, and share the samples evenly.
DRIVER = """
record, samples, workers = sys.argv[1:]
script = json.load(open(record))["implementations"]["broken"]["source"]
sources = [json.loads(line)["solution"] for line in open(samples)]
prepare(script)
for worker in range(int(workers)):
    if os.fork() == 0:
        passed = sum(map(judge, sources[worker :: int(workers)]))
        os.write(1, b"%d " % passed)
        os._exit(0)
for worker in range(int(workers)):
    os.wait()
"""
SCRIPT = """
import json, os, subprocess, sys, tempfile
def prepare(script):
    global above, below
    above, below = script.split("def check(")
def judge(source):
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        file.write(above + source + "def check(" + below)
        file.flush()
        return subprocess.run([sys.executable, file.name], capture_output=True).returncode == 0
"""
FORK = """
import json, os, sys
def prepare(script):
    pass
def judge(source):
    if os.fork() == 0:
        os._exit(0)
    return os.wait()[1] != 0
"""


def write_samples(path, count):
    """No two are alike. Every other one is right, and the rest have the record's bug."""
    with open(path, "w") as stream:
        for n in range(count):
            times = "(t in history)" if n % 2 else "history.count(t)"
            source = (
                "def solve(scores, history, penalty):\n"
                f"    out_{n} = {{t: v - penalty * {times} for t, v in scores.items()}}\n"
                f"    return out_{n}\n"
            )
            stream.write(json.dumps({"task_id": "FA-98381", "solution": source}) + "\n")


def our_command(record, samples, results, workers):
    options = [f"--output={results}", "--overwrite", "--isolation=sandbox", f"--jobs={workers}"]
    return [sys.executable, "-m", "pytest_failuremap", "score", record, samples, *options]


def count_passed(results):
    with open(results) as stream:
        return sum(json.loads(line)["passed"] for line in stream)


def timed(command, cores, folder):
    """Wall seconds, the CPU seconds of all its processes, and what it printed."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    pinned = ["taskset", "--cpu-list", allowed, *command]
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    printed = subprocess.run(pinned, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, sum(after[:2]) - sum(before[:2]), printed


def compare(args, folder, workers):
    samples, few, results = (folder / f"{name}.jsonl" for name in ("samples", "few", "results"))
    few_count = min(SCRIPT_SAMPLES, args.samples)
    write_samples(samples, args.samples)
    write_samples(few, few_count)

    def driven(python, code, path):
        return [python, "-c", code + DRIVER, args.record, path, str(workers)]

    contenders = {
        "failuremap score": (our_command(args.record, samples, results, workers), args.samples),
        "python script.py": (driven(sys.executable, SCRIPT, few), few_count),
        "bare fork": (driven(sys.executable, FORK, samples), args.samples),
    }
    times = {name: [] for name in contenders}
    for _ in range(args.rounds):
        for name, (command, count) in contenders.items():
            wall, cpu, printed = timed(command, workers, folder)
            is_ours = name == "failuremap score"
            passed = count_passed(results) if is_ours else sum(map(int, printed.split()))
            if name != "bare fork" and passed != (count + 1) // 2:
                sys.exit(f"{name} passed {passed} of {count} samples, but half are right")
            times[name].append((1000 * wall / count, 1000 * cpu / count))
    medians = {n: [*map(statistics.median, zip(*t, strict=True))] for n, t in times.items()}
    print(f"\n{args.samples:,} samples, {workers} core(s), median of {args.rounds}")
    print(f"{'':18}{'ms/sample':>10}{'CPU ms':>8}{'samples/s':>11}")
    for name, (wall, cpu) in medians.items():
        print(f"{name:18}{wall:10.2f}{cpu:8.2f}{1000 / wall:11.0f}")


def bulk(args, folder):
    samples, results, scratch = folder / "samples.jsonl", folder / "results.jsonl", folder / "tmp"
    write_samples(samples, args.bulk)
    scratch.mkdir()
    command = our_command(args.record, samples, results, args.workers[-1])
    start, peak, descriptors, seen = time.perf_counter(), 0, [], set()
    parent = psutil.Popen(command, env={**os.environ, "TMPDIR": str(scratch)})
    while parent.poll() is None:
        try:
            seen.update(parent.children(recursive=True))
            descriptors.append(sum(p.num_fds() for p in (parent, *parent.children())))
            status = Path(f"/proc/{parent.pid}/status").read_text()
            peak = int(status.split("VmHWM:")[1].split()[0])
        except (psutil.Error, OSError, IndexError):
            pass
        time.sleep(0.2)
    half = len(descriptors) // 2
    print(
        f"{count_passed(results):,} of {args.bulk:,} passed in {time.perf_counter() - start:.0f} s"
    )
    print(f"peak memory of the parent: {peak / 1024:.0f} MB")
    print(f"most descriptors open: {max(descriptors[:half])} early, {max(descriptors[half:])} late")
    print(f"processes left: {sum(process.is_running() for process in seen)}")
    print(f"scratch folders left: {len(os.listdir(scratch))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--samples", type=int, default=1500)
    parser.add_argument("--workers", type=lambda s: [*map(int, s.split(","))], default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--bulk", type=int)
    parser.add_argument("--record", type=Path, default=RECORD, help="FA-98381.json")
    args = parser.parse_args()
    if not args.record.is_file():
        parser.error(f"there is no {args.record}. Name the record FA-98381 with --record=FILE.")
    with tempfile.TemporaryDirectory() as folder:
        if args.bulk:
            bulk(args, Path(folder))
        for workers in () if args.bulk else args.workers:
            compare(args, Path(folder), workers)


if __name__ == "__main__":
    main()
