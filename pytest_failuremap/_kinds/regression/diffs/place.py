"""Undoes one changed definition in today's code, wherever that definition now is."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from pytest_failuremap._source.parsing import parse_or_none

from .changes import ChangedDefinition, resemblance, whole
from .merge import merge
from .outline import Definition, top_level_names
from .results import AlreadyBuggy, Stale
from .sequences import replacements
from .statements import Statement, read_block, shape, token_keys
from .today import Edit, Today

Placed = list[Edit] | Stale | AlreadyBuggy

# A namesake in another file is the definition itself only if it has this much in common with it.
_LEAST_RESEMBLANCE = 0.6
_LEAST_TOKENS_TO_TELL = 8


def place_change(change: ChangedDefinition, path: str, today: Today) -> Placed:
    """The edits that undo the change. There are none if nothing of it is left to undo."""
    if change.fixed is None:
        return _restore(change, path, today)
    found = find_definition(change.fixed, path, today)
    if found is None:
        if change.buggy is None:
            return []
        if change.fixed.kind == "import":
            return _restore(change, path, today)
        return Stale(f"{_named(change.fixed, path)} is gone")
    path, current = found
    if change.buggy is None:
        return [_removal(current, path, today)]
    if current.text == change.fixed.text:
        return [Edit(path, current.start, current.end, change.buggy.text)]
    if current.kind == "import":
        return _rebind(change, current, path, today)
    return _merge_into(current, change.fixed, change.buggy, path)


def find_definition(wanted: Definition, path: str, today: Today) -> tuple[str, Definition] | None:
    """Today's version: in the same file, or else in the file that it has moved to."""
    here = [each for each in today.definitions(path) if each.identity == wanted.identity]
    if not wanted.name and wanted.kind != "import":
        here = [each for each in here if resemblance(wanted, each) >= _LEAST_RESEMBLANCE]
    if here:
        if len(here) == 1:
            return path, here[0]
        return path, max(here, key=lambda each: _closeness(wanted, each))
    if not wanted.name:
        return None
    elsewhere = []
    for other in today.files_that_mention(wanted.name):
        for each in today.definitions(other):
            is_namesake = (each.kind, each.name) == (wanted.kind, wanted.name)
            if is_namesake and _may_be_the_same(wanted, each, path, today):
                elsewhere.append((other, each))
    if not elsewhere:
        return _renamed_function(wanted, path, today)
    return max(elsewhere, key=lambda pair: (resemblance(wanted, pair[1]), _nearness(path, pair[0])))


def _renamed_function(wanted: Definition, path: str, today: Today) -> tuple[str, Definition] | None:
    """The file's only function with the same body, if it was renamed or became a method."""
    body = _body_of(wanted)
    if len(token_keys(body)) < _LEAST_TOKENS_TO_TELL:
        return None
    twins = [each for each in today.definitions(path) if shape(_body_of(each)) == shape(body)]
    if len(twins) != 1 or (twins[0].name == wanted.name and twins[0].owner and wanted.owner):
        return None  # a sibling class may have that method too
    return path, twins[0]


def _body_of(definition: Definition) -> list[Statement]:
    statements = definition.block.statements if definition.kind == "function" else []
    return [statement for statement in statements if statement.level > statements[0].level]


def _may_be_the_same(wanted: Definition, other: Definition, path: str, today: Today) -> bool:
    if other.owner != wanted.owner:
        # A method may be in a class with a new name, but not in a sibling of its old class.
        old_class_remains = any(each.full_name == wanted.owner for each in today.definitions(path))
        if not wanted.owner or not other.owner or old_class_remains:
            return False
        return other.does_the_same_as(wanted, annotations=False)
    return resemblance(wanted, other) >= _LEAST_RESEMBLANCE


def _closeness(wanted: Definition, other: Definition) -> tuple[float, int]:
    return resemblance(wanted, other), -abs(wanted.start - other.start)


def _nearness(path: str, other: str) -> int:
    return len(set(PurePosixPath(path).parts) & set(PurePosixPath(other).parts))


def _named(definition: Definition, path: str) -> str:
    if definition.name:
        return f"`{definition.full_name}` in {path}"
    return (
        f"a statement of `{definition.owner}` in {path}"
        if definition.owner
        else f"a statement in {path}"
    )


def _merge_into(current: Definition, fixed: Definition, buggy: Definition, path: str) -> Placed:
    annotations = fixed.does_the_same_as(buggy, annotations=False)
    if current.does_the_same_as(buggy, annotations) and not fixed.does_the_same_as(buggy):
        return AlreadyBuggy(f"{_named(current, path)} is as it was with the bug")
    renames = _renamed_variables(fixed, current)
    sides = [_renamed(side.block.statements, renames) for side in (fixed, buggy)]
    merged = merge(sides[0], sides[1], current.block.statements)
    if merged is None or not is_valid(current.block.text(merged), current):
        return Stale(f"{_named(current, path)} has changed where the fix was")
    if shape(merged, True) == shape(current.block.statements, True):
        return []
    return [Edit(path, current.start, current.end, current.block.text(merged))]


