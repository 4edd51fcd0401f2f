import shutil
import subprocess

import pytest
import yaml

OLD = """\
import math
from .sizes import SIZE
ROUND = math.floor
def page_count(total):
    return ROUND(total / SIZE)
"""
FROM_GIT = ("--from-git=HEAD", "--function=shop/paging.py:page_count")


@pytest.fixture
def fixed_bug(project, require):
    """The bug is committed, and its fix is in the working tree."""
    require(shutil.which("git"), "git")
    project.write("shop/__init__.py", "")
    project.write("shop/sizes.py", "SIZE = 10\n")
    project.write("shop/paging.py", OLD)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Count pages"]):
        subprocess.run(["git", *words], check=True)
    project.write("shop/paging.py", OLD.replace("floor", "ceil"))


def test_a_new_case_is_valid_but_fails_until_it_has_checks(cli, project):
    ran = cli("new", "007")
    assert ran.code == 0
    assert "pytest --failuremap cases/007.yaml" in ran.out
    assert project.read("cases")[0].id == "007"
    assert project.results("cases")["record::integrity"].message == "the case has no checks"


def test_from_a_fix_in_git_to_a_mark(cli, project, fixed_bug):
    project.write("cases/failuremap.yaml", "# ours\nexpect_pass: []\n")
    assert cli("new", "P-1", *FROM_GIT).code == 0
    with open("cases/P-1.yaml", "a") as case:
        case.write('  check("partial", solve(11), 2)\n')
    assert project.outcomes("cases") == {
        "record::integrity": "passed",
        "broken::partial": "xfailed",
        "fixed::partial": "passed",
    }
    assert cli("mark", "P-1").code == 0
    assert (project.root / "cases/failuremap.yaml").read_text() == (
        "# ours\nexpect_pass: [P-1]\nrepairs:\n  P-1: shop.paging:page_count\n"
    )
    project.write("shop/paging.py", OLD)
    assert project.outcomes("cases")["fixed::partial"] == "failed"


def test_it_works_from_a_subfolder(cli, project, fixed_bug, monkeypatch):
    monkeypatch.chdir("shop")
    assert cli("new", "P-1", "--from-git=HEAD", "--function=paging.py:page_count").code == 0
    broken = yaml.safe_load((project.root / "cases/P-1.yaml").read_text())["broken"]
    assert "from shop.sizes import SIZE\nROUND = math.floor\n" in broken


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (FROM_GIT[:1], "go together"),
        (("--from-git=nowhere", FROM_GIT[1]), "git does not know `nowhere`"),
        (("--from-git=--all", FROM_GIT[1]), "is not a revision"),
        ((FROM_GIT[0], "--function=shop/paging.py"), "does not name a file"),
        ((FROM_GIT[0], "--function=shop/absent.py:f"), "no such file"),
        ((FROM_GIT[0], "--function=shop/paging.py:pagecount"), "Did you mean `page_count`?"),
        ((FROM_GIT[0], "--function=shop/paging.py:SIZE"), "only imported here"),
        ((FROM_GIT[0], "--function=shop/sizes.py:SIZE"), "the same at HEAD as they are today"),
    ],
)
def test_bad_input_writes_nothing(cli, project, fixed_bug, args, words):
    ran = cli("new", "P-1", *args)
    assert ran.code == 2
    assert words in ran.err
    assert not (project.root / "cases").exists()


def test_a_ledger_that_refuses_leaves_no_case_behind(cli, project, fixed_bug):
    project.write("cases/failuremap.yaml", "repairs: {P-1: other:code}\n")
    assert "has a repair already" in cli("new", "P-1", *FROM_GIT).err
    assert not (project.root / "cases/P-1.yaml").exists()


def test_nothing_is_overwritten(cli, project):
    mine = project.write("cases/A.yaml", "mine")
    project.case("cases/other.json", id="B")
    assert "already exists" in cli("new", "A").err
    assert "the id B is taken" in cli("new", "B").err
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("case_id", ["", "///", "../up", "failuremap", "a\nb", "x" * 300])
def test_an_id_must_make_a_file_name(cli, project, case_id):
    assert "cannot name a case" in cli("new", case_id).err


def test_it_warns_that_a_copied_class_is_not_today_s(cli, project, fixed_bug):
    code = "class Empty(Exception): ...\ndef page_count(total):\n\traise Empty({})\n"
    project.write("shop/paging.py", code.format(1))
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, "commit", "-qam", "Raise"], check=True)
    project.write("shop/paging.py", code.format(2))
    assert "its own copy of Empty" in cli("new", "P-1", *FROM_GIT).out
    assert "\n  \traise Empty(1)\n" in (project.root / "cases/P-1.yaml").read_text()
