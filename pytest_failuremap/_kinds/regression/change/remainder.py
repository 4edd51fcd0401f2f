"""Puts back what differs though no part does: the order of statements, docstrings, modes and so on.

Each changed file goes back whole, and what the change added is written below the old text.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence

from pytest_failuremap._kinds.regression.diffs.files import TextFile, is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.outline import outline
from pytest_failuremap._source.parsing import parse_or_none

from .history import ProposedChange
from .piece import Piece
from .split import SortedFiles, as_whole_file


def old_files(change: ProposedChange, files: SortedFiles, pieces: Sequence[Piece]) -> list[Piece]:
    """A piece for each file that exists on both sides, and differs by more than additions."""
    found = []
    for path in files.code:
        old = change.old_content(path)
        if old is None or change.after.read(path) is None:
            continue
        additions = [piece for piece in pieces if piece.path == path and piece.role == "new"]
        if additions and _only_grew(path, change) and path not in change.old_modes:
            continue
        content = _with_additions(old, additions)
        if content != change.after.read(path) or path in change.old_modes:
            found.append(as_whole_file(Piece("fix", path), content, change))
    return found


def has_other_order_or_mode(change: ProposedChange, path: str) -> bool:
    """Whether a file has a difference that is in no part, and often changes what code does."""
    if path in change.old_modes:
        return True
    if not is_python(path):
        return False
    before, after = (
        _statements(each) for each in (change.old_content(path), change.after.read(path))
    )
    old_order = [each for each in before if each in after]
    new_order = [each for each in after if each in before]
    return old_order != new_order


def _statements(content: bytes | None) -> list[tuple[str, str, str]]:
    identities = [definition.identity for definition in outline(text_lines(content)) or ()]
    return list(dict.fromkeys(identities))


def _only_grew(path: str, change: ProposedChange) -> bool:
    """Whether each of the old file's statements is still there, word for word and in its order."""
    before, after = (
        _top_level(each) for each in (change.old_content(path), change.after.read(path))
    )
    remaining = iter(after)
    return all(statement in remaining for statement in before)


def _top_level(content: bytes | None) -> list[str]:
    tree = parse_or_none("".join(text_lines(content)))
    statements = tree.body if tree else []
    return [ast.dump(statement) for statement in statements]


def _with_additions(old: bytes, additions: Sequence[Piece]) -> bytes:
    if not additions:
        return old
    file = TextFile.decode(old)
    imports_first = sorted(additions, key=lambda piece: not piece.is_import)
    texts = [f"\n\n{piece.text.rstrip()}\n" for piece in imports_first]
    new_names = {piece.name for piece in additions if piece.name}
    if any(line.startswith("__all__") for line in file.lines) and new_names:
        texts.append(f"\n__all__ = [*__all__, *{sorted(new_names)}]\n")
    return file.encode([*file.lines, *texts])
