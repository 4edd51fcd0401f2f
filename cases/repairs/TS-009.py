def solve(tokens: list[int], size: int) -> list[int]:
    if size == 0:
        return []
    count = len(tokens) - size + 1
    runs = [tokens[start : start + size] for start in range(count)]
    return sorted({last for *lead, last in runs if lead == tokens[count:]})
