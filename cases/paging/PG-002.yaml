failuremap: case
id: PG-002
title: Page 1 starts at the second page
category: Paging
family: page-slice
contract: >-
  Return the rows on page `page`, counted from 1, at `size` rows a page. A page outside the range,
  on either side, is empty.
root_cause: The offset treats a page number counted from 1 as if it were counted from 0.
failed_approach: >-
  Subtracting one mends the real pages, but a negative page now slices from the end of the list.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(rows, page, size):
      return rows[page * size : (page + 1) * size]
attempt: |
  def solve(rows, page, size):
      return rows[(page - 1) * size : page * size]
checks: |
  rows = list(range(2 * N + 5))
  check("first page", solve(rows, 1, 2), [0, 1])
  check("a middle page", solve(rows, N + 1, 2), [2 * N, 2 * N + 1])
  check("short last page", solve(rows, N + 3, 2), [2 * N + 4])
  check("past the end", solve(rows, N + 4, 2), [])
  check("page zero", solve(rows, 0, 2), [])
  check("negative page", solve(rows, -1, 2), [])
  check("no rows", solve([], 1, 3), [])
