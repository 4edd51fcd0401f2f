"""What one statement of a test file is, and what it refers to."""

from __future__ import annotations

import ast
from functools import cached_property

from ...._source.fingerprint import stable_dump
from ...._source.names import IMPORTS, global_names
from .modules import Import, dotted_name, imports_in


class CodeSurvey:
    """What one statement names, found in one pass, since a test module may hold thousands."""

    def __init__(self, statement: ast.stmt) -> None:
        self._statement = statement
        self.dump = stable_dump(statement)
        self.references: set[tuple[str, ...]] = set()
        """Its dotted names, each in full. Some may be its own variables."""
        self.imports: list[Import] = []
        self.words: set[str] = set()
        """Its names and attributes."""
        self.strings: set[str] = set()
        prefixes: set[ast.AST] = set()
        for node in ast.walk(statement):  # a node comes before those that it holds
            if isinstance(node, ast.Name | ast.Attribute):
                self.words.add(node.id if isinstance(node, ast.Name) else node.attr)
                if node not in prefixes and (names := dotted_name(node)):
                    self.references.add(names)
                if isinstance(node, ast.Attribute):
                    prefixes.add(node.value)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                self.strings.add(node.value)
            elif isinstance(node, IMPORTS):
                self.imports += imports_in(node)

    @cached_property
    def global_names(self) -> set[str]:
        return global_names(self._statement)


class Readings(dict[ast.stmt, CodeSurvey]):
    """Reads each statement once, since many tests share their helpers."""

    def __missing__(self, statement: ast.stmt) -> CodeSurvey:
        self[statement] = CodeSurvey(statement)
        return self[statement]
