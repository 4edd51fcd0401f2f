"""Finds the code in what a model wrote. It is a task because parsing hostile text can crash."""

import ast
import builtins
import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

from ....._isolation.child.channel import Channel
from ....._source.script import Script, bound_names, is_definition, used_names
from .prelude import closure

_FENCE = re.compile(r"([ \t]*)(`{3,}(?!`)|~{3,}(?!~))(?!.*`)[ \t]*(\S*).*")
_FENCE_AFTER_PROSE = re.compile(r"(?<=[^\s`])[ \t]*(?=```(?:python3?|py)[ \t]*$)", re.M | re.I)
_PYTHON = re.compile(r"(?:i?py(?:thon)?3?\b.*)?", re.I)
_FIRST_CODE = re.compile(r"^([ \t]*)[^\s#]", re.M)
_RETURNS = re.compile(r"^[ \t]*(?:return|yield)\b", re.M)
_MOST_BLOCKS = 100


def run(payload: dict[str, Any], channel: Channel) -> None:
    for text in payload["texts"]:
        channel.send(extract(text, payload["entry"], payload["head"]), beat=True)


def is_plainly_whole(text: str, entry: str) -> bool:
    """Whether `extract` would leave it as it is. This parses nothing."""
    has_fence = "```" in text or "~~~" in text
    return not has_fence and not _is_indented(text) and f"\ndef {entry}(" in f"\n{text}"


def extract(text: str, entry: str, head: str) -> str:
    """`head` is what a bare body continues. Text with no code to find comes back as it was."""
    if is_plainly_whole(text, entry):
        return text
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    whole = _completed(text, entry, head)
    blocks = list(_blocks(text))[-_MOST_BLOCKS:]
    if not blocks or _defines(whole, entry):  # a fence may stand in a docstring
        return whole
    definition = re.compile(rf"^[ \t]*(?:async +)?def +{re.escape(entry)} *\(", re.M)
    named = [b for b in blocks if definition.search(b) or _defines(b, entry)]
    bodies = [b for b in blocks if _RETURNS.search(b) and _parsed(textwrap.dedent(b)) is None]
    chosen = (named or bodies or blocks)[-1]
    others = [block for block in blocks if block is not chosen]
    return _with_helpers(_completed(chosen, entry, head), entry, others)


def _completed(code: str, entry: str, head: str) -> str:
    """The code as it is if it stands alone, and else as the body of the function."""
    flush = textwrap.dedent(code)
    if _defines(flush, entry):
        return flush if _is_indented(code) else code
    if _is_indented(code):
        return head + code
    if _RETURNS.search(code) and _parsed(code) is None:
        # Stripping a reply takes the indentation of its first line alone.
        for body in (textwrap.indent(code, "    "), "    " + code.lstrip("\n")):
            if not re.match(r"\s*(?:async +)?def ", code) and _parsed(head + body):
                return head + body
    return code


def _blocks(text: str) -> Iterator[str]:
    """Fenced Python. A reply may be cut off inside a block, or begin inside one."""
    lines: list[str] = []
    opening: re.Match[str] | None = None
    is_first = True
    for line in _FENCE_AFTER_PROSE.sub("\n", text).split("\n"):
        fence = _FENCE.fullmatch(line)
        if fence and opening is None:
            before = "\n".join(lines) + "\n"
            is_code = _is_indented(before) or (_FIRST_CODE.search(before) and _parsed(before))
            if is_first and not fence[3] and is_code and _RETURNS.search(before):
                yield before
            else:
                opening = fence
            lines, is_first = [], False
        elif fence and opening and _closes(fence, opening):
            if _PYTHON.fullmatch(opening[3]):
                yield "\n".join(lines) + "\n"
            opening = None
        else:
            lines.append(line.removeprefix(opening[1]) if opening else line)
    if opening and _PYTHON.fullmatch(opening[3]):
        yield "\n".join(lines) + "\n"


def _closes(fence: re.Match[str], opening: re.Match[str]) -> bool:
    is_deeper = len(fence[1]) > len(opening[1]) + 3
    return fence[2].startswith(opening[2]) and not fence[3] and not is_deeper


def _with_helpers(code: str, entry: str, others: list[str]) -> str:
    """Add what it needs from the other blocks, and leave out its examples of use."""
    script = _parsed(code)
    if script is None:
        return code
    offered = [
        (node, other)
        for other in filter(None, (_parsed(textwrap.dedent(block)) for block in others))
        for node in other.statements
        if is_definition(node) or isinstance(node, ast.Assign | ast.AnnAssign)
    ]
    latest = {name: at for at, (node, _) in enumerate(offered) for name in bound_names(node)}
    own = set().union(*map(bound_names, script.statements))
    kept = _without_examples(script, entry)
    wanted, taken = set().union(*map(_free_names, kept)), set[int]()
    while found := {latest[name] for name in wanted - own if name in latest} - taken:
        taken |= found
        wanted = wanted.union(*(_free_names(offered[at][0]) for at in found))
    if wanted - own - latest.keys() - vars(builtins).keys():  # `import *` may bring what is missing
        taken |= {at for at, (node, _) in enumerate(offered) if "*" in bound_names(node)}
    if not taken and len(kept) == len(script.statements):
        return code
    futures = [node for node in kept if getattr(node, "module", "") == "__future__"]
    # A borrowed helper may use the block's imports as it is defined, so those come first.
    imports = [n for n in kept if isinstance(n, ast.Import | ast.ImportFrom) and n not in futures]
    parts = [(node, script) for node in (*futures, *imports)]
    parts += [offered[at] for at in sorted(taken)]
    parts += [(node, script) for node in kept if node not in futures and node not in imports]
    return "".join(_text(node, owner) + "\n" for node, owner in parts)


def _text(node: ast.stmt, script: Script) -> str:
    """As it was written, unless it shares a line with another statement."""
    text = script.text(node)
    return ast.unparse(node) if ";" in text and not hasattr(node, "body") else text


def _free_names(node: ast.stmt) -> set[str]:
    local = {n.arg for n in ast.walk(node) if isinstance(n, ast.arg)}
    if isinstance(node, ast.FunctionDef):
        local = local.union(*map(bound_names, node.body))
    return used_names(node) - local


def _without_examples(script: Script, entry: str) -> list[ast.stmt]:
    """An example calls the function, or uses the result, and sets nothing that it needs."""
    needed = closure({entry}, [(bound_names(n), _free_names(n)) for n in script.statements])
    kept, results = [], {entry}
    for node in script.statements:
        is_use = not is_definition(node) and used_names(node) & results
        if is_use and not (bound_names(node) | _stored_into(node)) & needed:
            results |= bound_names(node)
        else:
            kept.append(node)
    return kept


def _stored_into(node: ast.stmt) -> set[str]:
    """As `solve` in `solve.cache = {}`."""
    parts = (n for n in ast.walk(node) if isinstance(n, ast.Attribute | ast.Subscript))
    return set[str]().union(*(used_names(n.value) for n in parts if isinstance(n.ctx, ast.Store)))


def _is_indented(text: str) -> bool:
    first = _FIRST_CODE.search(text)
    return bool(first and first[1])


def _defines(code: str, entry: str) -> bool:
    script = _parsed(code) if entry in code else None
    return bool(script and script.binders(entry))


def _parsed(code: str) -> Script | None:
    """None unless it compiles: a `return` outside a function parses well enough."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            script = Script(code, "<sample>")
            script.compile(*script.statements)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return script
