"""`failuremap refresh` mends what a harmless change broke, and nothing else."""

import json

import pytest
import yaml

from pytest_failuremap._kinds.regression.run.outcomes import Misfit

LIB, TESTS, CONTRACT = "shop/lib.py", "tests/test_lib.py", "cases/R.yaml"
BUGGY = "def is_late(days):\n    return days > 30\n"
FIXED = BUGGY.replace(">", ">=")
REWRITTEN_WITH_BUG = (
    "def is_late(days):\n    if days <= 30:\n        return False\n    return True\n"
)
HEAD = "import pytest\nfrom shop import lib\n"
CATCH = f"{HEAD}def test_due():\n    assert lib.is_late(30)\n"

MEAN = """\
def _mean(values):
{}    return sum(values) / len(values)


def report(values):
{}    return _mean(values)
"""
GUARD = "    if not values:\n        return 0\n"
EMPTY = f"{HEAD}def test_empty():\n    assert lib.report([]) == 0\n"


@pytest.fixture
def late(shop):
    shop.saved({LIB: BUGGY}, {LIB: FIXED, TESTS: CATCH})
    return shop


@pytest.fixture
def moved_guard(shop):
    shop.saved({LIB: MEAN.format("", "")}, {LIB: MEAN.format(GUARD, ""), TESTS: EMPTY})
    shop.write(LIB, MEAN.format("", GUARD))
    return shop


def mends(shop, said):
    before = shop.gate()
    assert (before.ret, "`failuremap refresh`" in before.text) == (1, True)
    assert "the bug is back" not in before.text
    before.stdout.fnmatch_lines(["fails * R: *", "*remedy: *`failuremap refresh`*"])
    ran = shop.refresh()
    assert (ran.code, said in ran.out) == (0, True), ran.out
    assert shop.gate().ret == 0


def cannot_mend(shop, said):
    before = shop.read(CONTRACT)
    ran = shop.refresh()
    assert (ran.code, said in ran.out) == (1, True), ran.out
    assert (shop.read(CONTRACT), shop.gate().ret) == (before, 1)


def test_a_contract_that_holds_is_left_byte_for_byte(late):
    late.write(CONTRACT, late.read(CONTRACT).replace("\n", "\r\n").encode())
    late.git("mv", TESTS, "tests/test_moved.py")
    before = late.read(CONTRACT)
    ran = late.refresh()
    assert (ran.code, ran.out) == (0, "1 regression contract: 1 held already.\n")
    assert late.read(CONTRACT) == before


def test_a_guard_that_moved_to_the_caller_gets_that_caller_as_old_code(moved_guard):
    mends(moved_guard, "renewed  R: gave `broken` old code: report")
    old_code = {LIB: "def report(values):\n    return _mean(values)\n"}
    assert moved_guard.contract("R")["old_code"] == {"broken": old_code}


def test_old_code_is_of_no_use_to_a_weakened_test(moved_guard):
    moved_guard.write(TESTS, EMPTY.replace("[]) == 0", "[2]) == 2"))
    cannot_mend(moved_guard, "no test catches `broken`")


def test_only_the_old_code_that_is_needed_is_stored(shop):
    code = """
        import math

        class Loan:
            def days(self):
                return math.floor(30.5)

            def is_late(self):
                return self.days() {} 30

            def fine(self):
                return self.rate() * self.is_late()

            def rate(self):
                return 2
    """
    test = f"{HEAD}def test_fine():\n    assert lib.Loan().fine() == 2\n"
    shop.saved({LIB: code.format(">")}, {LIB: code.format(">="), TESTS: test})
    rewritten = """
        class Loan:
            def fine(self):
                return self.rate()

            def rate(self):
                return 1 + 1
    """
    shop.write(LIB, rewritten)
    mends(shop, "old code: Loan.days, Loan.fine\n")
    assert shop.contract("R")["old_code"]["broken"][LIB].startswith("import math\n\nclass Loan:\n")


def test_a_helper_class_that_is_gone_comes_back_and_what_merges_stays_merged(shop):
    limit = "class Limit:\n    def days(self):\n        return int('30')\n\n\n"
    late = "def is_late(days):\n    return days {} Limit().days()\n\n\n"
    unit = "def unit():\n    word = '{}'\n    print()\n    return spell(word)\n\n\nspell = str\n"
    before, after = (
        limit + late.format(op) + unit.format(word) for op, word in [(">", "d"), (">=", "day")]
    )
    shop.saved({LIB: before}, {LIB: after, TESTS: f"{CATCH}    lib.unit()\n"})
    rewritten = "def is_late(count):\n    return count not in range(30)\n\n\n"
    shop.write(LIB, rewritten + unit.format("day").replace("spell", "text"))
    mends(shop, "gave `broken` old code: Limit.days")


