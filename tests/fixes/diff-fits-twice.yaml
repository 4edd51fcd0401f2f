failuremap: regression
id: diff-fits-twice
title: Do not fit a diff twice into code that has the bug
tests: ['tests/kinds/regression/diffs/test_merge.py::test_a_diff_does_not_fit_code_that_has_the_bug_and_a_later_edit']
broken: |
  --- a/pytest_failuremap/_kinds/regression/diffs/merge.py
  +++ b/pytest_failuremap/_kinds/regression/diffs/merge.py
  @@ -39,25 +39,23 @@
   def merge(fixed: Statements, buggy: Statements, today: Statements) -> list[Statement] | None:
       """Today's statements with the bug. None if today's own changes are in the way."""
       annotations = _levelled(fixed, False) == _levelled(buggy, False)  # then they are the change
       to_buggy = _edits(_levelled(fixed, annotations), _levelled(buggy, annotations))
       to_today = _edits([s.key(annotations) for s in fixed], [s.key(annotations) for s in today])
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
  -    merged += today[done:]
  -    # If the bug is back amid later edits, the lines that it adds could be added a second time.
  -    return merged if _distance(merged, buggy) <= _distance(today, buggy) else None
  +    return [*merged, *today[done:]]
   
  @@ -65,20 +63,6 @@
   def likeness(part: Statements, whole: Statements) -> float:
       """The share of the tokens of `part` that `whole` has too, in the same order."""
  -    wanted = _keys(part)
  -    return _in_common(wanted, _keys(whole)) / max(len(wanted), 1)
  -
  -
  -def _distance(one: Statements, other: Statements) -> int:
  -    """How many lines one side has and the other lacks."""
  -    ours, theirs = ([statement.key(False) for statement in side] for side in (one, other))
  -    return len(ours) + len(theirs) - 2 * _in_common(ours, theirs)
  -
  -
  -def _keys(statements: Statements) -> list[str]:
  -    return [token.key for statement in statements for token in statement.tokens]
  -
  -
  -def _in_common(one: Sequence[str], other: Sequence[str]) -> int:
  -    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
  -    return sum(block.size for block in blocks)
  +    wanted, present = ([t.key for s in side for t in s.tokens] for side in (part, whole))
  +    blocks = SequenceMatcher(None, wanted, present, autojunk=False).get_matching_blocks()
  +    return sum(block.size for block in blocks) / max(len(wanted), 1)
   
fails_with: [AssertionError]
attempts:
  merge: |
    --- a/pytest_failuremap/_kinds/regression/diffs/merge.py
    +++ b/pytest_failuremap/_kinds/regression/diffs/merge.py
    @@ -39,25 +39,23 @@
     def merge(fixed: Statements, buggy: Statements, today: Statements) -> list[Statement] | None:
         """Today's statements with the bug. None if today's own changes are in the way."""
         annotations = _levelled(fixed, False) == _levelled(buggy, False)  # then they are the change
         to_buggy = _edits(_levelled(fixed, annotations), _levelled(buggy, annotations))
         to_today = _edits([s.key(annotations) for s in fixed], [s.key(annotations) for s in today])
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
    -    merged += today[done:]
    -    # If the bug is back amid later edits, the lines that it adds could be added a second time.
    -    return merged if _distance(merged, buggy) <= _distance(today, buggy) else None
    +    return [*merged, *today[done:]]
     
