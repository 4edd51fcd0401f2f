"""Fitting a diff to code that has changed since."""

import ast
import difflib
import textwrap

import pytest

from pytest_failuremap._kinds.regression.diffs.compare import same_change
from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.fit import AlreadyBuggy, Fitted, Stale, fit_diff
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.diffs.unified import parse_diff
from pytest_failuremap._kinds.regression.diffs.write import format_diff, make_diff

FIXED = """\
import math


class Order:
    def cost(self, total, rate):
        rounded = math.ceil(total)
        if rounded >= 50:
            return 0
        return rate * 2


class Refund:
    def cost(self, total, rate):
        rounded = math.ceil(total)
        if rounded >= 50:
            return 0
        return rate * 2
"""


def with_bug(text):
    return text.replace(">= 50", "> 50", 1).replace(">=50", ">50", 1)


@pytest.fixture(params=["saved", "git"])
def diff_of(request, project_of):
    """A diff as `--save` writes it, or with three lines of context as git does."""

    def saved(fixed, buggy, path="shop.py"):
        return parse_diff(
            format_diff(make_diff(project_of({path: fixed}), Variant({path: buggy.encode()})))
        )

    def git(fixed, buggy, path="shop.py"):
        sides = fixed.splitlines(True), buggy.splitlines(True)
        return parse_diff("".join(difflib.unified_diff(*sides, f"a/{path}", f"b/{path}")))

    return {"saved": saved, "git": git}[request.param]


@pytest.fixture
def fit(diff_of, project_of):
    def fit(today, fixed=FIXED, buggy=None, path="shop.py", fails_with=()):
        files = today if isinstance(today, dict) else {path: today}
        diff = diff_of(fixed, with_bug(fixed) if buggy is None else buggy, path)
        return fit_diff(diff, Today(project_of(files)), fails_with)

    return fit


def code(text):
    return ast.dump(ast.parse(text))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import math\n", "import math\n" + "\n" * 9),
        ("    ", "\t"),
        ("rounded >= 50:", "(\n            rounded>=50  # free\n        ):"),
        ("total, rate):\n", 'total: float, rate: int) -> int:\n        """The cost."""\n'),
        ("rate * 2", "rate * 3"),
        ("math.ceil(total)", "math.floor(total)"),
        ("rounded >= 50:", "rounded >= 50 and rate:"),
        ("rounded", "whole"),
        ("class Order", "class Purchase"),
    ],
)
def test_later_edits_are_kept_and_the_sibling_class_is_left_alone(fit, old, new):
    today = FIXED.replace(old, new)
    assert code(fit(today).buggy.files["shop.py"]) == code(with_bug(today))


def test_a_definition_is_followed_to_another_file(fit):
    moved = FIXED.partition("\n\nclass Refund")[0]
    result = fit({"shop.py": "from orders import Order\n", "orders.py": moved}, fixed=moved)
    assert result.buggy.files == {"orders.py": with_bug(moved).encode()}


def test_a_copy_in_an_environment_is_not_followed(fit):
    assert isinstance(fit({"env/pyvenv.cfg": "", "env/shop.py": FIXED}), Stale)


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: f"# coding: latin-1\n# é\n{text}".encode("latin-1"),
    ],
)
def test_a_file_keeps_its_encoding_and_line_ends(fit, encode):
    assert fit(encode(FIXED)).buggy.files == {"shop.py": encode(with_bug(FIXED))}


@pytest.mark.parametrize(
    "today",
    [
        FIXED.replace("if rounded >= 50:", "if self.is_free(rounded):", 1),
        "import math\n\n\nclass Order:\n    pass\n\n\nclass Refund"
        + FIXED.split("class Refund")[1],
        "def (",
        {},
    ],
    ids=["rewritten", "method-gone", "does-not-parse", "file-gone"],
)
def test_stale(fit, today):
    assert isinstance(fit(today), Stale)


@pytest.mark.parametrize(
    ("old", "new"),
    [("", ""), ("    ", "  "), ("(total)", "(total)  # up")],
)
def test_the_bug_is_back(fit, old, new):
    assert isinstance(fit(with_bug(FIXED).replace(old, new)), AlreadyBuggy)


def test_the_bug_is_back_when_a_guard_is_gone(fit):
    buggy = FIXED.replace("        if rounded >= 50:\n            return 0\n", "", 1)
    assert isinstance(fit(buggy, buggy=buggy), AlreadyBuggy)


def test_the_old_line_beside_another_edit_is_stale_since_that_edit_may_be_a_fix(fit):
    assert isinstance(fit(with_bug(FIXED).replace("ceil(total)", "ceil(total) + 1", 1)), Stale)


def test_a_name_that_is_gone_is_rot_unless_that_is_the_bug(fit):
    fixed, buggy = (
        "def cost(total):\n    return total\n",
        "def cost(total):\n    return old(total)\n",
    )
    assert "`old`" in fit(fixed, fixed, buggy).reason
    assert isinstance(fit(fixed, fixed, buggy, fails_with=["NameError"]), Fitted)


def test_a_helper_of_the_fix_stays_once_other_code_uses_it(fit):
    buggy = "def cost(total):\n    return total\n"
    fixed = "def clamp(n):\n    return max(n, 0)\n\n\ndef cost(total):\n    return clamp(total)\n"
    today = fixed + "\n\ndef tax(total):\n    return clamp(total) / 5\n"
    assert code(fit(today, fixed, buggy).buggy.files["shop.py"]) == code(
        today.replace("clamp(total)", "total", 1)
    )


def test_a_long_table_of_like_rows_is_compared_by_its_ends(fit):
    rows = "".join(f"    ({n % 7}, {n % 3}),\n" for n in range(2500))
    fixed = f"TABLE = [\n{rows}    9,\n]\n"
    today = fixed.replace("[", "[  # by day")
    assert code(fit(today, fixed, fixed.replace("9,", "8,")).buggy.files["shop.py"]) == code(
        fixed.replace("9,", "8,")
    )


def test_a_template_needs_only_the_changed_line(fit):
    fixed = textwrap.dedent("""\
        <h1>Order</h1>
        <p>{{ name|e }}</p>
        <p>Thanks</p>
    """)
    buggy = fixed.replace("|e", "")
    today = fixed.replace("Thanks", "Thank you")
    assert fit(today, fixed, buggy, "a.html").buggy.files == {
        "a.html": today.replace("|e", "").encode()
    }
    assert isinstance(fit(buggy, fixed, buggy, "a.html"), AlreadyBuggy)
    assert isinstance(fit(today.replace("name", "who"), fixed, buggy, "a.html"), Stale)


def test_two_diffs_make_the_same_change_whatever_their_context(diff_of, project_of):
    today = FIXED.replace("(total)", "(total)  # up")
    old, new = diff_of(FIXED, with_bug(FIXED)), diff_of(today, with_bug(today))
    other = diff_of(today, today.replace(">= 50", "< 50", 1))
    project = Today(project_of({"shop.py": today}))
    assert (same_change(old, new, project), same_change(old, other, project)) == (True, False)
