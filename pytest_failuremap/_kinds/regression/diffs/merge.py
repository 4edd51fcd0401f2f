"""The three-way merge: makes in today's code the change that leads from fixed code to buggy code.

It works by logical lines, and by tokens where both sides changed the same lines. Comments,
docstrings, annotations and layout play no part in the comparison, and today's are kept.

`to_buggy` is the edits that lead from the fixed code to the buggy code, and `to_today` those that
lead from it to today's. Both count positions in the fixed code, so they can be compared.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .sequences import Replacement, items_in_common, replacements
from .statements import BRACKET_DEPTH, Statement, Token, shape, token_keys

# Lines with fewer tokens in common were rewritten, and what still matches does so by chance.
_LEAST_LIKENESS = 0.5
# The text of the made-up token that starts each line in a merge by tokens.
_LINE_START = "\n"

Statements = Sequence[Statement]


@dataclass
class _MergeRegion:
    """A stretch of the fixed code that the bug edits, with today's edits that clash there."""

    to_buggy: list[Replacement] = field(default_factory=list)
    to_today: list[Replacement] = field(default_factory=list)

    @property
    def in_fixed(self) -> slice:
        edits = self.to_buggy + self.to_today
        start = min(edit.start for edit in edits)
        end = max(edit.end for edit in edits)
        return slice(start, end)


def merge(fixed: Statements, buggy: Statements, today: Statements) -> list[Statement] | None:
    """Return today's statements with the bug. None if today's own changes are in the way."""
    # Annotations are ignored, unless they are all that the fix changed.
    annotations = _levelled(fixed, annotations=False) == _levelled(buggy, annotations=False)
    to_buggy = replacements(
        _levelled(fixed, annotations=annotations), _levelled(buggy, annotations=annotations)
    )
    # Without levels, so that a line which today is only indented further is still the same line.
    to_today = replacements(
        _line_keys(fixed, annotations=annotations), _line_keys(today, annotations=annotations)
    )
    merged: list[Statement] = []
    done = 0
    for region in _regions(to_buggy, to_today):
        in_fixed = region.in_fixed
        in_buggy = _span_after(to_buggy, in_fixed, region.to_buggy)
        in_today = _span_after(to_today, in_fixed, region.to_today)
        shift = _indentation_added(fixed, in_fixed, today, in_today)
        fixed_part = _shifted(fixed[in_fixed], shift)
        buggy_part = _shifted(buggy[in_buggy], shift)
        if region.to_today:
            lines = _merge_tokens(fixed_part, buggy_part, today[in_today])
        else:
            lines = _replace_lines(fixed_part, buggy_part, today[in_today], annotations=annotations)
        if lines is None:
            return None
        merged += today[done : in_today.start]
        merged += lines
        done = in_today.stop
    merged += today[done:]
    # Refuse a result that is further from the buggy code than today's is. That happens if today's
    # code already has the bug, amid later edits, and the merge has added its lines a second time.
    return merged if _distance(merged, buggy) <= _distance(today, buggy) else None


def likeness(part: Statements, whole: Statements) -> float:
    """Return the share of the tokens of `part` that `whole` has too, in the same order."""
    wanted = token_keys(part)
    return items_in_common(wanted, token_keys(whole)) / max(len(wanted), 1)


def _distance(one: Statements, other: Statements) -> int:
    """Count the lines that one side has and the other lacks."""
    first = _line_keys(one, annotations=False)
    second = _line_keys(other, annotations=False)
    return len(first) + len(second) - 2 * items_in_common(first, second)


def _line_keys(statements: Statements, *, annotations: bool) -> list[str]:
    return [statement.key(annotations=annotations) for statement in statements]


def _levelled(statements: Statements, *, annotations: bool) -> list[tuple[int, str]]:
    """Return each line's level of indentation, and its key."""
    return [(statement.level, statement.key(annotations=annotations)) for statement in statements]


def _indentation_added(
    fixed: Statements, in_fixed: slice, today: Statements, in_today: slice
) -> int:
    """Return by how many levels a region is indented further today than in the fixed code."""
    if not fixed or not today:
        return 0
    fixed_line: int = in_fixed.start
    todays_line: int = in_today.start
    if in_fixed.start >= in_fixed.stop or in_today.start >= in_today.stop:
        # The region has no first line on one side, so the line above it tells.
        fixed_line = max(fixed_line - 1, 0)
        todays_line = max(todays_line - 1, 0)
    return today[todays_line].level - fixed[fixed_line].level


def _shifted(statements: Statements, shift: int) -> list[Statement]:
    """Indent statements by `shift` more levels."""
    return [replace(statement, level=statement.level + shift) for statement in statements]