@pytest.mark.parametrize("path", [TESTS, "tests/deep/test_other.py"])
def test_a_renamed_test_is_found_by_what_it_catches(late, path):
    late.write(TESTS, f"{HEAD}def test_dues():\n    assert lib.is_late(40)\n")
    late.write(
        path, f"{HEAD}def test_weak(): lib.is_late(1)\ndef test_edge(): assert lib.is_late(30)\n"
    )
    mends(late, f"listed {path}::test_edge; dropped {TESTS}::test_due")


def test_a_renamed_test_and_a_moved_guard_together(moved_guard):
    moved_guard.edit(TESTS, "test_empty", "test_nothing")
    mends(moved_guard, "gave `broken` old code: report")


def test_a_new_way_to_fail_is_recorded(late):
    late.write(TESTS, f"{HEAD}def test_due():\n    {{True: 1}}[lib.is_late(30)]\n")
    mends(late, "`broken` may fail with KeyError")


def test_a_misfit_is_recorded_only_if_the_diff_failed_so_at_first(shop):
    before = "def title(text):\n    return text.title()\n\n\n" + BUGGY
    after = "def title(text):\n    return (text or '').title()\n\n\n" + FIXED
    shop.change({LIB: before}, {LIB: after, TESTS: f"{CATCH}def test_none(): lib.title(None)\n"})
    assert shop.prove("--save", "--id=R").code == 0
    shop.write(CONTRACT, shop.read(CONTRACT).partition("attempts_fail_with")[0].encode())
    shop.commit()
    mends(shop, "`title` may fail with AttributeError")


def test_old_code_that_no_longer_fits_its_helper_is_not_recorded_as_the_bug(shop):
    helper = "def days_of(text):\n    return int(text)\n\n\n"
    before = f"{helper}def is_late(text):\n    return days_of(text) > 30\n"
    after = f"{helper}def is_late(text):\n    return int(text) >= 30\n"
    shop.saved({LIB: before}, {LIB: after, TESTS: CATCH})
    shop.edit(LIB, "days_of(text)", "days_of(text, unit)")
    shop.edit(TESTS, "30", "40")
    cannot_mend(shop, "may only mean that the old code no longer fits")


def test_a_recorded_type_does_not_cover_another_misfit_of_that_type(shop):
    helper = "def tidy(text):\n    return text\n\n\n"
    before = f"{helper}def label(n):\n    return '#' + tidy(n)\n"
    after = f"{helper}def label(n):\n    return '#' + str(n)\n"
    shop.saved({LIB: before}, {LIB: after, TESTS: f"{HEAD}def test_label():\n    lib.label(1)\n"})
    assert shop.contract("R")["missed_names"] == {"broken": []}
    shop.edit(LIB, "tidy(text)", "tidy(text, width)")
    shop.edit(TESTS, "label(1)", "label('1')")
    cannot_mend(shop, "may only mean that the old code no longer fits")
    for names in ("\nmissed_names:\n  broken: [tidy]\n", "\n"):
        shop.write(CONTRACT, (shop.read(CONTRACT).partition("\nmissed_names")[0] + names).encode())
        assert "failuremap waive R" in shop.gate().text


def test_a_test_of_the_codes_text_does_not_replace_a_weakened_one(late):
    snapshot = f"def test_text():\n    assert open({LIB!r}).read() == {FIXED!r}\n"
    late.write(TESTS, CATCH.replace("30", "40") + snapshot)
    cannot_mend(late, "no test catches `broken`")


def test_a_function_that_only_returns_a_literal_is_a_constant_and_no_old_code(shop):
    before = "def limit():\n    return 30\n\n\n" + BUGGY.replace("30", "limit()")
    shop.saved({LIB: before}, {LIB: before.replace(">", ">="), TESTS: CATCH})
    shop.write(LIB, before.replace("30", "20"))
    cannot_mend(shop, "is as it was with the bug")


def test_a_function_that_was_only_renamed_is_followed(shop):
    before = "def is_late(days):\n    return days > 30 and days < 1000\n"
    shop.saved({LIB: before}, {LIB: before.replace("> 30", ">= 30"), TESTS: CATCH})
    for name in (LIB, TESTS):
        shop.edit(name, "is_late", "is_overdue")
    assert shop.gate().ret == 0


def test_a_bug_that_is_back_is_not_mended(late):
    late.write(LIB, BUGGY)
    cannot_mend(late, "the bug is back")


