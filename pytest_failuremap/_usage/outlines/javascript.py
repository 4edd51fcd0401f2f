"""Outlines a JavaScript or TypeScript module.

An object with functions in it counts as a class does. What CommonJS exports is the object
`default`, as it is to an `import`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tree_sitter import Node

from pytest_failuremap._source.javascript_syntax import parse_module, text_of, tokens_of
from pytest_failuremap._usage.outlines.javascript_names import (
    CLASSES,
    DECLARATIONS,
    FUNCTIONS,
    WITHOUT_EFFECT,
    altered_by,
    chain_of,
    chains_of,
    descendants,
    loaded_by,
    loads_within,
    names_in_pattern,
    properties_in,
    unwrapped,
    words_of,
)
from pytest_failuremap._usage.outlines.outline import (
    CONSTANTS,
    DEFAULT_EXPORT,
    STAR,
    Chain,
    ImportBinding,
    ModuleOutline,
    Point,
    Sort,
    SourceDefinition,
    changer_name,
    setter_name,
)

_CALLS = ("call_expression", "new_expression")
_FIELDS = ("field_definition", "public_field_definition")
_MEMBERS = ("method_definition", "pair", "shorthand_property_identifier", *_FIELDS)
_NAMERS = ("variable_declarator", "pair", *_FIELDS)


def outline_javascript(source: bytes, suffix: str) -> ModuleOutline:
    root = parse_module(source, suffix)
    if root.has_error:
        return ModuleOutline.of_unparsed(source)
    definitions: list[SourceDefinition] = []
    for node in root.named_children:
        if node.type not in WITHOUT_EFFECT:
            definitions += _top_level(node, root)
    return ModuleOutline(definitions, _set_up(definitions))


def _set_up(definitions: Sequence[SourceDefinition]) -> Iterator[str]:
    """Spell the statements that act, less those that only fill the module's own tables."""
    constants = {each.name for each in definitions if each.sort in CONSTANTS}
    for each in definitions:
        constants_named = constants.intersection(chain[0] for chain in each.chains)
        only_fills_tables = bool(each.changes) and constants_named == each.changes
        if each.sort == "statement" and not only_fills_tables:
            yield each.spelling


def _top_level(node: Node, root: Node) -> Iterator[SourceDefinition]:
    value = node.child_by_field_name("value")
    declaration = node.child_by_field_name("declaration")
    if node.type == "import_statement":
        yield from _imports(node)
    elif node.type == "export_statement" and value:
        yield from _value(value, DEFAULT_EXPORT, node)
    elif node.type == "export_statement" and declaration:
        if declaration.type not in WITHOUT_EFFECT:
            yield from _top_level(declaration, root)
        if any(child.type == "default" for child in node.children):
            yield _alias(DEFAULT_EXPORT, _name_of(declaration), node)
    elif node.type == "export_statement":
        yield from _exports(node)
    elif node.type in DECLARATIONS:
        for declarator in node.named_children:
            if declarator.type == "variable_declarator":
                yield from _declarator(declarator)
    elif name := _name_of(node):
        yield from _value(node, name, node)
    else:
        yield from _statement(node, root)


def _imports(node: Node) -> Iterator[SourceDefinition]:
    module = _source_of(node)
    for part in descendants(node):
        if part.type == "import_specifier":
            names = [text_of(each) for each in part.named_children]
            yield _import(ImportBinding(names[-1], module, names[0]), node)
        elif part.type == "namespace_import":
            yield _import(ImportBinding(text_of(part.named_children[0]), module, ""), node)
        elif part.type == "identifier" and part.parent and part.parent.type == "import_clause":
            yield _import(ImportBinding(text_of(part), module, DEFAULT_EXPORT), node)
    if not any(child.type == "import_clause" for child in node.children):
        yield _describe(node, changer_name(()), "statement")


