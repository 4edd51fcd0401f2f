"""Ways to keep a contract of the base out of the run, or to change it from a distance."""

import gzip
import json
import shutil

import pytest

XDIST = ("-p", "xdist", "-n", "2")
NOT_COLLECTED = "PG-2: cases/more/PG-2.yaml still has it, but this run did not collect it"
MARKING = """
import pytest
def pytest_collection_modifyitems(items):
    for item in items:
        if "PG-1::fixed" in item.nodeid:
            item.add_marker(pytest.mark.{})
"""
KIND = """
from pytest_failuremap import Check, Contract, Result

class Sum(Contract):
    kind = "sum"
    schema = {"properties": {"least": {}}}

    def checks(self):
        yield Check("sum", "holds", lambda: Result("passed"))

def pytest_failuremap_kinds():
    return [Sum]
"""


def test_no_change_passes(repo):
    base = repo.git("rev-parse", "main")[:10]
    assert repo.passes().splitlines()[1] == f"The gate passed against main (merge base {base})."


def test_a_broken_repair_fails_and_cannot_be_waived(repo):
    repo.edit("cases/repairs/PG-1.py", "-(-total // size)", "total // size")
    said = repo.fails()
    assert 'PG-1: 1 check failed (fixed "partial page"): expected 2, got 1' in said
    assert "cannot be waived" in said


@pytest.mark.parametrize(
    "options", [["--ignore=cases/more"], ["--ignore-glob=*-2.yaml"], ["-onorecursedirs=more"]]
)
def test_ignoring_options(repo, options):
    assert NOT_COLLECTED in repo.fails(*options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cases/conftest.py", "collect_ignore = ['more']"),
        ("pytest.ini", "[pytest]\nnorecursedirs = more"),
        ("cases/more/pyvenv.cfg", ""),
    ],
)
def test_ignoring_files(repo, name, text):
    repo.write(name, text)
    assert NOT_COLLECTED in repo.fails()


@pytest.mark.parametrize(
    "options",
    [
        ["-k", "PG-1"],
        ["-m", "expected_pass"],
        ["--deselect=cases/more/PG-2.yaml::PG-2::broken::empty"],
        ["--failuremap-items=contract", "-k", "PG-1"],
        ["--setup-only"],
        [*XDIST, "-k", "PG-1"],
    ],
)
def test_deselection(repo, options):
    assert "PG-2: " in repo.fails(*options).partition("Run every check")[0]


def test_a_node_id_leaves_checks_unrun(repo):
    assert "gave no result" in repo.fails(paths=["--failuremap", "cases/PG-1.yaml::PG-1::record"])


def test_last_failed(repo):
    repo.edit("cases/repairs/PG-1.py", "return", "return 1 +")
    repo.fails()
    repo.edit("cases/repairs/PG-1.py", "return 1 +", "return")
    said = repo.fails("--lf")
    assert "PG-1: 7 of 10 checks gave no result" in said
    assert "PG-2: " in said


@pytest.mark.parametrize("marker", ["skip", "xfail(run=False)"])
def test_a_marker_that_keeps_a_check_from_running(repo, marker):
    repo.write("conftest.py", MARKING.format(marker))
    assert "PG-1: 3 of 10 checks gave no result" in repo.fails()


def test_an_xfail_marker_does_not_excuse_a_failure(repo):
    repo.write("conftest.py", MARKING.format("xfail"))
    repo.edit("cases/repairs/PG-1.py", "return", "return 1 +")
    assert "PG-1: 3 checks failed" in repo.fails()


def test_collect_only(repo):
    assert "no check was run" in repo.fails("--collect-only")


def test_a_run_that_is_ended_with_exit_code_0(repo):
    repo.write("conftest.py", "import pytest\ndef pytest_runtest_setup(): pytest.exit('no', 0)")
    assert "PG-1: no check gave a result" in repo.fails()


def test_stopping_at_the_first_failure(repo):
    repo.edit("cases/repairs/PG-1.py", "return", "return 1 +")
    assert "PG-2: no check gave a result" in repo.fails("-x")


