from calendar import SATURDAY
from datetime import date, timedelta


def solve(start: str, days: int, holidays: list[str]) -> str:
    day = date.fromisoformat(start)
    while days > 0:
        day += timedelta(days=1)
        if day.weekday() < SATURDAY and day.isoformat() not in holidays:
            days -= 1
    return day.isoformat()
