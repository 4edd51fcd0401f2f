failuremap: case
id: MN-002
title: A price of 19.99 is charged as 19.98
category: Money
family: amount-to-cents
contract: >-
  Convert the decimal text `amount` to whole cents, exactly. Half a cent rounds away from zero.
root_cause: The nearest float to 19.99 is slightly below it, and `int` cuts the product short.
failed_approach: >-
  `round` sends halves to the even neighbour, and the float may already be on the wrong side of the
  half.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(amount):
      return int(float(amount) * 100)
attempt: |
  def solve(amount):
      return round(float(amount) * 100)
checks: |
  check("a float just below the price", solve("19.99"), 1999)
  check("no decimal point", solve(f"{N}"), 100 * N)
  check("one decimal place", solve(f"{N}.5"), 100 * N + 50)
  check("half a cent above an even cent", solve(f"{N}.125"), 100 * N + 13)
  check("a half that floats cannot hold", solve("1.005"), 101)
  check("just under half a cent", solve("0.0049"), 0)
  check("negative half", solve("-0.125"), -13)
  check("more digits than a float has", solve("90071992547409.93"), 9007199254740993)
