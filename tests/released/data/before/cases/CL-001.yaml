failuremap: case
id: CL-001
title: A level below the floor is let through
contract: Keep `level` between `FLOOR` and `ceiling`.
setup: |
  import json
  from limits import FLOOR

  LEVELS = json.loads("[3, 12]")
broken: |
  def solve(level, ceiling):
      return min(level, ceiling)
attempt: |
  def solve(level, ceiling):
      return max(level, FLOOR)
checks: |
  check("below the floor", solve(-4, 10), FLOOR)
  check("above the ceiling", solve(11, 10), 10)
  for level in LEVELS:
      check(f"level {level}", solve(level, 20), level)
