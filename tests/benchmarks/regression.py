"""What regression contracts cost: python tests/benchmarks/regression.py [script] [gate]

script  Runs 50 contracts on a project of 200 modules, beside a script that copies the project,
        applies each diff and starts pytest for it. Both are whole processes on the same cores.
gate    Runs the gate on 50 contracts and on 500, each in a project with a module for every one.
"""

import difflib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

MODULES, CONTRACTS, ROUNDS = 200, 50, 3
FIXED = "def pages(total):\n    return -(-total // {size})\n"
BROKEN = "def pages(total):\n    return total // {size}\n"
TEST = "from shop.part_{size} import pages\n\ndef test_pages():\n    assert pages(1) == 1\n"
ENVIRONMENT = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": ""}


def write_project(root, modules=MODULES, count=CONTRACTS):
    """Returns the contracts."""
    for folder in ("shop", "tests", "cases"):
        (root / folder).mkdir(parents=True)
    (root / "pytest.ini").write_text("[pytest]\npythonpath = .\n")
    (root / "shop/__init__.py").touch()
    contracts = []
    for size in range(2, 2 + modules):
        code, test = f"shop/part_{size}.py", f"tests/test_{size}.py"
        (root / code).write_text(FIXED.format(size=size))
        (root / test).write_text(TEST.format(size=size))
        sides = (side.format(size=size).splitlines(keepends=True) for side in (FIXED, BROKEN))
        diff = "".join(difflib.unified_diff(*sides, f"a/{code}", f"b/{code}"))
        contracts.append({"id": f"R-{size}", "tests": [f"{test}::test_pages"], "broken": diff})
    for contract in contracts[:count]:
        text = yaml.safe_dump({"failuremap": "regression", **contract}, default_style="|")
        (root / f"cases/{contract['id']}.yaml").write_text(text)
    return contracts[:count]


def pytest_exit_code(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=folder, env=ENVIRONMENT, capture_output=True).returncode


def ours(root, contracts):
    assert pytest_exit_code(root, "-p", "pytest_failuremap._plugin", "--failuremap", "cases") == 0


def script(root, contracts):
    """One run of all the tests with the fix, and then one for each diff."""
    assert pytest_exit_code(root, *(test for each in contracts for test in each["tests"])) == 0
    for contract in contracts:
        with tempfile.TemporaryDirectory() as folder:
            ignore = shutil.ignore_patterns("__pycache__")
            copy = shutil.copytree(root, Path(folder, "copy"), ignore=ignore)
            diff = contract["broken"].encode()
            subprocess.run(["git", "apply"], cwd=copy, input=diff, check=True)
            assert pytest_exit_code(copy, *contract["tests"]) == 1


def commit_project(root):
    git = ["git", "-c", "user.name=Benchmark", "-c", "user.email=b@example.invalid"]
    for words in (["init", "-qb", "main"], ["add", "--all"], ["commit", "-qm", "Base"]):
        subprocess.run([*git, *words], cwd=root, check=True)


def under_the_gate():
    times = {50: [], 500: []}
    options = ["-p", "pytest_failuremap._plugin", "--failuremap", "cases", "--failuremap-gate=main"]
    with tempfile.TemporaryDirectory() as folder:
        for count in times:
            write_project(Path(folder, str(count)), count, count)
            commit_project(Path(folder, str(count)))
        # The long run averages the machine's drift, so short ones stand on both sides of it.
        for count in (50, 50, 50, 500, 50, 50, 50):
            start = time.perf_counter()
            assert pytest_exit_code(Path(folder, str(count)), *options) == 0
            times[count].append(time.perf_counter() - start)
    small, large = map(statistics.mean, times.values())
    print(f"the gate on  50 contracts  {small:5.1f} s")
    print(f"the gate on 500 contracts  {large:5.1f} s  which is {large / small:.1f} times as long")


def beside_the_script():
    times = {ours: [], script: []}
    with tempfile.TemporaryDirectory() as folder:
        contracts = write_project(Path(folder))
        for contender in [ours, script] * ROUNDS:
            start = time.perf_counter()
            contender(Path(folder), contracts)
            times[contender].append(time.perf_counter() - start)
    our_time, script_time = map(statistics.median, times.values())
    print(f"{CONTRACTS} contracts, median of {ROUNDS}")
    print(f"  pytest --failuremap  {our_time:5.1f} s")
    print(f"  the script           {script_time:5.1f} s")
    print(f"  ours is {script_time / our_time:.1f} times as fast")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["script", "gate"]:
        {"script": beside_the_script, "gate": under_the_gate}[name]()
