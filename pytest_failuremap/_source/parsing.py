"""Parses Python source, safely from any thread.

This runs in child processes too, so it uses the standard library alone.
"""

import ast
import warnings
from _thread import RLock
from collections.abc import Iterator
from contextlib import contextmanager

PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
"""What parsing raises for text that Python cannot take."""

PARSER_LOCK = RLock()
"""In Python 3.11.0 to 3.11.7, two threads that parse at once can get a SystemError. And in every
version, two that change the warning filters can leave them changed."""


@contextmanager
def without_warnings() -> Iterator[None]:
    """Ignore what Python has to say of some source, so that `-W error` changes nothing."""
    with PARSER_LOCK, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def parse(source: str | bytes, filename: str = "<unknown>") -> ast.Module:
    """Parse a module, and show none of Python's warnings about it."""
    with without_warnings():
        return parse_with_warnings(source, filename)


def parse_or_none(source: str) -> ast.Module | None:
    """Parse a module as `parse` does. Return None if this Python cannot parse it."""
    try:
        return parse(source)
    except PARSE_ERRORS:
        return None


def parse_with_warnings(source: str | bytes, filename: str = "<unknown>") -> ast.Module:
    """Parse a module under the warning filters that are in force."""
    with PARSER_LOCK:
        return ast.parse(source, filename)  # noqa: TID251


def parse_expression(text: str) -> ast.expr:
    with PARSER_LOCK:
        return ast.parse(text, mode="eval").body  # noqa: TID251
