failuremap: case
id: IV-002
title: Merging a nested interval cuts the outer one short
category: Intervals
family: merge-intervals
contract: >-
  Merge the `[start, end]` intervals that overlap or touch. They come in any order; return them by
  rising start.
root_cause: The merged interval takes the end of the later interval, even when that ends sooner.
failed_approach: >-
  Dropping nested intervals with strict comparisons also stops touching intervals from merging.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(intervals):
      merged = []
      for start, end in sorted(intervals):
          if merged and start <= merged[-1][1]:
              merged[-1][1] = end
          else:
              merged.append([start, end])
      return merged
attempt: |
  def solve(intervals):
      merged = []
      for start, end in sorted(intervals):
          if merged and start < merged[-1][1] < end:
              merged[-1][1] = end
          elif not merged or end > merged[-1][1]:
              merged.append([start, end])
      return merged
checks: |
  check("nested", solve([[0, N + 9], [1, 2]]), [[0, N + 9]])
  check("overlapping", solve([[0, N + 1], [N, N + 4]]), [[0, N + 4]])
  check("touching", solve([[0, N], [N, N + 1]]), [[0, N + 1]])
  check("a gap of one", solve([[0, N], [N + 1, N + 2]]), [[0, N], [N + 1, N + 2]])
  check("out of order", solve([[6, 7], [1, 2]]), [[1, 2], [6, 7]])
  check("merging after two gaps", solve([[0, 1], [2, 3], [5, 9], [6, 7]]), [[0, 1], [2, 3], [5, 9]])
  check("no intervals", solve([]), [])
