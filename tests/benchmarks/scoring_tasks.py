"""Sealed scoring of all of HumanEvalFix, beside a plain subprocess for each sample. Linux only.

    python tests/benchmarks/scoring_tasks.py [--each=1,10] [--cores=1,2] [--rounds=3]

Every sample is its task's canonical solution with a comment of its own. Both sides are timed as
whole processes on the same cores, with a worker for each, and the rounds are interleaved.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from scoring import ROOT, count_passed, our_command, timed

TASKS = ROOT.parent / "shared" / "humanevalfix" / "python.jsonl"

# As most harnesses do it: the sample and the task's test in one script, with no sandbox.
PLAIN = """
import json, subprocess, sys
from concurrent.futures import ThreadPoolExecutor
tasks, samples, workers = sys.argv[1:]
tests = {task["task_id"]: task["test"] for task in map(json.loads, open(tasks))}
def judge(sample):
    script = sample["solution"] + "\\n" + tests[sample["task_id"]]
    return subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0
with ThreadPoolExecutor(int(workers)) as pool:
    print(sum(pool.map(judge, map(json.loads, open(samples)))))
"""


def write_samples(path, tasks, each):
    lines = []
    for task in map(json.loads, tasks.read_text("utf-8").splitlines()):
        for number in range(each):
            source = f"{task['prompt']}{task['canonical_solution']}\n# sample {number}\n"
            lines.append(json.dumps({"task_id": task["task_id"], "solution": source}) + "\n")
    path.write_text("".join(lines))
    return len(lines)


def compare(args, folder, each, cores):
    samples, results = folder / "samples.jsonl", folder / "results.jsonl"
    count = write_samples(samples, args.tasks, each)
    ours, plain = [], []
    for _ in range(args.rounds):
        ours.append(timed(our_command(args.tasks, samples, results, cores), cores, folder)[0])
        command = [sys.executable, "-c", PLAIN, args.tasks, samples, str(cores)]
        seconds, _, printed = timed(command, cores, folder)
        plain.append(seconds)
        if not count_passed(results) == int(printed) == count:
            sys.exit(f"of {count}, we passed {count_passed(results)} and they {int(printed)}")
    sealed, unsealed = statistics.median(ours), statistics.median(plain)
    print(f"{count:8,}{cores:7}{sealed:14.2f} s{unsealed:12.2f} s{sealed / unsealed:8.2f}")


def numbers(text):
    return [int(word) for word in text.split(",")]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--each", type=numbers, default=[1, 10], help="samples for each task")
    parser.add_argument("--cores", type=numbers, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tasks", type=Path, default=TASKS, help="HumanEvalFix's python.jsonl")
    args = parser.parse_args()
    if not args.tasks.is_file():
        parser.error(f"there is no {args.tasks}. Name HumanEvalFix with --tasks=FILE.")
    print(f"{'samples':>8}{'cores':>7}{'failuremap':>16}{'subprocesses':>14}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for each in args.each:
            for cores in args.cores:
                compare(args, Path(folder), each, cores)


if __name__ == "__main__":
    main()
