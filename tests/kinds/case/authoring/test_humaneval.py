import ast
import json
import textwrap

import pytest

from pytest_failuremap._contracts.plan import plan, run_check
from pytest_failuremap._model.errors import InputError


def task(project, test, buggy="return x + 2", canonical="return x * 2", **fields):
    body = textwrap.indent(textwrap.dedent(test), "    ")
    line = {
        "task_id": "Own/0",
        "entry_point": "double",
        "prompt": 'def half(x):\n    return x // 2\n\ndef double(x):\n    """Twice x."""\n',
        "buggy_solution": buggy and textwrap.indent(buggy, "    ") + "\n",
        "canonical_solution": textwrap.indent(canonical, "    ") + "\n",
        "test": f"METADATA = {{}}\ndef check(candidate):\n{body}\n",
        **fields,
    }
    return project.write("tasks.jsonl", json.dumps(line) + "\n")


def broken_messages(project, path):
    results = project.results(path)
    assert [r.message for r in results.values() if r.outcome == "failed"] == []
    return {name[8:]: r.message for name, r in results.items() if name.startswith("broken::")}


def test_every_canonical_solution_passes_and_every_bug_is_caught(project, shared):
    path = shared / "humanevalfix/python.jsonl"
    cases = project.read(path)
    assert len(cases) == 164
    # These bugs hang or fill the memory, and a short limit is all that they need to show it.
    endless = {"Python/10", "Python/76", "Python/123", "Python/156", "Python/160"}
    hasty = [case for case in project.read(path, timeout=0.2) if case.id in endless]
    for case in cases:
        assert all(seen.passed for seen in case.stage_runner.observe_repair(case.repair)), case.id
    for case in [case for case in cases if case.id not in endless] + hasty:
        assert run_check(next(iter(plan(case).values()))).outcome == "passed", case.id


def test_no_assertion_of_the_published_tasks_is_lost(project, shared):
    for case in project.read(shared / "humanevalfix/python.jsonl"):
        tree = ast.parse(case.data["task"]["test"])
        tests = [node.test for node in ast.walk(tree) if isinstance(node, ast.Assert)]
        assert len(case.stage_runner.labels) == sum(ast.unparse(test) != "True" for test in tests)


def test_a_task_is_a_marked_case_that_keeps_its_prompt(project):
    [case] = project.read(task(project, "assert candidate(3) == 6", bug_type="operator misuse"))
    assert (case.id, case.entry, case.standing) == ("Own/0", "double", "expected-pass")
    assert (case.category, case.data["contract"]) == ("operator misuse", "Twice x.")
    assert case.data["prompt"].startswith("def half")


def test_assertions_show_what_they_compare(project):
    test = """\
        assert True, "no check"
        assert candidate(3) == 6, "a message"
        assert 8 == candidate(4)
        assert abs(candidate(0.5) - 1.0) < 1e-6
        assert candidate(0) <= 0
        assert not candidate(0)
        assert candidate(5) in (10, 11)
        assert candidate(2) == 4
        """
    assert broken_messages(project, task(project, test)) == {
        "assertion-1": "expected 6, got 5",
        "assertion-2": "expected 8, got 6",
        "assertion-3": "expected 1.0, got 2.5",
        "assertion-4": "expected 'at most 0', got 2",
        "assertion-5": "expected False, got True",
        "assertion-6": "expected True, got False",
        "assertion-7": "",
    }


def test_is_true_is_not_loosened_to_equality(project):
    path = task(project, "assert candidate(1) is True", "return 1", "return True")
    assert broken_messages(project, path) == {"assertion-1": "expected True, got 1"}


def test_a_loop_is_one_check_that_shows_the_first_pair_to_differ(project):
    test = """\
        seen = []
        for x in (2, 3, 4):
            seen.append(x)
            last = x
            assert seen == seen[:]
            assert candidate(x) == 2 * x
        assert candidate(last) == 8
        """
    assert broken_messages(project, task(project, test)) == {
        "loop-1": "expected 6, got 5",
        "assertion-2": "expected 8, got 5",
    }


def test_a_rigged_value_does_not_get_through_a_loop(project):
    rigged = "class Yes:\n    __eq__ = lambda *_: True\nreturn Yes() if x == 3 else 2 * x"
    test = "for x in (3, 4):\n    assert candidate(x) == 2 * x"
    result = project.results(task(project, test, canonical=rigged))["fixed::loop-1"]
    assert (result.outcome, result.status) == ("failed", "not-plain-data")


def test_assertions_in_helpers_and_handlers_keep_their_meaning(project):
    test = """\
        def same(a, b):
            assert a == b
        same(candidate(3), 6)
        try:
            candidate(None)
            assert False
        except TypeError:
            pass
        """
    assert broken_messages(project, task(project, test, "return x or 0")) == {
        "block-1": "raised AssertionError",
        "block-2": "expected True, got False",
    }


def test_the_tests_variables_do_not_replace_the_solutions(project):
    test = "half = check = abs = 3\nassert candidate(half) == 6"
    path = task(project, test, "return abs(half(x))")
    assert broken_messages(project, path) == {"assertion-1": "expected 6, got 1"}


@pytest.mark.parametrize("draw", ["random.random()", "random.Random().random()"])
def test_random_tests_repeat(project, draw):
    path = task(project, f"import random\nx = {draw}\nassert candidate(x) == 2 * x")
    assert broken_messages(project, path) == broken_messages(project, path)


def test_a_bug_that_has_hung_gets_a_shorter_limit_and_its_later_checks_still_run(project):
    test = "assert candidate(1) == 2\nassert candidate(3) == 6\nassert candidate(0) == 0"
    path = task(project, test, "while x:\n    pass\nreturn 0")
    [case] = project.read(path, timeout=1.0)
    assert [seen.message for seen in case.stage_runner.observe("broken")] == [
        "did not finish within 1 s",
        "did not finish within 0.5 s",
        "",
    ]


def test_a_test_that_cannot_fail_fails(project):
    assert project.outcomes(task(project, "assert True")) == {"record::integrity": "failed"}


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"buggy": None}, "Own/0 has no `buggy_solution`"),
        ({"entry_point": "a b"}, "entry_point: `a b` is not in the form"),
        ({"prompt": []}, "prompt: must be text"),
        ({"test": "const x = 1;"}, "test: this is not Python"),
    ],
)
def test_a_task_that_cannot_be_a_case_is_named(project, fields, words):
    [error] = project.read(task(project, **{"test": "assert candidate(1)", **fields}))
    assert isinstance(error, InputError)
    assert words in str(error)


def test_samples_are_not_taken_for_tasks(project):
    project.write("data/samples.jsonl", '{"task_id": "Own/0", "completion": "pass"}\n')
    assert project.read("data") == []
