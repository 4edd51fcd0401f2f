"""Sealed verdicts on real cases."""

import json
from pathlib import Path

from pytest_failuremap import Scorer
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._kinds.case.scoring.cases import read_cases
from pytest_failuremap._project.config import find_settings
from pytest_failuremap._project.context import Context

CASES = Path(__file__).parents[4] / "cases"
# Their bugs never end, so each check costs a whole time limit.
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
        if task["task_id"] not in ENDLESS
    )
    assert cli("score", path, "samples.jsonl", "--output=results.jsonl").code == 0
    assert len(results()) == 2 * 161
    assert [r["task_id"] for r in results() if r["passed"] != r["is_right"]] == []
