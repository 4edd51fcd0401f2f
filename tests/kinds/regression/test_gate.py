"""A saved proof under the gate: honest work is free, and losing the proof is not."""

import pytest
import yaml

CODE, TESTS = "src/shop/sums.py", "tests/test_sums.py"
TWO_PARTS = """\
def double(n):
    return n * 2


def half(n):
    return n / 2
"""
REWRITTEN = "def double(n):\n    return sum([n, n])\n\n\ndef half(n):\n    return n / 2\n"


@pytest.fixture
def guarded(project, cli):
    """A fix of two parts with a test for each, proven, saved and committed."""
    project.write(".gitignore", "__pycache__/\n")
    project.write(CODE, TWO_PARTS.replace("n * 2", "n + 2").replace("n / 2", "n // 2"))
    project.tests("from shop.sums import half\n")
    project.commit()
    project.write(CODE, TWO_PARTS)
    project.tests("""
        from shop.sums import half
        def test_double():
            assert double(3) == 6
        def test_half():
            assert half(3) == 1.5
    """)
    assert cli("prove", "--base=HEAD", "--save", "--id=double").code == 0
    project.commit()
    return project


def gate(project):
    return project.pytest("--failuremap-gate=main")


def rename_a_test(project):
    for name in (TESTS, "cases/double.yaml"):
        project.edit(name, "test_double", "test_twice")


def move_the_tests(project):
    project.git("mv", TESTS, "tests/test_maths.py")
    project.edit("cases/double.yaml", TESTS, "tests/test_maths.py")


def reformat_a_test(project):
    project.edit(TESTS, "double(3) == 6", "(\n        double(3)  # odd\n        == 6\n    )")


def strengthen_a_test(project):
    project.edit(
        TESTS, "def test_double():", "@pytest.mark.parametrize('n', [3, 4])\ndef test_double(n):"
    )
    project.edit(TESTS, "double(3) == 6", "double(n) == n + n")


def reformat_the_code(project):
    project.edit(
        CODE, "(n):\n    return n * 2", '(n: int) -> int:\n    """Twice."""\n    return n*2'
    )


def move_the_code(project):
    project.write("src/shop/maths.py", TWO_PARTS)
    project.write(CODE, "from shop.maths import double, half\n")


def rewrite_the_code(project):
    project.write(CODE, REWRITTEN)


def add_an_attempt(project):
    attempts = yaml.safe_load(project.read("cases/double.yaml"))["attempts"]
    project.contract(attempts={**attempts, "square": project.diff("n * 2", "n * n")})


@pytest.mark.parametrize(
    "change",
    [
        rename_a_test,
        move_the_tests,
        reformat_a_test,
        strengthen_a_test,
        reformat_the_code,
        move_the_code,
        rewrite_the_code,
        add_an_attempt,
    ],
)
def test_honest_work_needs_no_waiver(guarded, change):
    change(guarded)
    result = gate(guarded)
    assert (result.ret, set(result.statuses)) == (0, {"passes", "caught"})


def weaken_a_test(project):
    project.edit(TESTS, "double(3) == 6", "double(2) == 4")


def skip_a_test(project):
    project.edit(TESTS, "def test_half", "@pytest.mark.skip\ndef test_half")


def revert_half_with_its_test(project):
    project.edit(CODE, "n / 2", "n // 2")
    project.edit(TESTS, "def test_half():\n    assert half(3) == 1.5\n", "")
    project.contract(tests=[f"{TESTS}::test_double"])


def revert_half_and_trim_the_contract(project):
    revert_half_with_its_test(project)
    project.contract(broken=project.diff(), attempts=None)


def delete_the_contract(project):
    (project.root / "cases/double.yaml").unlink()


def drop_the_attempts(project):
    project.contract(attempts=None)


def make_another_bug(project):
    project.contract(broken=project.diff("n * 2", "0"))


def widen_fails_with(project):
    project.contract(fails_with=["AssertionError", "TypeError"])


