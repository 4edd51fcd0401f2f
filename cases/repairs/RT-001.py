def solve(attempts: int, base: int, cap: int) -> list[int]:
    return [min(base * 2**retry, cap) for retry in range(attempts - 1)]
