"""Reads and edits a module's imports one name at a time, since a statement may serve many parts."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .files import split_lines
from .outline import Definition, outline


@dataclass(frozen=True)
class ImportedName:
    """One of the names in an import statement."""

    key: str
    """Its alias, or else its name, whatever module it comes from. For a star, `* of MODULE`."""
    bound: str
    """The variable that it binds. For `import os.path` that is `os`, and the key is `os.path`."""
    module: str
    """The module that it is, or comes from, without the dots of a relative import."""
    statement: str
    """An import of this name alone."""
    line: int


def imported_names(definitions: Iterable[Definition]) -> dict[str, ImportedName]:
    """Return what a module's top-level statements import, by key."""
    names = {}
    for definition in definitions:
        for _, name in _aliases(definition):
            names[name.key] = name
    return names


def with_imports_changed(
    lines: Sequence[str], drop: Collection[str], add: Sequence[str]
) -> list[str]:
    """Return a file's lines without the imports whose keys are in `drop`, and with those of `add`.

    `add` holds whole statements. They go where the first name was dropped, or else below the file's
    first imports.
    """
    definitions = outline(lines) or []
    result = list(lines)
    position = _end_of_first_imports(definitions)
    for definition in reversed(definitions):  # from the end, so that earlier line numbers hold
        aliases = list(_aliases(definition))
        kept = [alias for alias, name in aliases if name.key not in drop]
        if len(kept) < len(aliases):
            remaining_lines = _with_only(kept, definition)
            result[definition.start : definition.end] = remaining_lines
            position = definition.start + len(remaining_lines)
    result[position:position] = [f"{statement}\n" for statement in dict.fromkeys(add)]
    return result


def _aliases(definition: Definition) -> Iterator[tuple[ast.alias, ImportedName]]:
    """Yield each name of a top-level import, with its node. Those of `__future__` do not count."""
    node = definition.node
    if definition.owner or not isinstance(node, ast.Import | ast.ImportFrom):
        return
    if isinstance(node, ast.ImportFrom) and node.module == "__future__":
        return
    for alias in node.names:
        key = alias.asname or alias.name
        module = alias.name
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
        if key == "*":
            key = f"* of {module}"
        bound = key.partition(".")[0]
        yield alias, ImportedName(key, bound, module, _statement(node, [alias]), alias.lineno)


def _statement(node: ast.stmt, aliases: list[ast.alias]) -> str:
    """Spell an import like `node`, of these names."""
    if isinstance(node, ast.ImportFrom):
        return ast.unparse(ast.ImportFrom(node.module, aliases, node.level))
    return ast.unparse(ast.Import(aliases))


def _with_only(kept: list[ast.alias], definition: Definition) -> list[str]:
    """Return the lines of an import with only some of its names.

    If the others have lines to themselves, those are removed. Otherwise it is written anew.
    """
    node = definition.node
    assert isinstance(node, ast.Import | ast.ImportFrom)
    if not kept:
        return []
    dropped_lines = {alias.lineno for alias in node.names if alias not in kept}
    needed_lines = {alias.lineno for alias in kept} | {node.lineno, node.end_lineno}
    if dropped_lines & needed_lines:
        return [_statement(node, kept) + "\n"]
    numbered = enumerate(split_lines(definition.text), definition.start + 1)
    return [line for number, line in numbered if number not in dropped_lines]


def _end_of_first_imports(definitions: Sequence[Definition]) -> int:
    """Return the index of the line below the imports that open a file.

    An assignment such as `__all__ = [...]` may stand among them.
    """
    position = definitions[0].start if definitions else 0
    for definition in definitions:
        if definition.kind == "import":
            position = definition.end
        elif definition.kind != "assignment" or not definition.name.startswith("__"):
            break
    return position
