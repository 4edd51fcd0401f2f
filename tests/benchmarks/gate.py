"""What the gate adds to a run: python tests/benchmarks/gate.py [--cases=2000] [--rounds=3]

Commits a corpus of marked cases, gives ten of them a new check, and runs pytest with and without
the gate in turn. The corpus has a file a case, or with --one-file is a single JSON Lines file, all
of which must then be read again at the base.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

CHANGED = 10
NEW_CHECK = "check('new', solve(1, 1), 1)\n"


def case(number):
    size = number + 2
    totals = (0, 1, size - 1, size, size + 1, 3 * size)
    lines = (f"check('{i}', solve({t}, {size}), {-(-t // size)})\n" for i, t in enumerate(totals))
    return {
        "failuremap": "case",
        "id": f"PG-{number}",
        "title": "The last partial page is dropped",
        "broken": "def solve(total, size):\n    return total // size\n",
        "attempt": "def solve(total, size):\n    return total // size + 1\n",
        "checks": "".join(lines),
    }


def write_cases(folder, cases, one_file):
    if one_file:
        (folder / "all.jsonl").write_text("".join(json.dumps(each) + "\n" for each in cases))
        return
    for each in cases:
        (folder / f"{each['id']}.yaml").write_text(yaml.safe_dump(each))


def make_project(root, count, one_file):
    folder, cases = root / "cases", [case(number) for number in range(count)]
    (folder / "repairs").mkdir(parents=True)
    (root / "pytest.ini").write_text("[pytest]\n")
    ids = [each["id"] for each in cases]
    (folder / "failuremap.yaml").write_text(yaml.safe_dump({"expect_pass": ids}))
    for id_ in ids:
        repair = "def solve(total, size):\n    return -(-total // size)\n"
        (folder / "repairs" / f"{id_}.py").write_text(repair)
    write_cases(folder, cases, one_file)
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
    for words in (["init", "-qb", "main"], ["add", "--all"], ["commit", "-qm", "Base"]):
        subprocess.run([*git, *words], cwd=root, check=True)
    for each in cases[:: count // CHANGED][:CHANGED]:
        each["checks"] += NEW_CHECK
    write_cases(folder, cases, one_file)


def timed(root, *options):
    """Seconds by the clock, and of processor time, which other work on the machine moves less."""
    command = [sys.executable, "-m", "pytest", "--failuremap", "cases", "-q", *options]
    start, used = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    if done.returncode or (options and done.stdout.count("a new check") != CHANGED):
        raise SystemExit(done.stdout[-2000:] + done.stderr)
    return time.perf_counter() - start, sum(os.times()[2:4]) - used


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--one-file", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_project(root, args.cases, args.one_file)
        pairs = [(timed(root), timed(root, "--failuremap-gate=main")) for _ in range(args.rounds)]
    print(f"{args.cases:,} cases, {CHANGED} changed; medians of {args.rounds} rounds")
    for index, name in enumerate(("clock", "processor")):
        plain, gated = (statistics.median(p[side][index] for p in pairs) for side in (0, 1))
        added = gated / plain - 1
        print(f"{name:<10} {plain:.1f} s without the gate, {gated:.1f} s with: {added:+.1%}")


if __name__ == "__main__":
    main()
