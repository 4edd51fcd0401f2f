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

# These are known not to cache.
_PLAIN_DECORATORS = frozenset({"property", "classmethod", "staticmethod"})
_CLASS_MAKERS = frozenset({"namedtuple", "NamedTuple", "TypedDict", "make_dataclass"})
# With these, a quoted text may name an attribute.
_READERS_BY_NAME = frozenset({"getattr", "attrgetter"})
_COLLECTIONS = (ast.Dict, ast.List, ast.Set, ast.Tuple, ast.DictComp, ast.ListComp, ast.SetComp)


def outline_python(source: bytes) -> ModuleOutline:
    """Split a Python module into definitions. One that does not parse is a single definition."""
    try:
        with without_warnings():
            tree = ast.fix_missing_locations(without_prose(parse(source)))
            return _ModuleReader(tree).outline()
    except PARSE_ERRORS:
        return ModuleOutline.of_unparsed(source)


class _ModuleReader:
    """Makes the outline of one parsed module."""

    def __init__(self, tree: ast.Module) -> None:
        self._statements = list(run_on_import(tree.body))
        self._functions: Mapping[str, ast.stmt] = {
            node.name: node for node in self._statements if isinstance(node, FUNCTIONS)
        }
        self._objects: set[str] = set()  # the names of its classes and variables
        for node in self._statements:
            if not isinstance(node, (*FUNCTIONS, *IMPORTS)):
                self._objects |= bound_names(node)
        self._assigned_attributes: set[str] = set()  # such as the `turn` of `self.turn = 1`
        for part in ast.walk(tree):
            if isinstance(part, ast.Attribute) and not isinstance(part.ctx, ast.Load):
                self._assigned_attributes.add(part.attr)

    def outline(self) -> ModuleOutline:
        definitions: list[SourceDefinition] = []
        for statement in self._statements:
            for node in _as_plain_assignments(statement):
                definitions += self._top_level(node)
        set_up = [stable_dump(node) for node in self._statements if acts_on_import(node)]
        return ModuleOutline(definitions, set_up)

    def _top_level(self, node: ast.stmt) -> Iterator[SourceDefinition]:
        """Yield a definition for each name that a statement binds, and then those inside it."""
        bound = bound_names(node)
        changed = frozenset(affected_names(node, self._functions) - bound)
        if isinstance(node, DEFINITIONS):
            # A decorator may change its object, such as the `laws` of `@laws.register`.
            decorating = {root_name(decorator) for decorator in node.decorator_list}
            changed |= self._objects.intersection(decorating)
            outer, *members = self._definition(node, node.name)
            yield replace(outer, changes=changed)
            yield from members
            return
        if bound:
            for name in sorted(bound):
                yield replace(_describe(node, name, _sort_of(node)), changes=changed)
        else:
            yield replace(_describe(node, changer_name(changed), "statement"), changes=changed)
        yield from self._definitions_inside(node, prefix="")

    def _definition(self, node: ast.stmt, name: str) -> Iterator[SourceDefinition]:
        """Yield a function or a class, and then what is defined in it."""
        if not isinstance(node, ast.ClassDef):
            yield _describe(node, name, "function")
            yield from self._definitions_inside(node, f"{name}.")
            return
        members = [statement for statement in node.body if _is_member(statement)]
        header = copy.copy(node)  # the class without its members
        header.body = [statement for statement in node.body if statement not in members]
        if not header.body:
            header.body = [ast.Pass()]
        is_enum = any(ast.unparse(base).endswith(("Enum", "Flag")) for base in node.bases)
        yield replace(_describe(header, name, "class"), is_enum=is_enum)
        for member in members:
            if isinstance(member, DEFINITIONS):
                yield from self._definition(member, f"{name}.{_name_in_class(member)}")
                continue
            for bound in sorted(bound_names(member)):
                yield _describe(member, f"{name}.{bound}", self._sort_of_value(member, bound))

    def _definitions_inside(self, node: ast.AST, prefix: str) -> Iterator[SourceDefinition]:
        """Yield the functions and classes within a statement, with `prefix` before their names.

        So a nested function, or one under a module's `if`, is a definition of its own.
        """
        for child in ast.iter_child_nodes(node):
            if isinstance(child, DEFINITIONS):
                yield from self._definition(child, prefix + child.name)
            elif not isinstance(child, ast.expr):
                yield from self._definitions_inside(child, prefix)

    def _sort_of_value(self, node: ast.stmt, name: str) -> Sort:
        """Tell the sort of a value that is assigned to `name` in the body of a class."""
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
            is_unpacking = any(isinstance(item, ast.Starred) for item in (*targets, *values))
            if is_unpacking or len(targets) != len(values):
                return [node]
            pairs = list(zip(targets, values, strict=True))
        case _:
            return [node]
    return [ast.copy_location(ast.Assign([name], value), node) for name, value in pairs]