@pytest.mark.parametrize("worker", ["gw0", "gw1"])
def test_a_killed_worker(repo, worker):
    repo.write(
        "conftest.py",
        "import os\ndef pytest_runtest_call():\n"
        f"    if os.environ['PYTEST_XDIST_WORKER'] == '{worker}': os.kill(os.getpid(), 9)",
    )
    said = repo.fails(*XDIST)
    assert "1 xdist worker died" in said
    assert "gave no result" in said


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("attic/PG-2.yaml", "it moved to attic/PG-2.yaml, which this run did not collect"),
        ("cases/.old/PG-2.yaml", "it moved to cases/.old/PG-2.yaml"),
        ("cases/more/PG-2.yaml.off", "it is gone from cases/more/PG-2.yaml"),
    ],
)
def test_moved_out_of_sight(repo, target, text):
    repo.move("cases/more/PG-2.yaml", target)
    assert f"PG-2: {text}" in repo.fails()


def test_made_into_something_else(repo):
    repo.write("cases/more/PG-2.yaml", "id: PG-2\nnote: no longer a contract\n")
    assert "PG-2: it is gone" in repo.fails()


def test_its_kind_key_removed(repo):
    repo.edit("cases/more/PG-2.yaml", "failuremap: case\n", "")
    assert "this is not a contract" in repo.fails()


def test_a_new_id_is_another_contract(repo):
    repo.case("cases/more/PG-2.yaml", "PG-3")
    said = repo.fails()
    assert "fails   PG-2: it is gone" in said
    assert "good    PG-3: a new case contract" in said


def test_everything_deleted(repo):
    shutil.rmtree(repo.path / "cases")
    repo.write("cases/README.md", "")
    said = repo.fails()
    assert all(text in said for text in ("nothing to judge", "PG-1: it is gone", "PG-2: it is"))


def test_nothing_to_judge_in_any_shard(empty_repo):
    empty_repo.write("cases/test_other.py", "def test_other(): pass")
    empty_repo.branch()
    assert "nothing to judge" in empty_repo.fails("--failuremap-shard=1/2")


def test_an_empty_shard_passes_unless_its_contract_is_gone(repo):
    shards = [f"--failuremap-shard={number}/3" for number in (1, 2, 3)]
    assert [repo.gate(shard).ret for shard in shards] == [0, 0, 0]
    repo.remove("cases/more/PG-2.yaml")
    assert sorted(repo.gate(shard).ret for shard in shards) == [0, 0, 1]


def test_other_paths_are_another_runs_business(repo):
    repo.remove("cases/PG-1.yaml")
    repo.passes(paths=["--failuremap", "cases/more"])


def test_a_folder_that_the_base_did_not_search_either(repo):
    repo.write("pytest.ini", "[pytest]\nnorecursedirs = more")
    repo.branch()
    repo.remove("cases/more/PG-2.yaml")
    repo.passes()


@pytest.mark.parametrize(
    ("key", "paths"), [("failuremap_paths", []), ("testpaths", ["--failuremap"])]
)
def test_narrowed_ini_paths(repo, key, paths):
    repo.write("pytest.ini", f"[pytest]\n{key} = cases")
    repo.branch()
    repo.write("pytest.ini", f"[pytest]\n{key} = cases/more")
    assert "PG-1: cases/PG-1.yaml still has it" in repo.fails(paths=paths)


@pytest.mark.parametrize("pattern", ["cases/*", "**/mor?"])
def test_a_folder_that_a_wildcard_no_longer_finds(repo, pattern):
    repo.case("cases/mort/PG-3.yaml", "PG-3")
    repo.append("pytest.ini", f"testpaths = {pattern}")
    repo.branch()
    shutil.rmtree(repo.path / "cases/more")
    assert "PG-2: it is gone" in repo.fails(paths=["--failuremap"])


