"""`failuremap audit`: which past fixes could be undone today with no test failing."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from pytest_failuremap._kinds.regression.audit.fix_audit import FixAudit
from pytest_failuremap._kinds.regression.run import caps

LIB, TESTS = "shop/lib.py", "tests/test_lib.py"


@pytest.fixture
def past(shop):
    """Adds functions to one module, and commits fixes of them."""
    shop.write_all({LIB: "", TESTS: "import subprocess, sys\nfrom shop import lib\n"})

    def fix(code, old, new, test="", subject=None):
        shop.append(LIB, code)
        shop.commit("Add more")
        shop.edit(LIB, old, new)
        if test:
            shop.append(TESTS, test)
        return shop.commit(subject or f"Fix {old}")

    return fix


def function(name):
    """The code, and the text before and after its fix."""
    return f"def {name}(n):\n    return n > 1, '{name}'", f"> 1, '{name}'", f">= 1, '{name}'"


def catching(name):
    return f"def test_{name}():\n    assert lib.{name}(1)[0]"


def audit(shop, *options):
    ran = shop.cli("audit", "--json", *options)
    found = json.loads(ran.out)
    return {**found, "exit": ran.code, "verdicts": [fix["verdict"] for fix in found["fixes"]]}


def test_the_three_verdicts_and_what_the_terminal_says(shop, past):
    past(*function("a"), catching("a"), "Fix a")
    weak = past(*function("b"), "def test_b():\n    assert lib.b(5)[0]", "Fix b")
    unrun = past(*function("c"), subject="Fix c")
    gone = past(*function("d"), subject="Fix d")
    shop.write(LIB, shop.read(LIB).partition("\n\ndef d")[0])
    shop.append(TESTS, "def test_broken():\n    assert False")
    shop.commit("Drop d")
    shop.write("README.md", "Words.")
    shop.commit("Fix a sentence")
    before = shop.git("status", "--porcelain", "--ignored")
    ran = shop.cli("audit")
    assert (ran.code, shop.git("status", "--porcelain", "--ignored")) == (1, before)
    assert ran.out.splitlines() == [
        "4 past fixes: 2 unguarded, 1 guarded, 1 unknown.",
        "Judged by 3 passing tests. Left out 1 failing test. Passed over 1 commit with no code.",
        "",
        "Unguarded: each of these can be undone today, and no test fails.",
        "",
        f"  {unrun[:7]}  Fix c",
        "           shop/lib.py:12: no test was seen to run these lines",
        f"           failuremap prove --commit={unrun[:12]} --test=NODEID",
        "",
        f"  {weak[:7]}  Fix b",
        "           shop/lib.py:8: tests run these lines, and none fails",
        f"           failuremap prove --commit={weak[:12]} --test=NODEID",
        "",
        "Unknown:",
        f"  {gone[:7]}  Fix d",
        "           it cannot be undone: `d` in shop/lib.py is gone",
        "",
        "To keep the guarded fixes as contracts, add --save.",
    ]
    shop.append(TESTS, catching("c"))
    assert shop.prove(f"--commit={unrun[:12]}", f"--test={TESTS}::test_c").code == 0


def test_what_reach_misses_is_traced_to_its_fix_in_a_shared_run(shop, past):
    past("LIMIT = 1", "LIMIT = 1", "LIMIT = 2")
    past(*function("a"))
    past(*function("b"))
    past("SPARE = 1", "SPARE = 1", "SPARE = 2")
    command = "[sys.executable, '-c', 'from shop.lib import b; assert b(1)[0]']"
    shop.append(TESTS, f"def test_b():\n    subprocess.run({command}, check=True)")
    shop.append(TESTS, "def test_limit():\n    assert lib.LIMIT == 2")
    found = audit(shop)
    assert found["verdicts"] == ["unguarded", "guarded", "unguarded", "guarded"]
    assert [fix["tests"] for fix in found["fixes"][1::2]] == [
        [f"{TESTS}::test_b"],
        [f"{TESTS}::test_limit"],
    ]


def test_a_failure_that_needs_two_fixes_undone_is_blamed_on_neither(shop, past):
    past("A = 0", "A = 0", "A = 1")
    shop.append(LIB, "def apart():\n    pass")
    past("B = 0", "B = 0", "B = 1")
    shop.append(TESTS, "def test_either():\n    assert lib.A or lib.B")
    assert audit(shop)["verdicts"] == ["unguarded", "unguarded"]


def test_one_fix_does_not_hide_another_in_a_shared_run(shop, past):
    past(*function("a"))
    shop.append(LIB, "def apart():\n    pass")
    past("READY = True", "READY = True", "READY = a(1)[0]")
    shop.append(TESTS, "def test_ready():\n    assert lib.READY")
    assert audit(shop)["verdicts"] == ["unguarded", "guarded"]


def test_parts_that_no_test_notices_are_listed(shop, past):
    past(f"{function('a')[0]}\n\n\n{function('b')[0]}", "n > 1", "n >= 1", catching("a"))
    [fix] = audit(shop)["fixes"]
    assert (fix["verdict"], fix["unnoticed"]) == ("guarded", [f"{LIB}:b"])
    assert fix["parts"] == [f"{LIB}:a", f"{LIB}:b"]


def test_a_fix_that_a_later_guard_made_needless_is_unknown(shop, past):
    past(*function("a"), catching("a"))
    shop.edit(LIB, "def a(n):\n", "def a(n):\n    n = n + 0.5\n    print(n)\n")
    found = audit(shop)
    assert (found["verdicts"], found["exit"]) == (["unknown"], 2)
    assert "may be needless" in found["fixes"][0]["reason"]


def test_a_fix_whose_test_was_weakened_since_is_unguarded(shop, past):
    past(*function("a"), catching("a"))
    shop.edit(TESTS, "a(1)", "a(2)")
    assert audit(shop)["verdicts"] == ["unguarded"]


def test_a_rewritten_fix_is_guarded_in_its_old_code_but_never_unguarded(shop, past):
    past(*function("a"), catching("a"))
    past(*function("b"))
    shop.write(
        LIB,
        "".join(f"def {name}(count):\n    return [not count < 1]\n" for name in "ab"),
    )
    found = audit(shop)
    assert (found["verdicts"], found["fixes"][1]["way"]) == (["unknown", "guarded"], "old code")


def test_old_code_that_no_longer_fits_is_not_guarded(shop, past):
    code = "def helper(n):\n    return n\n\n\ndef a(n):\n    return helper(n) > 1"
    past(code, "helper(n) > 1", "n >= 1", "def test_a():\n    assert lib.a(5)")
    shop.edit(LIB, "helper(n)", "helper(n, unit)")
    [fix] = audit(shop)["fixes"]
    assert (fix["verdict"], "no longer fits" in fix["reason"]) == ("unknown", True)


def test_a_hang_a_flaky_test_and_a_lost_commit_each_cost_one_fix(shop, past, monkeypatch, tmp_path):
    monkeypatch.setattr(caps, "_SPARE_TEST_SECONDS", 0.5)
    past(
        "def slow():\n    __import__('time').sleep(20)",
        "sleep(20)",
        "sleep(0)",
        "def test_slow():\n    lib.slow()",
    )
    flaky = f"""
        def test_a():
            if not lib.a(1)[0]:
                with open({str(tmp_path / "runs")!r}, "a") as log:
                    log.write("x")
                    assert log.tell() > 1
    """
    past(*function("a"), flaky)
    lost = past(*function("b"))
    past(*function("c"))
    blob = shop.git("rev-parse", f"{lost}:{LIB}")
    (shop.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    found = audit(shop)
    assert found["verdicts"] == ["unguarded", "unknown", "unknown", "guarded"]
    assert "two answers" in found["fixes"][2]["reason"]


def test_which_commits_are_fixes(shop, past):
    for number, subject in enumerate(["Bugfix: a", "Fix a typo", "Add a prefix", "Stop a crash"]):
        past(*function(f"f{number}"), subject=subject)
    shop.git("switch", "--quiet", "--create", "topic")
    shop.edit(LIB, "'f0'", "'g0'")
    shop.commit("Fix one half")
    shop.edit(LIB, "'f1'", "'g1'")
    shop.commit("Fix the other")
    shop.git("switch", "--quiet", "main")
    shop.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")

    def subjects(*options):
        return [fix["subject"] for fix in audit(shop, *options)["fixes"]]

    assert subjects() == ["Fix one half", "Stop a crash", "Bugfix: a"]
    assert audit(shop, "--max=1")["fixes"][0]["commit"] == shop.git("rev-parse", "HEAD")
    assert subjects("HEAD~3..HEAD~1") == ["Stop a crash"]
    assert subjects("--grep=typo|prefix") == ["Add a prefix", "Fix a typo"]


def test_save_writes_contracts_that_hold_and_only_once(shop, past):
    past(*function("a"), catching("a"))
    assert shop.prove("--base=HEAD~1", "--save", "--id=own").code == 0
    past(*function("b"), catching("b"), "Fix it")
    past(*function("c"), catching("c"), "Fix it")
    ran = shop.cli("audit", "--save")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "Saved 2 new contracts.")
    shop.pytest().assert_outcomes(passed=6)
    assert "Saved 0 new contracts." in shop.cli("audit", "--save").out
    assert len(list((shop.root / "cases").iterdir())) == 3


def test_ctrl_c_prints_what_is_known_and_leaves_nothing(shop, past, monkeypatch):
    past(*function("a"), catching("a"))
    past(*function("b"), catching("b"))
    original = FixAudit.try_likely_tests

    def interrupted_at_a(self):
        if "'a'" in self.audited.past.subject:
            raise KeyboardInterrupt
        return original(self)

    monkeypatch.setattr(FixAudit, "try_likely_tests", interrupted_at_a)
    ran = shop.cli("audit")
    assert ran.code == 130
    assert ran.out.startswith("Stopped early. 2 past fixes: 0 unguarded, 1 guarded, 1 unknown.")
    assert not list(Path(tempfile.gettempdir()).glob("failuremap-*"))


def test_files_and_the_step_summary_keep_messages_as_text(shop, past, monkeypatch, tmp_path):
    past(*function("a"), subject="Fix <img src=x> | @someone \x1b[2J")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    ran = shop.cli(
        "audit", *(f"--output={tmp_path}/audit.{each}" for each in ("md", "html", "json"))
    )
    texts = [(tmp_path / name).read_text("utf-8") for name in ("audit.md", "audit.html")]
    assert texts[0] == (tmp_path / "summary.md").read_text("utf-8")
    assert all("&lt;img" in text and "<img" not in text for text in texts)
    assert "\x1b" not in "".join([ran.out, *texts])
    assert json.loads((tmp_path / "audit.json").read_text())["fixes"][0]["verdict"] == "unguarded"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["nowhere..HEAD"], "RANGE: git does not know `nowhere..HEAD`"),
        (["--grep=("], "--grep: `(` is not a regular expression"),
        (["--grep=nothing"], "no commit in HEAD says that it is a fix"),
        (["--max=0"], "--max: "),
        (["--output=audit.txt"], "End it with .json, .md or .html"),
    ],
)
def test_bad_usage(shop, past, options, said):
    past(*function("a"))
    ran = shop.cli("audit", *options)
    assert (ran.code, ran.out, said in ran.err) == (2, "", True)


@pytest.mark.parametrize(
    "conftest", ["import no_such_library", "def pytest_configure(): no_such_library"]
)
def test_a_suite_that_cannot_start(shop, past, conftest):
    past(*function("a"))
    shop.write("conftest.py", conftest)
    ran = shop.cli("audit")
    assert (ran.code, "no_such_library" in ran.err, "Make `pytest` itself work" in ran.err) == (
        2,
        True,
        True,
    )


def test_a_shallow_clone(shop, past, monkeypatch):
    past(*function("a"))
    shop.git("clone", "--quiet", "--depth=1", shop.root.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    ran = shop.cli("audit")
    assert (ran.code, "git fetch --unshallow" in ran.err) == (2, True)


def test_an_installed_copy_leaves_nothing_unguarded(shop, past, monkeypatch, tmp_path):
    past(*function("a"), catching("a"))
    shutil.copytree(shop.root / "shop", tmp_path / "installed/shop")
    shop.write(
        "conftest.py",
        f"import sys\nsys.path.insert(0, {str(tmp_path / 'installed')!r})\nimport shop\n",
    )
    found = audit(shop)
    assert (found["verdicts"], found["exit"]) == (["unknown"], 2)


def test_the_files_are_written_though_nothing_reads_the_output(shop, past):
    past(*function("a"), catching("a"))
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-u", "-m", "pytest_failuremap", "audit", "--output=audit.json"]
    subprocess.run(command, cwd=shop.root, stdout=writer, check=False)
    os.close(writer)
    [fix] = json.loads(shop.read("audit.json"))["fixes"]
    assert fix["verdict"] == "guarded"