def _exports(node: Node) -> Iterator[SourceDefinition]:
    module = _source_of(node)
    for part in descendants(node):
        names = [text_of(each) for each in part.children]
        if part.type == "export_specifier" and module:
            yield _import(ImportBinding(names[-1], module, names[0]), node)
        elif part.type == "export_specifier" and names[0] != names[-1]:
            yield _alias(names[-1], names[0], node)
        elif part.type == "namespace_export":
            yield _import(ImportBinding(names[-1], module, ""), node)
        elif part.type == "*" and part.parent == node:
            yield _import(ImportBinding(STAR, module, STAR), node)


def _declarator(node: Node) -> Iterator[SourceDefinition]:
    pattern, value = node.named_children[0], node.child_by_field_name("value")
    module = loaded_by(unwrapped(value)) if value else None
    if module and pattern.type == "identifier":
        yield _import(ImportBinding(text_of(pattern), module, ""), node)
    elif module:
        for part in pattern.named_children:
            taken = text_of(part.child_by_field_name("key") or part)
            for name in names_in_pattern(part):
                yield _import(
                    ImportBinding(name, module, taken if taken.isidentifier() else ""), node
                )
    elif value and pattern.type == "identifier":
        yield from _value(value, text_of(pattern), node)
    else:
        for name in names_in_pattern(pattern):
            yield _describe(node, name, "constant")


def _statement(node: Node, root: Node) -> Iterator[SourceDefinition]:
    """Describe a statement that declares nothing. It may still assign an export or a method."""
    expression = node.named_children[0] if node.type == "expression_statement" else node
    if expression.type == "assignment_expression":
        target, value = expression.named_children[0], expression.named_children[-1]
        if name := _member_name(chain_of(target) or ()):
            yield from _value(value, name, node)
            return
    altered = altered_by(node)
    called = {chain[0] for chain in chains_of(node)}
    for function in descendants(root):
        if function.type in FUNCTIONS and _given_name(function) in called:
            altered |= altered_by(function)
    yield replace(_describe(node, changer_name(altered), "statement"), changes=frozenset(altered))
    yield from _named_inside(node, f"{changer_name(())}.")


def _member_name(target: Chain) -> str | None:
    match target:
        case ("module", "exports", *names) | ("exports", *names) if len(names) <= 1:
            return ".".join([DEFAULT_EXPORT, *names])
        case (owner, "prototype", name):
            return f"{owner}.{name}"
    return None


def _value(value: Node, name: str, whole: Node) -> Iterator[SourceDefinition]:
    """Describe what a name is given, then what is defined in that. `whole` has the name too."""
    value = unwrapped(value)
    body = value.child_by_field_name("body") if value.type in CLASSES else value
    is_object = value.type == "object" and (name == DEFAULT_EXPORT or _has_methods(value))
    if body and (value.type in CLASSES or is_object):
        members = [each for each in body.named_children if each.type in _MEMBERS]
        yield _header(value, name, whole, members)
        for member in members:
            yield from _member(member, name)
        return
    sort: Sort = "constant"
    if value.type in FUNCTIONS:
        sort = "function"
    elif value.type in ("object", "array"):
        sort = "table"
    definition = _describe(whole, name, sort)
    is_wrapped = value.type == "call_expression" and _holds_function(value)
    yield replace(definition, may_be_cached=is_wrapped, is_alias=chain_of(value) is not None)
    yield from _named_inside(value, f"{name}.")


def _header(value: Node, name: str, whole: Node, members: Sequence[Node]) -> SourceDefinition:
    """Describe a class or an object without its members."""
    parts = []
    for child in value.named_children:
        parts += child.named_children if child.type == "class_body" else [child]
    rest = [_describe(part, name, "class") for part in parts if part not in members]
    spelling = " ".join(each.spelling for each in rest if each.spelling)
    chains = frozenset().union(*(each.chains for each in rest))
    words = frozenset().union(*(each.words for each in rest))
    return SourceDefinition(name, "class", spelling, _span(whole), chains, words)


def _member(node: Node, owner: str) -> Iterator[SourceDefinition]:
    name = f"{owner}.{_name_of(node) or text_of(node)}"
    if any(child.type == "set" for child in node.children):
        name = setter_name(name)
    own, *inner = _value(node.child_by_field_name("value") or node, name, node)
    is_static = any(child.type == "static" for child in node.children)
    if node.type in _FIELDS and not is_static and own.sort != "function":
        own = replace(own, sort="field")
    yield own
    yield from inner


