"""What fairness checks cost: python tests/benchmarks/fairness.py

Times the fixture's built-in rules over 20,000 transitions against a bare loop that only calls the
same generator and the LCG, and the shipped player over its course. Then it measures the memory of a
million transitions, and of a million records under window rules (Linux and macOS).
"""

import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from pytest_failuremap._kinds.fairness.contract import Fairness
from pytest_failuremap._model.document import Document
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

ROOT = Path(__file__).resolve().parents[2]
CONTRACT = ROOT / "cases" / "obstacle-fairness" / "contract.yaml"
BAG = ROOT / "examples" / "bag" / "python.yaml"
BUILT_IN = ("bounds", "max-step", "continuation", "draws")
ROUNDS = 21

# Run in a process of its own, which reports the largest of the processes that it waited for.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def fixture_only(**changes):
    data = yaml.safe_load(CONTRACT.read_text("utf-8"))
    for key in ("rules", "sweep", "must_catch", "evidence", "player"):
        del data[key]
    return {**data, "generator": f"{CONTRACT.with_name('obstacle_path.py')}:next_center", **changes}


def make_contract(context):
    return Fairness(Document(fixture_only(), CONTRACT, CONTRACT.name), context)


def bare_loop(generator, setup, transitions):
    state = setup.seed

    def random():
        nonlocal state
        state = (1664525 * state + 1013904223) & 0xFFFFFFFF
        return state / 4294967296

    before, previous, params = None, setup.start, setup.params
    for _ in range(transitions):
        before, previous = previous, generator(before, previous, random, params)


def judge_built_in_rules(context):
    """From reading the contract to the four verdicts, with the child process and its import."""
    results = [c.judge() for c in make_contract(context).checks() if c.label in BUILT_IN]
    assert [result.outcome for result in results] == ["passed"] * len(BUILT_IN), results


def milliseconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return (time.perf_counter() - start) * 1000


def speed():
    generator = runpy.run_path(str(CONTRACT.with_name("obstacle_path.py")))["next_center"]
    with Context(Settings(ROOT)) as context:
        spec = make_contract(context).spec
        first = milliseconds(judge_built_in_rules, context)
        rounds = [
            (
                milliseconds(bare_loop, generator, spec.fixture, spec.transitions),
                milliseconds(judge_built_in_rules, context),
            )
            for _ in range(ROUNDS)
        ]
    bare, judged = map(statistics.median, zip(*rounds, strict=True))
    print(f"{spec.transitions:,} transitions, median of {ROUNDS}")
    print(f"  bare loop        {bare:7.1f} ms")
    print(f"  built-in rules   {judged:7.1f} ms   {judged / bare:.2f} times the bare loop")
    print(f"  once a session   {first - judged:7.1f} ms   imports and starting the fork server")


def clear_the_course(context):
    """From reading the shipped contract to the verdict of `reachable` in its fixture."""
    document = Document(yaml.safe_load(CONTRACT.read_text("utf-8")), CONTRACT, CONTRACT.name)
    checks = Fairness(document, context).checks()
    (check,) = (c for c in checks if (c.group, c.label) == ("fixture", "reachable"))
    assert check.judge().outcome == "passed"


def player():
    with Context(Settings(ROOT)) as context:
        rounds = [milliseconds(clear_the_course, context) for _ in range(5)]
    print("the shipped player, median of 5")
    print(f"  200 obstacles    {statistics.median(rounds):7.1f} ms")


def million_records():
    data = yaml.safe_load(BAG.read_text("utf-8"))
    del data["sweep"], data["must_catch"]
    return {**data, "sequence": f"{BAG.with_name('bag.py')}:pieces", "transitions": 1_000_000}


def memory():
    print("1,000,000 transitions, largest process")
    with tempfile.TemporaryDirectory() as folder:
        generated, recorded = Path(folder, "generated.yaml"), Path(folder, "recorded.yaml")
        data = fixture_only(transitions=1_000_000)
        generated.write_text(yaml.safe_dump(data, sort_keys=False))
        del data["generator"]
        recorded.write_text(yaml.safe_dump({**data, "trace": "transitions.csv"}, sort_keys=False))
        Path(folder, "bag.yaml").write_text(yaml.safe_dump(million_records(), sort_keys=False))
        for label, *words in (
            ("all checks", "pytest", "--failuremap", generated.name),
            ("evidence", "pytest_failuremap", "evidence", generated.name, "--output=."),
            ("as a CSV trace", "pytest", "--failuremap", recorded.name),
            ("window rules", "pytest", "--failuremap", "bag.yaml"),
        ):
            start = time.perf_counter()
            command = [sys.executable, "-c", PEAK, sys.executable, "-m", *words]
            peak = int(subprocess.check_output(command, cwd=folder))
            megabytes = peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)
            print(f"  {label:<16} {megabytes:7.1f} MB   {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    speed()
    player()
    memory()
