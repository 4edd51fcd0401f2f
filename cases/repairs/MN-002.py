from decimal import ROUND_HALF_UP, Decimal


def solve(amount: str) -> int:
    return int((Decimal(amount) * 100).to_integral_value(rounding=ROUND_HALF_UP))
