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
        ((FROM_GIT[0], "--function=shop/sizes.py:SIZE"), "`SIZE` is a constant, which a case"),
        ((FROM_GIT[0], "--function=shop/paging.py:ROUND.x"), "there is no function `ROUND.x`"),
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


@pytest.fixture
def from_git(cli, project, fixed_bug):
    """Start a case from code in which BUG was 1, and is now 2."""

    def from_git(code, name, file="shop/paging.py"):
        project.write(file, code.replace("BUG", "1"))
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", "add", "."], check=True)
        subprocess.run(["git", *identity, "commit", "-qm", "Go wrong"], check=True)
        project.write(file, code.replace("BUG", "2"))
        return cli("new", "P-1", "--from-git=HEAD", f"--function={file}:{name}")

    return from_git


CLASSES = """\
import enum

class Unit(enum.Enum):
    BOX = 0

class Base:
    def size(self):
        return 10
    def inherited(self):
        return BUG

class Cart(Base):
    START = 10
    def __init__(self):
        self.__count = 10
    def __eq__(self, other):
        # its own kind only
        return isinstance(other, Cart) and BUG
    def size(self):
        return super().size() - 10 + BUG
    def private(self, start=START):
        return self.__count - start + BUG
    def text(self):
        return len('''
        ''') - 9 + BUG
    @staticmethod
    def static(unit):
        return BUG if unit is Unit.BOX else 0
    @classmethod
    def make(cls, less):
        return cls.START - less + BUG
    @property
    def weight(self):
        return BUG
    alias = size
    class Line:
        def count(self):
            return BUG if type(self) is __class__ else 0

Cart.START *= 1
Cart.loads = getattr(Cart, "loads", 0) + 1

def count(unit):
    return Cart.loads * BUG if unit is Unit.BOX else 0

def unchanged():
    return Cart().size()
"""


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("count", "Unit.BOX"),
        ("Cart.__eq__", "Cart(), Cart()"),
        ("Cart.size", "Cart()"),
        ("Cart.private", "Cart()"),
        ("Cart.text", "Cart()"),
        ("Cart.inherited", "Cart()"),
        ("Cart.static", "Unit.BOX"),
        ("Cart.make", "10"),
        ("Cart.Line.count", "Cart.Line()"),
    ],
)
def test_the_old_code_works_on_the_projects_own_classes(project, from_git, name, arguments):
    assert from_git(CLASSES, name).code == 0
    path = project.root / "cases/P-1.yaml"
    assert "class " not in path.read_text()
    assert ("# its own kind only" in path.read_text()) == (name == "Cart.__eq__")
    checks = f"  from shop.paging import Cart, Unit\n  check('it', solve({arguments}), 2)\n"
    path.write_text(path.read_text() + checks)
    results = project.results("cases")
    assert (results["broken::it"].actual, results["fixed::it"].outcome) == ("1", "passed")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Cart.weight", "is a property, which a case cannot guard"),
        ("Cart.START", "is not written as a method"),
        ("Cart.alias", "is not written as a method"),
        ("unchanged", "the same at HEAD as they are today"),
    ],
)
def test_what_a_case_cannot_guard_is_refused(project, from_git, name, words):
    ran = from_git(CLASSES, name)
    assert (ran.code, words in ran.err, "failuremap prove" in ran.err) == (2, True, True)
    assert not (project.root / "cases").exists()


def test_a_method_in_a_file_that_cannot_be_imported_is_refused(from_git):
    assert "cannot import this file" in from_git(CLASSES, "Cart.size", "my-tools/cart.py").err


def test_it_warns_of_a_class_that_had_to_be_copied(project, from_git):
    code = "class Empty(Exception): ...\ndef page_count(total):\n\traise Empty(BUG)\n"
    assert "its own copy of Empty" in from_git(code, "page_count", "my-tools/paging.py").out
    assert "\n  \traise Empty(1)\n" in (project.root / "cases/P-1.yaml").read_text()