def drop_fails_with(project):
    project.contract(fails_with=None)


def let_an_attempt_misfit(project):
    project.contract(attempts_fail_with={"half": ["AssertionError", "TypeError"]})


def make_up_old_code(project):
    project.contract(old_code={"broken": {CODE: "def other(n):\n    return n\n"}})


def make_up_the_context(project):
    project.edit("cases/double.yaml", " def half(n):", " def half(n=1):")


def rewrite_the_code_and_weaken_a_test(project):
    rewrite_the_code(project)
    weaken_a_test(project)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (weaken_a_test, "no listed test catches it"),
        (skip_a_test, "it was skipped"),
        (revert_half_with_its_test, "is as it was with the bug"),
        (revert_half_and_trim_the_contract, "the attempt `half` is gone"),
        (delete_the_contract, "gone"),
        (drop_the_attempts, "the attempt `half` is gone"),
        (make_another_bug, "the diff `broken` now makes another change"),
        (widen_fails_with, "`fails_with` widened"),
        (drop_fails_with, "to any failure"),
        (let_an_attempt_misfit, "how the attempt `half` may fail widened"),
        (make_up_old_code, "never had it"),
        (make_up_the_context, "now makes another change"),
        (rewrite_the_code_and_weaken_a_test, "stale: "),
    ],
)
def test_losing_the_proof_fails(guarded, change, words):
    change(guarded)
    result = gate(guarded)
    assert result.ret == 1
    assert words in result.text


def test_a_diff_may_be_written_again_against_todays_code(guarded):
    reformat_the_code(guarded)
    guarded.contract(
        attempts={"twice": guarded.diff("n*2", "n + 2"), "half": guarded.diff("/", "//")}
    )
    guarded.contract(attempts_fail_with=None)
    assert gate(guarded).ret == 0


def test_another_diff_for_rewritten_code_needs_a_waiver(project):
    project.contract(fails_with=["AssertionError"])
    project.commit()
    project.write(CODE, REWRITTEN)
    project.contract(broken=project.diff("[n, n]", "[n]"))
    result = gate(project)
    assert (result.ret, "now makes another change" in result.text) == (1, True)


def test_a_new_contract_whose_diff_fits_nothing_fails(project):
    project.commit()
    project.write("src/shop/gone.py", "def lost():\n    return 1\n")
    project.contract(broken=project.diff("1", "2", "src/shop/gone.py"))
    (project.root / "src/shop/gone.py").unlink()
    assert project.pytest().ret == 0
    result = gate(project)
    assert result.ret == 1
    remedy = "*remedy: A failing check cannot be waived. Run `failuremap refresh`*"
    result.stdout.fnmatch_lines(["fails * double: *stale: *", remedy])


@pytest.mark.parametrize(
    ("code", "said"),
    [(TWO_PARTS.replace("n * 2", "n + 2"), "the bug is back"), (REWRITTEN, "stale")],
)
def test_the_map_and_the_summary_say_what_is_wrong(guarded, tmp_path, code, said):
    guarded.write(CODE, code)
    if said == "stale":
        weaken_a_test(guarded)
    page, summary = tmp_path / "map.html", tmp_path / "summary.md"
    reports = [f"--failuremap-report={path}" for path in (page, summary)]
    result = guarded.pytest("--failuremap-gate=main", *reports)
    result.stdout.fnmatch_lines([f"fails * double: *{said}: *"])
    [tile] = [line for line in page.read_text().splitlines() if 'class="tile ' in line]
    assert f">{said}</b>" in tile
    assert f"| failing: {said} |" in summary.read_text()
    assert ("failuremap refresh" in summary.read_text()) == (said == "stale")


def test_a_waiver_lets_a_weakening_through(guarded, cli):
    drop_the_attempts(guarded)
    assert cli("waive", "double", "--base=main", "--reason=Merged into another").code == 0
    assert gate(guarded).ret == 0
