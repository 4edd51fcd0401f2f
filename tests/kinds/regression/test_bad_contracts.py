"""A bad contract gets an error with its place and a remedy, and changes nothing."""

import pytest

HEAD = "--- a/{0}\n+++ b/{0}\n"
HUNK = "@@ -1 +1 @@\n-a\n+b\n"
BINARY = "diff --git a/logo.png b/logo.png\nBinary files a/logo.png and b/logo.png differ\n"


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"tests": None}, "`tests`"),
        ({"tests": []}, "List node ids"),
        ({"tests": "tests/test_sums.py"}, "List node ids"),
        ({"tests": ["../other/test_a.py::test_a"]}, "not a path inside the project"),
        ({"tests": ["/tests/test_a.py"]}, "not a path inside the project"),
        ({"tests": ["::test_double"]}, "not a path inside the project"),
        ({"fail_with": ["KeyError"]}, "fails_with"),
        ({"fails_with": ["a timeout"]}, "not the name of an exception type"),
        ({"broken": "return n + 2\n"}, "of the diff"),
        ({"broken": HEAD.format("src/shop/sums.py")}, "of the diff"),
        ({"broken": HEAD.format("../secret.py") + HUNK}, "../secret.py"),
        ({"broken": HEAD.format(".git/config") + HUNK}, ".git/config"),
        ({"broken": BINARY}, "binary"),
        ({"attempts": {"broken": HEAD.format("a.py") + HUNK}}, "does not tell this attempt"),
        ({"attempts": {"half": "nothing\n"}}, "of the diff"),
        ({"old_code": {"broken": {"a.py": "WANTED = 5\n"}}}, "not just Python functions"),
        (
            {"old_code": {"broken": {"a.py": "def wanted(): return 5\n"}}},
            "not just Python functions",
        ),
        ({"old_code": {"broken": {"a.txt": "def f(): pass\n"}}}, "not just Python functions"),
        ({"old_code": {"broken": {"../a.py": "def f(): pass\n"}}}, "not a path inside"),
    ],
)
def test_a_bad_field(project, fields, said):
    project.contract(**fields)
    before = project.snapshot()
    result = project.pytest()
    assert result.ret == 1
    assert said in result.text
    assert "cases/double.yaml:" in result.text
    assert "Traceback" not in result.text
    assert project.snapshot() == before


def test_a_diff_whose_lines_yaml_would_join(project):
    project.contract()
    project.edit("cases/double.yaml", '"broken": |', '"broken": >')
    assert "Write `broken: |`" in project.pytest().text


def test_a_diff_cannot_write_through_a_link(project, tmp_path):
    outside = project.write(tmp_path / "outside/a.txt", "a\n")
    (project.root / "linked").symlink_to(outside.parent)
    project.contract(broken=HEAD.format("linked/a.txt") + HUNK)
    result = project.pytest()
    assert result.statuses == ["passes", "not-caught"]
    assert outside.read_text() == "a\n"


def test_a_test_that_is_gone(project):
    project.contract()
    project.tests("def test_doubles(): assert double(3) == 6")
    result = project.pytest()
    assert result.statuses == ["invalid", "not-caught"]
    assert "there is no test tests/test_sums.py::test_double" in result.text
    assert "Did you mean `test_doubles`? To find the test" in result.text
    assert "`failuremap refresh`" in result.text
