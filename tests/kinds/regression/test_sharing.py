"""Several contracts in one run: what they share, and what one must not do to another."""

import pytest

IDS = ("a", "b", "c", "d")


@pytest.fixture
def log(project, tmp_path):
    """Four contracts. Each test logs its process, its name and whether it saw the fix."""
    path = tmp_path / "log"
    tests = [f"def test_{id}(): check('{id}')\n" for id in IDS]
    project.tests(f"""
        def check(name):
            with open({str(path)!r}, "a") as log: print(os.getpid(), name, double(3), file=log)
            assert double(3) == 6
    """)
    project.write("tests/test_sums.py", project.read("tests/test_sums.py") + "".join(tests))
    for id in IDS:
        project.contract(id, tests=[f"tests/test_sums.py::test_{id}"])
    return lambda: [line.split() for line in path.read_text().splitlines()]


def test_the_fixed_tests_share_one_child_run(project, log):
    result = project.pytest("-k", "fixed and not d.yaml")
    result.assert_outcomes(passed=3, deselected=5)
    assert [name for _, name, _ in log()] == ["a", "b", "c"]
    assert len({process for process, _, _ in log()}) == 1


def test_a_contract_that_fails_spoils_no_other(project, log):
    project.edit("tests/test_sums.py", "check('a')", "os._exit(0)")
    project.edit("tests/test_sums.py", "check('b')", "globals().update(double=abs)")
    statuses = project.pytest().statuses
    assert (
        statuses
        == ["fails-with-fix", "not-caught", "passes", "not-caught"]
        + [
            "passes",
            "caught",
        ]
        * 2
    )


def test_a_test_that_needs_another_contracts_test_is_no_catch(project, log):
    project.edit("tests/test_sums.py", "check('a')", "check('a'); os.environ['READY'] = '1'")
    project.edit("tests/test_sums.py", "check('b')", "os.environ['READY']")
    result = project.pytest()
    assert result.checks["b::must-catch::broken"]["status"] == "could-not-tell"


@pytest.mark.parametrize("items", ["check", "contract"])
def test_xdist(project, log, items):
    project.edit("tests/test_sums.py", "check('d')", "pass")
    result = project.pytest("-p", "xdist.plugin", "-n2", f"--failuremap-items={items}")
    assert result.statuses == ["passes", "caught"] * 3 + ["passes", "not-caught"]
    assert "3 known bugs caught" in result.text


def test_a_shard_runs_only_the_tests_of_its_contracts(project, log):
    first = project.pytest("--failuremap-shard=1/2").checks
    assert {name for _, name, _ in log()} == {name[0] for name in first}
    second = project.pytest("--failuremap-shard=2/2").checks
    assert first
    assert second
    assert sorted(name[0] for name in [*first, *second]) == sorted(IDS * 2)
    assert {check["outcome"] for check in (first | second).values()} == {"passed"}
