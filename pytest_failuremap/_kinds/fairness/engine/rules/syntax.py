"""Parses the text of an expression, and explains the usual mistakes in one."""

import ast
import re
import warnings

from pytest_failuremap._source.parsing import parse_expression

from .operations import FUNCTIONS

LONGEST = 1000
"""The most characters in an expression."""
DEEPEST = 100
"""The most levels of nesting in one."""

QUOTED = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')""")

# An operator from another language, a lone `=`, or any character that has no use in this one.
_STRAY = re.compile(r"&&|\|\||===|!==|!(?!=)|(?<![<>=!])=(?!=)|[^\w\s.,()+\-*/%<>=!]")
_INSTEAD = {"&&": "and", "||": "or", "===": "==", "!==": "!=", "!": "not", "=": "==", "^": "**"}


class ExpressionError(Exception):
    """The text is not in the language."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(problem)
        self.problem = problem
        self.remedy = remedy or (
            "Use numbers, names, + - * / // % **, comparisons, and, or, not, `a if b else c` "
            f"and {', '.join(FUNCTIONS)}."
        )


def on_one_line(text: str) -> str:
    """Turn each run of white space into one space, except between quotes."""
    parts = QUOTED.split(text.strip())
    # The parts alternate: outside quotes, and inside them.
    parts[::2] = [re.sub(r"\s+", " ", unquoted) for unquoted in parts[::2]]
    return "".join(parts)


def parse(text: str, *, allows_text: bool) -> ast.expr:
    """Parse an expression, which may have quoted text only if allowed. Raises ExpressionError."""
    if len(text) > LONGEST:
        problem = f"is over the limit of {LONGEST:,} characters an expression"
        raise ExpressionError(problem, "Move parts of it into params.")
    unquoted = QUOTED.sub(" ", text) if allows_text else text
    stray = _STRAY.search(unquoted)
    if stray:
        remedy = f"Write `{_INSTEAD[stray[0]]}`." if stray[0] in _INSTEAD else ""
        raise ExpressionError(f"`{stray[0]}` has no meaning in `{text}`", remedy)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            return parse_expression(text)
    except (RecursionError, MemoryError):
        raise too_deep() from None
    except (SyntaxError, ValueError):
        raise ExpressionError(f"`{text}` is not an expression", _remedy(unquoted)) from None


def too_deep() -> ExpressionError:
    """Return the error for an expression that is nested too deeply."""
    problem = f"is over the limit of {DEEPEST} levels of nesting"
    return ExpressionError(problem, "Move parts of it into params.")


def _remedy(text: str) -> str:
    """Suggest how to mend text that does not parse. Return "" if it has no usual mistake."""
    if text.count("(") > text.count(")"):
        return "Close the bracket. Inside YAML's [] or {}, quote text that has a comma."
    if text.endswith("%"):
        return "Write a share as a plain number: 0.78 for 78%."
    return ""
