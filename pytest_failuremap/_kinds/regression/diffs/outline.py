"""Divides a Python file into its definitions, which are the units that a fix is taken out in."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from pytest_failuremap._source.names import (
    FUNCTIONS,
    IMPORTS,
    bound_names,
    bound_names_in_order,
    is_docstring,
    lines_of,
)
from pytest_failuremap._source.parsing import parse_or_none

from .files import split_lines
from .statements import Passage, read_passage, shape

Kind = Literal["function", "class", "assignment", "import", "other"]


class DefinitionIdentity(NamedTuple):
    """What stays the same when a definition is edited, so that its versions can be paired."""

    owner: str
    category: str
    """Its `kind`, but `"name"` for both a function and an assignment, which can then be paired."""
    label: str
    """Its name. For a `from` import the module, and for other statements the names they bind."""


@dataclass(frozen=True)
class Definition:
    """One statement at the top of a module or of a class, such as a function or an import.

    For a class, the lines and text are those of its header alone. Each member is a definition too.
    """

    kind: Kind
    owner: str
    """The dotted name of the class that it is in, if any."""
    name: str
    """Empty for an import and for other statements."""
    start: int
    end: int
    """It takes the file's lines `start:end`, counted from 0."""
    text: str
    node: ast.stmt = field(compare=False, repr=False)

    @property
    def full_name(self) -> str:
        """Its name with its class's, as in `Cart.total`."""
        if self.owner and self.name:
            return f"{self.owner}.{self.name}"
        return self.owner or self.name

    @property
    def binds(self) -> set[str]:
        return bound_names(self.node)

    @property
    def identity(self) -> DefinitionIdentity:
        if isinstance(self.node, ast.ImportFrom):
            module = "." * self.node.level + (self.node.module or "")
            return DefinitionIdentity(self.owner, "import", module)
        if self.kind == "class":
            return DefinitionIdentity(self.owner, "class", self.name)
        if self.name:
            return DefinitionIdentity(self.owner, "name", self.name)
        return DefinitionIdentity(self.owner, self.kind, " ".join(sorted(self.binds)))

    @property
    def is_a_constant(self) -> bool:
        """Whether it is a function that only returns a literal."""
        if not isinstance(self.node, FUNCTIONS):
            return False
        body = [statement for statement in self.node.body if not is_docstring(statement)]
        if len(body) != 1 or not isinstance(body[0], ast.Return):
            return False
        return not any(isinstance(node, ast.Name) for node in ast.walk(body[0]))

    @cached_property
    def passage(self) -> Passage:
        """Its text as logical lines and tokens."""
        return read_passage(self.text)

    def does_the_same_as(self, other: Definition, *, annotations: bool = True) -> bool:
        """Whether the two are the same code but for layout, comments and docstrings.

        With `annotations=False`, their annotations may differ too.
        """
        if self.text == other.text:
            return True
        own_shape = shape(self.passage.statements, annotations=annotations)
        return own_shape == shape(other.passage.statements, annotations=annotations)


def top_level_names(definitions: Iterable[Definition]) -> set[str]:
    """Return the names that a module binds outside its classes."""
    names: set[str] = set()
    for definition in definitions:
        if not definition.owner:
            names |= definition.binds
    return names


def outline(lines: Sequence[str]) -> list[Definition] | None:
    """Return a file's definitions in order. None if it does not parse.

    The docstring of the module or of a class is not a definition.
    """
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
        if definitions and definition.start < definitions[-1].end:
            # Statements that share a line, as in `a = 1; b = 2`, make one definition.
            first = definitions.pop()
            text = "".join(lines[first.start : definition.end])
            definition = replace(first, end=definition.end, text=text)
        definitions.append(definition)
    return tuple(definitions)


def _definitions(body: list[ast.stmt], owner: str, lines: Sequence[str]) -> Iterator[Definition]:
    """Yield the definitions in a module's or a class's body, each class before its members."""
    for node in body:
        if is_docstring(node):
            continue
        start = _first_line(node)
        end = node.end_lineno or node.lineno
        members: list[ast.stmt] = []
        if isinstance(node, ast.ClassDef) and _starts_its_line(node.body[0], lines):
            members = node.body
            end = _end_of_header(node, lines)
        kind, name = _kind_and_name(node)
        definition = Definition(kind, owner, name, start, end, "".join(lines[start:end]), node)
        yield definition
        yield from _definitions(members, definition.full_name, lines)


def _end_of_header(node: ast.ClassDef, lines: Sequence[str]) -> int:
    """Return where a class's header ends: above the blank lines and comments that open its body."""
    end = _first_line(node.body[0])
    while lines[end - 1].strip()[:1] in ("", "#"):
        end -= 1
    return end


def _first_line(node: ast.stmt) -> int:
    """Return the index of a statement's first line, which may be a decorator's."""
    return lines_of(node).start - 1


def _starts_its_line(node: ast.stmt, lines: Sequence[str]) -> bool:
    """Whether only spaces come before it, unlike the `pass` of `class Empty: pass`."""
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
            return "assignment", name  # the first, if it binds several
    return "other", ""
