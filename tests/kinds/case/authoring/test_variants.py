import json

import pytest

from pytest_failuremap._kinds.case.n_value import with_n
from pytest_failuremap._kinds.case.variants import declared_values
from pytest_failuremap._model.errors import InputError

FIXED = "def solve(total):\n    return -(-total // 10)\n"
SCRIPT = """\
N = 1
observations = []
def solve():
    return {}
def check(label, actual, expected):
    observations.append({{"check": label, "actual": actual, "passed": actual == expected}})
check("n", solve(), N)
"""


def published(project, broken, **fields):
    stages = {"broken": {"source": broken}, **fields.pop("stages", {})}
    return project.write("r.json", json.dumps({"id": "R", "implementations": stages, **fields}))


def test_counting_a_token_at_most_twice_passes_as_published_and_fails_with_variants(
    pytester, project, shared
):
    project.write(
        "fixes/FA-98381.py",
        """\
        def solve(scores, history, penalty):
            return {t: v - penalty * min(history.count(t), 2) for t, v in scores.items()}
        """,
    )
    record = shared / "published/FA-98381.json"
    args = ("--failuremap", record, "--failuremap-repairs=fixes", "--failuremap-expect-pass=all")
    pytester.runpytest(*args).assert_outcomes(passed=13, xfailed=6)
    result = pytester.runpytest(*args, "--failuremap-variants")
    result.assert_outcomes(passed=33, xfailed=6, failed=4)
    result.stdout.fnmatch_lines(["FA-98381 fixed-n2 \"repeated token\": expected {'a': 5.0, *"])


def test_a_case_that_declares_no_variants_gets_none(project):
    path = project.case(fixed=FIXED)
    assert project.outcomes(path, variants=True) == project.outcomes(path)


def test_the_default_variant_is_not_judged_twice(project):
    [case] = project.read(project.case(variants=[3, 1, -2]))
    assert list(case.variant_runners()) == ["fixed-n1", "fixed-n-2"]


def test_variant_runners_forget_what_was_recorded(project, shared):
    [case] = project.read(shared / "published/FA-98381.json")
    broken = case.variant_runners()["fixed-n5"].stages["broken"]
    assert (broken.recorded, broken.sha256) == (None, None)
    assert broken.script == case.stages["broken"].script.replace("N = 1", "N = 5")


@pytest.mark.parametrize(
    ("policy", "values"),
    [
        ("The code references N, supplied as 1 through 5. Checks may repeat.", [1, 2, 3, 4, 5]),
        ("N = 2 to 4", [2, 3, 4]),
        ("N is 1-3", [1, 2, 3]),
        ("Records 1 through 5 share a model.", []),
        ("N is fixed. Records 1 to 5 share it.", []),
    ],
)
def test_a_policy_gives_the_range(project, policy, values):
    [case] = project.read(project.case(variant_policy=policy))
    assert declared_values(case) == values


def test_a_policy_of_too_many_variants_is_refused(project):
    [case] = project.read(project.case(variant_policy="N is 1 to 999999999"))
    with pytest.raises(InputError, match="1 to 100 values"):
        case.variant_runners()


@pytest.mark.parametrize("setting", ["N = int('1')", "N = 1\nN = 1", "N = M = 1", "M = 1; N = M"])
def test_a_variant_whose_n_cannot_be_set_fails(project, setting):
    path = published(project, SCRIPT.format(0).replace("N = 1", setting), variants=[1, 2])
    project.write("repairs/R.py", "def solve(): return 1")
    result = project.results(path, variants=True)["fixed-n2::variant"]
    assert result.outcome == "failed"
    assert "N cannot be set to 2" in result.message


def test_a_variant_with_no_checks_fails(project):
    checks = 'if N == 1:\n    check("partial", solve(1), 1)\n'
    path = project.case(variants=[1, 2], checks=checks, fixed=FIXED)
    assert project.outcomes(path, variants=True)["fixed-n2::variant"] == "failed"
    with pytest.raises(InputError, match="makes no checks at N = 2"):
        project.read(path)[0].variant_runners()


def test_a_variant_may_make_more_checks(project):
    checks = 'for n in range(N):\n    check(f"at {n}", solve(10 * n + 1), n + 1)\n'
    path = project.case(variants=[1, 2], checks=checks, fixed="def solve(total): return 1")
    outcomes = project.outcomes(path, variants=True)
    assert (outcomes["fixed-n2::at-0"], outcomes["fixed-n2::at-1"]) == ("passed", "failed")


def test_a_repair_that_is_a_whole_script_follows_n(project):
    stages = {"fixed": {"source": SCRIPT.format("N")}}
    path = published(project, SCRIPT.format(0), variants=[1, 2], stages=stages)
    assert project.outcomes(path, variants=True)["fixed-n2::n"] == "passed"


def test_only_the_assignment_changes():
    source = '"""\nN = 1\n"""\né = "é"; N: int = 1  # N = 1\n'
    assert with_n(source, 12) == source.replace("int = 1", "int = 12")


def test_a_script_copied_from_a_sibling_takes_this_case_s_n(cli, project):
    path = published(project, SCRIPT.format(0).replace("N = 1", "N = 3"))
    project.write("repairs/R.py", SCRIPT.format("N + 1 - 1"))
    assert project.outcomes(path)["fixed::n"] == "passed"
    assert cli("mutate", f"--cases={path}", "--min-score=100%").code == 0


def test_any_other_repair_keeps_an_n_of_its_own(project):
    fixed = "N = 10\ndef solve(observations):\n    return -(-observations // N)\n"
    outcomes = project.outcomes(project.case(variants=[1, 2], fixed=fixed), variants=True)
    assert (outcomes["fixed::partial"], outcomes["fixed-n2::partial"]) == ("passed", "passed")


def test_an_n_of_the_repair_s_own_is_mutated(cli, project):
    project.case(fixed="N = 10\ndef solve(total):\n    return -(-total // N)\n")
    assert "+N = 9\n" in cli("mutate").out
