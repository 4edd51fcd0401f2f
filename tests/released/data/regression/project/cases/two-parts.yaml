failuremap: regression
id: two-parts
title: Count the last day, and pay no refund
tests: ['tests/test_loans.py::test_late', 'tests/test_loans.py::test_no_refund']
broken: |
  --- a/library/loans.py
  +++ b/library/loans.py
  @@ -1,7 +1,3 @@
   def is_late(days):
  -    return days >= 30
  -
  -
  -def _at_least_zero(amount):
  -    return max(amount, 0)
  +    return days > 30
   
  @@ -9,3 +5,3 @@
   def fine(days):
  -    return _at_least_zero((days - 30) * 10)
  +    return (days - 30) * 10
   
fails_with: [AssertionError]
attempts:
  is_late: |
    --- a/library/loans.py
    +++ b/library/loans.py
    @@ -1,3 +1,3 @@
     def is_late(days):
    -    return days >= 30
    +    return days > 30
     
  fine: |
    --- a/library/loans.py
    +++ b/library/loans.py
    @@ -9,3 +9,3 @@
     def fine(days):
    -    return _at_least_zero((days - 30) * 10)
    +    return (days - 30) * 10
     
