"""What the plugin costs: python tests/benchmarks/plugin.py [overhead] [scale] [archive] [startup]

overhead  500 repaired cases, beside as many items that do nothing and a `python` for each stage
scale     2,000 and 20,000 repaired cases, one item a check
archive   100,000 open cases, one item a contract: time and peak memory
startup   pytest on one test, with the plugin installed but unused, and without it

Every figure is for a whole process. Each case has its own scripts, with six checks a stage.
"""

import argparse
import hashlib
import json
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

SOLVE = "def solve(total, size):\n    return {}\n"
STAGES = {"broken": "total // size", "attempt": "total // size + 1", "fixed": "-(-total // size)"}
SCRIPT = """\
import json
import math
N = 1
observations = []
{solve}def check(label, actual, expected):
    seen = dict(check=label, actual=actual, expected=expected, passed=actual == expected)
    observations.append(seen)
{checks}print(json.dumps(dict(observations=observations)))
raise SystemExit(0 if all(seen["passed"] for seen in observations) else 1)
"""
PLUGIN = "pytest_failuremap._plugin"
ITEMS_A_CASE = 19
DO_NOTHING = f"""
import pytest

class Nothing(pytest.Item):
    def runtest(self):
        pass

class Items(pytest.File):
    def collect(self):
        return [Nothing.from_parent(self, name=f"check-{{n}}") for n in range({ITEMS_A_CASE})]

def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".json":
        return Items.from_parent(parent, path=file_path)
"""


def script_and_observations(number, stage):
    size, solve = number + 3, SOLVE.format(STAGES[stage])
    totals = {"none": 0, "one": 1, "short": size - 1, "full": size, "over": size + 1, "3": 3 * size}
    wanted = {label: pages_for(total, size) for label, total in totals.items()}
    checks = "".join(f"check({k!r}, solve({t}, {size}), {wanted[k]})\n" for k, t in totals.items())
    answers = {"broken": lambda t: t // size, "attempt": lambda t: t // size + 1}
    actual = {k: answers[stage](t) if stage in answers else wanted[k] for k, t in totals.items()}
    observations = [
        {"check": k, "actual": actual[k], "expected": wanted[k], "passed": actual[k] == wanted[k]}
        for k in totals
    ]
    return SCRIPT.format(solve=solve, checks=checks), observations


def pages_for(total, size):
    return -(-total // size)


def write_corpus(root, count, repaired=True):
    """A file a record and, if `repaired`, a file a repair and a ledger that marks them all."""
    (root / "cases/repairs").mkdir(parents=True)
    (root / "pytest.ini").write_text("[pytest]\n")
    ids = [f"PG-{number:06}" for number in range(count)]
    for number, id_ in enumerate(ids):
        record = {"id": id_, "title": f"Pages of {number + 3} rows", "category": "Paging"}
        record |= {"contract": "Count the pages. " * 80, "implementations": {}, "verification": {}}
        for stage in ("broken", "attempt"):
            source, observations = script_and_observations(number, stage)
            digest = hashlib.sha256(source.encode()).hexdigest()
            record["implementations"][stage] = {"source": source, "sha256": digest}
            record["verification"][stage] = {"observations": observations}
        (root / f"cases/{id_}.json").write_text(json.dumps(record))
    for id_ in ids if repaired else ():
        (root / f"cases/repairs/{id_}.py").write_text(f"# {id_}\n{SOLVE.format(STAGES['fixed'])}")
    marks = "".join(f"  - {id_}\n" for id_ in ids if repaired)
    (root / "cases/failuremap.yaml").write_text(f"expect_pass:\n{marks}")


def run_pytest(root, *args):
    """Seconds, peak megabytes and pytest's last line. No other plugin is loaded."""
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-m", "pytest", "-q", *args]
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=root, env=environment, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        last_line = output.read().decode().strip().rpartition("\n")[2]
    if process.returncode:
        sys.exit(f"pytest failed: {last_line}")
    return seconds, usage.ru_maxrss / 1024, last_line


def run_cases(root, *args):
    return run_pytest(root, "-p", PLUGIN, "--failuremap", "cases", *args)


def run_scripts(paths):
    start = time.perf_counter()
    for path in paths:
        subprocess.run([sys.executable, path], stdout=subprocess.DEVNULL, check=False)
    return time.perf_counter() - start


def overhead(root, count=500, rounds=3):
    write_corpus(root, count)
    (root / "nothing.py").write_text(DO_NOTHING)
    (root / ".scripts").mkdir()
    scripts = [
        root / f".scripts/{number}-{stage}.py" for number in range(count) for stage in STAGES
    ]
    for path in scripts:
        number, stage = path.stem.split("-")
        path.write_text(script_and_observations(int(number), stage)[0])
    ours, nothing, scripted = [], [], []
    for _ in range(rounds):
        ours.append(run_cases(root, "--failuremap-isolation=sandbox"))
        nothing.append(run_pytest(root, "-p", "nothing", "cases"))
        scripted.append(run_scripts(scripts))
    plain = statistics.median(scripted)
    median, base = (statistics.median(run[0] for run in runs) for runs in (ours, nothing))
    print(f"failuremap, sandbox on   {median:6.2f} s  {ours[0][2]}")
    print(f"items that do nothing    {base:6.2f} s  ours takes {median / base:.2f} times as long")
    print(f"a python for each stage  {plain:6.2f} s  ours is {plain / median:.1f} times as fast")


def scale(root):
    times = {2_000: [], 20_000: []}
    for count in times:
        write_corpus(root / str(count), count)
    # The long run averages the machine's drift, so short ones stand on both sides of it.
    for count in (*[2_000] * 3, 20_000, *[2_000] * 3):
        seconds, megabytes, last_line = run_cases(root / str(count))
        times[count].append(seconds)
        print(f"{count:7,} cases  {seconds:6.1f} s  {megabytes:5.0f} MB  {last_line}", flush=True)
    small, large = map(statistics.mean, times.values())
    print(f"ten times the cases take {large / small:.1f} times as long")


def archive(root, count=100_000):
    write_corpus(root, count, repaired=False)
    seconds, megabytes, last_line = run_cases(root, "--failuremap-items=contract")
    print(f"{count:,} cases  {seconds:.0f} s  {megabytes:.0f} MB  {last_line}")


def linked_environment(folder, with_plugin):
    """This environment's packages, among which pytest can find our plugin or none at all."""
    folder.mkdir()
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        is_ours = entry.name.startswith("pytest_failuremap")
        if with_plugin if is_ours else entry.suffix != ".dist-info":
            (folder / entry.name).symlink_to(entry)
    if with_plugin and not (folder / "pytest_failuremap").exists():
        sys.exit("This needs an ordinary install, not an editable one.")
    return {**os.environ, "PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": ""}


def startup(root, rounds=100):
    (root / "pytest.ini").write_text("[pytest]\n")
    (root / "test_one.py").write_text("def test_one():\n    pass\n")
    environments = linked_environment(root / ".with", True), linked_environment(root / ".no", False)

    def seconds(environment):
        command = [sys.executable, "-S", "-m", "pytest", "-q"]
        start = time.perf_counter()
        subprocess.run(command, cwd=root, env=environment, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    pairs = [tuple(map(seconds, environments)) for _ in range(rounds)]
    added = statistics.median(with_it - without for with_it, without in pairs)
    base = statistics.median(without for _, without in pairs)
    print(f"the unused plugin adds {added * 1000:.1f} ms to {base * 1000:.0f} ms")


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (overhead, scale, archive, startup)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="+", choices=benchmarks)
    for name in parser.parse_args().names:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder))
