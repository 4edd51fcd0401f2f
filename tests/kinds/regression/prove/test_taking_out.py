"""What counts as a fix, and how it is taken out."""

import sys

import pytest

LIB, TESTS = "shop/lib.py", "tests/test_lib.py"
HEAD = "import subprocess\nfrom shop import lib\n"
RULES = "RULES = []\ndef rule(function): RULES.append(function)\n"
WIDE, NARROW = "@rule\ndef wide(): return 'wide'\n", "@rule\ndef narrow(): return 'narrow'\n"
GUARDS = """\
def fee(total):
{}    total = int(total)
{}    return 5
"""
NONE, NEGATIVE = (
    "    if total is None:\n        return 0\n",
    "    if total < 0:\n        return 0\n",
)


def checking(line):
    return f"{HEAD}def test_it():\n    {line}\n"


@pytest.mark.parametrize(
    ("before", "after", "line"),
    [
        (RULES + WIDE + NARROW, RULES + NARROW + WIDE, "assert lib.RULES[0]() == 'narrow'"),
        (
            RULES + WIDE + NARROW + "LIMIT = 1\n",
            RULES + NARROW + WIDE + "LIMIT = 2\ndef first(): return RULES[0]()\n",
            "assert lib.first() == 'narrow'",
        ),
        (
            "def run():\n    'Rnu.'\n",
            "def run():\n    'Run.'\n",
            "assert lib.run.__doc__ == 'Run.'",
        ),
        ("__all__ = []\nA = 1\n", "__all__ = ['A']\nA = 1\n", "assert 'A' in lib.__all__"),
    ],
    ids=["order", "order-beside-a-part", "docstring", "export"],
)
def test_a_difference_in_no_part_is_put_back_and_tried(shop, before, after, line):
    shop.change({LIB: before}, {LIB: after, TESTS: checking(line)})
    assert shop.answer()["words"] == {"test_it": "catches"}


@pytest.mark.parametrize("statement", ["import shop.wide", "from . import wide"])
def test_an_import_for_its_effect_is_a_part(shop, statement):
    before = {LIB: RULES, "shop/wide.py": f"from shop.lib import rule\n{WIDE}"}
    shop.change(before, {"shop/__init__.py": f"{statement}\n", TESTS: checking("assert lib.RULES")})
    assert (shop.answer()["proven"], shop.answer()["parts"]) == (True, ["shop/__init__.py"])


def test_exporting_new_code_is_nothing_to_prove(shop):
    after = {LIB: "A = 1\n", "shop/__init__.py": "from .lib import A\n"}
    shop.change({LIB: ""}, {**after, TESTS: checking("from shop import A")})
    assert shop.answer()["summary"] == "Nothing to prove: only tests and new code changed."


def test_a_name_that_shadows_one_from_a_chain_of_star_imports_is_a_part(shop):
    before = {LIB: "from .a import *\n", "shop/a.py": "from .b import *\n", "shop/b.py": "A = 1\n"}
    shop.change(before, {LIB: "from .a import *\nA = 2\n", TESTS: checking("assert lib.A == 2")})
    assert shop.answer()["proven"]


