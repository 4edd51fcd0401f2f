"""One cause gives one failure block, which points into the case's file."""

from xml.etree import ElementTree

import pytest

CASE = """\
failuremap: case
id: A
setup: |
  import math
broken: |
  import json
  def solve(a):
      return a
attempt: |
  def solve(a):
      return a + 2
fixed: |
  import re
  def solve(a):
      return a + 1
checks: |
  check("one", solve(1), 2)
  check("two", solve(2), 3)
"""


def blocks(result):
    return [line.strip("_ ") for line in result.outlines if line.startswith("___")]


@pytest.mark.parametrize(
    ("old", "new", "failed", "message", "line"),
    [
        ("import math", "import nowhere", 7, "setup does not load: raised ModuleNotFound", 4),
        ("import json", "import nowhere", 5, "broken does not load: raised ModuleNotFound", 6),
        ("(2), 3)", "(2), thre)", 2, "the checks do not run: the script raised NameError", 18),
        ("import re", "import nowhere", 2, "raised ModuleNotFoundError", 13),
    ],
    ids=["setup", "broken", "checks", "fixed"],
)
def test_one_cause_gives_one_block(cases, pytester, old, new, failed, message, line):
    cases.write("A.yaml", CASE.replace(old, new))
    result = pytester.runpytest("--failuremap", "--junitxml=out.xml")
    assert len(blocks(result)) == 1
    rows = [f'A *": {message}*', f"*| A.yaml:{line} in <module>", f"*same for {failed - 1} more*"]
    result.stdout.fnmatch_lines(rows)
    assert result.parseoutcomes()["failed"] == failed
    assert len(ElementTree.parse(pytester.path / "out.xml").findall(".//failure")) == failed


def test_under_xdist_too(cases, pytester):
    cases.write("A.yaml", CASE.replace("import json", "import nowhere"))
    result = pytester.runpytest_subprocess("--failuremap", "-n2")
    assert len(blocks(result)) == 1
    assert result.parseoutcomes()["failed"] == 5


def test_a_repairs_item_alone_still_fails_and_blames_broken(cases, pytester):
    cases.write("A.yaml", CASE.replace("import json", "import nowhere"))
    result = pytester.runpytest("--failuremap", "A.yaml::A::fixed::one")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(['A fixed "one": broken does not load*'])


def test_failures_that_differ_each_have_a_block(cases, pytester):
    for name in "AB":
        cases.write(f"{name}.yaml", CASE.replace("a + 1", "a[0]").replace("id: A", f"id: {name}"))
    result = pytester.runpytest("--failuremap")
    assert blocks(result) == ["A fixed one", "A fixed two", "B fixed one", "B fixed two"]
    result.stdout.fnmatch_lines(["*| A.yaml:15 in solve", "*|   return a[[]0]"])
