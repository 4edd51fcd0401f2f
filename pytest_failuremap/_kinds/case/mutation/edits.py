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

# Put above an indented statement, so that it parses by itself.
_BLOCK_OPENER = "if True:\n"


@dataclass(frozen=True)
class LineEdit:
    """Lines to take out of a file, and lines to put in their place."""

    kind: str
    """What sort of mistake it makes, such as `boundary`."""
    line: int
    """The number of the first line that changes, counted from 1."""
    removed: tuple[str, ...]
    added: tuple[str, ...]

    def applied_to(self, source: str) -> str:
        lines = source.split("\n")
        start = self.line - 1
        lines[start : start + len(self.removed)] = self.added
        return "\n".join(lines)


def edits_of(source: str, statements: Iterable[ast.stmt]) -> list[LineEdit]:
    """Make an edit of `source` for each mutant of these statements, in the order of their lines.

    Each mutant compiles, and to other bytecode than the original and the other mutants. This is not
    for use in threads, since it changes the warning filters.
    """
    lines = source.split("\n")
    spans = dict.fromkeys(lines_of(node) for node in statements)  # statements may share a line
    edits = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for span in spans:
            # One statement is parsed again for each of its mutants, and not the whole module.
            old_lines = lines[span.start - 1 : span.stop - 1]
            is_indented = old_lines[0][:1] in " \t"
            opener = _BLOCK_OPENER if is_indented else ""
            text = opener + "\n".join(old_lines)
            for kind, mutant_text in _mutants_of_statement(text, has_opener=is_indented):
                new_lines = mutant_text.removeprefix(opener).split("\n")
                edits.append(_trimmed_edit(kind, span.start, old_lines, new_lines))
    return sorted(edits, key=lambda edit: edit.line)


def _mutants_of_statement(text: str, *, has_opener: bool) -> Iterator[tuple[str, str]]:
    """Yield the kind of mistake and the whole new text, for each mutant of one statement.

    `has_opener` says that `text` starts with `_BLOCK_OPENER`, which is not to be mutated.
    """
    original = _behaviour_of_text(text)
    if original is None:  # its lines do not compile alone, as when another statement ends on one
        return
    behaviours_seen = {original}
    tree: Any = parse_with_warnings(text)
    start = [tree, tree.body[0]] if has_opener else [tree]
    for path in _paths_below(start):
        node = path[-1]
        parent = path[-2]
        if has_opener and node is tree.body[0].test:  # the opener's own `True`
            continue
        for kind, mutated in (*mutations(node), *mutations_in_place(node, parent)):
            if is_equivalent(kind, node, mutated, parent):
                continue
            mutant_text = _text_with_mutation(text, path, mutated)
            if not mutant_text:
                continue
            mutant_behaviour = _behaviour_of_text(mutant_text)
            if mutant_behaviour is not None and mutant_behaviour not in behaviours_seen:
                behaviours_seen.add(mutant_behaviour)
                yield kind, mutant_text


def _paths_below(path: list[ast.AST]) -> Iterator[list[ast.AST]]:
    """Yield the path to each node that is worth mutating, below the node at which `path` ends.

    A path lists the nodes from the root down.
    """
    parent = path[-1]
    for field, value in ast.iter_fields(parent):
        children = value if isinstance(value, list) else [value]
        for child in children:
            if isinstance(child, ast.AST) and not is_inert(child, parent, field):
                child_path = [*path, child]
                yield child_path
                yield from _paths_below(child_path)


def _text_with_mutation(text: str, path: list[ast.AST], mutated: ast.AST) -> str | None:
    """Return `text` with `mutated` in place of the node at which `path` ends. None if it cannot.

    To keep the diff small, only that node's text is replaced. If the result does not parse as the
    mutated tree, as in an f-string, the text of its parent is replaced instead, and so on upwards.
    """
    # Both lists go from the mutated node up to the root.
    old_nodes = path[::-1]
    new_nodes = [mutated]
    for child, parent in pairwise(old_nodes):
        new_nodes.append(_copy_with_child(parent, child, new_nodes[-1]))
    wanted_tree = ast.dump(new_nodes[-1])

    for old, new in zip(old_nodes, new_nodes, strict=True):
        if not isinstance(old, ast.expr | ast.stmt):
            continue
        for spelling in _spellings_of(new, text):
            changed = _with_node_text(text, old, spelling)
            try:
                if ast.dump(parse_with_warnings(changed)) == wanted_tree:
                    return changed
            except (SyntaxError, ValueError):
                continue
    return None


def _copy_with_child(parent: ast.AST, old: ast.AST, new: ast.AST) -> ast.AST:
    """Return a shallow copy of a node, with `new` in place of its child `old`."""
    changed = copy.copy(parent)
    for field, value in ast.iter_fields(parent):
        if value is old:
            setattr(changed, field, new)
        elif isinstance(value, list) and old in value:
            children = list(value)
            children[children.index(old)] = new
            setattr(changed, field, children)
    return changed


def _spellings_of(node: ast.AST, text: str) -> Iterator[str]:
    """Yield ways to write a node, starting with the one most like the author's own `text`.

    Each is also tried in brackets, which it may need among the operators around it.
    """
    with_authors_literals = _LiteralsAsWritten(text).visit(copy.deepcopy(node))
    for tree in (with_authors_literals, node):
        try:
            source = ast.unparse(tree)
        except ValueError:  # older f-strings cannot hold every expression
            continue
        if "'" in source and "'" not in text:
            yield source.replace("'", '"')
        yield source
        yield f"({source})"


class _LiteralsAsWritten(ast.NodeTransformer):
    """Makes a tree unparse with the author's own quotes and digits, to keep a mutant's diff small.

    Each literal becomes a `Name` that holds its text, since a name is unparsed as it is.
    """

    def __init__(self, text: str) -> None:
        self._text = text

    def visit_Constant(self, node: ast.expr) -> ast.expr:
        try:
            written = ast.get_source_segment(self._text, node)
        except (IndexError, UnicodeError):  # before Python 3.12, places in f-strings can be wrong
            return node
        return ast.Name(written, ast.Load()) if written else node

    visit_JoinedStr = visit_Constant


def _with_node_text(text: str, node: Any, source: str) -> str:
    """Return `text` with `source` in the place of a node. A node's columns count bytes."""
    content = text.encode()
    lines = content.split(b"\n")
    start = sum(len(line) + 1 for line in lines[: node.lineno - 1]) + node.col_offset
    end = sum(len(line) + 1 for line in lines[: node.end_lineno - 1]) + node.end_col_offset
    return (content[:start] + source.encode() + content[end:]).decode(errors="replace")


def _behaviour_of_text(text: str) -> Hashable | None:
    """Compile a text, and return a key for comparing its bytecode. None if it does not compile."""
    try:
        return behaviour(compile(text, "<mutant>", "exec", dont_inherit=True))
    except (SyntaxError, ValueError):
        return None


def _trimmed_edit(kind: str, line: int, old: list[str], new: list[str]) -> LineEdit:
    """Make the edit from `old` to `new`, less the lines with which both start or both end."""
    while len(old) > 1 and len(new) > 1 and old[0] == new[0]:
        line += 1
        old = old[1:]
        new = new[1:]
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        old = old[:-1]
        new = new[:-1]
    return LineEdit(kind, line, tuple(old), tuple(new))
