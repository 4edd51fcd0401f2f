NOT_IDEMPOTENT = ("POST", "PATCH")


def solve(method: str, status: int, attempts: int, limit: int) -> bool:
    if attempts >= limit:
        return False
    return status == 429 or (500 <= status <= 599 and method not in NOT_IDEMPOTENT)
