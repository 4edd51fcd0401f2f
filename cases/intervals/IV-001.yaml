failuremap: case
id: IV-001
title: Back-to-back bookings are refused as a clash
category: Intervals
family: booking-overlap
contract: >-
  Say whether two bookings share any time. Each is `[start, end]`, and holds its start but not its
  end, so one of no length clashes with nothing.
root_cause: The ends are compared as if they were part of the bookings.
failed_approach: >-
  Asking whether either end of the second lies in the first misses a second that surrounds the
  first.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(first, second):
      return first[0] <= second[1] and second[0] <= first[1]
attempt: |
  def solve(first, second):
      return first[0] <= second[0] < first[1] or first[0] < second[1] <= first[1]
checks: |
  check("second starts as the first ends", solve([0, N], [N, N + 2]), False)
  check("first starts as the second ends", solve([N, N + 2], [0, N]), False)
  check("one unit shared", solve([0, N + 1], [N, N + 4]), True)
  check("second surrounds the first", solve([N, N + 1], [0, N + 5]), True)
  check("first surrounds the second", solve([0, N + 5], [N, N + 1]), True)
  check("the same booking", solve([2, 4], [2, 4]), True)
  check("far apart", solve([0, 1], [8, 9]), False)
  check("no length", solve([0, 9], [N, N]), False)
