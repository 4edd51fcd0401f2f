from calendar import monthrange
from datetime import date


def solve(start: str, months: int) -> str:
    day = date.fromisoformat(start)
    years, months_since_january = divmod(day.month - 1 + months, 12)
    year, month = day.year + years, months_since_january + 1
    _, last_day = monthrange(year, month)
    return date(year, month, min(day.day, last_day)).isoformat()
