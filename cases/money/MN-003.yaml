failuremap: case
id: MN-003
title: A refund of 1.50 is shown as -2.50
category: Money
family: format-cents
contract: >-
  Write `cents` as units and two decimal places, with a minus sign in front if it is below zero.
root_cause: Floor division and modulo round a negative amount away from zero.
failed_approach: >-
  Truncating mends the digits, but between -1.00 and 0 the units are 0, which has no sign.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(cents):
      return f"{cents // 100}.{cents % 100:02}"
attempt: |
  def solve(cents):
      return f"{int(cents / 100)}.{abs(cents) % 100:02}"
checks: |
  check("units and cents", solve(100 * N + 34), f"{N}.34")
  check("cents below ten", solve(100 * N + 5), f"{N}.05")
  check("zero has no sign", solve(0), "0.00")
  check("a refund", solve(-100 * N - 50), f"-{N}.50")
  check("a refund of whole units", solve(-100 * N), f"-{N}.00")
  check("a refund of one cent", solve(-1), "-0.01")
  check("just under a unit", solve(99), "0.99")
