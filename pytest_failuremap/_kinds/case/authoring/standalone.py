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
from .slice import extract, implementation, joined, source_of, text_of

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
    return script.rstrip("\n") + "\n" + _CLOSING


def with_repair(case: Case, broken: str, repair: Repair) -> str:
    """The broken stage's script, with the repair in the place of its function."""
    script = parse_script(broken)
    assert script is not None
    theirs = parse_script(_repair_text(case, script, repair))
    assert theirs is not None
    binders = [script.statements[position] for position in script.binders(case.entry)]
    old = implementation(script, case.entry)
    new_names = set().union(*map(bound_names, theirs.statements))
    needed = _needed(script, theirs, old, new_names)
    parts = []
    for node in script.statements:
        if node is binders[0]:
            parts += [(new, source_of(theirs, new)) for new in theirs.statements]
        is_old_helper = node in old and is_definition(node) and not isinstance(node, ast.ImportFrom)
        is_unused = is_old_helper and not bound_names(node) & needed
        if node not in binders and not is_unused:
            parts.append((node, source_of(script, node)))
    return joined(_without_repeated_imports(parts))


def _without_repeated_imports(parts: list[tuple[ast.stmt, str]]) -> Iterator[tuple[ast.stmt, str]]:
    seen = set()
    for node, text in parts:
        if text not in seen:
            yield node, text
        if isinstance(node, IMPORTS):
            seen.add(text)


def _needed(script: Script, repair: Script, old: list[ast.stmt], replaced: set[str]) -> set[str]:
    """The names of the broken stage's helpers that the checks or the repair still use."""
    users = [node for node in script.statements if not (node in old and is_definition(node))]
    helpers = [node for node in old if not bound_names(node) & replaced]
    used = set().union(*map(global_names, [*users, *repair.statements]))
    used = closure(used, [(bound_names(node), global_names(node)) for node in helpers])
    needed = used - replaced
    for node in old:
        # `import a.b` is needed even where the repair has `import a`.
        if isinstance(node, ast.Import) and bound_names(node) & used:
            needed |= bound_names(node)
    return needed


def _repair_text(case: Case, host: Script, repair: Repair) -> str:
    """The repair's code and helpers, under names that fit into the `host` script."""
    text = repair.text(case.context) or ""
    script = parse_script(text)
    if script is None or not script.binders(repair.name.partition(".")[0]):
        raise Refusal(
            f"the source of its repair `{repair.name}` cannot be read. Mend it, or use --open."
        )
    if is_script_copy(text) and not (repair.is_production or repair.module):
        nodes = [n for n in implementation(script, repair.name) if bound_names(n) != {"N"}]
    else:
        nodes = extract(script.statements, repair.name)
    # Under pytest a repair has a namespace of its own. Here its `all` would be the script's too.
    reserved = set(vars(builtins)).difference(*map(bound_names, host.statements))
    return renamed(text_of(script, nodes), repair.name, case.entry, reserved)


def foreign_imports(source: str) -> Iterator[str]:
    """Yield the modules from outside the standard library that a script imports."""
    script = parse_script(source)
    for node in ast.walk(ast.Module(script.statements if script else [], [])):
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = ["." * node.level + (node.module or "")]
        else:
            continue
        yield from (m for m in modules if m.partition(".")[0] not in sys.stdlib_module_names)


def catching(source: str, raising: Collection[str]) -> str:
    """Make an exception in these checks their actual value, since it would end a plain script.

    `raising` has the statements as `ast.dump` spells them.
    """
    script = parse_script(source)
    if script is None or not raising:
        return source
    lines = list(script.lines)
    for node in reversed(script.statements):
        if ast.dump(node) in raising and source_of(script, node).endswith(script.text(node)):
            span = slice(node.lineno - 1, node.end_lineno)
            lines[span] = [ast.unparse(_Catcher().visit(node))]
    return "\n".join(lines)


class _Catcher(ast.NodeTransformer):
    """Wraps each call of `check` in a `try`."""

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        match node.value:
            case ast.Call(ast.Name("check"), [label, *values]):
                expected = ast.unparse(values[1]) if len(values) > 1 else "None"
                actual = "f'<raised {type(raised).__name__}>'"
                handler = f"check({ast.unparse(label)}, {actual}, {expected})"
                return parse(
                    f"try:\n {ast.unparse(node)}\nexcept Exception as raised:\n {handler}"
                ).body[0]
        return node
