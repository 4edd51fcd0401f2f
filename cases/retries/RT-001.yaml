failuremap: case
id: RT-001
title: A client waits once more after its last attempt
category: Retries
family: backoff-schedule
contract: >-
  List the waits between `attempts` attempts. The first is `base`, each is twice the one before, and
  none is above `cap`.
root_cause: There is one wait for each attempt, though nothing follows the last.
failed_approach: >-
  Counting from 1 gives the right number of waits, but removes the first instead of the last.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(attempts, base, cap):
      return [min(base * 2**retry, cap) for retry in range(attempts)]
attempt: |
  def solve(attempts, base, cap):
      return [min(base * 2**retry, cap) for retry in range(1, attempts)]
checks: |
  check("one attempt never waits", solve(1, N, 60), [])
  check("no attempts", solve(0, N, 60), [])
  check("the first wait is the base", solve(2, N, 60), [N])
  check("each wait doubles", solve(5, N, 60), [N, 2 * N, 4 * N, 8 * N])
  check("reaching the cap exactly", solve(5, N, 4 * N), [N, 2 * N, 4 * N, 4 * N])
  check("cap between two steps", solve(4, 3, 10), [3, 6, 10])
  check("base above the cap", solve(3, 9, 5), [5, 5])
