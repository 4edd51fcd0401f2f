failuremap: case
id: PS-002
title: A setting is cut short at its second equals sign
category: Parsing
family: settings-lines
contract: >-
  Read `name=value` lines into a mapping. The value is all that follows the first `=`. Trim spaces
  round both. Skip a line with no `=`, or whose first visible character is `#`. A later line wins.
root_cause: The line is split at every `=`, and only the first two pieces are kept.
failed_approach: >-
  The split is mended, but comments are removed from the first `#` on, even inside a value.
variants: [1, 2, 3, 4, 5]
broken: |
  def solve(lines):
      pieces = [line.split("=") for line in lines if not line.strip().startswith("#")]
      return {parts[0].strip(): parts[1].strip() for parts in pieces if len(parts) > 1}
attempt: |
  def solve(lines):
      pieces = [line.split("#")[0].split("=", 1) for line in lines]
      return {parts[0].strip(): parts[1].strip() for parts in pieces if len(parts) > 1}
checks: |
  check("base64 padding", solve(["SALT=YQ" + "=" * N]), {"SALT": "YQ" + "=" * N})
  check("a query in the value", solve(["NEXT=/find?q=1"]), {"NEXT": "/find?q=1"})
  check("a hash in the value", solve(["COLOUR=#ff0"]), {"COLOUR": "#ff0"})
  check("spaces round both", solve(["  PORT = 80 "]), {"PORT": "80"})
  check("empty value", solve(["PROXY="]), {"PROXY": ""})
  check("an indented comment", solve([" " * N + "# DEBUG=1", "A=1"]), {"A": "1"})
  check("no equals sign", solve(["", "stray", "A=1"]), {"A": "1"})
  check("a later line wins", solve(["A=1", "A=2"]), {"A": "2"})
