failuremap: regression
id: template
title: Say days
tests: ['tests/test_loans.py::test_notice']
broken: |
  --- a/library/notice.txt
  +++ b/library/notice.txt
  @@ -1,1 +1,1 @@
  -Due in {days} days
  +Due in {days} day
fails_with: [AssertionError]
