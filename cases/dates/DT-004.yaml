failuremap: case
id: DT-004
title: Weekends count towards a deadline in working days
category: Dates
family: working-days
contract: >-
  Return the ISO date that is `days` working days after `start`. Saturdays, Sundays and the dates in
  `holidays` are not working days. Zero days gives `start` itself.
root_cause: Calendar days are added, and only the last of them is moved off a day of rest.
failed_approach: >-
  Two days are added for each full week, which misses holidays and a weekend inside a shorter span.
variants: [1, 2, 3, 4, 5]
setup: |
  from datetime import date, timedelta
broken: |
  def solve(start, days, holidays):
      day = date.fromisoformat(start) + timedelta(days=days)
      while days and (day.weekday() >= 5 or day.isoformat() in holidays):
          day += timedelta(days=1)
      return day.isoformat()
attempt: |
  def solve(start, days, holidays):
      day = date.fromisoformat(start) + timedelta(days=days + 2 * (days // 5))
      while days and (day.weekday() >= 5 or day.isoformat() in holidays):
          day += timedelta(days=1)
      return day.isoformat()
checks: |
  # 3 March 2025 is a Monday.
  check("within the week", solve("2025-03-03", 4, []), "2025-03-07")
  check("Friday to Monday", solve("2025-03-07", 1, []), "2025-03-10")
  check("a weekend inside the span", solve("2025-03-07", N, []), f"2025-03-{9 + N}")
  check("two weekends", solve("2025-03-06", 7, []), "2025-03-17")
  check("starting on Saturday", solve("2025-03-08", 1, []), "2025-03-10")
  check("a holiday inside the span", solve("2025-03-03", 2, ["2025-03-04"]), "2025-03-06")
  check("a holiday on Sunday", solve("2025-03-07", 1, ["2025-03-09"]), "2025-03-10")
  check("no days, from Sunday", solve("2025-03-09", 0, []), "2025-03-09")
