"""Outlines a Python module."""

from __future__ import annotations

import ast
import copy
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pytest_failuremap._source.digests.spelling import stable_dump, without_prose
from pytest_failuremap._source.digests.statements import acts_on_import, run_on_import
from pytest_failuremap._source.names import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    affected_names,
    bound_names,
    global_names,
    lines_of,
    root_name,
)
from pytest_failuremap._source.parsing import PARSE_ERRORS, parse, without_warnings
from pytest_failuremap._usage.outlines.outline import (
    Chain,
    ImportBinding,
    ModuleOutline,
    Sort,
    SourceDefinition,
    changer_name,
    setter_name,
)

_PLAIN_DECORATORS = frozenset({"property", "classmethod", "staticmethod"})
_CLASS_MAKERS = frozenset({"namedtuple", "NamedTuple", "TypedDict", "make_dataclass"})
_READERS_BY_NAME = frozenset({"getattr", "attrgetter"})
_DISPLAYS = (ast.Dict, ast.List, ast.Set, ast.Tuple, ast.DictComp, ast.ListComp, ast.SetComp)


def outline_python(source: bytes) -> ModuleOutline:
    try:
        with without_warnings():
            tree = ast.fix_missing_locations(without_prose(parse(source)))
            return _ModuleReader(tree).outline()
    except PARSE_ERRORS:
        return ModuleOutline.of_unparsed(source)


