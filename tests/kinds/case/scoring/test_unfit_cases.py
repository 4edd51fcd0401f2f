"""A case that cannot judge gives no verdict, and a sample that lacks something says so."""

import json
from pathlib import Path

import pytest

RIGHT = "def solve(x):\n    return 2 * x\n"

HARD_TO_SEAL = {
    "a method of the result": {
        "setup": "import re",
        "broken": "def solve(text): return re.match('b+', text)",
        "fixed": "def solve(text): return re.search('b+', text)",
        "checks": "check('inside', solve('abb').span(), (1, 3))",
    },
    "printed output": {
        "setup": "import contextlib, io",
        "broken": "def solve(x): print(x)",
        "fixed": "def solve(x): print(2 * x)",
        "checks": (
            "with contextlib.redirect_stdout(io.StringIO()) as printed:\n"
            "    solve(2)\n"
            "check('two', printed.getvalue(), '4\\n')"
        ),
    },
    "a static method": {
        "entry_point": "Sums",
        "broken": "class Sums:\n    @staticmethod\n    def double(x): return x * x",
        "fixed": "class Sums:\n    @staticmethod\n    def double(x): return 2 * x",
        "checks": "check('three', Sums.double(3), 6)",
    },
}


@pytest.mark.parametrize("name", HARD_TO_SEAL)
def test_a_cases_own_fix_is_never_scored_wrong(judge, name):
    fields = HARD_TO_SEAL[name]
    assert judge(**fields)(fields["fixed"]).passed is not False
    assert judge({"seal": False}, **fields)(fields["fixed"]).passed is True


def test_a_case_that_catches_nothing_gives_no_verdict(judge):
    score = judge(checks="check('two', solve(2), 4)")("def solve(x): return 4")
    assert (score.passed, score.status) == (None, "harness-error")


def test_a_case_whose_known_repair_fails_gives_no_verdict(judge):
    score = judge(fixed="def solve(x): return x + 2")(RIGHT)
    assert score.passed is None
    assert "its known repair fails" in score.message


def test_a_draft_is_no_known_repair(judge, pytester):
    pytester.mkdir("cases").joinpath("repairs").mkdir()
    Path("cases/repairs/D-1.py").write_text("def solve(x): return 0")
    assert judge()(RIGHT).passed is True


def test_waiting_for_a_core_is_no_timeout(write_case, write_samples, score, results):
    write_case(checks="check('three', solve(3), 6)")
    slow = (
        "import time\ndef solve(x):\n    start = time.process_time()\n"
        "    while time.process_time() - start < 0.2: pass\n    return 2 * x\n"
    )
    write_samples(f"{slow}# {number}\n" for number in range(12))
    score("--timeout=0.5", "--jobs=12")
    assert [result["status"] for result in results()] == ["passed"] * 12


def test_what_a_sample_lacked_is_named_and_counted(write_case, write_samples, score, results):
    write_case(setup="TABLE = {3: 6}", checks="check('three', solve(3), TABLE[3])")
    write_samples(
        [f"import no_such_package\n{RIGHT}", "def solve(x): return TABLE[x]", "def solve(x): y"]
    )
    ran = score("--summary=summary.json")
    assert [result["missing"] for result in results()] == [
        {"package": "no_such_package"},
        {"withheld": "TABLE"},
        None,
    ]
    assert json.loads(Path("summary.json").read_text())["missing"] == {
        "package": {"no_such_package": 1},
        "withheld": {"TABLE": 1},
    }
    assert "1 sample failed on a package that is not installed" in ran.out


def test_another_task_format_is_refused_with_those_that_are_read(cli, write_samples):
    task = {"task_id": 2, "text": "Double it.", "code": RIGHT, "test_list": ["assert solve(1)"]}
    Path("tasks.jsonl").write_text(json.dumps(task) + "\n")
    write_samples([{"task_id": "2", "solution": RIGHT}])
    ran = cli("score", "tasks.jsonl", "samples.jsonl", "--output=results.jsonl")
    assert ran.code == 2
    assert all(name in ran.err for name in ("HumanEval+", "HumanEvalFix"))
