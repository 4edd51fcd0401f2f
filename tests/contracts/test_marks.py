"""Marks work for a plugin's kind as they do for cases."""

import json
import subprocess

import pytest


def state(cli):
    [row] = json.loads(cli("list", "--json").out)
    return row["state"]


def test_a_repair_goes_from_open_to_marked_and_back(quiz, cli):
    quiz.run().assert_outcomes(passed=1, skipped=1)
    assert (cli("mark", "Q").code, state(cli)) == (1, "open")

    quiz.add("Q", "wrong")
    quiz.run().assert_outcomes(passed=1, xfailed=1)
    assert (cli("mark", "Q").code, state(cli)) == (1, "draft")

    quiz.add("Q", "right")
    quiz.run().stdout.fnmatch_lines(
        [
            "1 known bug caught, 1 repair holds, no check failed",
            "Q is ready to mark: failuremap mark Q",
            "  silence is caught: it says nothing",
        ]
    )
    assert (cli("mark", "Q").code, state(cli)) == (0, "expected-pass")
    assert "expected-pass" in cli("show", "Q").out
    quiz.run("-m", "expected_pass").assert_outcomes(passed=1, deselected=1)

    quiz.add("Q", "wrong")
    result = quiz.run()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["1 known bug caught, 0 repairs hold, 1 needs attention: Q"])

    assert (cli("unmark", "Q").code, state(cli)) == (0, "draft")
    quiz.run().assert_outcomes(passed=1, xfailed=1)


def test_a_mark_with_no_repair_fails(quiz):
    result = quiz.run("--failuremap-expect-pass=Q")
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*is marked expected-pass, but has no repair*"])


def test_a_draft_that_could_not_be_judged_is_not_excused(quiz):
    quiz.plugin("Quiz.judge = lambda self: 1 / 0")
    quiz.add("Q", "right")
    quiz.run().assert_outcomes(passed=1, failed=1)


def test_a_warning_is_shown_and_stops_a_mark(quiz, cli):
    quiz.plugin("Quiz.catch = lambda self: Result('passed', warning='it proves little')")
    quiz.add("Q", "right")
    result = quiz.run()
    result.stdout.fnmatch_lines(["*1 needs attention: Q", "warning: Q: it proves little"])
    result.stdout.no_fnmatch_line("Q is ready to mark*")
    ran = cli("mark", "Q")
    assert ran.code == 1
    assert "warning: it proves little" in ran.out


@pytest.mark.parametrize("lost", ["failuremap.yaml", "Q.answer"])
def test_the_gate_keeps_a_mark_and_its_repair(quiz, cli, lost):
    quiz.add("Q", "right")
    assert cli("mark", "Q").code == 0
    for words in ("init -qb main", "add -A", "-c user.name=t -c user.email=t@t commit -qm Start"):
        subprocess.run(["git", *words.split()], check=True)
    assert quiz.run("--failuremap-gate=main").ret == 0
    (quiz.root / "cases/failuremap.yaml").unlink()
    (quiz.root / "cases" / lost).unlink(missing_ok=True)
    result = quiz.run("--failuremap-gate=main")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*its mark is gone*"])
    assert ("its repair is gone" in result.stdout.str()) == (lost == "Q.answer")
