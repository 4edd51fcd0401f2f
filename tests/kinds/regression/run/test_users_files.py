"""The tests run wrong code, and none of it may reach the user's files."""

import errno
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from pytest_failuremap._kinds.regression.run import project_copy
from pytest_failuremap._kinds.regression.run.child.write_guard import can_refuse_writes
from pytest_failuremap._kinds.regression.run.outcomes import CannotTell

CAUGHT = {"test_double": "catches"}
CHECK = "    assert double(3) == 6\n"


@pytest.fixture
def tiny_budget(monkeypatch):
    monkeypatch.setattr(project_copy, "_SPARE_BYTES", 1000)


@pytest.fixture
def needs_landlock(require):
    require(can_refuse_writes(), "Linux with Landlock")


def make_database(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("create table orders as select 7 number")
    return path.read_bytes()


def emptying(path):
    """A test that empties the table, but only with the bug."""
    return (
        "import sqlite3\ndef test_double():\n"
        f"    database = sqlite3.connect({str(path)!r})\n"
        "    if double(3) != 6: database.executescript('delete from orders')\n"
        "    assert database.execute('select * from orders').fetchall()\n"
    )


@pytest.mark.parametrize("place", ["data/shop.db", "node_modules/shop.db", "linked/shop.db"])
@pytest.mark.parametrize("has_landlock", [True, False])
def test_a_bulky_database_is_emptied_only_in_the_copy(
    project, tmp_path, tiny_budget, monkeypatch, place, has_landlock
):
    if not has_landlock:
        monkeypatch.setattr(project_copy, "can_refuse_writes", lambda: False)
    project.write(".gitignore", "data\nnode_modules\n")
    (tmp_path / "elsewhere").mkdir()
    (project.root / "linked").symlink_to(tmp_path / "elsewhere")
    project.commit()
    before = make_database(project.root / place)
    project.tests(emptying(place))
    assert project.words() == CAUGHT
    assert (project.root / place).read_bytes() == before


def test_a_database_beside_the_rootdir_is_copied(project, tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    before = make_database(tmp_path / "data/shop.db")
    project.tests(emptying("../data/shop.db"))
    assert project.words() == CAUGHT
    assert (tmp_path / "data/shop.db").read_bytes() == before


def test_a_file_beside_the_checkout_is_copied_once_a_test_needs_it(project, tmp_path):
    table = project.write(tmp_path / "tables/six.txt", "6")
    project.tests("""
        def test_double():
            wanted = int(open("../tables/six.txt").read())
            if double(3) != wanted: os.system("echo lost > ../tables/six.txt")
            assert double(3) == wanted
    """)
    assert project.words() == CAUGHT
    assert table.read_text() == "6"


def test_another_program_cannot_write_through_a_link(project, tiny_budget, needs_landlock):
    project.write(".gitignore", "data\n")
    kept = project.write("data/big.txt", "x" * 5000)
    project.commit()
    project.tests(f"""\
def test_double():
    assert os.path.islink("data") and len(open("data/big.txt").read()) == 5000
    os.system("echo lost > data/big.txt; rm data/big.txt; touch data/new")
{CHECK}""")
    assert project.words() == CAUGHT
    assert (list(kept.parent.iterdir()), kept.read_text()) == ([kept], "x" * 5000)


@pytest.mark.parametrize("write", ["open('data/now', 'w').close()", "os.system(': > data/now')"])
def test_a_link_within_a_linked_folder_is_guarded_too(project, tmp_path, tiny_budget, write):
    project.write(".gitignore", "data\n")
    project.write("data/big.txt", "x" * 5000)
    kept = project.write(tmp_path / "store/kept.txt", "kept")
    (project.root / "data/now").symlink_to(kept)
    project.commit()
    project.tests(f"def test_double():\n    if double(3) != 6: {write}\n{CHECK}")
    assert (project.words(), kept.read_text()) == (CAUGHT, "kept")


@pytest.mark.parametrize(
    "change",
    [
        "shutil.rmtree({folder!r})",
        "os.truncate({file!r}, 0)",
        "os.chmod({file!r}, 0)",
        "os.link({file!r}, 'twin'); open('twin', 'w')",
        "os.remove('shop.db', dir_fd=os.open({folder!r}, os.O_RDONLY))",
        "sqlite3.connect({file!r}).executescript('delete from orders')",
    ],
)
def test_an_absolute_path_is_refused_and_that_is_no_catch(project, change):
    file = project.root / "data/shop.db"
    before = make_database(file), file.stat().st_mode
    change = change.format(file=str(file), folder=str(file.parent))
    project.tests(f"import shutil, sqlite3\ndef test_it():\n    if double(3) != 6: {change}\n")
    [found] = project.trial().values()
    assert (found.word, "kept from changing" in found.reason) == ("no-evidence", True)
    assert (file.read_bytes(), file.stat().st_mode) == before


def test_git_works_in_the_copy_and_leaves_the_real_repository_alone(project, monkeypatch):
    project.commit()
    head = project.git("rev-parse", "HEAD").strip()
    project.tests(f"""\
def git(line): return subprocess.check_output(["git", *line.split()], text=True).strip()
def test_double():
    assert git("rev-parse HEAD") == {head!r}
    git("commit --all --message=More")
{CHECK}""")
    index = project.root / ".git/index"
    before = index.read_bytes()
    monkeypatch.setenv("GIT_INDEX_FILE", str(index))
    assert project.words() == CAUGHT
    assert (index.read_bytes(), project.git("rev-parse", "HEAD").strip()) == (before, head)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system with holes")
def test_a_sparse_file_stays_sparse(project):
    with project.write("disk.img", b"start").open("r+b") as file:
        file.seek(200 << 20)
        file.write(b"end")
    project.tests(f"""\
def test_double():
    with open("disk.img", "r+b") as file:
        assert (file.read(5), file.seek(200 << 20), file.read()) == (b"start", 200 << 20, b"end")
    assert os.stat("disk.img").st_blocks < 10_000
{CHECK}""")
    assert project.words() == CAUGHT


def test_without_the_right_to_make_links_their_content_is_copied(project, monkeypatch):
    project.write("data/six.txt", "6")
    (project.root / "same").symlink_to("data")
    (project.root / "data/loop").symlink_to("..")

    def refuse(*arguments):
        raise OSError(errno.EINVAL, "no privilege")

    monkeypatch.setattr(os, "symlink", refuse)
    project.tests("def test_double(): assert double(3) == int(open('same/six.txt').read())")
    assert project.words() == CAUGHT


def test_a_full_disk_is_a_clear_error(project, monkeypatch):
    def fill_up(source, target):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(project_copy, "copy_file", fill_up)
    with pytest.raises(CannotTell, match=r"No space left.*TMPDIR"):
        project.trial()
