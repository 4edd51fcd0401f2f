failuremap: case
id: PS-004
title: A timeout of 500ms lasts 500 minutes
category: Parsing
family: duration-text
contract: >-
  Convert a duration such as `1h30m` to milliseconds. It is one or more whole numbers, each followed
  by `h`, `m`, `s` or `ms`. Return None for any other text.
root_cause: The pattern tries `m` before `ms`, and what it leaves over is ignored.
failed_approach: >-
  `ms` is tried first, but text that does not match is still skipped, so `1.5s` is five seconds.
variants: [1, 2, 3, 4, 5]
setup: |
  import re

  UNITS = {"h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
broken: |
  def solve(text):
      parts = re.findall(r"(\d+)(h|m|s|ms)", text)
      return sum(int(count) * UNITS[unit] for count, unit in parts) if parts else None
attempt: |
  def solve(text):
      parts = re.findall(r"(\d+)(ms|h|m|s)", text)
      return sum(int(count) * UNITS[unit] for count, unit in parts) if parts else None
checks: |
  check("milliseconds", solve(f"{500 * N}ms"), 500 * N)
  check("minutes then seconds", solve(f"{N}m5s"), 60_000 * N + 5000)
  check("every unit", solve("1h1m1s1ms"), 3_661_001)
  check("zero is a duration", solve("0s"), 0)
  check("a fraction", solve("1.5s"), None)
  check("a number left over", solve("1h30"), None)
  check("a sign", solve("-5s"), None)
  check("empty", solve(""), None)
