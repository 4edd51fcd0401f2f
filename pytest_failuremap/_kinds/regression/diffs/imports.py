"""Reads and edits a module's imports one name at a time, since a statement may serve many parts."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .files import split_lines
from .outline import Definition, outline


@dataclass(frozen=True)
class ImportedName:
    key: str
    """What stays the same if it comes to be imported from elsewhere."""
    bound: str
    module: str
    statement: str
    """An import of this name alone."""
    line: int


def imported_names(definitions: Iterable[Definition]) -> dict[str, ImportedName]:
    """What the module's top-level statements import, by key."""
    names = {}
    for definition in definitions:
        for _, name in _aliases(definition):
            names[name.key] = name
    return names


def with_imports_changed(
    lines: Sequence[str], drop: Collection[str], add: Sequence[str]
) -> list[str]:
    """Drop the names with these keys, and add these statements in their place or at the top."""
    definitions = outline(lines) or []
    result = list(lines)
    position = _end_of_first_imports(definitions)
    for definition in reversed(definitions):
        aliases = list(_aliases(definition))
        kept = [alias for alias, name in aliases if name.key not in drop]
        if len(kept) < len(aliases):
            text = _without_names(definition, kept)
            result[definition.start : definition.end] = text
            position = definition.start + len(text)
    result[position:position] = [f"{statement}\n" for statement in dict.fromkeys(add)]
    return result


def _aliases(definition: Definition) -> Iterator[tuple[ast.alias, ImportedName]]:
    node = definition.node
    if definition.owner or not isinstance(node, ast.Import | ast.ImportFrom):
        return
    if getattr(node, "module", None) == "__future__":
        return
    for alias in node.names:
        key = alias.asname or alias.name
        module = alias.name
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
            key = f"* of {module}" if key == "*" else key
        statement = _statement(node, [alias])
        yield alias, ImportedName(key, key.partition(".")[0], module, statement, alias.lineno)


def _statement(node: ast.stmt, aliases: list[ast.alias]) -> str:
    if isinstance(node, ast.ImportFrom):
        return ast.unparse(ast.ImportFrom(node.module, aliases, node.level))
    return ast.unparse(ast.Import(aliases))


def _without_names(definition: Definition, kept: list[ast.alias]) -> list[str]:
    """The statement's lines. Where each dropped name has a line to itself, the others stay."""
    node = definition.node
    assert isinstance(node, ast.Import | ast.ImportFrom)
    if not kept:
        return []
    dropped = {alias.lineno for alias in node.names if alias not in kept}
    if dropped & {node.lineno, node.end_lineno, *(alias.lineno for alias in kept)}:
        return [_statement(node, kept) + "\n"]
    numbered = enumerate(split_lines(definition.text), definition.start + 1)
    return [line for number, line in numbered if number not in dropped]


def _end_of_first_imports(definitions: Sequence[Definition]) -> int:
    position = definitions[0].start if definitions else 0
    for definition in definitions:
        if definition.kind == "import":
            position = definition.end
        elif definition.kind != "assignment" or not definition.name.startswith("__"):
            break
    return position