def test_a_folder_named_as_a_package(repo):
    repo.move("cases", "shop/cases")
    repo.write("shop/__init__.py", "")
    repo.write("shop/cases/__init__.py", "")
    repo.append("pytest.ini", "pythonpath = .")
    repo.branch()
    repo.remove("shop/cases/more/PG-2.yaml")
    assert "PG-2: it is gone" in repo.fails(paths=["--failuremap", "--pyargs", "shop.cases"])


def test_a_renamed_folder_is_free_but_hides_nothing(repo):
    repo.move("cases", "contracts")
    paths = ["--failuremap", "contracts"]
    assert "good" not in repo.passes(paths=paths)
    repo.remove("contracts/more/PG-2.yaml")
    repo.write("contracts/failuremap.yaml", "")
    said = repo.fails(paths=paths)
    assert "PG-1: its mark is gone" in said
    assert "PG-2: it is gone" in said


def test_a_nearer_ledger(repo):
    repo.write("cases/repairs/PG-2.py", repo.read("cases/repairs/PG-1.py"))
    repo.write("cases/failuremap.yaml", "expect_pass: [PG-1, PG-2]")
    repo.branch()
    repo.write("cases/more/failuremap.yaml", "")
    assert "PG-2: its mark is gone" in repo.fails(paths=["--failuremap", "cases/more"])


def test_marks_and_repairs_for_one_run_hide_nothing(repo):
    repo.move("cases/repairs", "elsewhere")
    repo.remove("cases/failuremap.yaml")
    said = repo.fails("--failuremap-expect-pass=PG-1", "--failuremap-repairs=elsewhere")
    assert "PG-1: its mark is gone" in said
    assert "PG-1: its repair is gone" in said


def test_a_mark_in_the_ini_file(repo):
    repo.remove("cases/failuremap.yaml")
    repo.append("pytest.ini", "failuremap_expect_pass = PG-1\n")
    repo.passes()
    repo.branch()
    repo.write("pytest.ini", "[pytest]\n")
    assert "PG-1: its mark is gone" in repo.fails()


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_is_told_to_overlook(repo, flag):
    repo.git("update-index", flag, "cases/PG-1.yaml")
    repo.edit("cases/PG-1.yaml", "[1, 2, 3]", "[1, 2, 4]")
    assert repo.git("status", "--short") == ""
    assert "variants were dropped" in repo.fails()


def test_a_file_that_git_ignores(repo):
    repo.append(".gitignore", "local.yaml\n")
    repo.move("cases/PG-1.yaml", "cases/local.yaml")
    repo.edit("cases/local.yaml", "[1, 2, 3]", "[1]")
    assert "variants were dropped" in repo.fails()


def test_symbolic_links(repo):
    repo.move("cases/more", "store/a")
    (repo.path / "cases/more").symlink_to("../store/a")
    (repo.path / "cases/circle").symlink_to("circle")
    repo.passes()
    repo.branch()
    repo.edit("store/a/PG-2.yaml", "[1, 2, 3]", "[1]")
    assert "PG-2: variants were dropped" in repo.fails()
    repo.remove("cases/more")
    assert "PG-2: it moved to store/a/PG-2.yaml" in repo.fails()


def test_one_record_of_a_zipped_file(repo):
    script = "def solve(): return 0\ndef check(label, a, b): return a == b\ncheck('a', solve(), 1)"
    lines = [json.dumps({"id": i, "implementations": {"broken": {"source": script}}}) for i in "AB"]
    repo.write("cases/all.jsonl.gz", gzip.compress("\n".join(lines).encode()))
    repo.branch()
    repo.write("cases/all.jsonl.gz", gzip.compress(lines[0].encode()))
    said = repo.fails()
    assert "B: it is gone" in said
    assert "for 1 reason." in said


@pytest.mark.parametrize("fault", ["oops: [", "oops: 1"])
def test_an_invalid_contract_may_be_mended_but_not_dropped(repo, fault):
    repo.append("cases/more/PG-2.yaml", fault)
    repo.write("cases/junk.json", "{not json")
    repo.branch()
    repo.remove("cases/junk.json")
    repo.edit("cases/more/PG-2.yaml", fault, "")
    assert "PG-2: mended, and counted as new" in repo.passes()
    repo.remove("cases/more/PG-2.yaml")
    assert "PG-2: it is gone" in repo.fails()


