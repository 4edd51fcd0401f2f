failuremap: regression
id: diff-fits-twice
title: Do not fit a diff twice into code that has the bug
tests: ['tests/kinds/regression/diffs/test_merge.py::test_a_diff_does_not_fit_code_that_has_the_bug_and_a_later_edit']
broken: |
  --- a/pytest_failuremap/_kinds/regression/diffs/merge.py
  +++ b/pytest_failuremap/_kinds/regression/diffs/merge.py
  @@ -67,8 +67,7 @@
           merged += lines
           done = in_today.stop
       merged += today[done:]
  -    # If the bug is back amid later edits, the lines that it adds could be added a second time.
  -    return merged if _distance(merged, buggy) <= _distance(today, buggy) else None
  +    return merged
   
   
   def likeness(part: Statements, whole: Statements) -> float:
fails_with: [AssertionError]