def _name_in_class(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> str:
    """Return a member's name, marked if it is the setter of a property."""
    decorators = [ast.unparse(decorator) for decorator in node.decorator_list]
    if f"{node.name}.setter" in decorators:
        return setter_name(node.name)
    return node.name


def _is_member(node: ast.stmt) -> bool:
    """Whether a statement in a class is a definition of its own. A bare `x: int` is not."""
    if isinstance(node, ast.AnnAssign):
        return node.value is not None
    return isinstance(node, (*DEFINITIONS, ast.Assign))


def _is_class_variable(node: ast.AnnAssign) -> bool:
    return any(word in ast.unparse(node.annotation) for word in ("ClassVar", "Final"))


def _sort_of(node: ast.stmt) -> Sort:
    """Tell the sort of an import, or of an assignment by the value that it gives."""
    if isinstance(node, IMPORTS):
        return "import"
    value = getattr(node, "value", None)
    if isinstance(value, ast.Lambda):
        return "function"
    if isinstance(value, ast.Call) and ast.unparse(value.func).split(".")[-1] in _CLASS_MAKERS:
        return "class"
    return "table" if isinstance(value, _COLLECTIONS) else "constant"


def _describe(node: ast.stmt, name: str, sort: Sort) -> SourceDefinition:
    """Make the definition of one statement, with all that it names."""
    parts = list(ast.walk(node))
    imports: list[ImportBinding] = []
    for part in parts:
        imports += _imports_of(part)
    outer_names = global_names(node) | {imported.bound for imported in imports}
    chains = frozenset(chain for chain in _chains(parts) if chain[0] in outer_names)

    names = {part.id for part in parts if isinstance(part, ast.Name)}
    strings = frozenset(_strings(parts))
    attributes = {part.attr for part in parts if isinstance(part, ast.Attribute)}
    if "." in name and sort != "function":  # it reads the others of its class by bare names
        attributes |= names - bound_names(node)
    if not _READERS_BY_NAME.isdisjoint(names | attributes):
        attributes |= strings

    has_call = any(isinstance(part, ast.Call) for part in parts)
    lines = lines_of(node)
    return SourceDefinition(
        name,
        sort,
        stable_dump(node),
        span=((lines[0], 0), (lines[-1], sys.maxsize)),
        chains=chains,
        words=strings | names | attributes,
        attributes=frozenset(attributes),
        strings=strings,
        calls_on_load=has_call and sort != "function",
        imports=tuple(imports),
        may_be_cached=_may_be_cached(node),
        is_alias=isinstance(getattr(node, "value", None), ast.Name | ast.Attribute),
    )


def _may_be_cached(node: ast.stmt) -> bool:
    """Whether a statement defines a function with a decorator that could be a cache."""
    if not isinstance(node, FUNCTIONS):
        return False
    decorators = {ast.unparse(decorator) for decorator in node.decorator_list}
    return not decorators <= _PLAIN_DECORATORS


def _chains(parts: list[ast.AST]) -> Iterator[Chain]:
    """Yield each name with all the attributes that follow it."""
    # The `a` and the `a.b` of `a.b.c`, which are parts of a longer chain.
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
    """Yield what an import statement binds. Nothing for any other node."""
    if isinstance(node, ast.Import):
        for alias in node.names:
            if alias.asname:
                yield ImportBinding(alias.asname, alias.name, "")
            else:  # `import a.b` binds `a`
                package = alias.name.partition(".")[0]
                yield ImportBinding(package, package, "")
            if "." in alias.name and node.col_offset == 0:  # and it loads `a.b` too
                yield ImportBinding("", alias.name, "")
    elif isinstance(node, ast.ImportFrom):
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            yield ImportBinding(alias.asname or alias.name, module, alias.name)
