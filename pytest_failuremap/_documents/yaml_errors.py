"""Rewords PyYAML's syntax errors as a line and a remedy."""

from __future__ import annotations

import re

import yaml

from pytest_failuremap._files.limits import too_deep
from pytest_failuremap._model.errors import InputError

_CONTROL_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
# A no-break space as an indent, or after a dash or a key. Text copied from a web page has them.
_NO_BREAK_SPACE = re.compile(r" *(?:-|[\w-]+:)?\xa0")


def syntax_error(error: yaml.YAMLError, text: str, place: str) -> InputError:
    """Describe the error, and name its usual cause where the text shows one."""
    lines = text.split("\n")
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line = min(error.problem_mark.line + 1, len(lines))
        reason = str(error.problem)
    else:
        control = _CONTROL_CHARACTER.search(text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        reason = "it holds a control character"

    if "nesting depth" in reason:  # libyaml reads ahead, and may meet its own limit first
        return too_deep(place, line)
    if re.match(r" *\t", lines[line - 1]):
        return _invalid_yaml(place, line, "a tab is used to indent", "Indent with spaces.")
    if lines[line - 1].startswith("```"):
        remedy = "Remove the lines of backticks."
        return _invalid_yaml(place, line, "it has a Markdown code fence", remedy)
    # The parser may stumble only on the line after.
    for suspect in (line - 1, line):
        if suspect > 0 and _NO_BREAK_SPACE.match(lines[suspect - 1]):
            return _invalid_yaml(
                place, suspect, "this line has a no-break space", "Type a plain space."
            )
    if "mapping values" in reason:
        remedy = "Check the indentation, and quote any text that holds `: `."
        return _invalid_yaml(place, line, reason, remedy)
    return _invalid_yaml(place, line, reason, "Mend it, or leave it out with --ignore.")


def _invalid_yaml(place: str, line: int, reason: str, remedy: str) -> InputError:
    problem = f"this is not valid YAML: {reason}"
    return InputError(problem, remedy, place=f"{place}:{line}", line=line)
