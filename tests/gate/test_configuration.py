"""The gate sees the configuration that pytest uses, and no option lets it judge other code."""

from xml.etree import ElementTree

import pytest

MARKS = "[pytest]\nfailuremap_expect_pass = PG-1\n"
MARK_GONE = "PG-1: its mark is gone"


@pytest.mark.parametrize(
    ("name", "marks", "options"),
    [
        ("ci.ini", MARKS, ["-c", "ci.ini"]),
        ("ci.toml", '[tool.pytest.ini_options]\nfailuremap_expect_pass = ["PG-1"]', ["-cci.toml"]),
        ("config/ci.ini", MARKS, ["-c", "config/ci.ini", "--rootdir=."]),
        ("cases/pytest.ini", MARKS, []),
    ],
)
def test_marks_are_read_from_the_file_in_use(repo, follow_remedy, name, marks, options):
    repo.remove("cases/failuremap.yaml")
    repo.write(name, marks)
    repo.branch()
    repo.passes(*options)
    repo.edit(name, "expect_pass", "unknown")
    said = repo.fails(*options)
    assert MARK_GONE in said
    follow_remedy(said)
    repo.passes(*options)


def test_a_nearer_configuration_that_is_gone(repo):
    repo.move("cases/failuremap.yaml", "cases/pytest.ini")
    repo.write("cases/pytest.ini", MARKS)
    repo.branch()
    repo.remove("cases/pytest.ini")
    assert MARK_GONE in repo.fails()


@pytest.mark.parametrize("has_configuration", [True, False])
def test_a_new_configuration_that_puts_the_ledger_out_of_reach(repo, has_configuration):
    repo.move("cases/failuremap.yaml", "failuremap.yaml")
    if not has_configuration:
        repo.remove("pytest.ini")
    repo.branch()
    repo.write("cases/pytest.ini", "[pytest]\n")
    assert MARK_GONE in repo.fails()


def test_a_named_configuration_that_the_base_lacks(repo):
    repo.remove("cases/failuremap.yaml")
    repo.write("pytest.ini", MARKS)
    repo.branch()
    repo.write("ci.ini", "[pytest]\n")
    assert MARK_GONE in repo.fails("-c", "ci.ini")


def test_an_override_that_takes_a_mark_off(repo):
    repo.remove("cases/failuremap.yaml")
    repo.write("pytest.ini", MARKS)
    repo.branch()
    assert "an option of this run takes its mark off" in repo.fails("-o", "failuremap_expect_pass=")


@pytest.mark.parametrize("option", ["--failuremap-repairs=other", "-ofailuremap_repairs=other"])
@pytest.mark.parametrize("stored", ["cases/repairs/PG-1.py", "shop.py"])
def test_a_folder_of_repairs_does_not_stand_in_for_a_marked_one(repo, option, stored):
    if stored == "shop.py":
        repo.move("cases/repairs/PG-1.py", stored)
        repo.append("cases/failuremap.yaml", "repairs: {PG-1: 'shop:solve'}\n")
    repo.branch()
    repo.write("other/PG-2.py", repo.read(stored))
    repo.passes(option)
    repo.write("other/PG-1.py", repo.read(stored))
    repo.edit(stored, "return", "return 1 +")
    assert "from being judged" in repo.fails(option)


def test_a_path_after_a_space_does_not_lose_the_gate(repo, tmp_path):
    repo.write("pytest.ini", "[pytest]\nfailuremap_gate = main\n")
    (tmp_path / "r.json").touch()
    result = repo.pytester.runpytest("--failuremap", "--failuremap-report", tmp_path / "r.json")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines([f"*Write --failuremap-report={tmp_path / 'r.json'}*"])


def test_a_gate_in_the_configuration_lets_other_tests_run(repo):
    repo.write("pytest.ini", "[pytest]\nfailuremap_paths = cases\nfailuremap_gate = main\n")
    repo.write("tests/test_a.py", "def test_a(): pass\n")
    repo.branch()
    result = repo.pytester.runpytest("tests")
    assert result.ret == 0
    result.stdout.fnmatch_lines(["warning *no contract was judged"])
    assert "there is nothing to judge" in repo.fails(paths=["tests"])


@pytest.mark.parametrize("options", [(), ("-p", "xdist", "-n", "1")])
def test_a_failed_gate_shows_in_junit(repo, options):
    repo.edit("cases/more/PG-2.yaml", '"empty"', r'"<\x00>"')
    repo.branch()
    repo.edit("cases/more/PG-2.yaml", "solve(0, 10)", "solve(0, 5)")
    repo.fails("--junitxml=out/junit.xml", *options)
    suite = ElementTree.parse(repo.path / "out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("21", "1")
    assert r'the input of the check "<\x00>" changed' in suite.findtext("testcase/failure")
