"""Makes a module of a model's code: puts a body under its head, and cuts away what is not code.

Nothing inside the function is ever cut, so a function that does not compile stays that way.
"""

import re
import textwrap
from collections.abc import Iterator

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
_DEFINED_NAME = re.compile(r"(?:(?:async +)?def +|class +|(?=\w+ *=))(\w+)")
# Sentences that stand before a bare body.
_INTRODUCTION = re.compile(r"\n*(?:[A-Z][^\n=]*[.:!]\n+)+(?=[ \t])")
_ONE_WORD = re.compile(r"\w+(?:: *\w+)?\s*")


def completed(code: str, entry: str, head: str, *, may_cut: bool) -> str:
    """The first reading of the code that defines the function. Failing that, the plainest one."""
    readings = list(dict.fromkeys(_readings(code, entry, head)))
    for reading in readings:
        if defines(reading, entry):
            return reading
    for reading in readings if may_cut else ():
        shorter = _without_debris(reading, entry)
        if shorter and shorter.strip() != head.strip() and defines(shorter, entry):
            return shorter
    introduction = _INTRODUCTION.match(code) if may_cut else None
    if introduction and has_return(code) and not has_definition(code, entry):
        return completed(code[introduction.end() :], entry, head, may_cut=True)
    if is_indented(code) and not has_definition(code, entry):
        return head + code
    return code


def _readings(code: str, entry: str, head: str) -> Iterator[str]:
    """The code as a whole module, and then as a body, with its indentation put right."""
    yield textwrap.dedent(code) if is_indented(code) else code
    indent = first_indent(head.rstrip().rpartition("\n")[2]) or "    "
    if is_indented(code):
        yield head + code
    elif not has_return(code) or re.match(r"\s*(?:async +)?def ", code) or compiled(code):
        return
    if has_definition(code, entry):
        yield with_first_indent(code, "")
        return
    yield head + textwrap.indent(textwrap.dedent(code), indent)
    # Stripping a reply, or a tokenizer, takes indentation from its first line alone.
    yield head + with_first_indent(code, indent)


def _without_debris(code: str, entry: str) -> str | None:
    """Drop prose, and a last statement that was cut off. None if the fault is anything else."""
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
            if any(map(_LOOKS_LIKE_CODE.match, lines[end:])):
                return None
            end = len(lines)
        elif has_return("\n".join(lines[start:end])):
            return None  # the function may go on below this line
        if defined := _DEFINED_NAME.match(first):
            cut_names.add(defined[1])
        del lines[start:end]
    # A heading such as `Explanation` compiles, and would then raise NameError.
    shorter = "\n".join(line for line in lines if not _ONE_WORD.fullmatch(line)).rstrip() + "\n"
    script = compiled(shorter)
    if script is None:
        return None
    needed = {entry}.union(*map(used_names, script.statements))
    return None if cut_names & needed else shorter


def _statement_around(lines: list[str], index: int) -> tuple[int, int]:
    """The range of the top-level statement that holds a line, going by indentation alone."""
    start = index
    while start > 0 and not _STARTS_STATEMENT.match(lines[start]):
        start -= 1
    end = index + 1
    while end < len(lines) and not _STARTS_STATEMENT.match(lines[end]):
        end += 1
    return start, end
