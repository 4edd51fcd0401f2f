failuremap: case
id: RT-003
title: A client that keeps retrying is locked out for good
category: Retries
family: sliding-rate-limit
contract: >-
  Requests arrive at the rising `times`. Accept one if fewer than `limit` were accepted less than
  `window` seconds before it. Return the times of those accepted.
root_cause: Refused requests use up the allowance too, so steady retries keep the window full.
failed_approach: >-
  Counting in fixed windows ends the lockout, but lets twice the limit through across a window's
  edge.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(times, limit, window):
      return [
          now
          for index, now in enumerate(times)
          if sum(now - then < window for then in times[:index]) < limit
      ]
attempt: |
  def solve(times, limit, window):
      accepted = []
      for now in times:
          if sum(then // window == now // window for then in accepted) < limit:
              accepted.append(now)
      return accepted
checks: |
  check("a burst is cut at the limit", solve([3] * (N + 2), N, 10), [3] * N)
  check("steady retries get through", solve([0, 6, 12, 18, 24], 1, 10), [0, 12, 24])
  check("exactly one window later", solve([N, N + 10], 1, 10), [N, N + 10])
  check("one second too soon", solve([N, N + 9], 1, 10), [N])
  check("a burst across a round time", solve([8, 9, 10, 11], 2, 10), [8, 9])
  check("places free up one by one", solve([20, 25, 30, 31, 35], 2, 10), [20, 25, 30, 35])
  check("limit of zero", solve([1, 2], 0, 10), [])
