def solve(text: str, size: int) -> list[int] | None:
    first, last = text.split("-")
    if not first:
        start, stop = max(size - int(last), 0), size
    elif not last:
        start, stop = int(first), size
    else:
        start, stop = int(first), min(int(last) + 1, size)
    return [start, stop] if start < stop else None