class _ModuleReader:
    def __init__(self, tree: ast.Module) -> None:
        self._statements = list(run_on_import(tree.body))
        self._functions: Mapping[str, ast.stmt] = {
            node.name: node for node in self._statements if isinstance(node, FUNCTIONS)
        }
        self._objects: set[str] = set()
        for node in self._statements:
            if not isinstance(node, (*FUNCTIONS, *IMPORTS)):
                self._objects |= bound_names(node)
        self._assigned_attributes = {
            node.attr
            for node in ast.walk(tree)
            if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load)
        }

    def outline(self) -> ModuleOutline:
        definitions: list[SourceDefinition] = []
        for statement in self._statements:
            for node in _as_plain_assignments(statement):
                definitions += self._top_level(node)
        return ModuleOutline(
            definitions, map(stable_dump, filter(acts_on_import, self._statements))
        )

    def _top_level(self, node: ast.stmt) -> Iterator[SourceDefinition]:
        bound = bound_names(node)
        changed = frozenset(affected_names(node, self._functions) - bound)
        if isinstance(node, DEFINITIONS):
            # Such as the `laws` of `@laws.register`.
            changed |= self._objects.intersection(map(root_name, node.decorator_list))
            own, *members = self._definition(node, node.name)
            yield replace(own, changes=changed)
            yield from members
            return
        sort = _sort_of(node) if bound else "statement"
        for name in sorted(bound) or [changer_name(changed)]:
            yield replace(_describe(node, name, sort), changes=changed)
        yield from self._definitions_inside(node, "")

    def _definition(self, node: ast.stmt, name: str) -> Iterator[SourceDefinition]:
        """Yield a function or a class, and then what is defined in it."""
        if not isinstance(node, ast.ClassDef):
            yield _describe(node, name, "function")
            yield from self._definitions_inside(node, f"{name}.")
            return
        members = [each for each in node.body if _is_member(each)]
        header = copy.copy(node)
        header.body = [each for each in node.body if each not in members] or [ast.Pass()]
        is_enum = any(ast.unparse(base).endswith(("Enum", "Flag")) for base in node.bases)
        yield replace(_describe(header, name, "class"), is_enum=is_enum)
        for member in members:
            if isinstance(member, DEFINITIONS):
                yield from self._definition(member, f"{name}.{_name_in_class(member)}")
                continue
            for bound in sorted(bound_names(member)):
                yield _describe(member, f"{name}.{bound}", self._sort_of_value(member, bound))

    def _definitions_inside(self, node: ast.AST, prefix: str) -> Iterator[SourceDefinition]:
        """A function that another makes, or that a module defines under an `if`, counts alone."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, DEFINITIONS):
                yield from self._definition(child, prefix + child.name)
            elif not isinstance(child, ast.expr):
                yield from self._definitions_inside(child, prefix)

    def _sort_of_value(self, node: ast.stmt, name: str) -> Sort:
        if name in self._assigned_attributes:
            return "field"
        if isinstance(node, ast.AnnAssign) and not _is_class_variable(node):
            return "default"
        return _sort_of(node)


def _as_plain_assignments(node: ast.stmt) -> list[ast.stmt]:
    """Give each constant a statement of its own, without its type: `A, B = 1, 2` is two."""
    match node:
        case ast.AnnAssign(target=ast.Name() as target, value=ast.expr() as value):
            pairs: list[tuple[ast.expr, ast.expr]] = [(target, value)]
        case ast.Assign(targets=[ast.Tuple(targets)], value=ast.Tuple(values)):
            is_unpacking = any(isinstance(each, ast.Starred) for each in (*targets, *values))
            if is_unpacking or len(targets) != len(values):
                return [node]
            pairs = list(zip(targets, values, strict=True))
        case _:
            return [node]
    return [ast.copy_location(ast.Assign([name], value), node) for name, value in pairs]


def _name_in_class(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> str:
    if f"{node.name}.setter" in map(ast.unparse, node.decorator_list):
        return setter_name(node.name)
    return node.name


def _is_member(node: ast.stmt) -> bool:
    if isinstance(node, ast.AnnAssign):
        return node.value is not None
    return isinstance(node, (*DEFINITIONS, ast.Assign))


def _is_class_variable(node: ast.AnnAssign) -> bool:
    return any(word in ast.unparse(node.annotation) for word in ("ClassVar", "Final"))


def _sort_of(node: ast.stmt) -> Sort:
    if isinstance(node, IMPORTS):
        return "import"
    value = getattr(node, "value", None)
    if isinstance(value, ast.Lambda):
        return "function"
    if isinstance(value, ast.Call) and ast.unparse(value.func).split(".")[-1] in _CLASS_MAKERS:
        return "class"
    return "table" if isinstance(value, _DISPLAYS) else "constant"


def _describe(node: ast.stmt, name: str, sort: Sort) -> SourceDefinition:
    parts = list(ast.walk(node))
    imports = tuple(each for part in parts for each in _imports_of(part))
    roots = global_names(node) | {each.bound for each in imports}
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    attributes = {part.attr for part in parts if isinstance(part, ast.Attribute)}
    if "." in name and sort != "function":  # it reads the others of its class by bare names
        attributes |= names - bound_names(node)
    strings = frozenset(_strings(parts))
    if not _READERS_BY_NAME.isdisjoint(names | attributes):
        attributes |= strings
    has_call = any(isinstance(part, ast.Call) for part in parts)
    decorators = node.decorator_list if isinstance(node, FUNCTIONS) else []
    lines = lines_of(node)
    return SourceDefinition(
        name,
        sort,
        stable_dump(node),
        span=((lines[0], 0), (lines[-1], sys.maxsize)),
        chains=frozenset(chain for chain in _chains(parts) if chain[0] in roots),
        words=strings | names | attributes,
        attributes=frozenset(attributes),
        strings=strings,
        calls_on_load=has_call and sort != "function",
        imports=imports,
        may_be_cached=not _PLAIN_DECORATORS.issuperset(map(ast.unparse, decorators)),
        is_alias=isinstance(getattr(node, "value", None), ast.Name | ast.Attribute),
    )


def _chains(parts: list[ast.AST]) -> Iterator[Chain]:
    """Yield each name with all the attributes that follow it."""
    followed = {id(part.value) for part in parts if isinstance(part, ast.Attribute)}
    for part in parts:
        if id(part) in followed:
            continue
        attributes: list[str] = []
        while isinstance(part, ast.Attribute):
            attributes.insert(0, part.attr)
            part = part.value
        if isinstance(part, ast.Name):
            yield (part.id, *attributes)


def _strings(parts: list[ast.AST]) -> Iterator[str]:
    for part in parts:
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            yield part.value


def _imports_of(node: ast.AST) -> Iterator[ImportBinding]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield ImportBinding(alias.asname or top, alias.name if alias.asname else top, "")
            if "." in alias.name and node.col_offset == 0:
                yield ImportBinding("", alias.name, "")
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            yield ImportBinding(alias.asname or alias.name, module, alias.name)
