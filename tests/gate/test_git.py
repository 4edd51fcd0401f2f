"""Finding and reading the merge base, in the many shapes that a clone takes."""

import re
import shlex
import shutil
import subprocess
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


def test_a_shallow_clone_does_not_settle_for_an_older_base(repo, monkeypatch, tmp_path):
    repo.git("checkout", "-qB", "main")
    weaken(repo)
    repo.commit()
    repo.git("branch", "side")
    repo.edit("cases/PG-1.yaml", "[1]", "[1, 2, 3]")
    repo.commit()
    repo.git("checkout", "-qB", "work")
    for _ in range(3):
        repo.commit()
    repo.git("checkout", "-q", "side")
    repo.write("notes.txt", "")
    repo.commit()
    repo.git("checkout", "-q", "work")
    weaken(repo)
    repo.commit()
    repo.git("merge", "-qm", "Merge", "side")
    clone(repo, monkeypatch, tmp_path, "--depth=3", "--branch=work")
    repo.git("fetch", "-q", "--depth=3", "origin", "main:main")
    said = repo.refuses()
    repo.git(*shlex.split(re.search("git (fetch .*)", said)[1]))
    assert DROPPED in repo.fails()


def test_two_merge_bases(repo):
    for branch in ("work", "main"):
        repo.git("checkout", "-q", branch)
        repo.write(branch, "")
        repo.commit()
    repo.git("merge", "-qm", "Merge", "work")
    repo.git("checkout", "-q", "work")
    repo.git("merge", "-qm", "Merge", "main^")
    assert "have 2 merge bases. Merge it first: git merge main" in repo.refuses()


@pytest.fixture
def coded(repo, require):
    """git stores PG-1 in base64."""
    require(shutil.which("base64"), "base64")
    repo.git("config", "filter.coded.clean", "base64")
    repo.git("config", "filter.coded.smudge", "base64 -d")
    repo.write(".gitattributes", "cases/PG-1.yaml filter=coded\n")
    repo.git("add", "--renormalize", ".")
    repo.branch()
    return repo


def test_the_base_is_read_through_its_own_filters(coded):
    assert "PG-1" not in coded.passes()
    weaken(coded)
    assert DROPPED in coded.fails()
    coded.remove(".gitattributes")
    assert DROPPED in coded.fails()


def test_a_filter_that_fails(coded):
    coded.git("config", "filter.coded.smudge", "false")
    assert "git's filters failed on the base's cases/PG-1.yaml" in coded.fails()


@pytest.mark.parametrize("change", [weaken, lambda repo: repo.remove("cases/PG-1.yaml")])
def test_a_filter_that_this_clone_lacks(coded, change):
    coded.git("config", "--remove-section", "filter.coded")
    coded.remove("cases/failuremap.yaml")
    change(coded)
    assert "filter `coded`" in coded.fails()


def test_a_base_that_is_not_text_is_not_taken_for_empty(repo, follow_remedy):
    repo.write("cases/more/PG-2.yaml", b"\xff\x80\x81 sealed")
    repo.branch()
    repo.case("cases/more/PG-2.yaml", "PG-2")
    said = repo.fails()
    assert "PG-2: it may not be new" in said
    follow_remedy(said)
    repo.passes()


def test_a_working_tree_encoding(repo):
    repo.write(".gitattributes", "cases/PG-1.yaml working-tree-encoding=UTF-16\n")
    text = repo.read("cases/PG-1.yaml")
    repo.write("cases/PG-1.yaml", text.encode("utf-16"))
    repo.branch()
    assert "PG-1" not in repo.passes()
    repo.write("cases/PG-1.yaml", text.replace("[1, 2, 3]", "[1]").encode("utf-16"))
    assert DROPPED in repo.fails()


def test_a_replaced_commit_does_not_stand_in_for_the_base(repo):
    repo.git("checkout", "-q", "--orphan", "other")
    weaken(repo)
    repo.commit()
    repo.git("replace", "main", "other")
    repo.git("checkout", "-q", "work")
    repo.git("checkout", "other", "--", "cases")
    assert DROPPED in repo.fails()


@pytest.fixture
def partial(repo, monkeypatch, tmp_path):
    """A sparse clone without blobs, which leaves out other/ and cases/more/."""
    for number in range(5):
        repo.case(f"other/O-{number}.yaml", f"O-{number}")
        repo.case(f"cases/more/M-{number}.yaml", f"M-{number}")
    repo.branch()
    repo.git("config", "uploadpack.allowFilter", "true")
    clone(repo, monkeypatch, tmp_path, "--filter=blob:none", "--sparse")
    repo.git("sparse-checkout", "add", "cases/repairs")
    return repo


def packs(repo):
    return len(list((repo.path / ".git/objects/pack").glob("*.pack")))


def test_a_sparse_checkout_does_not_call_contracts_gone(partial):
    before = packs(partial)
    said = partial.fails(ref="origin/main")
    assert "M-0: this sparse checkout leaves out cases/more/M-0.yaml" in said
    assert "gone" not in said
    assert packs(partial) == before + 1
    partial.git(*shlex.split(re.search("git (sparse-checkout .*)", said)[1]))
    partial.passes(ref="origin/main")


def test_nothing_outside_the_cone_and_the_paths_is_fetched(partial):
    partial.git("sparse-checkout", "add", "cases")
    partial.case("cases/new.yaml", "NEW")
    before = packs(partial)
    assert "NEW: a new case" in partial.passes(ref="origin/main")
    assert packs(partial) == before


def test_on_a_trial_merge_the_remedy_is_to_merge_first(repo, cli, follow_remedy):
    weaken(repo)
    follow_remedy(repo.fails())
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.append("cases/PG-1.yaml", '  check("one", solve(1, 1), 1)\n')
    repo.commit()
    repo.git("checkout", "-q", "--detach")
    repo.git("merge", "-qm", "Merge", "work")
    said = repo.fails()
    assert "merge main into the branch first, then: failuremap waive" in said
    repo.git("checkout", "-q", "work")
    assert "waived already" in cli("waive", "PG-1", "--base=main", "--reason=Meant").out
    repo.git("merge", "-qm", "Merge", "main")
    follow_remedy(said)
    repo.passes()


def test_folders_whose_modes_an_old_tool_padded_with_zeros(repo, tmp_path):
    command = ["git", "cat-file", "tree", "main^{tree}"]
    raw = subprocess.check_output(command, cwd=repo.path)
    (tmp_path / "tree").write_bytes(raw.replace(b"40000 cases", b"040000 cases"))
    tree = repo.git("hash-object", "--literally", "-w", "-t", "tree", str(tmp_path / "tree"))
    commit = repo.git("commit-tree", "-m", "Imported", tree)
    repo.git("branch", "--force", "main", commit)
    repo.git("reset", "--soft", commit)
    assert "new case" not in repo.passes()
    weaken(repo)
    assert DROPPED in repo.fails()