def is_valid(text: str, current: Definition) -> bool:
    """Whether the text parses in the place of a definition."""
    if current.kind == "class":
        text = text.rstrip() + "\n" + " " * 80 + "pass\n"
    return parse_or_none(f"if 1:\n{text}" if text[:1].isspace() else text) is not None


def _renamed_variables(fixed: Definition, current: Definition) -> dict[str, str]:
    """Today's name for each of the function's variables that has simply been renamed."""
    old_names, new_names = _variables(fixed), _variables(current)
    old, new = token_keys(fixed.block.statements), token_keys(current.block.statements)
    renames: dict[str, str] = {}
    for start, end, new_start, new_end in replacements(old, new):
        if end - start == new_end - new_start:
            for was, now in zip(old[start:end], new[new_start:new_end], strict=True):
                if was in old_names - new_names and now in new_names - old_names:
                    renames.setdefault(was, now)
    return renames


def _variables(definition: Definition) -> set[str]:
    names = set()
    for node in ast.walk(definition.node) if definition.kind == "function" else ():
        if isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def _renamed(statements: Sequence[Statement], renames: dict[str, str]) -> list[Statement]:
    result = []
    for statement in statements:
        tokens = list(statement.tokens)
        for index, token in enumerate(tokens):
            is_attribute = index > 0 and tokens[index - 1].text == "."
            if token.text in renames and not is_attribute:
                tokens[index] = token._replace(text=renames[token.text], key=renames[token.text])
        result.append(replace(statement, tokens=tuple(tokens)))
    return result


def _removal(current: Definition, path: str, today: Today) -> Edit:
    """Remove a definition with the blank lines above it."""
    lines = today.file(path).lines
    start, end = current.start, whole(current, lines).end
    members = [each for each in today.definitions(path) if each.owner == current.owner]
    if current.owner and members == [current]:
        return Edit(path, start, end, " " * current.node.col_offset + "pass\n")
    while start and not lines[start - 1].strip():
        start -= 1
    return Edit(path, start, end, "")


def _rebind(change: ChangedDefinition, current: Definition, path: str, today: Today) -> Placed:
    """For an import that has other names today: import again what only the buggy side did."""
    assert change.fixed is not None
    assert change.buggy is not None
    if not isinstance(change.buggy.node, ast.ImportFrom):
        return []
    bound = top_level_names(today.definitions(path))
    node = change.buggy.node
    names = [alias for alias in node.names if (alias.asname or alias.name) not in bound]
    if not names:
        return []
    text = ast.unparse(ast.ImportFrom(node.module, names, node.level)) + "\n"
    return [Edit(path, current.end, current.end, text)]


def _restore(change: ChangedDefinition, path: str, today: Today) -> Placed:
    """Put back a definition that the fix removed."""
    buggy = change.buggy
    assert buggy is not None
    siblings = [each for each in today.definitions(path) if each.owner == buggy.owner]
    header = [each for each in today.definitions(path) if each.full_name == buggy.owner]
    if not today.file(path).lines or (buggy.owner and not header):
        return Stale(f"the place of {_named(buggy, path)} is gone")
    start = _line_below(change.above, buggy, path, today)
    text = buggy.text
    if siblings and buggy.node.col_offset != siblings[0].node.col_offset:
        text = siblings[0].block.text(read_block(text).statements)
    if buggy.kind in ("function", "class") and start:
        text = ("\n" if buggy.owner else "\n\n") + text
    return [Edit(path, start, start, text)]


def _line_below(above: Definition | None, buggy: Definition, path: str, today: Today) -> int:
    """Where a removed definition goes: after its old neighbour, or else with others of its kind."""
    definitions, lines = today.definitions(path), today.file(path).lines
    siblings = [each for each in definitions if each.owner == buggy.owner]
    found = find_definition(above, path, today) if above else None
    if found and found[0] == path:
        neighbour = found[1]
        if neighbour.kind == "class" and neighbour.full_name == buggy.owner:
            return siblings[0].start if siblings else whole(neighbour, lines).end
        # The neighbour may be the last member of a class that comes before.
        for sibling in reversed(siblings):
            if sibling.start <= neighbour.start:
                return whole(sibling, lines).end
    if not siblings:
        headers = [each for each in definitions if each.full_name == buggy.owner]
        return whole(headers[0], lines).end if buggy.owner else len(lines)
    imports = [each for each in siblings if each.kind == "import"]
    if buggy.kind == "import" or (above is None and buggy.start == 0):
        return imports[-1].end if imports else siblings[0].start
    return siblings[0].start if above is None else whole(siblings[-1], lines).end
