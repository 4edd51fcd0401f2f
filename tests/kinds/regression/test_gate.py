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
    assert result.ret == 0
    assert ("stale" in result.statuses) == (change is rewrite_the_code)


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


def rewrite_the_code_and_weaken_a_test(project):
    rewrite_the_code(project)
    weaken_a_test(project)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (weaken_a_test, "no listed test catches it"),
        (skip_a_test, "it was skipped"),
        (revert_half_with_its_test, "the bug is back"),
        (revert_half_and_trim_the_contract, "the attempt `half` is gone"),
        (delete_the_contract, "gone"),
        (drop_the_attempts, "the attempt `half` is gone"),
        (make_another_bug, "the diff `broken` now makes another change"),
        (widen_fails_with, "`fails_with` widened"),
        (rewrite_the_code_and_weaken_a_test, f"the test {TESTS}::test_double changed"),
    ],
)
def test_losing_the_proof_fails(guarded, change, words):
    change(guarded)
    result = gate(guarded)
    assert result.ret == 1
    assert words in result.text


@pytest.mark.parametrize(("bug", "is_free"), [("[n, 2]", True), ("[n, n, 0]", False), ("n", False)])
def test_a_stale_diff_may_give_way_to_one_that_is_caught_in_the_same_way(project, bug, is_free):
    project.contract(fails_with=["AssertionError"])
    project.commit()
    project.write(CODE, REWRITTEN)
    project.contract(broken=project.diff("[n, n]", bug))
    assert (gate(project).ret == 0) == is_free


def test_while_a_diff_is_stale_the_tests_helpers_are_held_too(project):
    project.write("tests/conftest.py", "import pytest\n@pytest.fixture\ndef n(): return 3\n")
    project.tests("def test_double(n): assert double(n) == n + n")
    project.contract()
    project.write(CODE, REWRITTEN)
    project.commit()
    assert gate(project).ret == 0
    project.edit("tests/conftest.py", "return 3", "return 2")
    assert gate(project).ret == 1


def test_a_waiver_lets_a_weakening_through(guarded, cli):
    drop_the_attempts(guarded)
    assert cli("waive", "double", "--base=main", "--reason=Merged into another").code == 0
    assert gate(guarded).ret == 0
