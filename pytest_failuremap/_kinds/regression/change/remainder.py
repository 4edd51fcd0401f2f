"""Undoes what the usual pieces leave out: the order of statements, docstrings, modes and so on.

Each changed file goes back whole, and what the change added is written below the old text.
"""

from __future__ import annotations

import ast
from collections.abc import Sequence

from pytest_failuremap._kinds.regression.diffs.files import TextFile, is_python, text_lines
from pytest_failuremap._kinds.regression.diffs.outline import DefinitionIdentity, outline
from pytest_failuremap._source.parsing import parse_or_none

from .history import ProposedChange
from .piece import Piece
from .split import SortedFiles, as_whole_file


def old_files(change: ProposedChange, files: SortedFiles, pieces: Sequence[Piece]) -> list[Piece]:
    """Return a piece for each edited file, which puts the whole of its old text and mode back.

    The new code among `pieces` is appended to that text. A file that only gained code is skipped.
    """
    whole_files = []
    for path in files.code:
        old = change.old_content(path)
        new = change.after.read(path)
        if old is None or new is None:
            continue
        has_other_mode = path in change.old_modes
        additions = [piece for piece in pieces if piece.path == path and piece.role == "new"]
        if additions and _only_grew(old, new) and not has_other_mode:
            continue
        content = _with_additions(old, additions)
        if content != new or has_other_mode:
            whole_files.append(as_whole_file(Piece("fix", path), content, change))
    return whole_files


def has_other_order_or_mode(change: ProposedChange, path: str) -> bool:
    """Whether a file's mode or the order of its statements changed, as often matters to code."""
    if path in change.old_modes:
        return True
    if not is_python(path):
        return False
    before = _identities(change.old_content(path))
    after = _identities(change.after.read(path))
    old_order = [identity for identity in before if identity in after]
    new_order = [identity for identity in after if identity in before]
    return old_order != new_order


def _identities(content: bytes | None) -> list[DefinitionIdentity]:
    """List the identities of a file's definitions in order, each once."""
    definitions = outline(text_lines(content)) or []
    return list(dict.fromkeys(definition.identity for definition in definitions))


def _only_grew(old: bytes, new: bytes) -> bool:
    """Whether each of the old file's statements is in the new one, unchanged and in its order."""
    # `in` uses up an iterator as far as the match, so each search starts where the last one ended.
    remaining = iter(_dumped_statements(new))
    return all(statement in remaining for statement in _dumped_statements(old))


def _dumped_statements(content: bytes) -> list[str]:
    """Return each top-level statement's syntax tree as text. Empty if the file does not parse."""
    tree = parse_or_none("".join(text_lines(content)))
    if tree is None:
        return []
    return [ast.dump(statement) for statement in tree.body]


def _with_additions(old: bytes, additions: Sequence[Piece]) -> bytes:
    """Append the new imports and definitions to an old file, and their names to its `__all__`."""
    if not additions:
        return old
    file = TextFile.decode(old)
    imports_first = sorted(additions, key=lambda piece: not piece.is_import)
    texts = [f"\n\n{piece.text.rstrip()}\n" for piece in imports_first]
    new_names = {piece.name for piece in additions if piece.name}
    if any(line.startswith("__all__") for line in file.lines) and new_names:
        texts.append(f"\n__all__ = [*__all__, *{sorted(new_names)}]\n")
    return file.encode([*file.lines, *texts])