def _regions(to_buggy: list[Replacement], to_today: list[Replacement]) -> Iterator[_MergeRegion]:
    """Yield a region for each of the bug's edits, with those of today's edits that overlap it.

    Edits of the bug that overlap the same edit of today's share one region.
    """
    region = _MergeRegion()
    for edit in to_buggy:
        clashes = [other for other in to_today if _clash(edit, other)]
        if region.to_buggy and set(clashes).isdisjoint(region.to_today):
            yield region
            region = _MergeRegion()
        region.to_buggy.append(edit)
        region.to_today += [other for other in clashes if other not in region.to_today]
    if region.to_buggy:
        yield region


def _clash(one: Replacement, other: Replacement) -> bool:
    """Whether two edits of one sequence overlap, so that they cannot simply both be made."""
    if one.start == one.end or other.start == other.end:
        # Where an insertion touches another edit, nothing says which comes first.
        is_inside = one.start < other.start < one.end or other.start < one.start < other.end
        return is_inside or one.start == other.start
    return one.start < other.end and other.start < one.end


def _span_after(edits: list[Replacement], span: slice, inside: list[Replacement]) -> slice:
    """Return where a span of the fixed side lies once `edits` are made.

    Edits above the span move it. `inside` are the edits within it, which change its length.
    """
    above = [edit for edit in edits if edit.end <= span.start and edit not in inside]
    offset = _growth(above)
    return slice(span.start + offset, span.stop + offset + _growth(inside))


def _growth(edits: list[Replacement]) -> int:
    """Count the items that edits add, less those that they remove."""
    return sum((edit.new_end - edit.new_start) - (edit.end - edit.start) for edit in edits)


def _replace_lines(
    fixed: Statements, buggy: Statements, today: Statements, *, annotations: bool
) -> list[Statement] | None:
    """Return the buggy lines, to replace today's in a region where no edit of today's clashes.

    None if today's lines are not the fixed ones after all, as when their nesting has changed.
    """
    if shape(fixed, annotations=annotations) != shape(today, annotations=annotations):
        return None
    if any(then.code != now.code for then, now in zip(fixed, today, strict=True)):
        # Keep today's annotations and layout, if that gives the same code.
        merged = _merge_tokens(fixed, buggy, today)
        wanted = _levelled(buggy, annotations=annotations)
        if merged and _levelled(merged, annotations=annotations) == wanted:
            return merged
    return _with_prose_of(today, buggy)


def _with_prose_of(today: Statements, merged: Statements) -> list[Statement]:
    """Return the merged lines without the comments above them, but with those above `today[0]`.

    What is above that line may be the function's docstring, which must stay there.
    """
    result = [replace(statement, before="") for statement in merged]
    if today and result:
        result[0] = replace(result[0], before=today[0].before)
    return result


def _merge_tokens(
    fixed: Statements, buggy: Statements, today: Statements
) -> list[Statement] | None:
    """Merge lines that both sides changed, token by token.

    None if both changed the same tokens, or today's lines have too little in common with the fixed.
    """
    if likeness(fixed, today) < _LEAST_LIKENESS:
        return None
    buggy_tokens = _as_tokens(buggy)
    merged = _as_tokens(today)
    fixed_keys = [token.key for token in _as_tokens(fixed)]
    to_buggy = replacements(fixed_keys, [token.key for token in buggy_tokens])
    to_today = replacements(fixed_keys, [token.key for token in merged])
    for edit in reversed(to_buggy):  # from the end, so that the earlier positions still hold
        if any(_clash(edit, other) for other in to_today):
            return None
        in_today = _span_after(to_today, slice(edit.start, edit.end), inside=[])
        merged[in_today] = buggy_tokens[edit.new_start : edit.new_end]
    if merged and merged[0].text != _LINE_START:
        return None
    return _with_prose_of(today, _as_statements(merged))


def _as_tokens(statements: Statements) -> list[Token]:
    """Flatten lines to tokens. Each line starts with a made-up one, whose key holds its level."""
    tokens: list[Token] = []
    for statement in statements:
        tokens.append(Token(gap="", text=_LINE_START, key=f"{_LINE_START}{statement.level}"))
        tokens += statement.tokens
    return tokens


def _as_statements(tokens: list[Token]) -> list[Statement]:
    """Make lines again of what `_as_tokens` gave, once it has been edited."""
    lines: list[tuple[int, list[Token]]] = []
    line: list[Token] = []
    depth = 0
    for token in tokens:
        if token.text == _LINE_START:
            line = []
            lines.append((int(token.key), line))
            continue
        gap = _gap_between(line[-1], token, is_in_brackets=depth > 0) if line else ""
        line.append(token._replace(gap=gap))
        depth += BRACKET_DEPTH.get(token.text, 0)
    return [Statement(level, tuple(line)) for level, line in lines if line]


def _gap_between(previous: Token, token: Token, *, is_in_brackets: bool) -> str:
    """Return the token's own gap, or a space where that would not do after its new neighbour."""
    if "\n" in token.gap and not is_in_brackets:
        return " "  # it came from within brackets
    touching = previous.text[-1] + token.text[0]
    if not token.gap and touching.replace("_", "a").isalnum():
        return " "  # two words would run together
    return token.gap
