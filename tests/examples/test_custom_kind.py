import ast
import runpy
import shutil
from pathlib import Path

import pytest

import pytest_failuremap

EXAMPLE = Path(__file__).parents[2] / "examples" / "custom_kind"


@pytest.fixture
def clock(pytester):
    shutil.copytree(EXAMPLE, pytester.path / "nested" / "kind")
    return pytester.path / "nested" / "kind" / "clock.yaml"


def test_a_nested_conftest_gives_the_kind(pytester, clock):
    result = pytester.runpytest("--failuremap", "-v")
    result.assert_outcomes(passed=8)
    result.stdout.fnmatch_lines(
        ["*clock.yaml::clock-time::refuses::24-00 PASSED*", "2 known bugs caught*"]
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("2[0-3]):", "2[0-4]):", "the pattern accepts '24:00'"),
        ("'24:00', ", "", "no text tells"),
        ("- '[0-2][0-9]", "- '([0-2][0-9]", "does not compile"),
        ("accepts:", "acepts:", "Did you mean `accepts`?"),
    ],
)
def test_each_way_to_fail(pytester, clock, old, new, words):
    clock.write_text(clock.read_text().replace(old, new))
    result = pytester.runpytest("--failuremap")
    assert result.parseoutcomes()["failed"] == 1
    assert words in result.stdout.str()


def test_it_tells_the_gate_what_weakens_it():
    (kind,) = runpy.run_path(str(EXAMPLE / "conftest.py"))["pytest_failuremap_kinds"]()
    before = {"accepts": ["a"], "refuses": ["b"], "must_catch": ["."]}
    changes = kind.compare(before, {**before, "refuses": ["c"]})
    assert [(change.text, change.weakens) for change in changes] == [
        ("`refuses` lost 'b'", True),
        ("`refuses` gained 'c'", False),
    ]


def test_it_uses_only_public_names():
    tree = ast.parse((EXAMPLE / "conftest.py").read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    (ours,) = [node for node in imports if node.module.startswith("pytest_failuremap")]
    assert ours.module == "pytest_failuremap"
    assert {alias.name for alias in ours.names} <= set(pytest_failuremap.__all__)
