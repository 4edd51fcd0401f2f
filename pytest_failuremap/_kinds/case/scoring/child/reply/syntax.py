"""Small questions about text that may or may not be Python."""

import ast
import re
import warnings

from pytest_failuremap._source.parsing import PARSE_ERRORS
from pytest_failuremap._source.script import Script

_FIRST_CODE = re.compile(r"^([ \t]*)[^\s#]", re.M)
_RETURN = re.compile(r"^[ \t]*(?:return|yield)\b", re.M)


def compiled(code: str) -> Script | None:
    """Return the code's statements, or None unless it compiles. A stray `return` does not."""
    try:
        return _compile(code)
    except PARSE_ERRORS:
        return None


def error_line(code: str) -> int | None:
    """Return the line of the first syntax error, or None if there is none to point at."""
    try:
        _compile(code)
    except PARSE_ERRORS as error:
        return getattr(error, "lineno", None)
    return None


def defines(code: str, entry: str) -> bool:
    """Whether the code compiles, and binds the function's name at its top level."""
    return bool(_binding_statements(code, entry))


def has_definition(text: str, entry: str) -> bool:
    """Whether a line starts a `def` or a `class` of that name, whether or not it compiles."""
    start = rf"^[ \t]*(?:(?:async +)?def|class) +{re.escape(entry)}\b"
    return entry in text and bool(re.search(start, text, re.M))


def gives_function(text: str, entry: str) -> bool:
    """Whether a part of a reply offers the function: by `def`, by assignment or under an alias.

    A part that only imports it by name, as in `from solution import solve`, is an example of use.
    """
    if has_definition(text, entry):
        return True
    return any(not _imports_by_name(node, entry) for node in _binding_statements(text, entry))


def _binding_statements(code: str, name: str) -> list[ast.stmt]:
    """Return the top-level statements that bind a name. Empty if the code does not compile."""
    if name not in code:
        return []
    script = compiled(code)
    if script is None:
        return []
    return [script.statements[position] for position in script.binders(name)]


def _imports_by_name(node: ast.stmt, name: str) -> bool:
    return isinstance(node, ast.ImportFrom) and any(alias.name == name for alias in node.names)


def has_return(text: str) -> bool:
    """Whether a line starts with `return` or `yield`."""
    return bool(_RETURN.search(text))


def first_indent(text: str) -> str:
    """Return the indentation of the first line that is neither blank nor a comment."""
    first = _FIRST_CODE.search(text)
    return first[1] if first else ""


def with_first_indent(text: str, indent: str) -> str:
    """Return the text with this indentation on its first line of code, and on no other."""
    first = _FIRST_CODE.search(text)
    if first is None:
        return text
    return text[: first.start()] + indent + text[first.end(1) :]


def is_indented(text: str) -> bool:
    return bool(first_indent(text))


def _compile(code: str) -> Script:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        script = Script(code, "<sample>")
        script.compile(*script.statements)
    return script
