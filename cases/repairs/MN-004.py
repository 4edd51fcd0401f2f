def solve(units: int, tiers: list[tuple[int | None, int]]) -> int:
    bill = charged = 0
    for last, rate in tiers:
        reached = units if last is None else min(units, last)
        bill += (reached - charged) * rate
        charged = reached
    return bill
