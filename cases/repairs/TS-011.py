def solve(tokens: list[int], window: int) -> list[int]:
    if window == -1:
        return tokens
    return tokens[-window:] if window else []
