import re
import shutil

import pytest

LEDGER = "cases/failuremap.yaml"


@pytest.fixture
def waive(cli):
    def waive(id_="PG-1", reason="N = 3 is out of range"):
        return cli("waive", id_, "--base=main", f"--reason={reason}")

    return waive


def test_a_waiver_passes_its_own_change_and_not_a_second(repo, waive):
    repo.edit("cases/PG-1.yaml", "[1, 2, 3]", "[1, 2]")
    ran = waive()
    assert ran.code == 0
    assert ran.out == f"Waived for PG-1, in {LEDGER}:\n  - variants were dropped: N = 3\n"
    said = repo.passes()
    assert "waived  PG-1: variants were dropped: N = 3\n        reason: N = 3 is out of" in said
    assert "with 1 waiver." in said
    repo.edit("cases/PG-1.yaml", "[1, 2]", "[1]")
    assert "Its waiver is for another change" in repo.fails()


def test_a_waiver_does_not_cover_the_loss_of_the_mark(repo, waive):
    repo.edit("cases/PG-1.yaml", "[1, 2, 3]", "[1, 2]")
    waive()
    repo.edit(LEDGER, "[PG-1]", "[]")
    assert "fails   PG-1: its mark is gone" in repo.fails()


def test_a_waiver_is_for_one_contract(repo, waive):
    repo.case("cases/twin.yaml", "PG-3")
    repo.branch()
    repo.remove("cases/twin.yaml")
    repo.remove("cases/more/PG-2.yaml")
    waive("PG-2")
    said = repo.fails()
    assert "waived  PG-2" in said
    assert "fails   PG-3" in said


def test_a_waiver_outlives_changes_to_the_repair_the_title_and_the_run(repo, waive):
    repo.edit("cases/PG-1.yaml", "[1, 2, 3]", "[1, 2]")
    waive()
    repo.append("cases/repairs/PG-1.py", "LATER = 1\n")
    repo.edit("cases/PG-1.yaml", "The last", "A")
    repo.move("cases/PG-1.yaml", "cases/more/moved.yaml")
    repo.commit()
    repo.passes("-p", "xdist", "-n", "2", "--failuremap-expect-pass=all")


def test_a_merged_waiver_is_spent(repo, waive):
    repo.edit("cases/PG-1.yaml", "[1, 2, 3]", "[1, 2]")
    waive()
    repo.branch()
    assert "waive" not in repo.passes()
    repo.case("cases/PG-1.yaml", "PG-1")
    repo.branch()
    repo.edit("cases/PG-1.yaml", "[1, 2, 3]", "[1, 2]")
    repo.fails()
    assert "Give a new reason" in waive().err
    assert waive(reason="Once more").code == 0
    repo.passes()


def test_a_waiver_does_not_excuse_a_failing_check(repo, waive):
    repo.edit("cases/PG-1.yaml", "solve(0, 10), 0", "solve(0, 10), 1")
    assert waive().code == 0
    assert "PG-1: 1 check failed" in repo.fails()


def test_the_remedy_works_for_a_deleted_folder_and_starts_a_ledger(repo, follow_remedy):
    repo.remove(LEDGER)
    repo.branch()
    shutil.rmtree(repo.path / "cases/more")
    follow_remedy(repo.fails())
    assert "after: absent" in repo.read(LEDGER)
    assert not (repo.path / "cases/more").exists()
    repo.passes()


def test_the_remedy_works_for_a_contract_that_moved_away(repo, follow_remedy):
    repo.move("cases/more", "attic")
    follow_remedy(repo.fails())
    repo.passes()


def test_the_remedy_works_in_a_renamed_folder(repo, follow_remedy):
    repo.move("cases", "my specs")
    repo.remove("my specs/more/PG-2.yaml")
    paths = ["--failuremap", "my specs"]
    follow_remedy(repo.fails(paths=paths))
    assert not (repo.path / "cases").exists()
    repo.passes(paths=paths)


def test_the_remedy_works_for_an_awkward_id(repo, follow_remedy):
    repo.case("cases/odd.yaml", "'-a b; $(c)'")
    repo.branch()
    repo.remove("cases/odd.yaml")
    follow_remedy(repo.fails())
    repo.passes()


def test_the_ledger_keeps_its_comments_and_gets_no_second_copy(repo, waive):
    repo.write(LEDGER, "# Ours.\nexpect_pass: [PG-1]  # since May\n")
    repo.remove("cases/more/PG-2.yaml")
    waive("PG-2", "a: b\n::error::c")
    once = repo.read(LEDGER)
    waive("PG-2", "a: b\n::error::c")
    assert repo.read(LEDGER) == once
    assert once.startswith("# Ours.\nexpect_pass: [PG-1]  # since May\nwaivers:\n")
    assert r"reason: a: b\n::error::c" in repo.passes()


def test_the_digests_are_a_stored_format(repo, waive):
    repo.edit("cases/PG-1.yaml", "[1, 2, 3]", "[1, 2]")
    waive()
    assert re.findall(r"sha256:(\w{16})", repo.read(LEDGER)) == [
        "981e8ed5aeebb3bb",
        "7ad6034b88315e8b",
    ]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (["PG-1", "--base=main", "--reason=x"], "nothing to waive"),
        (["PG-11", "--base=main", "--reason=x"], "Did you mean `PG-1`?"),
        (["PG-2", "--base=main", "--reason=x"], "`oops` is not a known key"),
        (["PG-1", "--base=nowhere", "--reason=x"], "git fetch"),
        (["PG-1", "--base=main", "--reason= "], "there is no reason"),
        (["PG-1", "--base=main", "--reason=TEXT"], "there is no reason"),
        (["PG-1", "--base=main"], "--reason"),
    ],
)
def test_refusals_write_nothing(repo, cli, arguments, text):
    repo.append("cases/more/PG-2.yaml", "oops: 1\n")
    ran = cli("waive", *arguments)
    assert ran.code == 2
    assert text in ran.err
    assert repo.read(LEDGER) == "expect_pass: [PG-1]\n"
