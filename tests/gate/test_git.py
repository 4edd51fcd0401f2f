"""Finding and reading the merge base, in the many shapes that a clone takes."""

import re
import shlex
import shutil
import sys

import pytest

DROPPED = "PG-1: variants were dropped"


def weaken(repo, folder="."):
    repo.edit(f"{folder}/cases/PG-1.yaml", "[1, 2, 3]", "[1]")


def clone(repo, monkeypatch, tmp_path, *options):
    repo.git("clone", "--quiet", *options, repo.path.as_uri(), str(tmp_path / "clone"))
    repo.path = tmp_path / "clone"
    monkeypatch.chdir(repo.path)


def test_the_base_is_the_merge_base_not_the_tip(repo):
    repo.commit()
    repo.git("checkout", "--quiet", "main")
    repo.case("cases/later.yaml", "LATER")
    repo.commit()
    repo.git("checkout", "--quiet", "work")
    repo.passes()


def test_a_detached_merge_commit_and_a_merge_in_progress(repo):
    repo.case("cases/ours.yaml", "OURS")
    repo.commit()
    repo.git("checkout", "--quiet", "main")
    weaken(repo)
    repo.commit()
    repo.git("checkout", "--quiet", "--detach", "work")
    repo.git("merge", "--quiet", "--no-commit", "main")
    assert "OURS: a new case" in repo.passes()
    repo.commit()
    assert "OURS: a new case" in repo.passes()
    repo.remove("cases/more/PG-2.yaml")
    assert "PG-2: it is gone" in repo.fails()


def test_a_base_with_no_cases_yet(empty_repo):
    empty_repo.branch()
    empty_repo.case("cases/a.yaml", "A")
    assert "good    A: a new case contract" in empty_repo.passes()


def test_a_project_in_a_subfolder_even_from_a_git_hook(repo, monkeypatch):
    for name in ("cases", "pytest.ini"):
        repo.move(name, f"a pröject/{name}")
    repo.branch()
    weaken(repo, "a pröject")
    assert DROPPED in repo.fails(paths=["--failuremap", "a pröject/cases"])
    monkeypatch.chdir("a pröject")
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    assert DROPPED in repo.fails()


def test_a_project_reached_through_a_link(repo, tmp_path):
    (tmp_path / "link").symlink_to(repo.path)
    repo.remove("cases/more/PG-2.yaml")
    assert "PG-2: it is gone" in repo.fails(paths=["--failuremap", tmp_path / "link/cases"])


def test_a_worktree(repo, monkeypatch, tmp_path):
    repo.git("worktree", "add", "--quiet", str(tmp_path / "tree"))
    repo.path = tmp_path / "tree"
    monkeypatch.chdir(repo.path)
    weaken(repo)
    assert DROPPED in repo.fails()


def test_a_sha256_repository(repo):
    shutil.rmtree(repo.path / ".git")
    repo.git("init", "--quiet", "--object-format=sha256")
    repo.branch()
    weaken(repo)
    assert DROPPED in repo.fails()


def test_a_checkout_with_other_line_ends(repo, monkeypatch, tmp_path):
    clone(repo, monkeypatch, tmp_path, "--config=core.autocrlf=true")
    assert b"\r\n" in (repo.path / "cases/PG-1.yaml").read_bytes()
    assert "good" not in repo.passes(ref="origin/main")


def test_a_submodule(repo, start_repo, tmp_path):
    corpus = start_repo(tmp_path)
    corpus.remove("pytest.ini")
    corpus.case("a.yaml", "A")
    corpus.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path), "cases/corpus")
    repo.branch()
    assert "good" not in repo.passes()
    repo.remove("cases/corpus/a.yaml")
    assert "A: it is gone" in repo.fails()
    repo.git("submodule", "deinit", "--force", "cases/corpus")
    assert "git submodule update --init" in repo.fails()


def test_a_file_in_large_file_storage(repo, tmp_path):
    (tmp_path / "stored").write_text(repo.read("cases/PG-1.yaml"))
    repo.write(".gitattributes", "PG-1.yaml filter=lfs\n")
    repo.write("cases/PG-1.yaml", "version https://git-lfs.github.com/spec/v1\n")
    repo.branch()
    repo.case("cases/PG-1.yaml", "PG-1")
    weaken(repo)
    assert "git lfs fetch" in repo.fails()
    smudge = [sys.executable, "-c", f"print(open({str(tmp_path / 'stored')!r}).read())"]
    repo.git("config", "filter.lfs.smudge", shlex.join(smudge))
    assert DROPPED in repo.fails()


def test_an_object_that_git_has_lost(repo):
    name = repo.git("rev-parse", "main:cases/PG-1.yaml")
    repo.remove(f".git/objects/{name[:2]}/{name[2:]}")
    weaken(repo)
    assert f"git cannot read {name}" in repo.fails()


def test_only_changed_contract_files_are_read_from_git(repo):
    name = repo.git("rev-parse", "main:cases/more/PG-2.yaml")
    repo.remove(f".git/objects/{name[:2]}/{name[2:]}")
    repo.append("cases/PG-1.yaml", "category: paging\n")
    repo.passes()


@pytest.mark.parametrize(
    "options",
    [["--depth=1"], ["--depth=1", "--no-single-branch"], ["--single-branch"]],
    ids=["shallow", "shallow with the ref", "one branch"],
)
@pytest.mark.parametrize("ref", ["origin/main", "main"])
def test_the_fetch_command_mends_a_clone_without_the_base(
    repo, monkeypatch, tmp_path, options, ref
):
    weaken(repo)
    repo.commit()
    clone(repo, monkeypatch, tmp_path, *options)
    fetch = re.search(r": git (fetch .*)", repo.refuses(ref=ref))
    repo.git(*shlex.split(fetch[1]))
    assert DROPPED in repo.fails(ref=ref)


@pytest.mark.parametrize(
    ("ref", "text"),
    [
        ("nowhere", "git does not know `nowhere`"),
        ("", "the ref is empty"),
        ("--all", "is not a ref"),
        ("main..work", "git does not know"),
        ("^main", "git does not know"),
    ],
)
def test_a_bad_ref(repo, ref, text):
    assert text in repo.refuses(ref=ref)


def test_a_tag_cannot_stand_in_for_the_branch(repo):
    weaken(repo)
    repo.commit()
    repo.git("tag", "main")
    repo.git("config", "core.warnAmbiguousRefs", "false")
    assert "more than one ref" in repo.refuses()


def test_unrelated_histories(repo):
    repo.git("checkout", "--quiet", "--orphan", "other")
    assert "no commit in common" in repo.refuses()
    repo.write("new", "")
    repo.commit()
    assert "no commit in common" in repo.refuses()


def test_no_repository(repo):
    shutil.rmtree(repo.path / ".git")
    assert "not in a git repository" in repo.refuses()


def test_no_git(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo.path))
    assert "Install git" in repo.refuses()


@pytest.mark.parametrize("option", ["--failuremap-isolation=none", "--pdb"])
def test_no_isolation(repo, option):
    assert "isolation `none`" in repo.refuses(option)
