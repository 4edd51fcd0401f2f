failuremap: case
id: PG-003
title: A cursor skips rows that share its timestamp
category: Paging
family: keyset-cursor
contract: >-
  Rows are `[created, id]` pairs in any order. Return the first `limit` rows that come after the row
  `cursor`, ordered by `created` and then `id`. A cursor of None starts at the beginning.
root_cause: >-
  Only the timestamp is compared, so a page that ends inside a run of equal timestamps loses the
  rest of the run.
failed_approach: >-
  Comparing the two columns separately drops every later row that happens to have a smaller id.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(rows, cursor, limit):
      return [row for row in sorted(rows) if cursor is None or row[0] > cursor[0]][:limit]
attempt: |
  def solve(rows, cursor, limit):
      def is_after(row):
          return cursor is None or (row[0] >= cursor[0] and row[1] > cursor[1])

      return [row for row in sorted(rows) if is_after(row)][:limit]
checks: |
  check("no cursor", solve([[1, 1], [2, 2], [3, 3]], None, 2), [[1, 1], [2, 2]])
  check("page ends inside a tie", solve([[N, 1], [N, 2], [N, 3]], [N, 1], 5), [[N, 2], [N, 3]])
  check("later row with a smaller id", solve([[N, 9], [N + 1, 4]], [N, 9], 5), [[N + 1, 4]])
  check("cursor on the last row", solve([[1, 1], [2, 2]], [2, 2], 5), [])
  check("cursor row since deleted", solve([[1, 1], [3, 3]], [2, 2], 5), [[3, 3]])
  check("rows out of order", solve([[7, 2], [5, 8], [7, 1]], [4, 1], 2), [[5, 8], [7, 1]])
  check("limit of zero", solve([[1, 1]], None, 0), [])
