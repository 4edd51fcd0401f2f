failuremap: regression
id: empty-list
title: An empty list raises IndexError
category: Shop
tests: [cases/shop/tests/test_lists.py::test_join]
broken: |
  --- a/cases/shop/lists.py
  +++ b/cases/shop/lists.py
  @@ -1,5 +1,3 @@
   def join(items):
       """Write names as a sentence would: `tea, milk and bread`."""
  -    if len(items) < 2:
  -        return "".join(items)
       return ", ".join(items[:-1]) + " and " + items[-1]
fails_with: [IndexError]
attempts:
  only-the-empty-list: |
    --- a/cases/shop/lists.py
    +++ b/cases/shop/lists.py
    @@ -1,5 +1,5 @@
     def join(items):
         """Write names as a sentence would: `tea, milk and bread`."""
    -    if len(items) < 2:
    -        return "".join(items)
    +    if not items:
    +        return ""
         return ", ".join(items[:-1]) + " and " + items[-1]
