failuremap: case
id: GONE-001
contract: Give the distance between two numbers.
broken: |
  def solve(a, b):
      return a - b
checks: |
  check("rising", solve(1, 3), 2)
  check("falling", solve(3, 1), 2)
