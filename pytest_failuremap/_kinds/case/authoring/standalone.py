"""Turns a case's stages into scripts that print their observations under plain `python`."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Collection, Iterator

from pytest_failuremap._kinds.case.contract import Case
from pytest_failuremap._kinds.case.n_value import is_script_copy
from pytest_failuremap._kinds.case.repairs import Repair
from pytest_failuremap._source.names import (
    IMPORTS,
    bound_names,
    closure,
    global_names,
    is_definition,
)
from pytest_failuremap._source.parsing import parse
from pytest_failuremap._source.script import Script, parse_script

from .rename import renamed
from .slice import (
    WrittenStatement,
    extract,
    globals_read_by,
    implementation,
    join_statements,
    names_bound_by,
    source_of,
    text_of,
)

_CLOSING = """
if __name__ == "__main__":
    import json

    def jsonable(part):
        if isinstance(part, dict):
            simple = (str, int, float, type(None))
            return {k if isinstance(k, simple) else repr(k): jsonable(v) for k, v in part.items()}
        if isinstance(part, (set, frozenset)):
            part = sorted(part, key=repr)
        return [jsonable(v) for v in part] if isinstance(part, (list, tuple)) else part

    passed = all(seen["passed"] for seen in observations)
    print(json.dumps({"observations": jsonable(observations), "passed": passed}, default=str))
    raise SystemExit(0 if passed else 1)
"""


class Refusal(Exception):
    """The case cannot be recorded faithfully. The message says why, and what to do."""


def with_closing(script: str) -> str:
    """Add the lines that print a script's observations as JSON, and exit with 1 if one failed."""
    return script.rstrip("\n") + "\n" + _CLOSING


def with_repair(case: Case, broken: str, repair: Repair) -> str:
    """Return the broken stage's script, with the repair in the place of the broken function.

    Helpers that only the broken function used are dropped.
    """
    script = parse_script(broken)
    assert script is not None
    repair_script = parse_script(_repair_text(case, script, repair))
    assert repair_script is not None
    entry_nodes = [script.statements[position] for position in script.binders(case.entry)]
    old_code = implementation(script, case.entry)
    still_needed = _names_still_needed(script, repair_script, old_code)

    statements = []
    for node in script.statements:
        if node is entry_nodes[0]:
            for new in repair_script.statements:
                statements.append(WrittenStatement(new, source_of(repair_script, new)))
        is_unused_helper = node in old_code and _is_droppable(node, still_needed)
        if node not in entry_nodes and not is_unused_helper:
            statements.append(WrittenStatement(node, source_of(script, node)))
    return join_statements(_without_repeated_imports(statements))


def _is_droppable(node: ast.stmt, still_needed: set[str]) -> bool:
    """Whether a statement is a `def`, a `class` or an `import` whose names are no longer needed."""
    if isinstance(node, ast.ImportFrom):
        # Every `from` import stays: `from a import *` and `from __future__ import b` matter though
        # nothing reads `*` or `b`.
        return False
    return is_definition(node) and not bound_names(node) & still_needed


def _without_repeated_imports(statements: list[WrittenStatement]) -> Iterator[WrittenStatement]:
    earlier_imports = set()
    for statement in statements:
        if statement.text not in earlier_imports:
            yield statement
        if isinstance(statement.node, IMPORTS):
            earlier_imports.add(statement.text)


def _names_still_needed(script: Script, repair: Script, old_code: list[ast.stmt]) -> set[str]:
    """Return the names whose old definitions must stay once the repair is in the script.

    These are the names in use that the repair does not define, and those in use that a plain
    `import` binds. `old_code` is the broken function with its helpers, among `script`'s statements.
    """
    used = _names_used_after_repair(script, repair, old_code)
    needed = used - names_bound_by(repair.statements)
    for node in old_code:
        # The repair's `import a` binds the same name as `import a.b`, but does not load `a.b`.
        if isinstance(node, ast.Import) and bound_names(node) & used:
            needed |= bound_names(node)
    return needed


