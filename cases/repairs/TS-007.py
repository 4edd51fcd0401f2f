def solve(probabilities: list[float], min_p: float) -> list[int]:
    floor = min_p * max(probabilities)
    return [token for token, chance in enumerate(probabilities) if chance >= floor]
