def solve(rows: list[int], page: int, size: int) -> list[int]:
    if page < 1:
        return []
    start = (page - 1) * size
    return rows[start : start + size]
