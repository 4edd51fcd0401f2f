Row = list[int]


def solve(rows: list[Row], cursor: Row | None, limit: int) -> list[Row]:
    return sorted(row for row in rows if cursor is None or row > cursor)[:limit]
