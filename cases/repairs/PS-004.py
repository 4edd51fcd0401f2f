import re

MILLISECONDS = {"h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
PART = r"([0-9]+)(ms|h|m|s)"


def solve(text: str) -> int | None:
    if not re.fullmatch(f"(?:{PART})+", text):
        return None
    return sum(int(count) * MILLISECONDS[unit] for count, unit in re.findall(PART, text))
