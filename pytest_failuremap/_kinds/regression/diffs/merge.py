"""The three-way merge: makes in today's code the change that leads from fixed code to buggy code.

It works by logical lines, and by tokens where both sides changed the same lines. Comments,
docstrings, annotations and layout play no part in the comparison, and today's are kept.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .sequences import Replacement, items_in_common, replacements
from .statements import Statement, Token, shape, token_keys

# Lines with fewer tokens in common were rewritten, and what still matches does so by chance.
_LEAST_LIKENESS = 0.5
_LINE_START = "\n"

Statements = Sequence[Statement]


def _clash(one: Replacement, other: Replacement) -> bool:
    if one.start == one.end or other.start == other.end:
        # Where an insertion touches another edit, nothing says which comes first.
        is_inside = one.start < other.start < one.end or other.start < one.start < other.end
        return is_inside or one.start == other.start
    return one.start < other.end and other.start < one.end


def merge(fixed: Statements, buggy: Statements, today: Statements) -> list[Statement] | None:
    """Today's statements with the bug. None if today's own changes are in the way."""
    # Annotations are ignored, unless they are all that the fix changed.
    annotations = _levelled(fixed, annotations=False) == _levelled(buggy, annotations=False)
    to_buggy = replacements(_levelled(fixed, annotations), _levelled(buggy, annotations))
    fixed_keys = _line_keys(fixed, annotations=annotations)
    to_today = replacements(fixed_keys, _line_keys(today, annotations=annotations))
    merged: list[Statement] = []
    done = 0
    for ours, theirs in _regions(to_buggy, to_today):
        start = min(edit.start for edit in ours + theirs)
        end = max(edit.end for edit in ours + theirs)
        in_buggy, in_today = _span(start, end, ours, to_buggy), _span(start, end, theirs, to_today)
        # The region's first line, or else the line above, shows how far today's code is indented.
        above = 0 if start < end and in_today.start < in_today.stop else 1
        anchor, todays_anchor = max(start - above, 0), max(in_today.start - above, 0)
        shift = today[todays_anchor].level - fixed[anchor].level if fixed and today else 0
        sides = _shifted(fixed[start:end], shift), _shifted(buggy[in_buggy], shift), today[in_today]
        region = _merge_tokens(*sides) if theirs else _replace_lines(*sides, annotations)
        if region is None:
            return None
        merged += [*today[done : in_today.start], *region]
        done = in_today.stop
    merged += today[done:]
    # If the bug is back amid later edits, the lines that it adds could be added a second time.
    return merged if _distance(merged, buggy) <= _distance(today, buggy) else None


def likeness(part: Statements, whole: Statements) -> float:
    """The share of the tokens of `part` that `whole` has too, in the same order."""
    wanted = token_keys(part)
    return items_in_common(wanted, token_keys(whole)) / max(len(wanted), 1)


def _distance(one: Statements, other: Statements) -> int:
    """How many lines one side has and the other lacks."""
    ours, theirs = _line_keys(one, annotations=False), _line_keys(other, annotations=False)
    return len(ours) + len(theirs) - 2 * items_in_common(ours, theirs)


def _line_keys(statements: Statements, *, annotations: bool) -> list[str]:
    return [statement.key(annotations) for statement in statements]


def _levelled(statements: Statements, annotations: bool) -> list[tuple[int, str]]:
    return [(statement.level, statement.key(annotations)) for statement in statements]


def _shifted(statements: Statements, shift: int) -> list[Statement]:
    return [replace(statement, level=statement.level + shift) for statement in statements]


def _regions(
    ours: list[Replacement], theirs: list[Replacement]
) -> Iterator[tuple[list[Replacement], list[Replacement]]]:
    """Our edits, grouped with those of theirs that they clash with."""
    group: list[Replacement] = []
    clashes: list[Replacement] = []
    for edit in ours:
        own_clashes = [other for other in theirs if _clash(edit, other)]
        if group and not set(own_clashes) & set(clashes):
            yield group, clashes
            group, clashes = [], []
        group.append(edit)
        clashes += [other for other in own_clashes if other not in clashes]
    if group:
        yield group, clashes


def _span(start: int, end: int, inside: list[Replacement], edits: list[Replacement]) -> slice:
    """Where the fixed side's `start:end` lies on another side. `inside` are its edits there."""

    def growth(edit: Replacement) -> int:
        return (edit.new_end - edit.new_start) - (edit.end - edit.start)

    offset = sum(growth(edit) for edit in edits if edit.end <= start and edit not in inside)
    return slice(start + offset, end + offset + sum(map(growth, inside)))


def _replace_lines(
    fixed: Statements, buggy: Statements, today: Statements, annotations: bool
) -> list[Statement] | None:
    """Today's lines do what the fixed ones did, so the buggy ones can take their place."""
    if shape(fixed, annotations) != shape(today, annotations):
        return None
    if any(old.code != new.code for old, new in zip(fixed, today, strict=True)):
        # Keep today's annotations and layout, if that gives the same code.
        merged = _merge_tokens(fixed, buggy, today)
        if merged and _levelled(merged, annotations) == _levelled(buggy, annotations):
            return merged
    return _with_prose_of(today, buggy)


def _with_prose_of(today: Statements, merged: Statements) -> list[Statement]:
    """Today's docstring stands above the first line, and must stay there."""
    result = [replace(statement, before="") for statement in merged]
    if today and result:
        result[0] = replace(result[0], before=today[0].before)
    return result


def _merge_tokens(
    fixed: Statements, buggy: Statements, today: Statements
) -> list[Statement] | None:
    if likeness(fixed, today) < _LEAST_LIKENESS:
        return None
    fixed_tokens, buggy_tokens, tokens = _tokens(fixed), _tokens(buggy), _tokens(today)
    fixed_keys = [token.key for token in fixed_tokens]
    to_buggy = replacements(fixed_keys, [token.key for token in buggy_tokens])
    to_today = replacements(fixed_keys, [token.key for token in tokens])
    for edit in reversed(to_buggy):
        if any(_clash(edit, other) for other in to_today):
            return None
        replacement = buggy_tokens[edit.new_start : edit.new_end]
        tokens[_span(edit.start, edit.end, [], to_today)] = replacement
    if tokens and tokens[0].text != _LINE_START:
        return None
    return _with_prose_of(today, _statements(tokens))


def _tokens(statements: Statements) -> list[Token]:
    """All the tokens, with one before each line whose key is the line's level."""
    tokens: list[Token] = []
    for statement in statements:
        tokens += [Token("", _LINE_START, f"{_LINE_START}{statement.level}"), *statement.tokens]
    return tokens


def _statements(tokens: list[Token]) -> list[Statement]:
    lines: list[tuple[int, list[Token]]] = []
    depth = 0
    for token in tokens:
        if token.text == _LINE_START:
            lines.append((int(token.key), []))
            continue
        line = lines[-1][1]
        gap = token.gap
        if not line:
            gap = ""
        elif "\n" in gap and depth <= 0:
            gap = " "  # it came from within brackets
        elif not gap and (line[-1].text[-1] + token.text[0]).replace("_", "a").isalnum():
            gap = " "  # two words that were not neighbours before
        line.append(token._replace(gap=gap))
        depth += (token.text in "([{") - (token.text in ")]}")
    return [Statement(level, tuple(line)) for level, line in lines if line]
