"""Properties of the three-way merge, on generated functions."""

import ast

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from pytest_failuremap._kinds.regression.diffs.files import Variant
from pytest_failuremap._kinds.regression.diffs.fit import AlreadyBuggy, Fitted, fit_diff
from pytest_failuremap._kinds.regression.diffs.statements import read_passage
from pytest_failuremap._kinds.regression.diffs.today import Today
from pytest_failuremap._kinds.regression.diffs.unified import parse_diff
from pytest_failuremap._kinds.regression.diffs.write import format_diff, make_diff

# Each step gets a number of its own, so that there is one right way to merge.
STEPS = [
    "total = total + {n}",
    "total = max(total, {n}, len('#{n}'))",
    "if total > {n}:\n    return -{n}",
    "for _ in range({n}):\n    if total:\n        total -= {n}",
    "try:\n    total = {n} / total\nexcept ZeroDivisionError:\n    total = {n}",
]
BODIES = st.lists(st.sampled_from(STEPS), min_size=3, max_size=7)
EDITS = st.tuples(st.sampled_from(["change", "insert", "delete"]), st.sampled_from(STEPS))
INDENTS = st.sampled_from(["    ", "  ", "\t"])
REFORMATS = st.lists(
    st.sampled_from(
        [
            lambda text: text.replace("'", '"'),
            lambda text: text.replace(", ", ",\n "),
            lambda text: text.replace(":\n", ":  # why (not\n\n"),
            lambda text: text.replace(" + ", " + \\\n "),
            lambda text: "import os\n\n\ndef other():\n    return os\n\n\n" + text,
        ]
    ),
    unique=True,
    max_size=3,
)


def source(steps, *edits):
    """A function of these steps. An edit is a position, what to do there, and a new number."""
    slots = [step.format(n=n) for n, step in enumerate(steps, 1)]
    for position, (action, new_step), n in edits:
        changed = {
            "change": steps[position].format(n=n),
            "insert": f"{new_step.format(n=n)}\n{slots[position]}",
            "delete": "",
        }
        slots[position] = changed[action]
    lines = [line for slot in slots for line in slot.splitlines()]
    return "\n    ".join(["def cost(total):", *lines, "return total"]) + "\n"


def cost_in(text):
    return ast.dump(ast.parse(text).body[-1])


def fit(project_of, fixed, buggy, today):
    diff = make_diff(project_of({"shop.py": fixed}), Variant({"shop.py": buggy.encode()}))
    return fit_diff(parse_diff(format_diff(diff)), Today(project_of({"shop.py": today.encode()})))


def reformatted(text, indent, reformats):
    text = text.replace("    ", indent)
    for reformat in reformats:
        text = reformat(text)
    return text


@given(BODIES, st.integers(0, 2), EDITS, INDENTS, REFORMATS)
def test_layout_never_makes_a_diff_stale(project_of, steps, position, edit, indent, reformats):
    fixed, buggy = source(steps), source(steps, (position, edit, 100))
    result = fit(project_of, fixed, buggy, reformatted(fixed, indent, reformats))
    assert cost_in(result.buggy.files["shop.py"]) == cost_in(buggy)


@given(BODIES, st.integers(0, 2), EDITS, INDENTS, REFORMATS)
def test_layout_never_hides_that_the_bug_is_back(
    project_of, steps, position, edit, indent, reformats
):
    fixed, buggy = source(steps), source(steps, (position, edit, 100))
    assert isinstance(
        fit(project_of, fixed, buggy, reformatted(buggy, indent, reformats)), AlreadyBuggy
    )


@given(BODIES, st.integers(0, 6), EDITS, st.integers(0, 6), EDITS)
def test_a_later_edit_elsewhere_is_kept(project_of, steps, position, edit, other, later_edit):
    position, other = position % len(steps), other % len(steps)
    assume(abs(position - other) > 1)
    bug, later = (position, edit, 100), (other, later_edit, 200)
    result = fit(project_of, source(steps), source(steps, bug), source(steps, later))
    assert isinstance(result, Fitted)
    assert cost_in(result.buggy.files["shop.py"]) == cost_in(source(steps, bug, later))


@given(BODIES, st.integers(0, 6), EDITS, st.integers(0, 6), EDITS)
@example(
    steps=[STEPS[0]] * 5 + [STEPS[4], STEPS[0]],
    position=5,
    edit=("insert", STEPS[4]),
    other=0,
    later_edit=("change", STEPS[0]),
)
def test_a_diff_does_not_fit_code_that_has_the_bug_and_a_later_edit(
    project_of, steps, position, edit, other, later_edit
):
    position, other = position % len(steps), other % len(steps)
    assume(abs(position - other) > 1)
    bug, later = (position, edit, 100), (other, later_edit, 200)
    result = fit(project_of, source(steps), source(steps, bug), source(steps, bug, later))
    assert not isinstance(result, Fitted)


@pytest.mark.parametrize(
    "string",
    [
        'f"{"#" * n}{name}"',
        "f'{d['a']!r:>{w}} {{#'",
        'rf"\\{x}#"',
        'f"""{"#"}\n"""',
        'f"{f"{"#"}"}"',
    ],
)
def test_a_formatted_string_is_one_token_whatever_its_fields_hold(string):
    [statement] = read_passage(f"text = {string}  # why\n").statements
    assert [token.text for token in statement.tokens] == ["text", "=", string]


@given(st.lists(st.sampled_from([*"abf1{} \n\t#:=()[]'\"\\,", '"""', "    ", "é"]), max_size=25))
@settings(max_examples=200)
def test_reading_any_text_loses_only_its_spaces(pieces):
    text = "".join(pieces)
    block = read_passage(text)
    assert "".join(block.text(block.statements).split()) == "".join(text.split())
