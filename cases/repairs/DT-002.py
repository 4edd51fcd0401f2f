from datetime import date


def solve(born: str, today: str) -> int:
    birth, now = date.fromisoformat(born), date.fromisoformat(today)
    years = now.year - birth.year
    return years - 1 if (now.month, now.day) < (birth.month, birth.day) else years
