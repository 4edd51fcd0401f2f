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
    SET_UP,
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
# These give a name to a function that is their value.
_NAMERS = ("variable_declarator", "pair", *_FIELDS)


def outline_javascript(source: bytes, suffix: str) -> ModuleOutline:
    """Split a module into definitions. One that does not parse is a single definition."""
    root = parse_module(source, suffix)
    if root.has_error:
        return ModuleOutline.of_unparsed(source)
    definitions: list[SourceDefinition] = []
    for node in root.named_children:
        if node.type not in WITHOUT_EFFECT:
            definitions += _of_top_level(node, root)
    return ModuleOutline(definitions, _set_up(definitions))


def _set_up(definitions: Sequence[SourceDefinition]) -> Iterator[str]:
    """Yield the code, without layout or comments, of each top-level statement that defines nothing.

    One is left out if what it alters is exactly the module's constants that it names, as with
    `TABLE.set(key, 1)`. That one is compared with `TABLE` instead: see `ModuleOutline.providers`.
    """
    constants = {definition.name for definition in definitions if definition.sort in CONSTANTS}
    for definition in definitions:
        constants_named = constants.intersection(chain[0] for chain in definition.chains)
        only_fills_tables = bool(definition.changes) and constants_named == definition.changes
        if definition.sort == "statement" and not only_fills_tables:
            yield definition.spelling


def _of_top_level(node: Node, root: Node) -> Iterator[SourceDefinition]:
    """Yield the definitions in one statement of the module `root`."""
    value = node.child_by_field_name("value")
    declaration = node.child_by_field_name("declaration")
    if node.type == "import_statement":
        yield from _of_import_statement(node)
    elif node.type == "export_statement" and value:
        yield from _of_value(value, DEFAULT_EXPORT, node)
    elif node.type == "export_statement" and declaration:
        if declaration.type not in WITHOUT_EFFECT:
            yield from _of_top_level(declaration, root)
        if any(child.type == "default" for child in node.children):
            yield _describe_alias(DEFAULT_EXPORT, _name_of(declaration), node)
    elif node.type == "export_statement":
        yield from _of_export_statement(node)
    elif node.type in DECLARATIONS:
        for declarator in node.named_children:
            if declarator.type == "variable_declarator":
                yield from _of_declarator(declarator)
    elif _name_of(node):  # such as a function or a class
        yield from _of_value(node, _name_of(node), node)
    else:
        yield from _of_other_statement(node, root)


def _of_import_statement(node: Node) -> Iterator[SourceDefinition]:
    """Yield a definition for each name that an `import` statement binds."""
    module = _source_of(node)
    for part in descendants(node):
        is_in_clause = part.parent is not None and part.parent.type == "import_clause"
        if part.type == "import_specifier":  # import { a as b }
            names = [text_of(child) for child in part.named_children]
            yield _describe_import(ImportBinding(names[-1], module, names[0]), node)
        elif part.type == "namespace_import":  # import * as a
            yield _describe_import(ImportBinding(text_of(part.named_children[0]), module, ""), node)
        elif part.type == "identifier" and is_in_clause:  # import a
            yield _describe_import(ImportBinding(text_of(part), module, DEFAULT_EXPORT), node)
    if not any(child.type == "import_clause" for child in node.children):  # import "./a.js"
        yield _describe(node, SET_UP, "statement")


def _of_export_statement(node: Node) -> Iterator[SourceDefinition]:
    """Yield the new names that an `export` gives to what is defined elsewhere."""
    module = _source_of(node)
    for part in descendants(node):
        names = [text_of(child) for child in part.children]
        if part.type == "export_specifier" and module:  # export { a as b } from
            yield _describe_import(ImportBinding(names[-1], module, names[0]), node)
        elif part.type == "export_specifier" and names[0] != names[-1]:  # export { a as b }
            yield _describe_alias(names[-1], names[0], node)
        elif part.type == "namespace_export":  # export * as a from
            yield _describe_import(ImportBinding(names[-1], module, ""), node)
        elif part.type == "*" and part.parent == node:  # export * from
            yield _describe_import(ImportBinding(STAR, module, STAR), node)