def test_mending_the_ledger_frees_nothing_else(repo):
    repo.append("cases/failuremap.yaml", "oops: [")
    repo.branch()
    assert "cannot be compared" in repo.fails()
    repo.edit("cases/failuremap.yaml", "oops: [", "")
    repo.passes()
    repo.edit("cases/PG-1.yaml", "[1, 2, 3]", "[1]")
    assert "variants were dropped" in repo.fails()


@pytest.mark.parametrize("options", [(), XDIST])
def test_any_change_weakens_a_kind_that_does_not_say(repo, follow_remedy, options):
    repo.write("cases/sums/conftest.py", KIND)
    repo.write("cases/sums/s.yaml", "failuremap: sum\nid: S\nleast: 1\n")
    repo.write("cases/sums/t.yaml", "failuremap: sum\nid: T\nleast: 1\n")
    repo.branch()
    repo.edit("cases/sums/s.yaml", "1", "2")
    repo.append("cases/sums/t.yaml", "title: Free\n")
    said = repo.fails(*options)
    assert "S: `least` changed" in said
    assert "for 1 reason." in said
    follow_remedy(said)
    repo.passes()


def test_true_is_not_one(repo):
    repo.write("cases/sums/conftest.py", KIND)
    repo.write("cases/sums/s.yaml", "failuremap: sum\nid: S\nleast: 1\n")
    repo.branch()
    repo.edit("cases/sums/s.yaml", "1", "true")
    assert "S: `least` changed" in repo.fails()


def test_a_kind_whose_plugin_is_gone(repo, cli):
    repo.write("cases/sums/conftest.py", KIND)
    repo.write("cases/sums/s.yaml", "failuremap: sum\nid: S\n")
    repo.branch()
    repo.case("cases/sums/s.yaml", "S")
    repo.remove("cases/sums/conftest.py")
    assert "S: its kind changed from sum to case" in repo.fails()
    shutil.rmtree(repo.path / "cases/sums")
    assert "S: it is gone" in repo.fails()
    assert cli("waive", "S", "--base=main", "--reason=Retired").code == 0
    repo.passes()


def test_a_kind_that_cannot_give_its_terms(repo):
    repo.write("conftest.py", KIND.replace("    def checks", "    terms = None\n    def checks"))
    repo.write("cases/s.yaml", "failuremap: sum\nid: S\n")
    assert "did not finish: harness-error: TypeError" in repo.fails()


def test_none_of_the_bases_code_runs(repo):
    trap = f"open({str(repo.path / 'ran')!r}, 'w')\n"
    repo.write("cases/conftest.py", trap)
    repo.edit("cases/PG-1.yaml", "checks: |\n", f"checks: |\n  {trap}")
    repo.branch()
    repo.remove("cases/conftest.py")
    repo.case("cases/PG-1.yaml", "PG-1")
    assert "`checks` changed" in repo.fails("--failuremap-isolation=process")
    assert not (repo.path / "ran").exists()


def test_users_text_stays_text(repo):
    repo.edit("cases/more/PG-2.yaml", '"empty"', r'"\x1b[2J\n::error::x"')
    repo.branch()
    repo.edit("cases/more/PG-2.yaml", "solve(0, 10)", "solve(0, 5)")
    said = repo.fails()
    assert r'"\x1b[2J\n::error::x"' in said
    assert "\x1b" not in said


def test_a_new_schema_does_not_make_an_old_contract_new(repo, follow_remedy):
    repo.write("cases/conftest.py", KIND)
    repo.write("cases/s.yaml", "failuremap: sum\nid: S\nleast: 9\n")
    repo.branch()
    repo.edit("cases/conftest.py", "least", "minimum")
    repo.write("cases/s.yaml", "failuremap: sum\nid: S\nminimum: 1\n")
    said = repo.fails()
    assert "S: the base's does not load with today's conftest.py" in said
    follow_remedy(said)
    repo.passes()
