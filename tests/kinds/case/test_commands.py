import pytest


def test_repair_starts_from_the_bug_with_the_contract_on_top(cases, cli):
    path = cases.short(contract='Count """the"""\npages. coding: rot13')
    assert cli("repair", "PG-001").code == 0
    text = (cases.root / "cases/repairs/PG-001.py").read_text()
    assert text.startswith('# Repair for PG-001\n#\n# Count """the""" pages.')
    assert text.endswith(cases.BROKEN)
    assert cases.statuses(path) == ["mismatch", "passed", "passed"]


def test_repair_takes_solve_and_its_helpers_out_of_a_script(cases, cli):
    solve = "def solve(total, size):\n    return down(total / size)\n"
    above = "def down(x):\n    return math.floor(x)\n"
    cases.save(cases.record(id="PG-002", broken=cases.script(solve, above=above)))
    cli("repair", "PG-002")
    text = (cases.root / "cases/repairs/PG-002.py").read_text()
    assert text.endswith(f"import math\n\n\n{above}\n\n{solve}")


def test_repair_never_overwrites(cases, cli):
    cases.short()
    file = cases.repair("mine")
    ran = cli("repair", "PG-001")
    assert (ran.code, file.read_text()) == (2, "mine")
    assert "already exists" in ran.err


@pytest.mark.parametrize("repair", [None, "ATTEMPT"])
def test_mark_refuses_what_does_not_pass(cases, cli, repair):
    cases.short()
    if repair:
        cases.repair(getattr(cases, repair))
    ran = cli("mark", "PG-001")
    assert ran.code == 1
    assert ("expected 1, got 2" if repair else "failuremap repair PG-001") in ran.out
    assert not (cases.root / "cases/failuremap.yaml").exists()


def test_mark_refuses_a_case_that_catches_nothing(cases, cli):
    cases.short(broken=cases.FIXED)
    cases.repair()
    assert cli("mark", "PG-001").code == 1


def test_mark_and_unmark(cases, cli, pytester):
    cases.short()
    cases.repair()
    assert cli("mark", "PG-001").code == 0
    cases.repair(cases.BROKEN)
    pytester.runpytest("--failuremap", "cases").assert_outcomes(passed=6, xfailed=3, failed=1)
    assert cli("unmark", "PG-001").code == 0
    pytester.runpytest("--failuremap", "cases").assert_outcomes(passed=6, xfailed=4)


@pytest.mark.parametrize("mark", ["PG-001", "all"])
def test_unmark_names_a_mark_that_it_cannot_remove(cases, cli, pytester, mark):
    pytester.makeini(f"[pytest]\nfailuremap_expect_pass = {mark}\n")
    cases.short()
    cases.repair()
    ran = cli("unmark", "PG-001")
    assert (ran.code, "failuremap_expect_pass" in ran.err) == (2, True)


def test_unmark_removes_a_mark_that_outlived_its_case(cases, cli):
    ledger = cases.write("cases/failuremap.yaml", "expect_pass: [gone, other]\n")
    assert cli("unmark", "gone").code == 0
    assert ledger.read_text() == "expect_pass: [other]\n"


def test_the_command_reads_pytests_settings(cases, cli, pytester):
    pytester.makeini("[pytest]\npythonpath = lib\nfailuremap_paths = bugs\n")
    cases.short(folder="bugs")
    cases.write("lib/paging.py", cases.FIXED)
    ledger = cases.write("bugs/failuremap.yaml", "repairs:\n  PG-001: paging:solve  # real\n")
    assert cli("mark", "PG-001").code == 0
    assert ledger.read_text().endswith("# real\nexpect_pass:\n  - PG-001\n")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["mark", "PG-01"], "Did you mean `PG-001`?"),
        (["mark", "PG-001", "--timeout=soon"], "--timeout: `soon` is not a time limit"),
        (["repair", "PG-001", "--cases=nowhere"], "no such file or folder"),
        (["mark", "PG-001", "--plugin=nowhere.py"], "not a Python file"),
        (["mark", "PG-001", "--memory=1"], "harness-error"),
    ],
)
def test_bad_usage(cases, cli, args, words):
    cases.short()
    ran = cli(*args)
    assert ran.code == 2
    assert words in ran.err
