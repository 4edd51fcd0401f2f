def solve(level, ceiling):
    return max(FLOOR, min(level, ceiling))
