"""The items of a regression contract, as pytest shows them."""

import re

import pytest

from pytest_failuremap._kinds.regression.run import caps

SUMS = "src/shop/sums.py"


def test_a_contract_that_holds(project):
    project.contract(fails_with=["AssertionError"], attempts={"square": project.diff("* 2", "* n")})
    before = project.snapshot()
    result = project.pytest("--verbose")
    assert result.ret == 0, result.text
    assert re.findall(r"^cases/double.yaml::(\S+) PASSED", result.text, re.M) == [
        "double::fixed::test_double",
        "double::must-catch::broken",
        "double::must-catch::square",
    ]
    assert "2 known bugs caught, 1 repair holds" in result.text
    assert project.snapshot() == before


def test_a_test_that_passes_either_way_fails_the_item(project):
    project.contract()
    project.tests("def test_double(): assert double(2) == 4")
    result = project.pytest()
    assert (result.ret, result.statuses) == (1, ["passes", "not-caught"])
    result.stdout.fnmatch_lines(
        [
            "*no listed test catches it",
            "  tests * test_double: passes-either-way",
            "*+    return n + 2",
            "  rerun * pytest *cases/double.yaml::double::must-catch::broken",
        ]
    )


def test_a_test_that_fails_with_the_fix_catches_nothing(project):
    project.contract()
    project.tests("def test_double(): assert double(3) == 7")
    result = project.pytest()
    assert result.statuses == ["fails-with-fix", "not-caught"]
    assert "fails on the working tree: AssertionError: assert 6 == 7" in result.text
    assert "no listed test passes on the working tree" in result.text


@pytest.mark.parametrize(
    ("parameters", "statuses"),
    [
        ("[3, pytest.param(4, marks=pytest.mark.skip)]", ["passes", "caught"]),
        ("[2, pytest.param(3, marks=pytest.mark.skip)]", ["passes", "not-caught"]),
        ("[pytest.param(3, marks=pytest.mark.xfail)]", ["no-evidence", "not-caught"]),
        ("[]", ["no-evidence", "not-caught"]),
        ("[3, None]", ["fails-with-fix", "caught"]),
    ],
)
def test_one_parameter_must_pass_and_none_fail(project, parameters, statuses):
    project.contract()
    project.tests(f"""
        @pytest.mark.parametrize("n", {parameters})
        def test_double(n): assert double(n) == 2 * n
    """)
    assert project.pytest().statuses == statuses


def test_fails_with_holds_for_broken_alone_and_covers_subclasses(project):
    raises = project.diff("n * 2", "[][n]")
    project.contract("wrong", broken=raises, fails_with=["KeyError"], attempts={"same": raises})
    project.contract("base", broken=raises, fails_with=["LookupError"])
    result = project.pytest()
    assert result.statuses == ["passes", "caught", "passes", "not-caught", "caught"]
    assert "it fails, but not with KeyError" in result.text


def test_missing_only_a_name_that_the_fix_added_is_no_catch(project):
    project.write(SUMS, "def double(n):\n    return n * 2\n\n\ndef triple(n):\n    return n * 3\n")
    project.tests("import shop.sums\ndef test_double(): assert shop.sums.triple")
    project.contract(broken=project.diff("\n\ndef triple(n):\n    return n * 3\n", ""))
    assert project.pytest().statuses == ["passes", "not-caught"]


def test_a_diff_cannot_catch_itself_by_changing_the_test(project):
    in_test = project.diff("== 6", "== 7", "tests/test_sums.py")
    project.contract("both", broken=project.diff("n * 2", "2 * n") + in_test)
    project.contract("only", broken=in_test)
    result = project.pytest()
    assert result.checks["both::must-catch::broken"]["status"] == "not-caught"
    assert result.checks["only::must-catch::broken"]["status"] == "invalid"
    assert "the diff changes only tests: tests/test_sums.py" in result.text


def test_a_stale_diff_is_skipped_and_the_others_must_still_be_caught(project):
    project.write("src/shop/__init__.py", "FACTOR = 2\n")
    project.contract(attempts={"factor": project.diff("2", "3", "src/shop/__init__.py")})
    source = "import shop\ndef twice(x):\n    return sum([x] * shop.FACTOR)\n"
    project.write(SUMS, source)
    project.edit("tests/test_sums.py", "import double", "import twice as double")
    result = project.pytest()
    assert (result.ret, result.statuses) == (0, ["passes", "stale", "caught"])
    result.assert_outcomes(passed=2, skipped=1)
    assert "1 known bug caught" in result.text
    assert "the diff `broken` is stale" in result.text
    assert "`failuremap refresh`" in result.text

    project.edit("tests/test_sums.py", "double(3) == 6", "double(0) == 0")
    result = project.pytest()
    assert (result.ret, result.statuses) == (1, ["passes", "stale", "not-caught"])


