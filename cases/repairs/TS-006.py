def solve(probabilities: list[float], p: float) -> list[int]:
    kept, mass = [], 0.0
    for token in sorted(range(len(probabilities)), key=lambda token: -probabilities[token]):
        kept.append(token)
        mass += probabilities[token]
        if mass >= p:
            break
    return sorted(kept)