def test_line_ends_may_be_the_fix(shop):
    test = checking("assert b'\\r' not in open('shop/run.sh', 'rb').read()")
    shop.change({LIB: "", "shop/run.sh": b"true\r\n"}, {"shop/run.sh": b"true\n", TESTS: test})
    assert shop.answer()["proven"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
def test_a_mode_may_be_the_fix_and_is_saved(shop):
    shop.change(
        {LIB: "", "run.sh": "#!/bin/sh\n"}, {TESTS: checking("subprocess.call('./run.sh')")}
    )
    (shop.root / "run.sh").chmod(0o755)
    assert shop.answer("--save")["proven"]
    assert shop.pytest().ret == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
def test_a_deleted_script_comes_back_with_its_mode(shop):
    shop.write("one.sh", "#!/bin/sh\nexit 1\n")
    (shop.root / "one.sh").chmod(0o755)
    before = {LIB: "import subprocess\ndef one(): return subprocess.call('./one.sh')\n"}
    shop.change(
        before, {"one.sh": None, LIB: "def one(): return 1\n", TESTS: checking("assert lib.one()")}
    )
    assert shop.answer()["words"] == {"test_it": "passes-either-way"}


def test_new_code_stays_in_so_its_own_test_proves_nothing(shop):
    after = RULES + WIDE + NARROW + "LIMIT = 2\n"
    shop.change({LIB: RULES + WIDE + "LIMIT = 1\n"}, {LIB: after, TESTS: checking("lib.RULES[1]")})
    assert shop.answer()["words"] == {"test_it": "passes-either-way"}


def test_a_comment_with_a_new_test_is_nothing_to_prove(shop):
    shop.change({LIB: "A = 1\n"}, {LIB: "A = 1  # one\n", TESTS: checking("assert lib.A")})
    answer = shop.answer()
    assert (answer["exit"], answer["words"]) == (0, {"test_it": "passes-either-way"})
    assert answer["summary"].startswith("Nothing to prove")


@pytest.mark.parametrize("folder", ["ab_testing", "specs", "shop/test", "news"])
def test_a_folders_name_does_not_excuse_its_code(shop, folder):
    beside = {} if folder == "shop/test" else {f"{folder}/test_old.py": "def test_old(): pass\n"}
    shop.change(
        {f"{folder}/limits.py": "LIMIT = 1\n", **beside}, {f"{folder}/limits.py": "LIMIT = 2\n"}
    )
    assert shop.answer()["summary"] == "Not proven: no test changed."


def test_each_run_of_statements_is_tried_listed_and_saved(shop):
    test = checking("assert lib.fee(None) == 0")
    shop.change({LIB: GUARDS.format("", "")}, {LIB: GUARDS.format(NONE, NEGATIVE), TESTS: test})
    ran = shop.prove("--save", "--id=R")
    assert f"No test notices some lines of the fix:\n  {LIB}:fee  (line 5)" in ran.out
    [attempt] = shop.contract("R")["attempts"].values()
    assert ("-    if total is None" in attempt, "-    if total < 0" in attempt) == (True, False)
    assert shop.contract("R")["attempts_fail_with"] == {"fee": ["TypeError"]}
    assert shop.answer("--every-part")["exit"] == 1


def test_runs_that_need_each_other_are_not_tried_alone(shop):
    before = "def fee(total):\n    a = total\n    print()\n    return a\n"
    after = "def fee(total):\n    b = total + 1\n    print()\n    return b\n"
    shop.change({LIB: before}, {LIB: after, TESTS: checking("assert lib.fee(1) == 2")})
    answer = shop.answer("--every-part", "--save", "--id=R")
    assert (answer["proven"], "attempts" in shop.contract("R")) == (True, False)


def test_parts_that_are_noticed_only_together_are_not_called_an_unnoticed_fix(shop):
    shop.change(
        {LIB: "A = 0\nB = 0\n"}, {LIB: "A = 1\nB = 1\n", TESTS: checking("assert lib.A or lib.B")}
    )
    out = shop.prove().out
    assert out.startswith("Proven")
    assert ("only when they are taken out together" in out, "No test notices" in out) == (
        True,
        False,
    )


@pytest.mark.parametrize("revision", ["HEAD~1", "topic~2..topic"])
def test_a_merge_and_a_range(shop, revision):
    shop.git("switch", "--quiet", "--create", "topic")
    shop.append(shop.TESTS, "def test_threshold():\n    assert cost(50) == 0")
    shop.commit()
    shop.fix()
    shop.commit()
    shop.git("switch", "--quiet", "main")
    shop.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
    shop.commit()
    assert shop.answer(f"--commit={revision}")["tests"] == {shop.THRESHOLD: "catches"}


def test_an_earlier_fix_that_was_rewritten_is_proven_in_its_own_code(shop):
    shop.fix_with_test()
    shop.commit()
    shop.edit(shop.CODE, "return 0 if total >= 50 else 5", "return [0, 5][total < 50]")
    shop.commit()
    ran = shop.prove("--commit=HEAD~1", "--save")
    assert (ran.code, "its own code was tried in place of today's" in ran.out) == (0, True)
    assert shop.gate().ret == 0


def test_a_signed_commits_subject_names_the_contract(shop):
    shop.fix_with_test()
    shop.commit("Ship 50 free")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n x\n -----END PGP SIGNATURE-----"
    shop.write(
        "../signed",
        shop.git("cat-file", "commit", "HEAD").replace("\n\n", f"\n{signature}\n\n").encode(),
    )
    shop.git("update-ref", "HEAD", shop.git("hash-object", "-w", "-t", "commit", "../signed"))
    shop.git("config", "log.showSignature", "true")
    assert shop.answer("--base=HEAD~1", "--save")["saved"] == "cases/ship-50-free.yaml"
