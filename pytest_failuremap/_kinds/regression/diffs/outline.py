"""Divides a Python file into its definitions, which are the units that a fix is taken out in."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal

from pytest_failuremap._source.names import (
    FUNCTIONS,
    IMPORTS,
    bound_names,
    bound_names_in_order,
    is_docstring,
)
from pytest_failuremap._source.parsing import parse_or_none

from .files import split_lines
from .statements import Passage, read_block, shape

Kind = Literal["function", "class", "assignment", "import", "other"]


@dataclass(frozen=True)
class Definition:
    """A statement of a module or class. A class's header is one, and each of its members."""

    kind: Kind
    owner: str
    """The dotted name of the class that it is in, if any."""
    name: str
    """Empty for an import and for other statements."""
    start: int
    end: int
    """It takes the file's lines `start:end`."""
    text: str
    node: ast.stmt = field(compare=False, repr=False)

    @property
    def full_name(self) -> str:
        return ".".join(filter(None, (self.owner, self.name)))

    @property
    def binds(self) -> set[str]:
        return bound_names(self.node)

    @property
    def identity(self) -> tuple[str, str, str]:
        """What stays the same when the definition is edited."""
        if isinstance(self.node, ast.ImportFrom):
            return self.owner, "import", "." * self.node.level + (self.node.module or "")
        if self.name:
            return self.owner, "class" if self.kind == "class" else "name", self.name
        return self.owner, self.kind, " ".join(sorted(self.binds))

    @property
    def is_a_constant(self) -> bool:
        """Whether it is a function that only returns a literal."""
        body = self.node.body if isinstance(self.node, FUNCTIONS) else []
        statements = [each for each in body if not is_docstring(each)]
        if len(statements) != 1 or not isinstance(statements[0], ast.Return):
            return False
        return not any(isinstance(node, ast.Name) for node in ast.walk(statements[0]))

    @cached_property
    def block(self) -> Passage:
        return read_block(self.text)

    def does_the_same_as(self, other: Definition, annotations: bool = True) -> bool:
        if self.text == other.text:
            return True
        mine, others = self.block.statements, other.block.statements
        return shape(mine, annotations) == shape(others, annotations)


def top_level_names(definitions: Iterable[Definition]) -> set[str]:
    """The names that a module's own statements bind."""
    names: set[str] = set()
    for definition in definitions:
        if not definition.owner:
            names |= definition.binds
    return names


def outline(lines: Sequence[str]) -> list[Definition] | None:
    """The definitions in order, without docstrings. None if the file does not parse."""
    definitions = _outline_of("".join(lines))
    return None if definitions is None else list(definitions)


@lru_cache(maxsize=8)  # several steps ask for the same few versions of a file
def _outline_of(source: str) -> tuple[Definition, ...] | None:
    tree = parse_or_none(source)
    if tree is None:
        return None
    lines = split_lines(source)
    definitions: list[Definition] = []
    for definition in _definitions(tree.body, "", lines):
        if definitions and definition.start < definitions[-1].end:  # as in `a = 1; b = 2`
            first = definitions.pop()
            text = "".join(lines[first.start : definition.end])
            definition = replace(first, end=definition.end, text=text)
        definitions.append(definition)
    return tuple(definitions)


def _definitions(body: list[ast.stmt], owner: str, lines: Sequence[str]) -> Iterator[Definition]:
    for node in body:
        if is_docstring(node):
            continue
        start, end = _first_line(node), node.end_lineno or node.lineno
        members: list[ast.stmt] = []
        if isinstance(node, ast.ClassDef) and _starts_its_line(node.body[0], lines):
            members = node.body
            end = _first_line(members[0])
            while lines[end - 1].strip()[:1] in ("", "#"):
                end -= 1
        kind, name = _kind_and_name(node)
        definition = Definition(kind, owner, name, start, end, "".join(lines[start:end]), node)
        yield definition
        yield from _definitions(members, definition.full_name, lines)


def _first_line(node: ast.stmt) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return (decorators[0].lineno if decorators else node.lineno) - 1


def _starts_its_line(node: ast.stmt, lines: Sequence[str]) -> bool:
    return not lines[node.lineno - 1][: node.col_offset].strip()


def _kind_and_name(node: ast.stmt) -> tuple[Kind, str]:
    if isinstance(node, FUNCTIONS):
        return "function", node.name
    if isinstance(node, ast.ClassDef):
        return "class", node.name
    if isinstance(node, IMPORTS):
        return "import", ""
    if isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
        for name in bound_names_in_order(node):
            return "assignment", name
    return "other", ""
