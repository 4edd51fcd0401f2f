"""Rules that depend on what the run saw: files read, checks passed, warnings and skips."""

import pytest

XDIST = ("-p", "xdist", "-n", "2")
KIND = """
from pytest_failuremap import Change, Check, Contract, Result

class Toy(Contract):
    kind = "toy"
    schema = {"properties": {"result": {}, "test": {}, "files": {}}}
    reports_reads = True

    def checks(self):
        fields = {"outcome": "passed", **self.data.get("result", {})}
        folder = self.path.parent.relative_to(self.root)
        beside = [f"{folder}/{name}" for name in self.data.get("files", ())]
        fields["reads"] = [*fields.get("reads", ()), *beside]
        yield Check("catch", "bug", lambda: Result(**fields))
        yield Check("other", "one", lambda: Result("skipped", "no database"))

    def terms(self):
        return {"test": self.data.get("test"), "files": self.data.get("files", [])}

    def changes_since(self, before):
        if before["test"] != self.data.get("test"):
            yield Change("its test changed", unless_passed=(self.read_text("../names.txt"),))
        if before["files"] != self.data.get("files", []):
            yield Change("a new file", weakens=False)

def pytest_failuremap_kinds():
    return [Toy]
"""
READS = "result: {reads: [data/rows.json, more/, absent.txt], imports: [helper.py]}"


def toy(repo, rest="", name="cases/T.yaml"):
    repo.write(name, f"failuremap: toy\nid: T\n{rest}\n")


@pytest.fixture
def repo(empty_repo):
    empty_repo.write("conftest.py", KIND)
    empty_repo.write("data/rows.json", "[1,\n2]")
    empty_repo.write("more/a.txt", "a")
    empty_repo.write("helper.py", "def same(a, b):\n    return a == b\n")
    toy(empty_repo, READS)
    empty_repo.branch()
    return empty_repo


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("data/rows.json", "[1]", "data/rows.json, which it reads, changed"),
        ("data/rows.json", None, "data/rows.json, which it reads, is gone"),
        ("absent.txt", "skip", "absent.txt, which it reads, is new"),
        ("helper.py", "def same(a, b):\n    return True\n", "helper.py, which it imports, changed"),
        ("more/a.txt", None, "more/a.txt is gone from a folder that it lists"),
        ("more/b.txt", "b", "more/b.txt is new in a folder that it lists"),
    ],
)
def test_what_it_reads_is_compared_and_can_be_waived(repo, follow_remedy, name, content, text):
    repo.remove(name) if content is None else repo.write(name, content)
    said = repo.fails()
    assert f"T: {text}" in said
    follow_remedy(said)
    assert "with 1 waiver" in repo.passes()


def test_reads_come_back_from_an_xdist_worker(repo, follow_remedy):
    repo.write("data/rows.json", "[1]")
    follow_remedy(repo.fails(*XDIST))
    repo.passes(*XDIST)


def test_what_makes_no_difference_to_a_reader_is_free(repo):
    repo.write("data/rows.json", "[1,\r\n2]")
    repo.write("helper.py", '"""Helps."""\ndef same(a, b): return a==b  # exactly\n')
    repo.write("more/__pycache__/x.pyc", "")
    (repo.path / "more/empty").mkdir()
    repo.write("data/unread.json", "")
    repo.passes()


def test_a_waiver_is_bound_only_to_the_files_that_differ(repo, follow_remedy):
    repo.write("data/rows.json", "[1]")
    follow_remedy(repo.fails())
    toy(repo, READS.replace("absent.txt", "pytest.ini"))
    repo.passes()
    repo.write("data/rows.json", "[]")
    assert "Its waiver is for another change" in repo.fails()


def test_a_waiver_for_the_contract_does_not_cover_its_data(repo, follow_remedy):
    repo.write("names.txt", "other")
    toy(repo, f"{READS}\ntest: 2")
    follow_remedy(repo.fails())
    repo.passes()
    repo.write("data/rows.json", "[1]")
    repo.fails()


