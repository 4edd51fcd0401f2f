"""A task that reads a case's script, without running it, to find out how it can be sealed."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ....._isolation.child.channel import Channel
from ....._source.names import bound_names
from ....._source.script import Script
from .prelude import prelude_of
from .shared_state import shared_state

# Modules in which a script keeps nothing from one run to the next, short of assigning to them.
_STATELESS = frozenset(
    """__future__ abc base64 bisect calendar cmath collections copy dataclasses datetime enum
    fractions functools hashlib heapq itertools json math operator random re statistics string
    struct textwrap typing unicodedata""".split()  # noqa: SIM905
)
_REACHING_OUT = frozenset({"open", "exec", "eval", "setattr", "vars", "__import__", "__builtins__"})


def run(payload: dict[str, Any], channel: Channel) -> None:
    script = Script(payload["script"], payload["filename"])
    entry, public = payload["entry"], payload["public"]
    source, class_names, withheld = prelude_of(script, entry, public)
    shared = shared_state(script, entry, public, _compiling(payload["attempts"]))
    channel.send([source, class_names, sorted(withheld), _keeps_no_state(script), shared])


def _compiling(sources: list[str]) -> Iterator[Script]:
    for source in sources:
        with suppress(SyntaxError, ValueError):
            script = Script(source, "<attempt>")
            script.compile(*script.statements)
            yield script


def _keeps_no_state(script: Script) -> bool:
    """Whether one process can run the script again and again, and be none the different."""
    imported, assigned = set[str](), set[str]()
    for node in (node for statement in script.statements for node in ast.walk(statement)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            is_from = isinstance(node, ast.ImportFrom)
            modules = (
                [getattr(node, "module", "") or ""] if is_from else [a.name for a in node.names]
            )
            if any(module.partition(".")[0] not in _STATELESS for module in modules):
                return False
            imported |= bound_names(node)
        elif isinstance(node, ast.Name) and node.id in _REACHING_OUT:
            return False
        elif isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            assigned |= {n.id for n in ast.walk(node.value) if isinstance(n, ast.Name)}
    return not imported & assigned
