"""Reading and writing unified diffs."""

import subprocess

import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pytest_failuremap._documents.yaml_writer import to_yaml
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.fit import Fitted, fit_diff
from pytest_failuremap._kinds.regression.diffs.model import Diff, FileDiff, Hunk
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.diffs.unified import DiffError, parse_diff
from pytest_failuremap._kinds.regression.diffs.write import format_diff, make_diff

HEAD = "--- a/shop.py\n+++ b/shop.py\n"
HUNK = "@@ -4,3 +4,3 @@ def cost(total):\n a\n \n-b\n+c\n"
PARSED = Hunk(3, (" a\n", " \n", "-b\n", "+c\n"), "def cost(total):")


@pytest.mark.parametrize(
    "text",
    [
        HEAD + HUNK,
        "\ufeff" + HEAD + HUNK,
        (HEAD + HUNK).replace("\n", "\r\n"),
        (HEAD + HUNK).replace("\n \n", "\n\n"),
        (HEAD + HUNK).rstrip(),
        "diff --git b/shop.py a/shop.py\nindex 1..2 100644\n--- b/shop.py\n+++ a/shop.py\n" + HUNK,
        "--- w/shop.py\n+++ i/shop.py\n" + HUNK,
        "--- shop.py\t2020-01-01 10:00\n+++ ./shop.py\t2020-01-02 10:00\n" + HUNK,
        "commit 123\n\n    Put the bug back\n\n" + HEAD + HUNK,
    ],
)
def test_the_ways_that_tools_and_editors_write_one_diff(text):
    assert parse_diff(text) == Diff((FileDiff("shop.py", "shop.py", (PARSED,)),))


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("", 1, "not a unified diff"),
        ("def cost(total):\n    return 5\n", 1, "not a unified diff"),
        (HUNK, 1, "no `---` and `+++` lines"),
        ("--- a/shop.py\n" + HUNK, 2, "a `+++` line must follow"),
        (HEAD, 1, "changes nothing"),
        (HEAD + "@@ -1 +1 @@\n a\n", 1, "changes nothing"),
        (HEAD + "@@ here @@\n", 3, "a hunk starts with"),
        (HEAD + "@@ -1,2 +1,3 @@\n-a\n+b\n", 3, "fewer lines"),
        (HEAD + HUNK + "+d\n", 8, "more lines"),
        (HEAD + "@@ -1,2 +1,2 @@\n-a\nb\n", 5, "starts with a space"),
        (HEAD + HUNK + HEAD + HUNK, 8, "in the diff twice"),
        ("diff --git a/x b/x\nBinary files a/x and b/x differ\n", 2, "a binary file"),
        ("diff --git a/x b/x\nnew file mode 120000\n", 2, "a link or submodule"),
        ('--- "a/\\q"\n+++ b/q\n' + HUNK, 1, "malformed"),
    ],
)
def test_a_malformed_diff_is_refused_at_its_line(text, line, said):
    with pytest.raises(DiffError) as raised:
        parse_diff(text)
    assert (raised.value.line, said in str(raised.value)) == (line, True)


@pytest.mark.parametrize(
    "path", ["a/../x.py", "a/y/../../x.py", "/etc/x", "C:/x.py", "a/..\\x.py", "a/.GIT/config"]
)
def test_a_path_must_stay_in_the_project(path):
    with pytest.raises(DiffError, match="leaves the project"):
        parse_diff(f"--- {path}\n+++ {path.replace('a/', 'b/', 1)}\n{HUNK}")