def test_a_new_file_is_free_if_the_change_to_the_contract_names_it(repo):
    repo.write("cases/extra.txt", "")
    toy(repo, "files: [extra.txt]")
    repo.passes()
    repo.write("absent.txt", "skip")
    toy(repo, f"{READS}\nfiles: [extra.txt]")
    assert "for 1 reason" in repo.fails()


def test_files_are_followed_when_they_move_with_the_contract(repo):
    repo.write("cases/rows.txt", "1 2")
    toy(repo, "files: [rows.txt]")
    repo.branch()
    for name in ("T.yaml", "rows.txt"):
        repo.move(f"cases/{name}", f"cases/inner/{name}")
    repo.passes()
    repo.write("cases/inner/rows.txt", "1")
    assert "cases/inner/rows.txt, which it reads, changed" in repo.fails()


def test_a_file_behind_a_link_or_hidden_from_git(repo):
    repo.git("update-index", "--assume-unchanged", "data/rows.json")
    repo.remove("data/rows.json")
    (repo.path / "data/rows.json").symlink_to("../more/a.txt")
    assert "data/rows.json, which it reads, changed" in repo.fails()


def test_a_file_that_git_ignores_cannot_be_compared_unless_the_base_has_it(repo):
    repo.append(".gitignore", "absent.txt\ndata/\n")
    repo.write("absent.txt", "only on this machine")
    assert "fails   T: it judges by absent.txt, which git ignores" in repo.fails()
    repo.remove("absent.txt")
    repo.git("rm", "--cached", "data/rows.json")
    repo.passes()
    repo.write("data/rows.json", "[]")
    repo.fails()


@pytest.mark.parametrize(
    ("name", "is_free"),
    [("catch", True), ("catch::bug", True), ("other", False), ("catch::none", False)],
)
def test_a_change_that_is_free_if_some_checks_pass(repo, cli, name, is_free):
    repo.write("names.txt", name)
    toy(repo, "test: 2")
    if is_free:
        assert "good    T: its test changed" in repo.passes()
    else:
        assert "fails   T: its test changed" in repo.fails()
    waived = cli("waive", "T", "--base=main", "--plugin=conftest.py", "--reason=Meant")
    assert waived.code == (2 if is_free else 0)
    repo.passes()


def test_a_warning_fails_only_a_new_contract(repo):
    toy(repo, "result: {warning: caught only by a typo}")
    assert "warning T: caught only by a typo" in repo.passes()
    repo.write("cases/U.yaml", repo.read("cases/T.yaml").replace("id: T", "id: U"))
    assert "fails   U: caught only by a typo" in repo.fails()


def test_a_warning_on_a_skipped_check_is_a_note_even_for_a_new_contract(repo):
    repo.edit("conftest.py", '"no database"', '"no database", warning="its diff is stale"')
    repo.write("cases/U.yaml", "failuremap: toy\nid: U\n")
    assert "warning U: its diff is stale" in repo.passes()


@pytest.mark.parametrize("options", [(), ("--failuremap-items=contract",)])
def test_a_contract_that_skipped_everything(repo, options):
    toy(repo, "result: {outcome: skipped, message: not here}")
    assert "T: every check was skipped: not here" in repo.fails(*options)


def test_a_marked_repair_whose_checks_were_all_skipped(repo):
    repo.edit("conftest.py", '"no database"))', '"no database"), of_repair=True)')
    repo.edit("conftest.py", "reports_reads = True", "standing = 'draft'")
    repo.passes()
    repo.write("cases/failuremap.yaml", "expect_pass: [T]\n")
    assert "every check of its marked repair was skipped" in repo.fails()


def test_a_folder_that_it_looks_for_and_misses_is_compared(repo):
    toy(repo, "result: {reads: [more]}")
    (repo.path / "more/a.txt").unlink()
    (repo.path / "more").rmdir()
    assert "more/a.txt is gone from a folder that it lists" in repo.fails()