def _named_inside(node: Node, prefix: str) -> Iterator[SourceDefinition]:
    """A function with a name counts alone, wherever another function makes it.

    So does a constant of a module that is wrapped in a function.
    """
    waiting = list(reversed(node.named_children))
    while waiting:
        child = waiting.pop()
        name = _given_name(child) if child.type in FUNCTIONS else ""
        if name:
            yield from _value(child, prefix + name, child)
        elif value := _value_in_wrapped_module(child):
            yield from _value(value, prefix + _name_of(child), child)
        else:
            waiting += reversed(child.named_children)


def _value_in_wrapped_module(node: Node) -> Node | None:
    """The value of a variable that is declared at the top of a function which runs on import."""
    if node.type != "variable_declarator" or node.named_children[0].type != "identifier":
        return None
    above = list(_ancestors(node))
    functions = [each for each in above if each.type in FUNCTIONS]
    if len(functions) != 1 or above[2] != functions[0]:
        return None
    # The function is called at once, or is handed to one that is, as in UMD.
    for call in above[3:]:
        if callee := call.child_by_field_name("function"):
            is_called = unwrapped(callee.child_by_field_name("object") or callee).type in FUNCTIONS
            return node.child_by_field_name("value") if is_called else None
    return None


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _describe(node: Node, name: str, sort: Sort) -> SourceDefinition:
    # Where statements begin and end counts too, since a line break can end one.
    shape = [part.type for part in descendants(node) if part.type.endswith("_statement")]
    shape += [_loop_parts(part) for part in descendants(node) if part.type == "for_statement"]
    tokens = [token for token in tokens_of(node, without=WITHOUT_EFFECT) if token != ";"]
    return SourceDefinition(
        name,
        sort,
        " ".join(tokens + shape),
        _span(node),
        chains=frozenset(chains_of(node)),
        words=frozenset(words_of(node)),
        attributes=frozenset(properties_in(node)),
        calls_on_load=sort != "function" and any(each.type in _CALLS for each in descendants(node)),
        imports=loads_within(node),
    )


def _loop_parts(loop: Node) -> str:
    """Say which parts a `for` has, since only semicolons tell `(a;;)` from `(;a;)`."""
    return ",".join(loop.field_name_for_child(index) or "" for index in range(loop.child_count))


def _import(imported: ImportBinding, node: Node) -> SourceDefinition:
    return SourceDefinition(
        imported.bound, "import", repr(imported), _span(node), imports=(imported,)
    )


def _alias(name: str, original: str, node: Node) -> SourceDefinition:
    start = _span(node)[0]  # it holds no code, so no call may be taken to be in it
    chains = frozenset({(original,)})
    return SourceDefinition(name, "constant", original, (start, start), chains, is_alias=True)


def _holds_function(node: Node) -> bool:
    return any(each.type in FUNCTIONS for each in descendants(node))


def _has_methods(literal: Node) -> bool:
    values = (each.child_by_field_name("value") or each for each in literal.named_children)
    return any(value.type in FUNCTIONS for value in values)


def _name_of(node: Node) -> str:
    for field in ("name", "key", "property"):
        if name := node.child_by_field_name(field):
            return text_of(name).strip("'\"").replace(".", " ")
    return ""


def _given_name(function: Node) -> str:
    """A function's own name, or that of the variable or the property which it is given to."""
    owner = function.parent
    if owner and owner.type in _NAMERS and owner.named_children[0].named_child_count == 0:
        return _name_of(owner)
    return _name_of(function)


def _source_of(node: Node) -> str:
    source = node.child_by_field_name("source")
    return text_of(source)[1:-1] if source else ""


def _span(node: Node) -> tuple[Point, Point]:
    (first_row, first_column), (last_row, last_column) = node.start_point, node.end_point
    return (first_row + 1, first_column), (last_row + 1, last_column)
