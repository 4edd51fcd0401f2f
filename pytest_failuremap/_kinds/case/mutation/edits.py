"""Writes mutants as source text that differs from the original only where the mistake is."""

from __future__ import annotations

import ast
import copy
import warnings
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pytest_failuremap._source.names import lines_of
from pytest_failuremap._source.parsing import parse_with_warnings

from .equivalence import behaviour, is_equivalent, is_inert
from .operators import mutations, mutations_in_place

_INDENTED = "if True:\n"


@dataclass(frozen=True)
class LineEdit:
    """Lines to take out of a file, and lines to put in their place."""

    kind: str
    line: int
    """The first that changes, from 1."""
    removed: tuple[str, ...]
    added: tuple[str, ...]

    def applied_to(self, source: str) -> str:
        lines = source.split("\n")
        lines[self.line - 1 : self.line - 1 + len(self.removed)] = self.added
        return "\n".join(lines)


def edits_of(source: str, statements: Iterable[ast.stmt]) -> list[LineEdit]:
    """Make the mutants of these statements. Each compiles, and unlike the original and the others.

    Not for use in threads, since it changes the warning filters.
    """
    lines, edits = source.split("\n"), list[LineEdit]()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for span in dict.fromkeys(map(lines_of, statements)):
            # One statement is parsed again for each of its mutants, and not the whole module.
            old = lines[span.start - 1 : span.stop - 1]
            head = _INDENTED if old[0][:1] in " \t" else ""
            for kind, text in _mutants(head + "\n".join(old), is_indented=bool(head)):
                edits.append(_trimmed(kind, span.start, old, text.removeprefix(head).split("\n")))
    return sorted(edits, key=lambda edit: edit.line)


def _mutants(text: str, *, is_indented: bool) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each mutant of one statement."""
    seen = {_behaviour(text)}
    if None in seen:  # it shares a line with the end of something else
        return
    tree: Any = parse_with_warnings(text)
    for path in _paths([tree, tree.body[0]] if is_indented else [tree]):
        node, parent = path[-1], path[-2]
        if is_indented and node is tree.body[0].test:
            continue
        for kind, mutated in (*mutations(node), *mutations_in_place(node, parent)):
            if is_equivalent(kind, node, mutated, parent):
                continue
            changed = _rewritten(text, path, mutated)
            if changed and (compiled := _behaviour(changed)) and compiled not in seen:
                seen.add(compiled)
                yield kind, changed


def _paths(path: list[ast.AST]) -> Iterator[list[ast.AST]]:
    """The path from the root to each node below the last of `path`."""
    for field, value in ast.iter_fields(path[-1]):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and not is_inert(child, path[-1], field):
                yield [*path, child]
                yield from _paths([*path, child])


def _rewritten(text: str, path: list[ast.AST], mutated: ast.AST) -> str | None:
    """The smallest edit that parses as the mutated tree. An f-string may need a larger one."""
    nodes = [mutated]
    for child, parent in pairwise(reversed(path)):
        nodes.append(_replacing(parent, child, nodes[-1]))
    wanted = ast.dump(nodes[-1])
    for old, new in zip(reversed(path), nodes, strict=True):
        if not isinstance(old, ast.expr | ast.stmt):
            continue
        for source in _sources_of(new, text):
            changed = _spliced(text, old, source)
            try:
                if ast.dump(parse_with_warnings(changed)) == wanted:
                    return changed
            except (SyntaxError, ValueError):
                continue
    return None


def _replacing(parent: ast.AST, old: ast.AST, new: ast.AST) -> ast.AST:
    changed = copy.copy(parent)
    for field, value in ast.iter_fields(parent):
        if isinstance(value, list):
            setattr(changed, field, [new if item is old else item for item in value])
        elif value is old:
            setattr(changed, field, new)
    return changed


def _sources_of(node: ast.AST, text: str) -> Iterator[str]:
    """Yield ways to write a node, the nearest to the author's own `text` first."""
    for tree in (_LiteralsAsWritten(text).visit(copy.deepcopy(node)), node):
        try:
            source = ast.unparse(tree)
        except ValueError:  # older f-strings cannot hold every expression
            continue
        if "'" in source and "'" not in text:
            yield source.replace("'", '"')
        yield from (source, f"({source})")


class _LiteralsAsWritten(ast.NodeTransformer):
    """Keeps the author's quotes and digits out of the diff."""

    def __init__(self, text: str) -> None:
        self._text = text

    def visit_Constant(self, node: ast.expr) -> ast.expr:
        try:
            written = ast.get_source_segment(self._text, node)
        except (IndexError, UnicodeError):  # before Python 3.12, places in f-strings can be wrong
            return node
        return ast.Name(written, ast.Load()) if written else node

    visit_JoinedStr = visit_Constant


def _spliced(text: str, node: Any, source: str) -> str:
    """Put `source` in the place of a node, whose columns count bytes."""
    content = text.encode()
    lines = content.split(b"\n")
    start = sum(len(line) + 1 for line in lines[: node.lineno - 1]) + node.col_offset
    end = sum(len(line) + 1 for line in lines[: node.end_lineno - 1]) + node.end_col_offset
    return (content[:start] + source.encode() + content[end:]).decode(errors="replace")


def _behaviour(text: str) -> Hashable | None:
    try:
        return behaviour(compile(text, "<mutant>", "exec", dont_inherit=True))
    except (SyntaxError, ValueError):
        return None


def _trimmed(kind: str, line: int, old: list[str], new: list[str]) -> LineEdit:
    """Make an edit without the lines that are the same at both ends."""
    while old[1:] and new[1:] and old[0] == new[0]:
        line, old, new = line + 1, old[1:], new[1:]
    while old[1:] and new[1:] and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
    return LineEdit(kind, line, tuple(old), tuple(new))