def test_a_rewritten_function_is_tried_in_its_old_code(project):
    project.contract()
    project.write(SUMS, "def double(x):\n    return sum([x, x])\n")
    check = project.pytest().checks["double::must-catch::broken"]
    assert (check["status"], dict(check["details"])["way"]) == (
        "caught",
        "old code, in place of today's",
    )


def test_in_old_code_a_test_must_pass_on_the_working_tree_too(project):
    project.contract()
    project.write(SUMS, "def double(x):\n    return sum([x, 2])\n")
    assert project.pytest().statuses == ["fails-with-fix", "stale"]


def test_a_diff_that_merges_is_not_tried_in_its_old_code(project):
    project.write(SUMS, "def double(n):\n    twice = n * 2\n    return twice\n")
    project.contract()
    project.edit(SUMS, "    twice =", "    if n == 3:\n        return 6\n    n = n\n    twice =")
    assert project.pytest().statuses == ["passes", "not-caught"]


def test_the_way_to_replace_a_stale_diff_works(project):
    project.contract()
    project.write(SUMS, "def double(x):\n    return sum([x, x])\n")
    project.commit()
    project.edit(SUMS, "[x, x]", "[x, 2]")
    project.contract(broken=project.git("diff", "--relative"))
    project.git("checkout", SUMS)
    assert project.pytest().statuses == ["passes", "caught"]


def test_a_diff_that_uses_an_attribute_which_is_gone_is_stale(project):
    project.write("src/shop/old.py", "def add(a, b):\n    return a + b\n")
    project.write(SUMS, "from . import old\n\n\ndef double(n):\n    return n * 2\n")
    project.contract(broken=project.diff("n * 2", "old.add(n, 2)"))
    assert project.pytest().statuses == ["passes", "caught"]
    project.write("src/shop/old.py", "")
    assert project.pytest().statuses == ["passes", "stale"]


def test_the_bug_is_back_only_if_a_listed_test_fails(project):
    project.contract()
    project.edit(SUMS, "n * 2", "n + 2")
    assert project.pytest().statuses == ["bug-is-back", "bug-is-back"]

    project.tests("def test_double(): assert double(2) == 4")
    result = project.pytest()
    assert (result.ret, result.statuses) == (1, ["passes", "not-caught"])
    assert "the bug is back" not in result.text


def test_a_bug_that_hangs_has_a_time_limit_when_it_is_back(project, monkeypatch):
    monkeypatch.setattr(caps, "_SPARE_TEST_SECONDS", 0.5)
    hangs = "return __import__('time').sleep(20) or n * 2"
    project.contract(broken=project.diff("return n * 2", hangs), fails_with=["timeout"])
    project.edit(SUMS, "return n * 2", hangs)
    result = project.pytest()
    assert (result.statuses, "timeout" in result.text) == (["bug-is-back", "bug-is-back"], True)


def test_a_time_limit_holds_though_another_contract_ran_the_tests_without(project, monkeypatch):
    monkeypatch.setattr(caps, "_SPARE_TEST_SECONDS", 0.5)
    slow = "return __import__('time').sleep(3) or n * 2"
    project.contract("a")
    project.contract("b", broken=project.diff("return n * 2", slow), fails_with=["timeout"])
    project.edit(SUMS, "return n * 2", slow)
    result = project.pytest("-k", "fixed or b.yaml")
    assert result.statuses[0] == "passes"
    assert (result.ret, "timeout" in result.text) == (1, True)
    assert "caught" not in result.statuses


def test_a_failed_assertion_is_a_catch_whatever_fails_with_lists(project):
    project.contract(fails_with=["KeyError"])
    assert project.pytest().statuses == ["passes", "caught"]


def test_a_misfit_is_a_catch_only_where_it_is_recorded_for_that_diff(project):
    misfit = project.diff("n * 2", "n * None")
    attempts = {"recorded": misfit, "bare": misfit}
    recorded = {"recorded": ["TypeError"]}
    project.contract("a", broken=misfit, fails_with=["TypeError"], attempts=attempts)
    project.contract("a", attempts_fail_with=recorded)
    project.contract("b", broken=misfit, fails_with=["AssertionError"])
    project.contract("c", broken=misfit, attempts={"bare": misfit})
    caught = [
        name for name, check in project.pytest().checks.items() if check["status"] == "caught"
    ]
    assert [name.replace("::must-catch:", "") for name in caught] == [
        "a:broken",
        "a:recorded",
        "c:broken",
        "c:bare",
    ]


