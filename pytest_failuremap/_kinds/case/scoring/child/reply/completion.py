"""Makes a module of a model's code: puts a body under its head, and cuts away what is not code.

`entry` is the function's name. `head` is its `def` line, or a whole prompt that ends where the body
begins. Nothing inside the function is ever cut, so a function that does not compile stays that way.
"""

import re
import textwrap
from collections.abc import Iterator

from pytest_failuremap._kinds.case.scoring.child.name_sets import names_in
from pytest_failuremap._source.names import used_names

from .syntax import (
    compiled,
    defines,
    error_line,
    first_indent,
    has_definition,
    has_return,
    is_indented,
    with_first_indent,
)

_MOST_CUTS = 50
_STARTS_STATEMENT = re.compile(r"[^\s#)\]}]")
_CONTINUES_FUNCTION = re.compile(r"(?:return|yield|else|elif|except|finally)\b")
_LOOKS_LIKE_CODE = re.compile(
    r"(?:async|def|class|import|from|if|for|while|with|try|assert)\b|@|[\w.]+(?:[(\[]| *[-+*]?=)"
)
_STARTS_WITH_DEF = re.compile(r"\s*(?:async +)?def ")
# The `x` of `def x`, `class x` or `x =`.
_DEFINED_NAME = re.compile(r"(?:(?:async +)?def +|class +|(?=\w+ *=))(\w+)")
# Sentences that stand before a bare body, which is a function's lines without its `def`.
_INTRODUCTION = re.compile(r"\n*(?:[A-Z][^\n=]*[.:!]\n+)+(?=[ \t])")
# A line such as `Explanation` or `Output: 4`, which compiles and would then raise NameError.
_HEADING = re.compile(r"\w+(?:: *\w+)?\s*")


def completed(code: str, entry: str, head: str, *, may_cut: bool) -> str:
    """Make the code into a module that compiles and defines the function, if that can be done.

    With `may_cut`, prose and a last statement that was cut off may be dropped. If nothing helps,
    the code comes back as it is, or under the head if it is a body, and will fail when it runs.
    """
    readings = list(dict.fromkeys(_readings(code, entry, head)))
    for reading in readings:
        if defines(reading, entry):
            return reading
    if may_cut:
        for reading in readings:
            shorter = _without_debris(reading, entry)
            if shorter and shorter.strip() != head.strip() and defines(shorter, entry):
                return shorter
        introduction = _INTRODUCTION.match(code)
        if introduction and has_return(code) and not has_definition(code, entry):
            return completed(code[introduction.end() :], entry, head, may_cut=True)
    if is_indented(code) and not has_definition(code, entry):
        return head + code
    return code


def _readings(code: str, entry: str, head: str) -> Iterator[str]:
    """Yield the modules that the code may have been meant as, the likeliest first.

    It may be a whole module, or a body that goes under `head`, and may have lost indentation.
    """
    if is_indented(code):
        yield textwrap.dedent(code)
        yield head + code
    else:
        yield code
        may_be_body = has_return(code) and not _STARTS_WITH_DEF.match(code) and not compiled(code)
        if not may_be_body:
            return
    # Stripping a reply, or a tokenizer, changes the indentation of its first line alone.
    if has_definition(code, entry):
        yield with_first_indent(code, "")
        return
    last_line_of_head = head.rstrip().rpartition("\n")[2]
    indent = first_indent(last_line_of_head) or "    "
    yield head + textwrap.indent(textwrap.dedent(code), indent)
    yield head + with_first_indent(code, indent)


def _without_debris(code: str, entry: str) -> str | None:
    """Cut away each statement that does not compile, if it is prose or was cut off at the end.

    Statements that look like a `_HEADING` go too. None if the fault is anything else, or if
    what is left needs a name that was cut away.
    """
    lines = code.split("\n")
    cut_names: set[str] = set()
    for _ in range(_MOST_CUTS):
        number = error_line("\n".join(lines))
        if number is None:
            break
        start, end = _statement_around(lines, min(number, len(lines)) - 1)
        first = lines[start]
        if not _STARTS_STATEMENT.match(first) or _CONTINUES_FUNCTION.match(first):
            return None
        if _LOOKS_LIKE_CODE.match(first):
            if any(_LOOKS_LIKE_CODE.match(line) for line in lines[end:]):
                return None  # code follows, so this statement is wrong rather than cut off
            end = len(lines)
        elif has_return("\n".join(lines[start:end])):
            return None  # the function may go on below this line
        defined = _DEFINED_NAME.match(first)
        if defined:
            cut_names.add(defined[1])
        del lines[start:end]
    shorter = "\n".join(_without_headings(lines)).rstrip() + "\n"
    script = compiled(shorter)
    if script is None:
        return None
    needed = {entry} | names_in(script.statements, used_names)
    return None if cut_names & needed else shorter


def _without_headings(lines: list[str]) -> list[str]:
    """Drop each line that is a whole statement and looks like a heading. One in a string stays."""
    script = compiled("\n".join(lines))
    if script is None:
        return lines
    headings = {node.lineno for node in script.statements if _HEADING.fullmatch(script.text(node))}
    return [line for number, line in enumerate(lines, 1) if number not in headings]


def _statement_around(lines: list[str], index: int) -> tuple[int, int]:
    """Return the start and end of the top-level statement that holds a line, by indentation."""
    start = index
    while start > 0 and not _STARTS_STATEMENT.match(lines[start]):
        start -= 1
    end = index + 1
    while end < len(lines) and not _STARTS_STATEMENT.match(lines[end]):
        end += 1
    return start, end
