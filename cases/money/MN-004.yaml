failuremap: case
id: MN-004
title: Using one more unit lowers the bill
category: Money
family: graduated-tiers
contract: >-
  Price `units` on graduated tiers. Each tier is `[last unit, cents a unit]`, in rising order, and
  the final tier's last unit is None. Every unit is charged at the rate of the tier that it falls
  in.
root_cause: All the units are charged at the rate of the highest tier reached.
failed_approach: >-
  Each tier's last unit is used as its width, so every tier after the first is too wide.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(units, tiers):
      for last, rate in tiers:
          if last is None or units <= last:
              return units * rate
attempt: |
  def solve(units, tiers):
      bill = 0
      for last, rate in tiers:
          used = units if last is None else min(units, last)
          bill += used * rate
          units -= used
      return bill
checks: |
  tiers = [[10, 50], [30, 20], [None, 3]]
  check("nothing used", solve(0, tiers), 0)
  check("inside the first tier", solve(N, tiers), 50 * N)
  check("last unit of the first tier", solve(10, tiers), 500)
  check("into the second tier", solve(10 + N, tiers), 500 + 20 * N)
  check("last unit of the second tier", solve(30, tiers), 900)
  check("into the open tier", solve(30 + N, tiers), 900 + 3 * N)
  check("a free allowance", solve(7, [[5, 0], [None, 9]]), 18)