# Lines that look like a diff's own, and ones that repeat, are those that confuse a reader.
LINES = ["a", "b", "", " ", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ No", "é\f", "\t# x: y", "x = 1"]
TEXTS = st.builds(
    lambda lines, end: ("\n".join(lines) + end).encode(),
    st.lists(st.sampled_from(LINES), max_size=12),
    st.sampled_from(["\n", "\n", ""]),
)
PATHS = st.sampled_from(["a.txt", "a/b.py", "two words.txt", 'q"uote', "é.txt", "tab\t.txt"])


@given(PATHS, st.none() | TEXTS, st.none() | TEXTS)
@settings(max_examples=200)
def test_a_saved_diff_leads_to_the_files_it_was_made_from(project_of, path, fixed, buggy):
    assume(fixed != buggy)
    project = project_of({} if fixed is None else {path: fixed})
    diff = make_diff(project, Variant({path: buggy}))
    stored = yaml.safe_load(to_yaml({"broken": format_diff(diff)}))["broken"]
    assert parse_diff(stored) == diff
    fitted = fit_diff(diff, Today(project), ["NameError"])
    if isinstance(fitted, Fitted):
        assert fitted.buggy.files == {path: buggy}
    else:
        assert "no longer valid Python" in fitted.reason


@given(PATHS, TEXTS, TEXTS)
@settings(max_examples=20)
def test_git_reads_our_diffs_and_we_read_its(project_of, tmp_path_factory, path, fixed, buggy):
    assume(fixed != buggy and not path.endswith(".py"))
    root = tmp_path_factory.mktemp("repository")
    project = project_of({path: fixed})

    def git(*words, text=b""):
        return subprocess.check_output(["git", *words], cwd=root, input=text)

    (root / path).write_bytes(fixed)
    git("init", "--quiet")
    git("add", "--all")
    git(
        "apply",
        "--whitespace=nowarn",
        text=format_diff(make_diff(project, Variant({path: buggy}))).encode(),
    )
    assert (root / path).read_bytes() == buggy
    assert fit_diff(parse_diff(git("diff").decode()), Today(project)).buggy.files == {path: buggy}


@pytest.mark.parametrize("header", ["", "diff --git c/shop.py c/shop.py\n"])
def test_with_diff_noprefix_a_folder_named_like_a_prefix_stays(header):
    assert parse_diff(f"{header}--- c/shop.py\n+++ c/shop.py\n{HUNK}").paths == ["c/shop.py"]


@pytest.mark.parametrize("files", [{}, {"run.sh": b"echo 2\n"}, {"gone.sh": b"echo 1\n"}])
def test_a_files_mode_is_written_and_read(project_of, files):
    project = project_of({"run.sh": "echo 1\n"})
    buggy = Variant(files, {next(iter(files), "run.sh"): True})
    diff = parse_diff(format_diff(make_diff(project, buggy)))
    assert fit_diff(diff, Today(project)).buggy == buggy


@pytest.mark.parametrize("hunk", ["", "--- a/x\n+++ b/y\n@@ -1 +1 @@\n-echo 1\n+echo 2\n"])
def test_a_renamed_file_gets_its_new_mode(project_of, hunk):
    headers = "diff --git a/x b/y\nold mode 100644\nnew mode 100755\nrename from x\nrename to y\n"
    fitted = fit_diff(parse_diff(headers + hunk), Today(project_of({"x": "echo 1\n"})))
    assert fitted.buggy.executable == {"y": True}


DIFF_LINES = [*(HEAD + HUNK).splitlines(), "--- /dev/null", "+++ /dev/null", "@@ -0,0 +1 @@", "\\"]
DIFF_LINES += ["diff --git a/x b/x", "rename from x", "rename to shop.py", "new file mode 100644"]


@given(st.lists(st.sampled_from(DIFF_LINES) | st.text(max_size=3), max_size=8), st.booleans())
@settings(max_examples=200)
def test_any_text_is_fitted_or_refused_with_a_reason(project_of, lines, has_head):
    try:
        diff = parse_diff(HEAD * has_head + "\n".join(lines))
    except DiffError:
        return
    result = fit_diff(diff, Today(project_of({"shop.py": "a\n\nb\n"})))
    assert result.buggy.paths if isinstance(result, Fitted) else result.reason