def _of_declarator(node: Node) -> Iterator[SourceDefinition]:
    """Yield the definitions in one `pattern = value` of a `const`, `let` or `var`."""
    pattern = node.named_children[0]
    value = node.child_by_field_name("value")
    module = loaded_by(unwrapped(value)) if value else None
    if module and pattern.type == "identifier":  # a = require(...)
        yield _describe_import(ImportBinding(text_of(pattern), module, ""), node)
    elif module:  # { a, b: c } = require(...)
        for part in pattern.named_children:
            key = text_of(part.child_by_field_name("key") or part)
            taken = key if key.isidentifier() else ""  # as for `...rest`, the whole module
            for name in names_in_pattern(part):
                yield _describe_import(ImportBinding(name, module, taken), node)
    elif value and pattern.type == "identifier":
        yield from _of_value(value, text_of(pattern), node)
    else:
        for name in names_in_pattern(pattern):
            yield _describe(node, name, "constant")


def _of_other_statement(node: Node, root: Node) -> Iterator[SourceDefinition]:
    """Yield the definitions in a statement that declares nothing.

    `exports.view = ...` and `Board.prototype.count = ...` define that member. Any other statement
    is one definition, named for what it alters, and the named functions inside it follow.
    """
    expression = node.named_children[0] if node.type == "expression_statement" else node
    if expression.type == "assignment_expression":
        target, value = expression.named_children[0], expression.named_children[-1]
        name = _member_name(chain_of(target) or ())
        if name:
            yield from _of_value(value, name, node)
            return
    altered = altered_by(node)
    # It also alters whatever the module's functions that it names alter.
    called = {chain[0] for chain in chains_of(node)}
    for function in descendants(root):
        if function.type in FUNCTIONS and _given_name(function) in called:
            altered |= altered_by(function)
    yield replace(_describe(node, changer_name(altered), "statement"), changes=frozenset(altered))
    yield from _named_inside(node, f"{SET_UP}.")


def _member_name(target: Chain) -> str | None:
    """Name the definition that an assignment to `target` makes. None if it makes none.

    `exports.view` is `default.view`, and `Board.prototype.count` is `Board.count`.
    """
    match target:
        case ("module", "exports", *names) | ("exports", *names) if len(names) <= 1:
            return ".".join([DEFAULT_EXPORT, *names])
        case (owner, "prototype", name):
            return f"{owner}.{name}"
    return None


def _of_value(value: Node, name: str, whole: Node) -> Iterator[SourceDefinition]:
    """Yield the definition that gives `value` to `name`, and then those inside the value.

    `whole` is the node that holds both the name and the value.
    """
    value = unwrapped(value)
    body = value.child_by_field_name("body") if value.type in CLASSES else value
    is_object = value.type == "object" and (name == DEFAULT_EXPORT or _has_methods(value))
    if body and (value.type in CLASSES or is_object):
        members = [child for child in body.named_children if child.type in _MEMBERS]
        yield _describe_header(value, name, whole, members)
        for member in members:
            yield from _of_member(member, name)
        return
    sort: Sort = "constant"
    if value.type in FUNCTIONS:
        sort = "function"
    elif value.type in ("object", "array"):
        sort = "table"
    definition = _describe(whole, name, sort)
    # As in `memoize(() => ...)`.
    is_wrapped = value.type == "call_expression" and _holds_function(value)
    yield replace(definition, may_be_cached=is_wrapped, is_alias=chain_of(value) is not None)
    yield from _named_inside(value, f"{name}.")


def _describe_header(
    value: Node, name: str, whole: Node, members: Sequence[Node]
) -> SourceDefinition:
    """Describe a class or an object without its members."""
    parts = []
    for child in value.named_children:
        if child.type == "class_body":
            parts += child.named_children
        else:
            parts.append(child)
    spellings = []
    chains: frozenset[Chain] = frozenset()
    words: frozenset[str] = frozenset()
    imports: tuple[ImportBinding, ...] = ()
    for part in parts:
        if part in members:
            continue
        described = _describe(part, name, "class")
        if described.spelling:
            spellings.append(described.spelling)
        chains |= described.chains
        words |= described.words
        imports += described.imports  # as in `{ ...require("./rules") }`
    spelling = " ".join(spellings)
    return SourceDefinition(name, "class", spelling, _span(whole), chains, words, imports=imports)


def _of_member(node: Node, owner: str) -> Iterator[SourceDefinition]:
    """Yield the definition of a member of a class or an object, and then those inside it."""
    name = f"{owner}.{_name_of(node) or text_of(node)}"
    if any(child.type == "set" for child in node.children):
        name = setter_name(name)
    member, *inner = _of_value(node.child_by_field_name("value") or node, name, node)
    is_static = any(child.type == "static" for child in node.children)
    if node.type in _FIELDS and not is_static and member.sort != "function":
        member = replace(member, sort="field")
    yield member
    yield from inner


