failuremap: case
id: PG-001
title: Rows on the last, short page cannot be reached
category: Paging
family: page-count
contract: >-
  Count the pages needed to show `total` rows at `size` rows a page. No rows need no pages.
root_cause: Floor division counts only the full pages.
failed_approach: Always adding one page leaves an empty page whenever the rows fit exactly.
variants: [1, 2]
broken: |
  def solve(total, size):
      return total // size
attempt: |
  def solve(total, size):
      return total // size + 1
checks: |
  check("partial page", solve(10 * N + 1, 10), N + 1)
  check("one row short of a fit", solve(10 * N - 1, 10), N)
  check("no rows", solve(0, 10), 0)
  check("a single row", solve(1, 25), 1)
  check("one row a page", solve(N + 6, 1), N + 6)
