failuremap: regression
id: misfit
title: Greet a reader with no name
tests: ['tests/test_loans.py::test_no_name']
broken: |
  --- a/library/loans.py
  +++ b/library/loans.py
  @@ -13,2 +13,2 @@
   def greeting(name):
  -    return "Dear " + (name or "reader").title()
  +    return "Dear " + name.title()
fails_with: [AttributeError]
