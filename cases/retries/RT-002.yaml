failuremap: case
id: RT-002
title: A payment is sent twice after a server error
category: Retries
family: retry-decision
contract: >-
  Say whether to repeat an HTTP request. Never once `attempts` has reached `limit`. Otherwise always
  after status 429, and after 500 to 599 unless the method is POST or PATCH, which may already have
  taken effect.
root_cause: Every server error is retried, whatever the method.
failed_approach: >-
  Refusing every POST and PATCH also gives up on status 429, where the server did nothing.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(method, status, attempts, limit):
      return attempts < limit and (status == 429 or 500 <= status <= 599)
attempt: |
  def solve(method, status, attempts, limit):
      if method in ("POST", "PATCH"):
          return False
      return attempts < limit and (status == 429 or 500 <= status <= 599)
checks: |
  check("GET after the first server error", solve("GET", 500, 1, 3), True)
  check("PUT after the last server error", solve("PUT", 599, 1, 3), True)
  check("POST after a server error", solve("POST", 503, 1, 3), False)
  check("PATCH after a server error", solve("PATCH", 500, 1, 3), False)
  check("POST when rate limited", solve("POST", 429, 1, 3), True)
  check("a client error", solve("GET", 404, 1, 3), False)
  check("just below the server errors", solve("GET", 499, 1, 3), False)
  check("just above the server errors", solve("GET", 600, 1, 3), False)
  check("one attempt left", solve("GET", 503, N, N + 1), True)
  check("at the limit", solve("GET", 429, N, N), False)
  check("past the limit", solve("GET", 503, N + 1, N), False)
