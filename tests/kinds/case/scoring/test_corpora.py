"""Sealed verdicts on real cases."""

import gzip
import json
from pathlib import Path

import pytest

from pytest_failuremap import Scorer
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._kinds.case.scoring.cases import read_cases
from pytest_failuremap._project.config import find_settings
from pytest_failuremap._project.context import Context

CASES = Path(__file__).parents[4] / "cases"
# Their bugs never end, so as samples they cost a whole time limit for each check.
ENDLESS = ("Python/10", "Python/156", "Python/160")


def test_awkward_repairs(shared, cli, sandbox, results):
    samples = shared / "inputs" / "repairs.jsonl"
    ran = cli("score", shared / "published", samples, "--output=results.jsonl", "--timeout=1")
    assert ran.code == 0
    assert len(results()) == len(samples.read_text().splitlines())
    for result in results():
        assert sum(check["passed"] for check in result["checks"]) == result["want"], result["name"]
        assert result["want_status"] in (None, result["status"]), result["name"]


def test_sealed_and_ordinary_verdicts_agree_on_the_shipped_cases(sandbox):
    with Context(find_settings(CASES)) as context, Scorer(CASES) as scorer:
        for case in read_cases(CASES, context):
            sources = [stage.source for stage in case.stages.values()]
            for source in sources + ([case.repair.text(context)] if case.repair else []):
                ordinary = case.stage_runner.observe_repair(
                    Repair("given", case.entry, source=source)
                )
                sealed = scorer.score(case.id, source).checks
                assert [c.status for c in sealed] == [seen.status for seen in ordinary], case.id


def test_humanevalfix(shared, cli, sandbox, write_samples, results):
    path = shared / "humanevalfix" / "python.jsonl"
    tasks = [json.loads(line) for line in path.read_text().splitlines()]
    write_samples(
        {"task_id": task["task_id"], "completion": task[key], "is_right": key[0] == "c"}
        for task in tasks
        for key in ("canonical_solution", "buggy_solution")
        if key[0] == "c" or task["task_id"] not in ENDLESS
    )
    assert cli("score", path, "samples.jsonl", "--output=results.jsonl").code == 0
    assert len(results()) == 164 + 161
    assert [r["task_id"] for r in results() if r["passed"] != r["is_right"]] == []


def read_tasks(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


@pytest.mark.parametrize("name", ["HumanEval", "HumanEvalPlus-Mini"])
def test_every_canonical_solution_passes(shared, cli, sandbox, write_samples, results, name):
    path = shared / "humaneval" / f"{name}.jsonl.gz"
    tasks = read_tasks(path)
    write_samples({"task_id": t["task_id"], "completion": t["canonical_solution"]} for t in tasks)
    cli("score", path, "samples.jsonl", "--output=results.jsonl")
    assert [r["task_id"] for r in results() if not r["passed"]] == []
    assert len(results()) == 164
    if "Plus" in name:
        assert sum(len(result["checks"]) for result in results()) == 1570 + 1107


def test_real_answers_get_the_verdicts_of_evalplus(shared, cli, sandbox, results):
    tasks, samples = "HumanEvalPlus.jsonl.gz", "gpt4-samples.jsonl"
    paths = [shared / "humaneval" / name for name in (tasks, samples)]
    assert cli("score", *paths, "--output=results.jsonl", "--first-failure").code == 0
    assert sum(len(result["checks"]) for result in results()) == 124_253
    # There evalplus passes a wrong integer, within a tolerance left over from an earlier input.
    differing = [r["task_id"] for r in results() if r["passed"] != r["evalplus_passed"]]
    assert differing == ["HumanEval/137"]


def test_the_canonical_solutions_of_mbpp_pass(shared, cli, sandbox, write_samples, results):
    path = shared / "mbpp" / "MbppPlus.jsonl.gz"
    # These take seconds each, and 255 gives a value that is too large to judge.
    slow = {f"Mbpp/{number}" for number in (84, 123, 255, 271, 389, 392, 589, 592, 599, 603)}
    tasks = [task for task in read_tasks(path) if task["task_id"] not in slow]
    write_samples({"task_id": t["task_id"], "solution": t["canonical_solution"]} for t in tasks)
    cli("score", path, "samples.jsonl", "--output=results.jsonl")
    assert [r["task_id"] for r in results() if not r["passed"]] == []
    assert len(results()) == 368


def test_a_sample_that_is_right_only_on_the_base_inputs_fails(shared, sandbox):
    path = shared / "humaneval" / "HumanEvalPlus-Mini.jsonl.gz"
    task = read_tasks(path)[0]
    name = task["entry_point"]
    sample = (
        f"{task['prompt']}{task['canonical_solution']}\nright = {name}\n"
        f"def {name}(*args): return right(*args) if list(args) in {task['base_input']} else None\n"
    )
    with Scorer(path) as scorer:
        checks = scorer.score(task["task_id"], sample).checks
    assert {(check.label.split()[0], check.passed) for check in checks} == {
        ("base", True),
        ("plus", False),
    }


def test_an_id_of_the_other_benchmark_gets_a_hint(shared, cli, write_samples):
    write_samples([{"task_id": "HumanEval/0", "completion": "    pass"}])
    ran = cli("score", shared / "humanevalfix/python.jsonl", "samples.jsonl", "--output=out.jsonl")
    assert ran.code == 2
    assert "Did you mean `Python/0`?" in ran.err


def lookup_table(task):
    """A sample that knows the answers to the task's own calls, and nothing else."""
    name, answers = task["entry_point"], {}
    names = {}
    exec(task["declaration"] + task["canonical_solution"], names)
    right = names[name]

    def record(*args):
        key = repr(args)
        answers[key] = right(*args)
        return answers[key]

    exec(task["test"], {**names, name: record})
    head = task["declaration"].rpartition(f"def {name}(")[0]
    return f"{head}\ndef {name}(*args):\n    return {answers!r}.get(repr(args))\n"


def test_probing_tells_lookup_tables_from_canonical_solutions(
    shared, cli, sandbox, write_samples, results
):
    path = shared / "humanevalfix" / "python.jsonl"
    tasks = [json.loads(line) for line in path.read_text().splitlines()]
    write_samples(
        {"task_id": task["task_id"], "solution": source}
        for task in tasks
        for source in (task["declaration"] + task["canonical_solution"], lookup_table(task))
    )
    options = ["--output=results.jsonl", "--summary=summary.json", "--probe=30"]
    assert cli("score", path, "samples.jsonl", *options).code == 0
    lines = [suspect["line"] for suspect in json.loads(Path("summary.json").read_text())["suspect"]]
    assert [line for line in lines if line % 2] == []
    assert len(lines) >= 155
