def solve(tokens: list[int], banned: list[list[int]]) -> list[int]:
    return sorted({last for *lead, last in banned if not lead or tokens[-len(lead) :] == lead})
