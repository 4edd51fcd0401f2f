failuremap: case
id: PS-001
title: Version 1.10 sorts before 1.9
category: Parsing
family: version-order
contract: >-
  Compare two versions made of numbers and dots. Return -1 if `left` is older, 1 if it is newer and
  0 if they are the same. A missing part counts as 0.
root_cause: The versions are compared as text, one character at a time.
failed_approach: Comparing lists of numbers makes 1.2.0 newer than 1.2.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(left, right):
      return (left > right) - (left < right)
attempt: |
  def solve(left, right):
      ours, theirs = ([int(part) for part in text.split(".")] for text in (left, right))
      return (ours > theirs) - (ours < theirs)
checks: |
  check("two digits against one", solve(f"{N}.10", f"{N}.9"), 1)
  check("older patch", solve(f"1.2.{N}", f"1.2.{N + 1}"), -1)
  check("the same", solve("3.4.5", "3.4.5"), 0)
  check("trailing zero on the left", solve(f"1.{N}.0", f"1.{N}"), 0)
  check("trailing zeros on the right", solve(f"{N}", f"{N}.0.0"), 0)
  check("an extra part", solve("1.2", "1.2.1"), -1)
  check("the first difference decides", solve("2.0", "1.99"), 1)
  check("leading zero", solve("1.02", "1.2"), 0)
