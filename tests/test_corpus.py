"""The cases that we ship keep the promises of cases/README.md."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_failuremap._contracts.catalog import Catalog, only_contracts
from pytest_failuremap._contracts.plan import plan, run_check
from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.registry import built_in_plugins, kinds_of
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

ROOT = Path(__file__).parent.parent
CASES = ROOT / "cases"
RECORDS = sorted((CASES / "token-sampling").glob("*.json"))


@pytest.fixture(scope="module")
def cases():
    with Context(Settings(ROOT, variants=True)) as context:
        contracts = only_contracts(Catalog(context).read_path(CASES, kinds_of(built_in_plugins())))
        yield [contract for contract in contracts if isinstance(contract, Case)]


def test_one_case_is_open_and_the_others_are_marked(cases):
    unmarked = {case.id: case.standing for case in cases if case.standing != "expected-pass"}
    assert unmarked == {"PG-001": "open"}
    assert len(cases) >= 25
    assert len(RECORDS) >= 10
    repairs = {path.stem for path in (CASES / "repairs").glob("*.py")}
    assert repairs == {case.id for case in cases} - {"PG-001"}


def test_each_case_is_complete(cases):
    for case in cases:
        fields = ("title", "category", "family", "contract", "root_cause", "failed_approach")
        assert all(case.data.get(field) for field in fields), case.id
        assert set(case.stages) == {"broken", "attempt"}, case.id
        assert len(set(case.stage_runner.labels)) == len(case.stage_runner.labels) >= 6, case.id
        assert not case.id.startswith("FA-")


def test_nothing_fails_at_any_variant(cases):
    for case in cases:
        for check_id, check in plan(case).items():
            result = run_check(check)
            assert result.outcome != "failed", (case.id, check_id, result.message)


def test_wrong_stages_are_plausible_and_caught_at_every_variant(cases):
    for case in cases:
        for runner in (case.stage_runner, *case.variant_runners().values()):
            for stage in ("broken", "attempt"):
                statuses = {seen.status for seen in runner.observe(stage)}
                assert statuses == {"passed", "mismatch"}, (case.id, stage)


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_a_record_stands_alone(path):
    record = json.loads(path.read_text(encoding="utf-8"))
    for stage, implementation in record["implementations"].items():
        command = [sys.executable, "-I", "-S", "-c", implementation["source"]]
        ran = subprocess.run(command, capture_output=True, check=False)
        assert ran.returncode == 1
        printed = json.loads(ran.stdout)["observations"]
        assert printed == record["verification"][stage]["observations"]


def test_the_only_surviving_mutant_is_the_equivalent_one(cli):
    ran = cli("mutate", f"--cases={CASES}")
    lines = ran.out.splitlines()
    assert ran.code == 0
    assert [line for line in lines if line.startswith("+")] == ["+    if page < 0:"]
    assert "1 survivor: 0 told apart from the repair, 1 possibly equivalent." in lines
    assert [line.partition(":")[0] for line in lines if ": not scored" in line] == ["PG-001"]


def test_a_boundary_check_that_is_removed_is_suggested_again(cli, pytester):
    case = (CASES / "intervals" / "IV-003.yaml").read_text(encoding="utf-8")
    weakened = "".join(
        line for line in case.splitlines(True) if "overnight, at the end" not in line
    )
    (pytester.mkdir("cases") / "IV-003.yaml").write_text(weakened)
    arguments = ("mutate", "IV-003", f"--repairs={CASES / 'repairs'}", "--min-score=100%")

    ran = cli(*arguments)
    assert ran.code == 1
    assert "+    return hour >= start or hour <= end\n" in ran.out

    [suggested] = [line for line in ran.out.splitlines() if line.startswith("  check(")]
    (pytester.path / "cases" / "IV-003.yaml").write_text(f"{weakened}{suggested}\n")
    assert cli(*arguments).code == 0
