failuremap: case
id: IV-003
title: Quiet hours that cross midnight never begin
category: Intervals
family: overnight-window
contract: >-
  Say whether `hour` (0 to 23) lies in the daily window from `start` up to, but not including,
  `end`. The window may cross midnight, and is empty if `start` equals `end`.
root_cause: No hour is both at or after 22 and before 6.
failed_approach: >-
  The overnight test is also used when `start` equals `end`, which turns an empty window into the
  whole day.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(hour, start, end):
      return start <= hour < end
attempt: |
  def solve(hour, start, end):
      if start < end:
          return start <= hour < end
      return hour >= start or hour < end
checks: |
  check("overnight, at the start", solve(22, 22, 6), True)
  check("overnight, just before the start", solve(21, 22, 6), False)
  check("overnight, after midnight", solve(N, 22, 6), True)
  check("overnight, at the end", solve(6, 22, 6), False)
  check("daytime, at the start", solve(9, 9, 17), True)
  check("daytime, at the end", solve(17, 9, 17), False)
  check("daytime, before the start", solve(N, 9, 17), False)
  check("empty window", solve(N, N, N), False)
