failuremap: case
id: DT-003
title: Weekly reports are filed under the wrong year at New Year
category: Dates
family: iso-week-label
contract: >-
  Label the ISO date `text` with its ISO 8601 week, as `2025-W07`. Weeks start on Monday, and belong
  to the year that holds their Thursday.
root_cause: The ISO week number is paired with the calendar year.
failed_approach: >-
  Early January is moved back to the old year, but late December is never moved on to the new one.
setup: |
  from datetime import date
broken: |
  def solve(text):
      day = date.fromisoformat(text)
      return f"{day.year}-W{day.isocalendar().week:02}"
attempt: |
  def solve(text):
      day = date.fromisoformat(text)
      week = day.isocalendar().week
      year = day.year - 1 if day.month == 1 and week >= 52 else day.year
      return f"{year}-W{week:02}"
checks: |
  check("an ordinary week", solve("2025-02-12"), "2025-W07")
  check("January in the old year's week 53", solve("2021-01-01"), "2020-W53")
  check("January in the old year's week 52", solve("2023-01-01"), "2022-W52")
  check("December in the new year's week 1", solve("2024-12-30"), "2025-W01")
  check("the Sunday before it", solve("2024-12-29"), "2024-W52")
  check("a year that starts on Monday", solve("2024-01-01"), "2024-W01")
  check("a year that ends on Thursday", solve("2020-12-31"), "2020-W53")