def test_a_misfit_that_a_client_swallows_is_no_catch_either(project):
    project.tests("""
        def status_of(view, n):
            try: return 200, view(n)
            except Exception: return 500, None
        def test_double(): assert status_of(double, 3)[0] == 200
    """)
    project.contract(broken=project.diff("n * 2", "abs(n, 2)"), fails_with=["AssertionError"])
    assert project.pytest().statuses == ["passes", "not-caught"]
    project.contract(fails_with=["AssertionError", "TypeError"])
    assert project.pytest().statuses == ["passes", "caught"]


def test_a_misfit_that_the_code_expects_is_no_doubt(project):
    expected = "try: len(n)\n    except TypeError: return n + 2"
    project.contract(broken=project.diff("return n * 2", expected), fails_with=["AssertionError"])
    assert project.pytest().statuses == ["passes", "caught"]


@pytest.mark.parametrize(
    "source",
    [
        "def test_double(): assert double(3) == 6",
        "class TestSums:\n    def test_double(self): assert double(3) == 6",
    ],
)
def test_a_test_that_moved_is_followed_by_its_name(project, source):
    project.contract()
    project.tests("def test_other(): pass")
    project.write("tests/unit/test_twice.py", f"from shop.sums import double\n{source}\n")
    result = project.pytest()
    assert list(result.checks) == ["double::fixed::test_double", "double::must-catch::broken"]
    assert result.statuses == ["passes", "caught"]


@pytest.mark.parametrize("listed", ["test_double[7]", "test_double[2]"])
def test_parameters_that_are_gone_or_catch_nothing_stand_for_their_function(project, listed):
    project.tests(
        "@pytest.mark.parametrize('n', [2, 3])\ndef test_double(n): assert double(n) == 2 * n"
    )
    project.contract(tests=[f"tests/test_sums.py::{listed}"])
    assert project.pytest().statuses == ["passes", "caught"]


@pytest.mark.parametrize("contract_end", ["\n", "\r\n"])
def test_crlf(project, contract_end):
    project.write("src/shop/page.txt", b"a\nb\nc\n")
    project.tests("""
        def test_double():
            assert double(3) == 6
            page = open("src/shop/page.txt", "rb").read()
            assert page.count(b"\\r\\n") == 3 or pytest.skip("the line ends were changed")
            assert b"b" in page
    """)
    project.contract(attempts={"page": project.diff("b", "x", "src/shop/page.txt")})
    for name, end in [
        (SUMS, "\r\n"),
        ("src/shop/page.txt", "\r\n"),
        ("cases/double.yaml", contract_end),
    ]:
        project.write(name, project.read(name).replace("\n", end).encode())
    assert project.pytest().statuses == ["passes", "caught", "caught"]


def test_merge_union_does_not_blend_the_bug_with_todays_code(project):
    """git would keep both lines, and the test would then fail on code that nobody wrote."""
    project.write(".gitattributes", "*.py merge=union\n")
    project.contract()
    project.commit()
    project.write(SUMS, "def double(n):\n    return sum(n for _ in 'ab')\n")
    assert "in the old code" in project.pytest().checks["double::must-catch::broken"]["message"]


def test_git_is_not_needed(project, monkeypatch):
    project.contract()
    monkeypatch.setenv("PATH", "")
    assert project.pytest().statuses == ["passes", "caught"]


def test_an_installed_copy_fails_both_items(project, tmp_path, monkeypatch):
    project.contract()
    project.write("pytest.ini", "[pytest]\n")
    for name in ("__init__.py", "sums.py"):
        project.write(tmp_path / "installed/shop" / name, project.read(f"src/shop/{name}"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    result = project.pytest()
    assert result.statuses == ["could-not-tell", "could-not-tell"]
    assert "pip install -e" in result.text


def test_tests_of_one_name_get_their_files_in_the_item(project):
    project.write("tests/test_more.py", project.read("tests/test_sums.py"))
    project.contract(
        tests=["./tests/test_sums.py::test_double", "tests\\test_more.py::test_double"]
    )
    result = project.pytest()
    assert result.statuses == ["passes", "passes", "caught"]
    assert ["test_sums" in name for name in result.checks] == [True, False, False]


def test_list_and_show_run_no_test(project, cli):
    project.contract(title="Three doubled is five", attempts={"square": project.diff("* 2", "* n")})
    project.tests("raise SystemExit")
    assert re.search(r"double +regression +expected-pass .*Three doubled", cli("list").out)
    shown = cli("show", "double").out
    for part in ("tests/test_sums.py::test_double", "+    return n + 2", "Attempt `square`"):
        assert part in shown
    assert '"fails_with"' in cli("schema", "regression").out