@pytest.mark.parametrize(
    ("before", "test", "after"),
    [
        (
            {"due.txt": "True"},
            "assert str(lib.is_late(30)) == open('due.txt').read()",
            {"due.txt": "False"},
        ),
        (
            {"shop/due.py": "def wanted():\n    return True\n"},
            "from shop.due import wanted; assert lib.is_late(30) == wanted()",
            {"shop/due.py": "def wanted():\n    return False\n"},
        ),
        (
            {"shop/due.py": "DAYS = 30\n"},
            "from shop.due import DAYS; assert lib.is_late(DAYS)",
            {"shop/due.py": "DAYS = 31\n"},
        ),
        (
            {"checks.py": "from shop import lib\ndef check():\n    assert lib.is_late(30)\n"},
            "import checks; checks.check()",
            {"checks.py": "from shop import lib\ndef check():\n    assert lib.is_late(31)\n"},
        ),
        (
            {"skipped.txt": ""},
            "open('skipped.txt').read() and pytest.skip(); assert lib.is_late(30)",
            {"skipped.txt": "test_due"},
        ),
        (
            {"shop/old.py": FIXED},
            "assert lib.is_late(30)",
            {TESTS: CATCH.replace("import lib", "import old as lib")},
        ),
    ],
    ids=["data", "expected-value", "constant", "helper", "quarantine", "other-import"],
)
def test_a_rewritten_bug_is_not_hidden_by_weakening_what_the_test_uses(shop, before, test, after):
    shop.saved({LIB: BUGGY, **before}, {LIB: FIXED, TESTS: f"{HEAD}def test_due():\n    {test}\n"})
    shop.write_all({LIB: REWRITTEN_WITH_BUG, **after})
    cannot_mend(shop, "`broken` is stale")


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_comments_other_keys_and_other_documents_stay(moved_guard, encoding, line_end):
    shop = moved_guard
    own = shop.read(CONTRACT).replace(
        "tests: [", "category: Sums  # ours\ntests:\n  # the first\n  - "
    )
    own = own.replace("test_empty']", "test_empty'").replace("test_empty]", "test_empty")
    other = "---\nfailuremap: case\nid: C\nbroken: 'def solve(): return 1'\n"
    other += "checks: check('a', solve(), 2)\n"
    text = f"# Ask first.\n{own}# The end.\n{other}"
    shop.write(CONTRACT, text.replace("\n", line_end).encode(encoding))
    shop.edit(TESTS, "test_empty", "test_nothing")
    assert shop.refresh("R").code == 0
    content = (shop.root / CONTRACT).read_bytes()
    after = content.decode(encoding).replace(line_end, "\n")
    assert content == after.replace("\n", line_end).encode(encoding)
    kept = [line for line in text.splitlines() if "::test_empty" not in line]
    assert [line for line in after.splitlines() if line in kept and line.strip()] == [
        line for line in kept if line.strip()
    ]
    assert shop.pytest().ret == 0


def test_old_code_is_replaced_when_it_no_longer_serves(moved_guard):
    assert moved_guard.refresh().code == 0
    moved_guard.commit()
    moved_guard.edit(LIB, "def report(values):", "def summary(values):")
    moved_guard.append(LIB, "def report(values):\n    return summary(values)")
    moved_guard.edit(CONTRACT, "return _mean(values)\n", "return len(values)\n")
    assert moved_guard.refresh().code == 0
    assert "return _mean(values)" in moved_guard.contract("R")["old_code"]["broken"][LIB]


def test_a_contract_in_json(late):
    late.write("cases/R.json", json.dumps(yaml.safe_load(late.read(CONTRACT)), indent=2))
    (late.root / CONTRACT).unlink()
    late.edit(TESTS, "test_due", "test_edge")
    assert late.refresh().code == 0
    assert json.loads(late.read("cases/R.json"))["tests"] == [f"{TESTS}::test_edge"]


def test_bad_usage(late, monkeypatch):
    assert "there is no contract S" in late.refresh("S").err
    late.git("clone", "--quiet", "--depth=1", late.root.as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    ran = late.refresh()
    assert (ran.code, "git fetch --unshallow" in ran.err) == (2, True)


@pytest.mark.parametrize("function", ["Query.filter", "format"])
def test_a_function_is_recorded_as_missed_though_a_built_in_has_its_name(function):
    misfit = Misfit(("TypeError",), f"{function}() takes 1 positional argument but 2 were given")
    assert misfit.missed_names == {function.rpartition(".")[2]}
    assert ("filter" in misfit.called) == (function == "Query.filter")
