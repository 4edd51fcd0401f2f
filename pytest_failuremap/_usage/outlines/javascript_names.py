"""Says which names a piece of JavaScript or TypeScript binds, reads, imports or alters."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from pytest_failuremap._source.javascript_syntax import COMMENTS, text_of
from pytest_failuremap._usage.outlines.outline import DEFAULT_EXPORT, Chain, ImportBinding

# These are all types of node in tree-sitter's grammars.
FUNCTIONS = frozenset(
    {"function_declaration", "generator_function_declaration", "method_definition"}
    | {"function_expression", "generator_function", "arrow_function"}
)
CLASSES = frozenset({"class", "class_declaration", "abstract_class_declaration"})
DECLARATIONS = frozenset({"lexical_declaration", "variable_declaration"})
WITHOUT_EFFECT = frozenset(
    {*COMMENTS, "type_annotation", "type_arguments", "type_parameters", "ambient_declaration"}
    | {"type_alias_declaration", "interface_declaration", "function_signature", "empty_statement"}
)
"""The nodes that do nothing when the code runs."""

_NAMES = ("identifier", "shorthand_property_identifier")
_PROPERTIES = ("property_identifier", "private_property_identifier")
_PATTERN_NAME = "shorthand_property_identifier_pattern"  # the `a` of `const { a } = b`
_BLOCKS = ("statement_block", "for_statement", "switch_body")
_WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression"}
    | {"non_null_expression", "await_expression"}
)
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "update_expression")


def descendants(root: Node) -> Iterator[Node]:
    """Yield a node and all below it that have an effect."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type not in WITHOUT_EFFECT:
            yield node
            waiting += reversed(node.children)


def unwrapped(node: Node) -> Node:
    """Return an expression without the brackets, casts and `await` around it."""
    while node.type in _WRAPPERS:
        node = node.named_children[0]
    return node


def words_of(node: Node) -> set[str]:
    """Return every name, property and quoted text in a piece of code."""
    types = (*_NAMES, *_PROPERTIES, _PATTERN_NAME, "string_fragment")
    return {text_of(part) for part in descendants(node) if part.type in types}


def properties_in(node: Node) -> set[str]:
    """Return the properties that code names, after a dot, as a key or by destructuring."""
    types = (*_PROPERTIES, _PATTERN_NAME)
    return {text_of(part) for part in descendants(node) if part.type in types}


def chains_of(root: Node) -> set[Chain]:
    """Return the names that code takes from outside, each with the properties that follow it."""
    chains = set()
    waiting: list[tuple[Node, frozenset[str]]] = [(root, frozenset())]
    while waiting:
        node, local = waiting.pop()
        chain = chain_of(node)
        if chain:
            if chain[0] not in local:
                chains.add(_with_own_exports_named(chain))
        elif node.type not in WITHOUT_EFFECT:
            inner = local.union(_declared_by(node))
            waiting += [(child, inner) for child in node.named_children]
    return chains


def chain_of(node: Node) -> Chain | None:
    """Return the names in `a.b.c`, or in a lone `a`. None for any other expression."""
    properties: list[str] = []
    while node.type == "member_expression":
        properties.insert(0, text_of(node.named_children[-1]))
        node = node.named_children[0]
    return (text_of(node), *properties) if node.type in _NAMES else None


def names_in_pattern(node: Node) -> Iterator[str]:
    """Yield the names that a parameter or the left of a declaration binds."""
    if node.type in ("identifier", _PATTERN_NAME):
        yield text_of(node)
        return
    parts = node.named_children
    for field in ("left", "pattern"):  # the rest is a default value or a type
        bound = node.child_by_field_name(field)
        if bound:
            parts = [bound]
    for part in parts:
        yield from names_in_pattern(part)


def loaded_by(node: Node) -> str | None:
    """Return the module that `require("...")` or `import("...")` loads. None for anything else."""
    function = node.child_by_field_name("function")
    arguments = node.child_by_field_name("arguments")
    if function is None or arguments is None or text_of(function) not in ("require", "import"):
        return None
    if not arguments.named_children or arguments.named_children[0].type != "string":
        return None
    quoted = text_of(arguments.named_children[0])
    return quoted[1:-1]


def loads_within(root: Node) -> tuple[ImportBinding, ...]:
    """List the modules that code loads by calls, as imports that bind no name."""
    imports = []
    for node in descendants(root):
        module = loaded_by(node)
        if module:
            imports.append(ImportBinding("", module, ""))
    return tuple(imports)


def altered_by(root: Node) -> set[str]:
    """Return the names from outside a piece of code whose values it may change.

    It may if it assigns to one, or makes a call whose result it drops, on one or with one as the
    first argument. That is `TABLE` in each of `TABLE[key] = 1`, `TABLE.set(key, 1)` and
    `fill(TABLE)`.
    """
    targets = []
    for node in descendants(root):
        is_dropped = node.parent is not None and node.parent.type == "expression_statement"
        may_delete = node.type == "unary_expression" and is_dropped  # `delete TABLE.key`
        if node.type in _ASSIGNMENTS or may_delete:
            targets.append(node.named_children[0])
        elif node.type == "call_expression" and is_dropped:
            function, arguments = node.named_children[0], node.named_children[-1]
            if function.type == "member_expression":
                targets.append(function)
            if _root_name(function) != "console" and arguments.named_children:
                first_argument = arguments.named_children[0]
                if first_argument.type in _NAMES:
                    targets.append(first_argument)
    altered = {_root_name(target) for target in targets}
    outer_names = {chain[0] for chain in chains_of(root)}
    return altered & outer_names


def _with_own_exports_named(chain: Chain) -> Chain:
    """Turn a CommonJS module's `exports.a` into `default.a`, the name of that definition."""
    match chain:
        case ("module", "exports", name, *rest) | ("exports", name, *rest):
            return (f"{DEFAULT_EXPORT}.{name}", *rest)
    return chain


def _root_name(node: Node) -> str:
    """Return the `a` of `a.b[c](d)`."""
    while node.type in ("member_expression", "subscript_expression", "call_expression"):
        node = node.named_children[0]
    return text_of(node)


def _declared_by(scope: Node) -> Iterator[str]:
    """Yield the names that are local within a function, a block or a loop."""
    fields: tuple[str, ...] = ()
    if scope.type in FUNCTIONS or scope.type == "catch_clause":
        fields = ("parameters", "parameter")
    elif scope.type == "for_in_statement" and scope.child_by_field_name("kind"):
        fields = ("left",)
    for field in fields:
        pattern = scope.child_by_field_name(field)
        if pattern:
            yield from names_in_pattern(pattern)
    if scope.type not in _BLOCKS:
        return
    for statement in scope.named_children:
        declarations = statement.named_children if statement.type in DECLARATIONS else [statement]
        for declaration in declarations:
            name = declaration.child_by_field_name("name")
            if name:
                yield from names_in_pattern(name)
