failuremap: case
id: DT-001
title: Monthly renewals drift off their day
category: Dates
family: add-months
contract: >-
  Move the ISO date `start` by `months` calendar months, forwards or back. Keep the day of the
  month, or use the last day of a month that is too short.
root_cause: A month is taken to be 30 days.
failed_approach: >-
  Capping the day at 28 avoids impossible dates, but also moves the 29th to the 31st in months that
  have them.
variants: [1, 2, 3, 4, 5]
setup: |
  from datetime import date, timedelta
broken: |
  def solve(start, months):
      return (date.fromisoformat(start) + timedelta(days=30 * months)).isoformat()
attempt: |
  def solve(start, months):
      day = date.fromisoformat(start)
      year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
      return date(year, month + 1, min(day.day, 28)).isoformat()
checks: |
  check("middle of the month", solve("2025-01-15", N), f"2025-{N + 1:02}-15")
  check("into a short February", solve("2025-01-31", 1), "2025-02-28")
  check("into a leap February", solve("2024-01-31", 1), "2024-02-29")
  check("the 31st is kept where it exists", solve("2025-01-31", 2), "2025-03-31")
  check("landing on December", solve("2025-11-30", 1), "2025-12-30")
  check("whole years", solve("2025-06-01", 12 * N), f"{2025 + N}-06-01")
  check("back over New Year", solve("2025-01-31", -2), "2024-11-30")
  check("no months", solve("2025-05-31", 0), "2025-05-31")
