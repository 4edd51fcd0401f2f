def is_late(days):
    return days >= 30


def _at_least_zero(amount):
    return max(amount, 0)


def fine(days):
    return _at_least_zero((days - 30) * 10)


def greeting(name):
    return "Dear " + (name or "reader").title()
