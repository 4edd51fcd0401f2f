"""All of HumanEval+ with one real answer for each task, beside evalplus. Linux only.

    python tests/benchmarks/scoring_plus.py [--cores=2] [--rounds=3] [--evalplus=VENV]

Each contender is a whole process on the same cores, with a worker for each, and works out the
expected values afresh. The rounds are interleaved. evalplus 0.3.1 is installed once into VENV,
with only the packages that its `evaluate` imports, and runs offline.
"""

import argparse
import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from scoring import ROOT, our_command

IMPORTED_BY_EVALPLUS = (
    "appdirs datasets fire multipledispatch numpy psutil rich tempdir termcolor tqdm tree-sitter "
    "tree-sitter-python wget"
)


class Run(NamedTuple):
    seconds: float
    seconds_to_results: float
    """evalplus has a thread that sleeps 20 s at a time, and that can outlast its work."""
    processor_seconds: float
    largest_megabytes: float
    passed: set[str]


def evalplus_python(folder):
    python = folder / "bin" / "python"
    probe = [python, "-c", "import evalplus.evaluate"]
    if not python.exists() or subprocess.run(probe, capture_output=True).returncode:
        print(f"Installing evalplus into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for wanted in (IMPORTED_BY_EVALPLUS.split(), ["--no-deps", "evalplus==0.3.1"]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True)
    return python


def measured(command, cores, results, read_passed, **environment):
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    log, start = results.with_name("log"), time.time()
    with open(log, "w") as stream:
        process = subprocess.Popen(
            ["taskset", "--cpu-list", allowed, *command],
            cwd=results.parent,
            env={**os.environ, **environment},
            stdout=stream,
            stderr=stream,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
    seconds = time.time() - start
    if process.returncode:
        sys.exit(log.read_text())
    to_results = results.stat().st_mtime - start
    processor = usage.ru_utime + usage.ru_stime
    return Run(seconds, to_results, processor, usage.ru_maxrss / 1024, read_passed(results))


def passed_by_us(results):
    lines = map(json.loads, results.read_text().splitlines())
    return {result["task_id"] for result in lines if result["passed"]}


def passed_by_evalplus(results):
    passed = set()
    for task_id, [result] in json.loads(results.read_text())["eval"].items():
        if result["base_status"] == result["plus_status"] == "pass":
            passed.add(task_id)
    return passed


def run_ours(folder, cores, *options):
    results = folder / "results.jsonl"
    command = our_command("tasks.jsonl", "samples.jsonl", results, cores)
    return measured([*command, *options], cores, results, passed_by_us)


def run_evalplus(folder, cores, python):
    options = ["--dataset=humaneval", "--samples=samples.jsonl", f"--parallel={cores}"]
    results = folder / "samples_eval_results.json"
    results.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory() as cache:
        return measured(
            [python, "-m", "evalplus.evaluate", *options],
            cores,
            results,
            passed_by_evalplus,
            HUMANEVAL_OVERRIDE_PATH=str(folder / "tasks.jsonl"),
            XDG_CACHE_HOME=cache,
            HF_HUB_OFFLINE="1",
        )


def report(runs):
    print(f"{'':18}{'whole':>9}{'to results':>12}{'processor':>11}{'largest':>10}{'passed':>8}")
    for name, own in runs.items():
        whole = statistics.median(run.seconds for run in own)
        to_results = statistics.median(run.seconds_to_results for run in own)
        processor = statistics.median(run.processor_seconds for run in own)
        largest = max(run.largest_megabytes for run in own)
        times = f"{whole:7.1f} s{to_results:10.1f} s{processor:9.1f} s"
        print(f"{name:18}{times}{largest:7.0f} MB{len(own[-1].passed):8}")
    for name, own in runs.items():
        differing = set()
        for ours, theirs in zip(own, runs["evalplus"], strict=True):
            differing |= ours.passed ^ theirs.passed
        if differing:
            print(f"{name} differs from evalplus on {', '.join(sorted(differing))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared" / "humaneval")
    parser.add_argument("--evalplus", type=Path, default=ROOT / ".venv-evalplus", metavar="VENV")
    args = parser.parse_args()
    tasks, samples = args.data / "HumanEvalPlus.jsonl.gz", args.data / "gpt4-samples.jsonl"
    if not (tasks.is_file() and samples.is_file()):
        parser.error(f"name the folder of {tasks.name} and {samples.name} with --data=FOLDER")
    python = evalplus_python(args.evalplus.absolute())
    runs = {"evalplus": [], "--first-failure": [], "the defaults": []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tasks.jsonl").write_bytes(gzip.decompress(tasks.read_bytes()))
        shutil.copyfile(samples, folder / "samples.jsonl")
        for _ in range(args.rounds):
            runs["evalplus"].append(run_evalplus(folder, args.cores, python))
            runs["--first-failure"].append(run_ours(folder, args.cores, "--first-failure"))
            runs["the defaults"].append(run_ours(folder, args.cores))
    print(f"{args.cores} core(s), median of {args.rounds}")
    report(runs)


if __name__ == "__main__":
    main()
