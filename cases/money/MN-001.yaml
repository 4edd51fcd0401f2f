failuremap: case
id: MN-001
title: Splitting a bill loses cents
category: Money
family: split-evenly
contract: >-
  Split `cents` into `people` whole shares that add up to it and differ by at most one cent, larger
  shares first. A refund is a negative amount.
root_cause: Each share is rounded down and the remainder is thrown away.
failed_approach: The total is right, but one person pays the whole remainder.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(cents, people):
      return [cents // people] * people
attempt: |
  def solve(cents, people):
      share, left = divmod(cents, people)
      return [share + left] + [share] * (people - 1)
checks: |
  check("divides exactly", solve(300 * N, 3), [100 * N] * 3)
  check("one cent over", solve(300 * N + 1, 3), [100 * N + 1, 100 * N, 100 * N])
  check("one cent short", solve(4 * N + 3, 4), [N + 1, N + 1, N + 1, N])
  check("fewer cents than people", solve(2, 5), [1, 1, 0, 0, 0])
  check("one person", solve(999, 1), [999])
  check("nothing to pay", solve(0, 2), [0, 0])
  check("a refund", solve(-100, 3), [-33, -33, -34])
