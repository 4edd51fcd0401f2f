import math


def solve(logits: list[float], temperature: float) -> list[float]:
    best = max(logits)
    if temperature == 0:
        winner = logits.index(best)
        return [float(token == winner) for token in range(len(logits))]
    weights = [math.exp((logit - best) / temperature) for logit in logits]
    total = sum(weights)
    return [round(weight / total, 4) for weight in weights]
