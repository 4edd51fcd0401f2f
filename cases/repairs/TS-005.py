def solve(logits: list[float], k: int) -> list[int]:
    # The sort is stable, so equal logits stay in order of id.
    ranked = sorted(range(len(logits)), key=lambda token: -logits[token])
    return sorted(ranked[:k] if k else ranked)