def _names_used_after_repair(script: Script, repair: Script, old_code: list[ast.stmt]) -> set[str]:
    """Return the names that the checks or the repair read, directly or through old helpers."""
    staying = [node for node in script.statements if not (node in old_code and is_definition(node))]
    read_directly = globals_read_by([*staying, *repair.statements])

    defined_by_repair = names_bound_by(repair.statements)
    helper_links = []  # for each old helper, the names that it binds and those that it reads
    for node in old_code:
        if not bound_names(node) & defined_by_repair:
            helper_links.append((bound_names(node), global_names(node)))
    return closure(read_directly, helper_links)


def _repair_text(case: Case, host: Script, repair: Repair) -> str:
    """Return the repair's code and helpers, renamed to fit `host`, the script that they go into."""
    text = repair.text(case.context) or ""
    script = parse_script(text)
    if script is None or not script.binders(repair.name.partition(".")[0]):
        raise Refusal(
            f"the source of its repair `{repair.name}` cannot be read. Mend it, or use --open."
        )
    if is_script_copy(text) and not (repair.is_production or repair.module):
        # It is a copy of a whole case script, whose checks and `N` give way to the host's.
        nodes = [node for node in implementation(script, repair.name) if bound_names(node) != {"N"}]
    else:
        nodes = extract(script.statements, repair.name)
    # Under pytest a repair has a namespace of its own, but here it shares the script's. So a helper
    # that is named like a built-in, such as `all`, must be renamed, or the checks would call it.
    reserved = set(vars(builtins)) - names_bound_by(host.statements)
    return renamed(text_of(script, nodes), repair.name, case.entry, reserved)


def foreign_imports(source: str) -> Iterator[str]:
    """Yield the modules from outside the standard library that a script imports."""
    script = parse_script(source)
    if script is None:
        return
    for node in ast.walk(ast.Module(script.statements, [])):
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = ["." * node.level + (node.module or "")]
        else:
            continue
        for module in modules:
            if module.partition(".")[0] not in sys.stdlib_module_names:
                yield module


def with_errors_caught(source: str, raising: Collection[str]) -> str:
    """Rewrite the checks that raise, so that the exception becomes their actual value.

    It would otherwise end a plain script. `raising` has each such statement as its `ast.dump`.
    """
    script = parse_script(source)
    if script is None or not raising:
        return source
    lines = list(script.lines)
    for node in reversed(script.statements):  # from the end, so that line numbers stay true
        if ast.dump(node) in raising and _has_its_lines_to_itself(script, node):
            span = slice(node.lineno - 1, node.end_lineno)
            lines[span] = [ast.unparse(_CheckErrorCatcher().visit(node))]
    return "\n".join(lines)


def _has_its_lines_to_itself(script: Script, node: ast.stmt) -> bool:
    """Whether no other statement shares a line with this one, as in `a = 1; check(...)`."""
    # `source_of` gives the statement's whole lines only if it shares none of them.
    whole_lines = script.text(node)
    return source_of(script, node).endswith(whole_lines)


class _CheckErrorCatcher(ast.NodeTransformer):
    """Wraps each call of `check` in a `try`, whose handler checks `<raised ValueError>` instead."""

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        call = node.value
        if not isinstance(call, ast.Call) or ast.unparse(call.func) != "check":
            return node
        label = _argument_text(call, 0, "label")
        if label is None:
            return node
        expected = _argument_text(call, 2, "expected") or "None"
        actual = "f'<raised {type(raised).__name__}>'"
        handler = f"check({label}, {actual}, {expected})"
        wrapped = f"try:\n {ast.unparse(node)}\nexcept Exception as raised:\n {handler}"
        return parse(wrapped).body[0]


def _argument_text(call: ast.Call, position: int, name: str) -> str | None:
    """Return the code of the argument that a call gives by position or by name. None if neither."""
    if position < len(call.args):
        return ast.unparse(call.args[position])
    for keyword in call.keywords:
        if keyword.arg == name:
            return ast.unparse(keyword.value)
    return None
