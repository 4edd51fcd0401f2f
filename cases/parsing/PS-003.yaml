failuremap: case
id: PS-003
title: A resumed download is one byte short
category: Parsing
family: byte-range
contract: >-
  Turn an HTTP byte range into `[start, stop]` for slicing a body of `size` bytes. `2-5` includes
  byte 5, `2-` runs to the end and `-3` is the last three bytes. Cut the range to fit the body, and
  return None if it selects nothing.
root_cause: The range's last byte is used as the slice's stop, which leaves it out.
failed_approach: The last byte is included, but `-3` is still read as `0-3`.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(text, size):
      first, last = text.split("-")
      start, stop = int(first or 0), min(int(last or size), size)
      return [start, stop] if start < stop else None
attempt: |
  def solve(text, size):
      first, last = text.split("-")
      start, stop = int(first or 0), min(int(last or size) + 1, size)
      return [start, stop] if start < stop else None
checks: |
  check("the last byte is included", solve(f"{N}-{N + 3}", 100), [N, N + 4])
  check("only the first byte", solve("0-0", 100), [0, 1])
  check("open end", solve(f"{N}-", 100), [N, 100])
  check("end past the body", solve("90-100", 100), [90, 100])
  check("suffix", solve(f"-{N}", 100), [100 - N, 100])
  check("suffix longer than the body", solve("-500", 100), [0, 100])
  check("start at the size", solve("100-", 100), None)
  check("backwards", solve("9-2", 100), None)
  check("suffix of no bytes", solve("-0", 100), None)