def _named_inside(node: Node, prefix: str) -> Iterator[SourceDefinition]:
    """Yield the named functions anywhere inside a node, with `prefix` before their names.

    Each is a definition of its own. So is each constant of a module that is wrapped in a function.
    """
    waiting = list(reversed(node.named_children))
    while waiting:
        child = waiting.pop()
        function_name = _given_name(child) if child.type in FUNCTIONS else ""
        constant = _value_in_wrapped_module(child)
        if function_name:
            yield from _of_value(child, prefix + function_name, child)
        elif constant:
            yield from _of_value(constant, prefix + _name_of(child), child)
        else:
            waiting += reversed(child.named_children)


def _value_in_wrapped_module(node: Node) -> Node | None:
    """Return the value of a variable that is declared at the top of a function run on import.

    That is the `3` in `(function () { const GAP = 3; })()`. None for any other node.
    """
    if node.type != "variable_declarator" or node.named_children[0].type != "identifier":
        return None
    # Above such a variable are its declaration, the function's body, and then the function.
    above = list(_ancestors(node))
    functions = [ancestor for ancestor in above if ancestor.type in FUNCTIONS]
    if len(functions) != 1 or above[2] != functions[0]:
        return None
    # The function is called at once, or is handed to one that is, as in UMD.
    for ancestor in above[3:]:
        callee = ancestor.child_by_field_name("function")
        if callee is None:
            continue
        called = callee.child_by_field_name("object") or callee  # the `f` of `f.call(this)`
        if unwrapped(called).type in FUNCTIONS:
            return node.child_by_field_name("value")
        return None
    return None


def _ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _describe(node: Node, name: str, sort: Sort) -> SourceDefinition:
    """Make the definition of one node, with all that it names."""
    has_call = any(part.type in _CALLS for part in descendants(node))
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
        calls_on_load=has_call and sort != "function",
        imports=loads_within(node),
    )


def _loop_parts(loop: Node) -> str:
    """Say which parts a `for` has, since only semicolons tell `(a;;)` from `(;a;)`."""
    return ",".join(loop.field_name_for_child(index) or "" for index in range(loop.child_count))


def _describe_import(imported: ImportBinding, node: Node) -> SourceDefinition:
    """Make the definition of one imported name."""
    return SourceDefinition(
        imported.bound, "import", repr(imported), _span(node), imports=(imported,)
    )


def _describe_alias(name: str, original: str, node: Node) -> SourceDefinition:
    """Make the definition of a second name for `original`, as an `export` gives."""
    start = _span(node)[0]  # an empty span, so that no call is put down to the alias
    chains = frozenset({(original,)})
    return SourceDefinition(name, "constant", original, (start, start), chains, is_alias=True)


def _holds_function(node: Node) -> bool:
    return any(part.type in FUNCTIONS for part in descendants(node))


def _has_methods(literal: Node) -> bool:
    """Whether an object literal has a function among its own members."""
    for member in literal.named_children:
        value = member.child_by_field_name("value") or member
        if value.type in FUNCTIONS:
            return True
    return False


def _name_of(node: Node) -> str:
    """Return the name that a declaration or a member has. Empty if it has none."""
    for field in ("name", "key", "property"):
        name = node.child_by_field_name(field)
        if name:
            # In the name of a definition, a dot would mean a member.
            return text_of(name).strip("'\"").replace(".", " ")
    return ""


def _given_name(function: Node) -> str:
    """Return the name of the variable or property that a function is given to, or else its own."""
    owner = function.parent
    if owner and owner.type in _NAMERS and owner.named_children[0].named_child_count == 0:
        return _name_of(owner)
    return _name_of(function)


def _source_of(node: Node) -> str:
    """Return the module after the `from` of an import or export. Empty if there is none."""
    source = node.child_by_field_name("source")
    return text_of(source)[1:-1] if source else ""


def _span(node: Node) -> tuple[Point, Point]:
    """Return where a node starts and ends. tree-sitter counts rows from 0, and a Point from 1."""
    first_row, first_column = node.start_point
    last_row, last_column = node.end_point
    return (first_row + 1, first_column), (last_row + 1, last_column)
