import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_failuremap._kinds.fairness.engine.rules.expressions import Expression
from pytest_failuremap._kinds.fairness.engine.rules.operations import Undefined
from pytest_failuremap._kinds.fairness.engine.rules.syntax import ExpressionError


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * x", 7),
        ("-x ** 2", -9),
        ("7 // 2 + 7 % 2", 4),
        ("1e-9", 1e-9),
        ("clamp(x, 0.8, 1.08)", 1.08),
        ("min(x, 2, 5) + max(1, x)", 5),
        ("round(2.5) + round(-2.5) + floor(-0.5) + ceil(0.5)", 1),
        ("sign(-x) * abs(-x) * sqrt(4)", -6),
        ("1 < x <= 3", True),
        ("1 < x < 3", False),
        ("not x == 3 or x != 4 and x >= 3", True),
        ("1 if x > 5 else 2", 2),
        ("x == 3 or 1 / 0 > 1", True),
        ("x\n  + 1", 4),
    ],
)
def test_values(text, value):
    assert Expression(text).evaluate({"x": 3}) == value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("__import__(os)", "is not a function"),
        ("x.real", "not arithmetic"),
        ("x in y", "not arithmetic"),
        ("1j", "not arithmetic"),
        ("True", "not arithmetic"),
        ("max(*x, 1)", "not arithmetic"),
        ("'text'", "no meaning"),
        ("x # note", "no meaning"),
        ("x > 1 && x < 2", "Write `and`"),
        ("x = 1", "Write `==`"),
        ("x ^ 2", "Write `**`"),
        ("clamp(x", "quote text that has a comma"),
        ("clamp(x, 1)", "Give it 3"),
        ("", "not an expression"),
        ("1e999", "too large"),
        ("-" * 200 + "1", "100 levels"),
        ("1+" * 600 + "1", "1,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(text, words):
    with pytest.raises(ExpressionError) as caught:
        Expression(text)
    assert words in f"{caught.value.problem} {caught.value.remedy}"


@pytest.mark.parametrize(
    "text", ["1 / 0", "sqrt(-1)", "(-8) ** 0.5", "9 ** 9 ** 9", "not 1e308 * 10 - 1e308 * 10 > 0"]
)
def test_no_nan_or_infinity_gets_out(text):
    with pytest.raises(Undefined):
        Expression(text).evaluate({})


def test_the_normal_form_ignores_layout_and_nothing_else():
    assert Expression("(x+1)>=2.0").normal_form == Expression("x + 1.0 >= 2").normal_form
    assert Expression("(x + 1) * 2").normal_form != Expression("x + 1 * 2").normal_form


WORDS = "x y 0 1 2.5 1e308 + - * / // % ** < <= == ( ) , and or not if else min( sqrt( round( ."


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join) | st.text(max_size=12))
def test_any_text_is_refused_or_gives_a_finite_number(text):
    try:
        expression = Expression(text)
        value = expression.evaluate(dict.fromkeys(expression.names, -3))
    except (ExpressionError, Undefined):
        return
    assert math.isfinite(value)
    assert Expression(expression.normal_form).evaluate(dict.fromkeys(expression.names, -3)) == value


@pytest.mark.parametrize(
    "text",
    ["y <= x + 1", "x > 0 or y > 0", "x < 0 and 1 / 0 > y", "y if x else 1 / x", "y + 1 / (x - 3)"],
)
@pytest.mark.parametrize("values", [{"x": 3, "y": 4}, {"x": 3, "y": -4}, {"x": 0, "y": 1}])
def test_working_out_the_params_early_changes_no_answer(text, values):
    def answer(expression):
        try:
            return expression.evaluate(values)
        except Undefined as error:
            return str(error)

    assert answer(Expression(text, {"x": values["x"]})) == answer(Expression(text))
