failuremap: case
id: DT-002
title: People come of age a few days early
category: Dates
family: age-in-years
contract: >-
  Return the age in whole years, on the ISO date `today`, of someone born on `born`. In a common
  year, a 29 February birthday falls on 1 March.
root_cause: Dividing days by 365 ignores leap days, which add up to a day every four years.
failed_approach: Dividing by 365.25 is right on average, and a day late on many birthdays.
variants: [1, 2, 3, 4, 5]
setup: |
  from datetime import date
broken: |
  def solve(born, today):
      return (date.fromisoformat(today) - date.fromisoformat(born)).days // 365
attempt: |
  def solve(born, today):
      return int((date.fromisoformat(today) - date.fromisoformat(born)).days / 365.25)
checks: |
  check("eve of the birthday", solve("2000-06-15", f"{2017 + N}-06-14"), 16 + N)
  check("on the birthday", solve("2000-06-15", f"{2017 + N}-06-15"), 17 + N)
  check("first birthday", solve("2001-03-01", "2002-03-01"), 1)
  check("day of birth", solve("2020-08-09", "2020-08-09"), 0)
  check("later month, earlier day", solve("1990-03-25", "2020-04-02"), 30)
  check("earlier month, later day", solve("1990-04-02", "2020-03-25"), 29)
  check("leap birthday, 28 February", solve("2004-02-29", "2022-02-28"), 17)
  check("leap birthday, 1 March", solve("2004-02-29", "2022-03-01"), 18)
