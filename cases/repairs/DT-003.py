from datetime import date


def solve(text: str) -> str:
    calendar = date.fromisoformat(text).isocalendar()
    return f"{calendar.year}-W{calendar.week:02}"
